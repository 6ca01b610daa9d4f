"""Exercises that check a learner's answer. `docs/writing-lessons.md` shows how to write one."""

import difflib
import functools
import importlib
import json
import os
import pkgutil
from dataclasses import replace
from typing import Any

from datapipe_lib.exercises.kinds import Definition, choice, task, value
from datapipe_lib.exercises.trial import elements
from datapipe_lib.exercises.verdict import Verdict, Wrong
from datapipe_lib.lesson import Markdown

__all__ = ["Exercise", "Verdict", "Wrong", "choice", "elements", "exercise", "task", "value"]

_LESSONS = "datapipe_lib.exercises.lessons"  # imported by name, because they import this package

# `datapipe grade` puts the path of a file in this variable, and each check adds a line to it.
LOG_VARIABLE = "DATAPIPE_VERDICT_LOG"


class Exercise:
    """One exercise: check an answer, ask for a hint, or read the solution."""

    def __init__(self, name: str, definition: Definition) -> None:
        self.name = name
        self.definition = definition
        self._hints_shown = 0

    def __repr__(self) -> str:
        return f"Exercise {self.name!r}: use .check({self.name}), .hint() or .solution()"

    def check(self, answer: Any) -> Verdict:
        """Say whether the answer is correct, not tried yet, or what is wrong. It never raises."""
        verdict = replace(self.definition.judge(answer), exercise=self.name)
        if path := os.environ.get(LOG_VARIABLE):
            message = " ".join(filter(None, [verdict.message, verdict.error]))
            with open(path, "a", encoding="utf-8") as log:
                print(json.dumps([self.name, verdict.status, message]), file=log)
        return verdict

    def hint(self) -> Markdown:
        """Show one more hint than the last time."""
        hints = self.definition.hints
        self._hints_shown = min(self._hints_shown + 1, len(hints))
        shown = [
            f"**Hint {number} of {len(hints)}.** {hint}"
            for number, hint in enumerate(hints[: self._hints_shown], start=1)
        ]
        if self._hints_shown < len(hints):
            shown.append("*Run this again for the next hint.*")
        else:
            shown.append("*There are no more hints. `.solution()` explains the answer.*")
        return Markdown("\n\n".join(shown))

    def solution(self) -> Markdown:
        """Show a solution, and why it works."""
        code = self.definition.solution_code(self.name)
        return Markdown(f"```python\n{code}\n```\n\n{self.definition.explanation}")

    def solved_cell(self) -> str:
        """Return the code of the exercise's cell, with the solution in place of the stub."""
        code = self.definition.solution_code(self.name)
        blank_lines = "\n\n\n" if code.splitlines()[-1].startswith("    ") else "\n\n"
        return f'{code}{blank_lines}dp.exercise("{self.name}").check({self.name})'


@functools.cache
def exercise(name: str) -> Exercise:
    """Return the exercise of this name, which has `check(answer)`, `hint()` and `solution()`.

    >>> dp.exercise("no_such_thing")
    Traceback (most recent call last):
    ValueError: exercise: none is called 'no_such_thing'. ...
    """
    known: list[str] = []
    for definitions in map(definitions_in, lesson_modules()):
        if name in definitions:
            return Exercise(name, definitions[name])
        known += definitions
    close = difflib.get_close_matches(str(name), known)
    advice = f"Did you mean {close[0]!r}?" if close else "Copy the name from the lesson."
    raise ValueError(f"exercise: none is called {name!r}. {advice}")


def lesson_modules() -> list[str]:
    """Return the names of the modules that hold exercises."""
    return [
        module.name for module in pkgutil.iter_modules(importlib.import_module(_LESSONS).__path__)
    ]


def definitions_in(module: str) -> dict[str, Definition]:
    """Import one lesson's module, and return its exercises by name."""
    members = vars(importlib.import_module(f"{_LESSONS}.{module}"))
    return {name: member for name, member in members.items() if isinstance(member, Definition)}
