"""The exercises in a notebook: which they are, and the notebook with their solutions put in."""

import functools
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from datapipe_lib import shipped
from datapipe_lib.exercises.course import exercise

_OTHER_TOOLS_TAGS = ("nbval", "raises")


def exercise_tags(cell: NotebookNode) -> list[str]:
    """Return the names of the exercises that a cell of the course is tagged with."""
    return [tag for tag in cell.metadata.get("tags", []) if not tag.startswith(_OTHER_TOOLS_TAGS)]


@functools.cache
def exercises_by_lesson() -> dict[str, list[str]]:
    """Return the exercises of each notebook of the course, by its file name."""
    return {
        path.name: [name for cell in nbformat.read(path, 4).cells for name in exercise_tags(cell)]
        for path in shipped.course_notebooks()
    }


def write_solutions(folder: Path) -> int:
    """Write the course with a solution in place of each stub, and return how many there are."""
    if folder.is_dir() and any(folder.iterdir()):
        raise FileExistsError(
            f"{folder} is not empty, and its notebooks may hold someone's work. Name a new folder."
        )
    copies = shipped.copy_course(folder)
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
    nbformat.write(notebook, path)
    return len(stubs)
