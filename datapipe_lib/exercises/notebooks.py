"""The course's notebooks: copy them, put the solutions in, and grade a learner's copy."""

import csv
import functools
import io
import json
import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from datapipe_lib._helpers import course_files
from datapipe_lib.exercises import LOG_VARIABLE, exercise
from datapipe_lib.formats.csv.writing import guarded
from datapipe_lib.formats.files import replacing

_CHECK = re.compile(r"""^[^#\n]*exercise\(["'](\w+)["']\)\s*\.check\(""", re.MULTILINE)
_STATUSES = ["untried", "wrong", "solved"]
_OTHER_TOOLS_TAGS = ("nbval", "raises")


def exercise_tags(cell: NotebookNode) -> list[str]:
    """Return the names of the exercises that a cell of the course is tagged with."""
    return [tag for tag in cell.metadata.get("tags", []) if not tag.startswith(_OTHER_TOOLS_TAGS)]


@functools.cache
def exercises_by_lesson() -> dict[str, list[str]]:
    """Return the exercises of each notebook of the course, by its file name."""
    return {
        path.name: [name for cell in nbformat.read(path, 4).cells for name in exercise_tags(cell)]
        for path in course_files.course_notebooks()
    }


def copy_course(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks into it, and return them. Nothing is overwritten.

    >>> copy_course(Path("course"))[0].name
    '00_start_here.ipynb'
    >>> copy_course(Path("course"))
    []
    """
    copied = []
    for source in sorted(course_files.NOTEBOOKS.rglob("*")):
        relative = source.relative_to(course_files.NOTEBOOKS)
        target = folder / relative
        if source.is_file() and not course_files.is_hidden(relative) and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(str(target)) as copy:  # A full disk must not leave half a notebook.
                copy.write(source.read_bytes())
            copied.append(target)
    return copied


def outdated_lessons(folder: Path) -> list[Path]:
    """List the notebooks in `folder` that were copied from another version of their lesson.

    >>> _ = copy_course(Path("course"))
    >>> outdated_lessons(Path("course"))
    []
    """
    names = [path.relative_to(course_files.NOTEBOOKS) for path in course_files.course_notebooks()]
    return [n for n in names if _revision(folder / n) != _revision(course_files.NOTEBOOKS / n)]


def _revision(notebook: Path) -> str | None:
    try:
        return json.loads(notebook.read_bytes())["metadata"]["datapipe"]["revision"]
    except (OSError, ValueError, LookupError, TypeError):  # Release 0.1.0 stored no revision.
        return None


def write_solutions(folder: Path) -> int:
    """Write the course with a solution in place of each stub, and return how many there are."""
    if folder.is_dir() and any(folder.iterdir()):
        raise FileExistsError(
            f"{folder} is not empty, and its notebooks may hold someone's work. Name a new folder."
        )
    copies = copy_course(folder)
    return sum(_solve(path) for path in copies if path.suffix == ".ipynb")


def _solve(path: Path) -> int:
    notebook = nbformat.read(path, 4)
    stubs = [(cell, name) for cell in notebook.cells for name in exercise_tags(cell)]
    for cell, name in stubs:
        explanation = exercise(name).definition.explanation
        cell.update(source=exercise(name).solved_cell(), outputs=[], execution_count=None)
        note = nbformat.v4.new_markdown_cell(
            f"**Why this works.** {explanation}", id=f"{cell.id}-why"
        )
        notebook.cells.insert(notebook.cells.index(cell) + 1, note)
    # A project's stored outputs say that every step is unsolved, so it runs again.
    if any("Project()" in cell.source for cell in _code_cells(notebook)):
        for cell in _code_cells(notebook):
            cell.update(outputs=[], execution_count=None)
        if problem := _execute(notebook, path.parent, seconds=600):
            raise ChildProcessError(f"{path}: {problem}")
    nbformat.write(notebook, path)
    return len(stubs)


class Mark(NamedTuple):
    """The status of one exercise ("solved", "wrong" or "untried"), and the reason."""

    status: str
    message: str


@dataclass
class Grade:
    """The marks of one notebook, and what kept it from running to its end, if anything did."""

    path: Path
    marks: dict[str, Mark] = field(default_factory=dict)
    problem: str = ""

    def named(self, status: str) -> list[str]:
        """Return the exercises that have this status."""
        return [name for name, mark in self.marks.items() if mark.status == status]

    def __str__(self) -> str:
        lines = [f"{self.path}: {len(self.named('solved'))} of {len(self.marks)} solved"]
        lines += [f"  {mark.status:8} {name}" for name, mark in self.marks.items()]
        return "\n".join(lines + [f"  problem: {self.problem}"] * bool(self.problem))


def grade(path: Path, seconds: float) -> Grade:
    """Run a notebook in its own folder for at most `seconds`. The file is not changed."""
    try:
        cells = _code_cells(nbformat.reads(path.read_text(encoding="utf-8-sig"), 4))
    except Exception as error:  # nbformat has no one class for "this is not a notebook".
        problem = f"cannot be read as a notebook: {_first_line(error)}"
        return Grade(path, _unanswered(path, set()), problem)
    checked = [{*cell.metadata.get("tags", []), *_CHECK.findall(cell.source)} for cell in cells]
    marks = _unanswered(path, set().union(*checked))
    # New cells, since old outputs don't count.
    copy = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c.source) for c in cells])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder, "verdicts")
        log.touch()
        problem = _execute(copy, path.parent, seconds, {LOG_VARIABLE: str(log)})
        lines = log.read_text("utf-8").split("\n")[:-1]  # A line without its end was interrupted.
    for cell, names in zip(copy.cells, checked, strict=True):
        marks.update({name: _without_verdict(cell) for name in names if name in marks})
    verdicts = [(name, Mark(*mark)) for name, *mark in map(json.loads, lines)]
    # The best attempt counts. Of equally good attempts, the last one counts.
    marks.update(sorted(verdicts, key=lambda verdict: _STATUSES.index(verdict[1].status)))
    return Grade(path, marks, problem)


def _code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source]


def _unanswered(path: Path, present: set[str]) -> dict[str, Mark]:
    """List the whole lesson's exercises, so that deleting a cell doesn't improve a score."""
    return {
        name: Mark("untried", "Its cell is missing.")
        for lesson, names in exercises_by_lesson().items()
        if lesson == path.name or present.intersection(names)
        for name in names
    }


def _without_verdict(cell: NotebookNode) -> Mark:
    for output in cell.outputs:
        if output.output_type == "error":
            return Mark("wrong", f"Its cell raised {output.ename}: {_first_line(output.evalue)}")
    return Mark("untried", "Its check did not run.")


def _execute(
    notebook: NotebookNode, folder: Path, seconds: float, variables: dict[str, str] | None = None
) -> str:
    """Run the cells, and return what stopped them, if anything."""
    deadline = None

    def seconds_left(cell: NotebookNode) -> int:
        nonlocal deadline  # The clock starts with the first cell, once the kernel is up.
        deadline = deadline or time.monotonic() + seconds
        if time.monotonic() >= deadline:
            raise CellTimeoutError
        return math.ceil(deadline - time.monotonic())

    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout_func=seconds_left,
        allow_errors=True,
        record_timing=False,
    )
    client.log.disabled = True
    environment = os.environ | (variables or {})
    try:
        client.execute(
            cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    except CellTimeoutError:
        return (
            f"stopped in code cell {client.code_cells_executed}, after the limit of {seconds:g} s"
        )
    except DeadKernelError:
        return f"Python died in code cell {client.code_cells_executed}"
    except Exception as error:  # One notebook must not stop the grading of the others.
        return f"could not be run: {_first_line(error)}"
    return ""


def _first_line(text: object) -> str:
    return str(text).partition("\n")[0][:200]


def as_csv(grades: Iterable[Grade]) -> str:
    """Return a table with a row for each exercise, and one for a notebook that has none."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["notebook", "exercise", "status", "message", "problem"])
    for grade in grades:
        for name, mark in grade.marks.items() or [("", Mark("", ""))]:
            writer.writerow(map(guarded, [str(grade.path), name, *mark, grade.problem]))
    return table.getvalue()
