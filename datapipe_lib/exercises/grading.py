"""Run a learner's notebook, and collect the verdicts of its checks."""

import csv
import math
import re
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from datapipe_lib.exercises.notebooks import exercises_by_lesson
from datapipe_lib.exercises.verdict import VERDICT_MIME_TYPE
from datapipe_lib.formats.csv.shards import guarded

_CHECK = re.compile(r"""^[^#\n]*exercise\(["'](\w+)["']\)\s*\.check\(""", re.MULTILINE)


class Mark(NamedTuple):
    """How one exercise stands: "solved", "wrong" or "untried", and why."""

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
        cells = _code_cells(path)
    except Exception as error:  # nbformat has no one class for "this is not a notebook".
        problem = f"cannot be read as a notebook: {_first_line(error)}"
        return Grade(path, _unanswered(path, set()), problem)
    checked = [_exercises_in(cell) for cell in cells]
    marks = _unanswered(path, set().union(*checked))
    # New cells, since old outputs don't count.
    runnable = [nbformat.v4.new_code_cell(cell.source) for cell in cells]
    problem = _execute(runnable, path.parent, seconds)
    for cell, names in zip(runnable, checked, strict=True):
        marks.update({name: _without_verdict(cell) for name in names if name in marks})
    for output in (output for cell in runnable for output in cell.outputs):
        if verdict := output.get("data", {}).get(VERDICT_MIME_TYPE):
            marks[verdict["exercise"]] = Mark(verdict["status"], verdict["message"])
    return Grade(path, marks, problem)


def _code_cells(path: Path) -> list[NotebookNode]:
    notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source]


def _exercises_in(cell: NotebookNode) -> set[str]:
    return {*cell.metadata.get("tags", []), *_CHECK.findall(cell.source)}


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
    return Mark("untried", "Its cell showed no verdict.")


def _execute(cells: list[NotebookNode], folder: Path, seconds: float) -> str:
    """Run the cells, and return what stopped them, if anything."""
    deadline = None

    def seconds_left(cell: NotebookNode) -> int:
        nonlocal deadline  # The clock starts with the first cell, once the kernel is up.
        deadline = deadline or time.monotonic() + seconds
        if time.monotonic() >= deadline:
            raise CellTimeoutError
        return math.ceil(deadline - time.monotonic())

    client = NotebookClient(
        nbformat.v4.new_notebook(cells=cells),
        kernel_name="python3",
        timeout_func=seconds_left,
        allow_errors=True,
        store_widget_state=False,
    )
    client.nb.cells = cells
    client.log.disabled = True
    try:
        client.execute(cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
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


def write_csv(grades: Iterable[Grade], file: TextIO) -> None:
    """Write a row for each exercise, and one for a notebook that has none."""
    writer = csv.writer(file)
    writer.writerow(["notebook", "exercise", "status", "message", "problem"])
    for grade in grades:
        for name, mark in grade.marks.items() or [("", Mark("", ""))]:
            writer.writerow(map(guarded, [str(grade.path), name, *mark, grade.problem]))
