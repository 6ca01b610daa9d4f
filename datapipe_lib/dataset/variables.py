"""The outer variables that a function reads, and a warning when one of them has changed.

Python looks a name up when the function runs. A dataset runs its functions late, so a function
that was made in a loop sees the loop variable's last value.
"""

import dis
import inspect
import os
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import warn


def variables_of(function: Any) -> dict[str, Any]:
    """Give the global and enclosing variables that a function reads, and does not assign.

    >>> def multiplier(factor):
    ...     return lambda x: factor * x
    >>> variables_of(multiplier(3))
    {'factor': 3}
    """
    code, found = function.__code__, {}
    global_names, assigned = _names_in(code)
    if not _is_ours(function):
        found = {n: function.__globals__[n] for n in global_names if n in function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            found[name] = cell.cell_contents
    return {name: value for name, value in found.items() if name not in assigned}


def _is_ours(function: Any) -> bool:
    return str(function.__globals__.get("__name__")).startswith("datapipe_lib.")


@lru_cache(256)
def _names_in(code: CodeType) -> tuple[list[str], set[str]]:
    """Give the global names that the code reads, and the outer names that it assigns."""
    steps = list(dis.get_instructions(code))
    read = [each.argval for each in steps if each.opname == "LOAD_GLOBAL"]
    assigned = {each.argval for each in steps if each.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    for inner in filter(inspect.iscode, code.co_consts):
        read, assigned = read + _names_in(inner)[0], assigned | _names_in(inner)[1]
    return read, assigned


class EarlyValues:
    """Remembers the numbers and texts that a function, or a helper of it, reads from outside."""

    def __init__(self, function: Any) -> None:
        self.function, self.values = function, _plain_values(function, [])
        self.has_warned = False

    def warn_of_changes(self, where: str, is_dry_run: bool) -> None:
        """Warn about each variable that has another value now. A real pass does so only once."""
        if self.has_warned and not is_dry_run:
            return
        now = _plain_values(self.function, []) if self.values else {}
        for key in [key for key, value in self.values.items() if now.get(key, value) != value]:
            name, before = key[1], self.values[key]
            self.has_warned |= not is_dry_run
            warn(
                f"{where}: the variable {name} was {before:.40} when this stage was built, and is "
                f"{now[key]:.40} now. Python uses the new value. To keep the old one, as in a "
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
