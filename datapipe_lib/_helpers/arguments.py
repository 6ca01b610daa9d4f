"""Checks that make a bad argument fail on the line where it is written."""

import operator
from collections.abc import Collection
from typing import Any

from datapipe_lib.errors import InvalidArgumentError


def integer(where: str, name: str, value: Any, *, minimum: int | None = None) -> int:
    """Return `value` as an `int`, or say which argument of which call is wrong.

    >>> integer("batch", "batch_size", 0, minimum=1)
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: batch: batch_size must be at least 1, but it is 0.
    """
    try:
        number = operator.index(value)
    except TypeError:
        advice = " Divide with //, or round with int()." if isinstance(value, float) else ""
        raise TypeError(
            f"{where}: {name} must be an integer, but it is {value!r:.60}.{advice}"
        ) from None
    if minimum is not None and number < minimum:
        raise InvalidArgumentError(
            f"{where}: {name} must be at least {minimum}, but it is {number}."
        )
    return number


def optional_integer(where: str, name: str, value: Any, minimum: int | None = None) -> int | None:
    """Like `integer`, for an argument that may be `None`."""
    return None if value is None else integer(where, name, value, minimum=minimum)


def one_of(where: str, name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return `value` if it is among `choices`, or list them.

    >>> one_of("resize", "method", "cubic", ["bilinear", "nearest"])
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: resize: method must be one of 'bilinear',
    'nearest', but it is 'cubic'.
    """
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise InvalidArgumentError(
            f"{where}: {name} must be one of {listed}, but it is {value!r:.60}."
        )
    return value


def function_argument(where: str, name: str, value: Any) -> None:
    """Refuse anything that cannot be called.

    >>> function_argument("map", "map_func", 3)
    Traceback (most recent call last):
    TypeError: map: map_func must be a function, but it is 3. Pass the function itself, ...
    """
    if not callable(value):
        raise TypeError(
            f"{where}: {name} must be a function, but it is {value!r:.60}. "
            "Pass the function itself, without calling it."
        )
