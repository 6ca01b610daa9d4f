"""The outer variables that a function reads, and a warning when one of them has changed.

Python looks a name up when the function runs. A dataset runs its functions late, so a function
that was made in a loop sees the loop variable's last value.
"""

import dis
import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib._helpers.values import warn


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the bytecode of a function, and then of the functions that are defined inside it."""
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from instructions(inner)


class OuterNames(NamedTuple):
    """The names outside a function that it reads or assigns. A cell is an enclosing variable."""

    globals_read: list[str]
    globals_assigned: list[str]
    cells_assigned: list[str]


@lru_cache(1024)
def outer_names(code: CodeType) -> OuterNames:
    """Find the outer names in a function's bytecode.

    >>> outer_names((lambda x: abs(x)).__code__).globals_read
    ['abs']
    """
    steps = list(instructions(code))
    return OuterNames(
        [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")],
        [step.argval for step in steps if step.opname == "STORE_GLOBAL"],
        [step.argval for step in steps if step.opname == "STORE_DEREF"],
    )


def outer_values(function: Any) -> dict[str, Any]:
    """Give the values of a function's enclosing variables, and of the globals that it reads."""
    code, scope = function.__code__, function.__globals__
    found = {name: scope[name] for name in outer_names(code).globals_read if name in scope}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            found[name] = cell.cell_contents
    return found


def variables_of(function: Any) -> dict[str, Any]:
    """Give the global and enclosing variables that a function reads, and does not assign.

    >>> def multiplier(factor):
    ...     return lambda x: factor * x
    >>> variables_of(multiplier(3))
    {'factor': 3}
    """
    names = outer_names(function.__code__)
    ignored = names.globals_assigned + names.cells_assigned
    if str(function.__globals__.get("__name__")).startswith("datapipe_lib."):
        ignored += names.globals_read  # the library's own globals are constants
    return {name: value for name, value in outer_values(function).items() if name not in ignored}


class EarlyValues:
    """Remembers the numbers and texts that a function, or a helper of it, reads from outside."""

    def __init__(self, function: Any) -> None:
        self.function, self.values = function, _plain_values(function, [])
        self.has_warned = False

    def changes(self) -> list[tuple[str, str, str]]:
        """List the name, the old value and the new value of each variable that has changed."""
        now = _plain_values(self.function, []) if self.values else {}
        changed = [key for key, value in self.values.items() if now.get(key, value) != value]
        return [(key[1], self.values[key], now[key]) for key in changed]

    def warn_of_changes(self, where: str, is_dry_run: bool) -> None:
        """Warn about each variable that has another value now. A real pass does so only once."""
        if self.has_warned and not is_dry_run:
            return
        for name, before, now in self.changes():
            self.has_warned |= not is_dry_run
            warn(
                f"{where}: the variable {name} was {before:.40} when this stage was built, and is "
                f"{now:.40} now. Python uses the new value. To keep the old one, as in a "
                f"loop, make it a default argument: lambda x, {name}={name}: ..."
            )


def _plain_values(function: Any, seen: list[Any]) -> dict[tuple[int, str], str]:
    # `compat` binds values when the stage is built, and marks its functions so.
    if not inspect.isfunction(function) or function in seen or hasattr(function, "binds_early"):
        return {}
    seen.append(function)
    number, found = len(seen), {}
    for name, value in variables_of(function).items():
        if _is_plain(value):
            found[number, name] = repr(value)
        elif getattr(value, "__globals__", None) is function.__globals__:
            found |= _plain_values(value, seen)
    return found


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return len(value) <= 100 and all(map(_is_plain, value))
    if isinstance(value, str | bytes):
        return len(value) <= 1000
    return isinstance(value, int | float | np.generic | range | os.PathLike | None)
