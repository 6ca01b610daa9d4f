"""The course's exercises, found by name, as a learner meets them."""

import difflib
import functools
import importlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from datapipe_lib.exercises import lessons
from datapipe_lib.exercises.judging import Definition
from datapipe_lib.exercises.verdict import Verdict
from datapipe_lib.lesson import Markdown

_DEFINED = re.compile(r"^(?:(?:def|class) (\w+)|(\w+) = )", re.MULTILINE)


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
        return replace(self.definition.judge(answer), exercise=self.name)

    def hint(self) -> Markdown:
        """Show one more hint than the last time."""
        hints = self.definition.hints
        self._hints_shown = min(self._hints_shown + 1, len(hints))
        shown = [
            f"**Hint {number} of {len(hints)}.** {hint}"
            for number, hint in enumerate(hints[: self._hints_shown], start=1)
        ]
        if self._hints_shown < len(hints):
            return Markdown("\n\n".join([*shown, "*Run this again for the next hint.*"]))
        return Markdown("\n\n".join([*shown, "*Still stuck? `.solution()` explains the answer.*"]))

    def solution(self) -> Markdown:
        """Show a solution, and why it works."""
        code = self.definition.solution_code(self.name)
        return Markdown(f"```python\n{code}\n```\n\n{self.definition.explanation}")

    def solved_cell(self) -> str:
        """Return the code of the exercise's cell, with the solution in place of the stub."""
        code = self.definition.solution_code(self.name)
        gap = "\n\n\n" if code.splitlines()[-1].startswith("    ") else "\n\n"
        return f'{code}{gap}dp.exercise("{self.name}").check({self.name})'


@functools.cache
def exercise(name: str) -> Exercise:
    """Return the exercise of this name, which has `check(answer)`, `hint()` and `solution()`.

    >>> dp.exercise("no_such_thing")
    Traceback (most recent call last):
    ValueError: exercise: none is called 'no_such_thing'. ...
    """
    modules = _names_by_module()
    for module, names in modules.items():
        if name in names and (definition := definitions_in(module).get(name)):
            return Exercise(name, definition)
    known = [name for names in modules.values() for name in names]
    close = [other for other in difflib.get_close_matches(str(name), known) if other != name]
    advice = f"Did you mean {close[0]!r}?" if close else "Copy the name from the lesson."
    raise ValueError(f"exercise: none is called {name!r}. {advice}")


def lesson_modules() -> list[str]:
    """Return the names of the modules that hold exercises."""
    return list(_names_by_module())


def definitions_in(module: str) -> dict[str, Definition]:
    """Import one lesson's module, and return its exercises by name."""
    members = vars(importlib.import_module(f"{lessons.__name__}.{module}"))
    return {name: member for name, member in members.items() if isinstance(member, Definition)}


@functools.cache
def _names_by_module() -> dict[str, list[str]]:
    # Reading a module is enough to rule it out, so one lesson never pays for another's imports.
    return {
        path.stem: ["".join(groups) for groups in _DEFINED.findall(path.read_text("utf-8"))]
        for path in sorted(Path(lessons.__file__).parent.glob("[!_]*.py"))
    }
