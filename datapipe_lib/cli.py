"""The `datapipe` command."""

import argparse
import contextlib
import io
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import datapipe_lib as dp
from datapipe_lib._helpers.course_files import is_hidden
from datapipe_lib.formats.files import replacing

FIRST_LESSON = "00_start_here.ipynb"


def lab(folder: Path, copy_only: bool, lab_options: Sequence[str] = ()) -> int:
    """Copy the course into FOLDER and open it in JupyterLab.

    A file that is already there is never overwritten: rename a notebook to get a fresh copy.
    Other options go to JupyterLab, such as --no-browser or --port 8890.
    """
    from datapipe_lib.exercises import notebooks as course

    copied = course.copy_course(folder)
    print(f"The course is in {folder} ({len(copied)} files copied, none overwritten).", flush=True)
    if outdated := course.outdated_lessons(folder):
        print("These lessons have a newer version:", *outdated, sep="\n  ")
        print("To get one, rename your copy and run this command again.", flush=True)
    if not copy_only:
        from jupyterlab.labapp import LabApp

        options = [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}",
        ]
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # As in most containers.
            options.append("--allow-root")
        LabApp.launch_instance([*options, *lab_options])
    return 0


def grade(notebooks: list[Path], csv: Path | None, timeout: float, strict: bool) -> int:
    """Run notebooks and print which exercises are solved, wrong or untried.

    This RUNS THE NOTEBOOKS' CODE with your permissions: grade only notebooks that you trust, or
    use a container. The exit status is 1 if a notebook could not be read or run to its end.
    """
    from datapipe_lib.exercises import notebooks as course

    paths = [path for named in notebooks for path in _notebooks_at(named)]
    if csv and csv.suffix == ".ipynb":
        raise ValueError(f"--csv would overwrite the notebook {csv}. Write --csv grades.csv.")
    grades = []
    # Opened first, so that a bad name is reported at once. An old table stays until the end.
    with replacing(str(csv)) if csv else io.BytesIO() as table:
        for path in paths:
            grades.append(course.grade(path, timeout))
            print(grades[-1], flush=True)
        table.write(course.as_csv(grades).encode("utf-8-sig"))  # Excel needs the byte order mark.
    solved, wrong, untried = (
        sum(len(grade.named(status)) for grade in grades)
        for status in ("solved", "wrong", "untried")
    )
    print(f"In all: {solved} solved, {wrong} wrong, {untried} untried.")
    return int(any(grade.problem for grade in grades) or (strict and wrong + untried > 0))


def solutions(folder: Path) -> int:
    """Write the course into a new FOLDER, with the solutions put in.

    The projects are run, so that their outputs come from the solved steps.
    """
    from datapipe_lib.exercises import notebooks as course

    print(f"Wrote the course with {course.write_solutions(folder)} solutions to {folder}.")
    return 0


def inspect(file: Path) -> int:
    """Describe the records in a TFRecord FILE."""
    print(dp.inspect_records(file))
    return 0


def _notebooks_at(path: Path) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError(f"there is no notebook or folder called {path}.")
    if not path.is_dir():
        return [path]
    found = [p for p in sorted(path.rglob("*.ipynb")) if not is_hidden(p.relative_to(path))]
    if not found:
        raise FileNotFoundError(f"there are no notebooks in {path}.")
    return found


def _with_lab_values_attached(arguments: list[str]) -> list[str]:
    """Turn `--port 8890` into `--port=8890`, so that 8890 is not taken for the FOLDER."""
    if arguments[:1] != ["lab"]:
        return arguments
    from jupyter_server import serverapp
    from jupyterlab.labapp import LabApp

    aliases = {**serverapp.aliases, **LabApp.aliases}
    attached: list[str] = []
    for argument in arguments:
        last = attached[-1] if attached else ""
        needs_value = last.lstrip("-") in aliases or "." in last  # as in --ServerApp.token
        if last.startswith("-") and "=" not in last and needs_value:
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number of seconds above 0, but got {text!r}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("datapipe", description="A course on input pipelines.")
    parser.add_argument("--version", action="version", version=dp.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Callable[..., int]) -> Callable[..., object]:
        """Add a command that is named and described by its function. Give its `add_argument`."""
        text = function.__doc__ or ""
        own = commands.add_parser(function.__name__, help=text.partition("\n")[0], description=text)
        own.set_defaults(command=function)
        return own.add_argument

    add, default = command(lab), "default: %(default)s"
    add("folder", type=Path, nargs="?", default="datapipe-course", metavar="FOLDER", help=default)
    add("--copy-only", action="store_true", help="don't start JupyterLab")

    add, each = command(grade), f"for each notebook ({default})"
    add("notebooks", type=Path, nargs="+", metavar="NOTEBOOK", help="or a folder of them")
    add("--csv", type=Path, metavar="FILE", help="also write a row for each exercise")
    add("--timeout", type=_seconds, default=300, metavar="SECONDS", help=each)
    add("--strict", action="store_true", help="also exit with 1 unless all is solved")

    add = command(solutions)
    add("folder", type=Path, metavar="FOLDER")

    add = command(inspect)
    add("file", type=Path, metavar="FILE")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every letter.
    parser = _parser()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    known, others = parser.parse_known_args(_with_lab_values_attached(arguments))
    options = vars(known)
    command = options.pop("command")
    if command is lab:
        options["lab_options"] = others
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        return command(**options)
    except (OSError, ValueError, dp.errors.OpError) as error:
        print(f"datapipe {command.__name__}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
