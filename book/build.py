"""Build the course and the manual as a static site, by default in build/book/."""

import argparse
import inspect
import re
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main
from stored_widgets import StoredWidgets

import datapipe_lib as dp
from datapipe_lib._helpers.course_files import course_notebooks
from datapipe_lib.exercises.notebooks import exercise_tags
from datapipe_lib.widgets.drawing import WIDGET_VIEW, styles

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def collect(source: Path, site: Path) -> None:
    """Put every page into `source`, under the name that it has in the project."""
    shutil.copytree(ROOT / "docs", source / "docs")
    shutil.copytree(HERE / "static", source / "static")
    (source / "data").mkdir()
    for name in ("LICENSE", "data/README.md"):
        shutil.copyfile(ROOT / name, source / name)
    shutil.copyfile(HERE / "conf.py", source / "conf.py")
    write(source / "static/widgets.css", styles("explorer.css"))

    lessons = [path.relative_to(ROOT) for path in course_notebooks()]
    for name in lessons:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, site / name)  # beside its page, to be downloaded
        write(source / name, nbformat.writes(as_page(site / name)))
    modules = {"dp": dp} | {
        f"dp.{n}": m for n in dp.__all__ if inspect.ismodule(m := getattr(dp, n))
    }
    for label, module in modules.items():
        write(source / f"api/{label}.rst", reference(label, module))

    contents = {
        "Lessons": [name for name in lessons if "extras" not in name.parts],
        "Extras": [name for name in lessons if "extras" in name.parts],
        "Manual": [*manual_pages(), Path("data/README.md")],
        "Reference": [Path(f"api/{label}.rst") for label in modules],
    }
    index = (ROOT / "README.md").read_text("utf-8")
    for caption, names in contents.items():
        listed = "\n".join(name.as_posix() for name in names)
        index += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{listed}\n```\n"
    write(source / "index.md", index)


def manual_pages() -> list[Path]:
    """List the manual's index, and then its pages in the order in which the index links to them."""
    linked = re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/README.md").read_text("utf-8"))
    return [Path("docs", name) for name in ["README.md", *linked]]


def as_page(path: Path) -> nbformat.NotebookNode:
    """Give a lesson with widgets that need no kernel, and folded hints and solutions."""
    notebook = nbformat.read(path, 4)
    widgets, cells = StoredWidgets(notebook.metadata.pop("widgets", {}), path), []
    for cell in filter(_has_content, notebook.cells):
        cells.append(cell)
        if cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if not _is_rerun_note(each)]
            for output in cell.outputs:
                if view := output.get("data", {}).get(WIDGET_VIEW):
                    picture = output.data.get("image/png", "")
                    output.data = {"text/html": widgets.as_html(view["model_id"], picture)}
        for name in exercise_tags(cell):
            cell.outputs = []  # It would only say "not tried yet".
            cells.append(nbformat.v4.new_markdown_cell(folded_help(name)))
    title, _, rest = cells[0].source.partition("\n")
    link = f'<a class="download-lesson" href="{path.name}" download>Download this notebook</a>'
    cells[0].source = f"{title}\n\n{link}\n\n{rest}"
    notebook.cells = cells
    return notebook


def _has_content(cell: nbformat.NotebookNode) -> bool:
    """Leave out the cells that only hold the commented calls of `hint` and `solution`."""
    return cell.cell_type != "code" or any(
        line.strip() and not line.startswith("#") for line in cell.source.splitlines()
    )


def _is_rerun_note(output: nbformat.NotebookNode) -> bool:
    return 'class="dp-rerun"' in output.get("data", {}).get("text/html", "")


def folded_help(name: str) -> str:
    exercise = dp.exercise(name)
    parts = {f"Hint {n}": hint for n, hint in enumerate(exercise.definition.hints, 1)}
    parts["Solution"] = exercise.solution()._repr_markdown_()
    return "\n\n".join(
        f'<details class="exercise-help"><summary>{title}</summary>\n\n{text}\n\n</details>'
        for title, text in parts.items()
    )


def reference(label: str, module: object) -> str:
    """Write the page of a module's public names, for autodoc."""
    parts = [f"{label}\n{'=' * len(label)}", f".. automodule:: {module.__name__}"]
    for name in sorted(module.__all__, key=str.lower):
        value = getattr(module, name)
        if inspect.isclass(value):
            members = "" if hasattr(value, "DESCRIPTOR") else "\n   :members:"
            parts.append(f".. autoclass:: {name}{members}")
        elif callable(value):
            parts.append(f".. autofunction:: {name}")
        elif not inspect.ismodule(value):
            parts.append(f".. py:data:: {name}\n   :value: {value!r:.60}")
    return "\n\n".join(parts) + "\n"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", type=Path, default=ROOT / "build/book")
    site = parser.parse_args().site.resolve()
    with tempfile.TemporaryDirectory() as work:
        collect(Path(work, "source"), site)
        # A warning, such as a broken link, fails the build.
        options = ["--quiet", "--fail-on-warning", "--doctree-dir", f"{work}/doctrees"]
        return build_main([*options, f"{work}/source", str(site)])


if __name__ == "__main__":
    sys.exit(main())
