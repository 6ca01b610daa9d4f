"""Find the first difference between two settled results, and put it into words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral, Number, Real
from typing import Any

import numpy as np

from datapipe_lib.exercises.preview import Stream, brief


@dataclass
class Difference:
    """What differs and where, and in which element or item of the whole result."""

    what: str
    where: tuple[str, ...] = ()
    row: int = 0
    gives_answer_away: bool = True

    def __str__(self) -> str:
        return f"At {', '.join(self.where)}: {self.what}." if self.where else f"{self.what}."


def difference(actual: Any, expected: Any, tolerance: float = 1e-4) -> Difference | None:
    """Compare two results. Shapes count, and so do dtypes unless one side is a Python number.

    >>> print(difference({"x": np.zeros(3)}, {"x": np.zeros((3, 1))}))
    At `'x'`: I expected shape `(3, 1)`, but got `(3,)`.
    >>> difference([np.int64(1), 2.0], (1, 2)) is None
    True
    """
    if isinstance(expected, list) and isinstance(actual, np.ndarray):
        actual = actual.tolist()
    if _kind(actual) != _kind(expected):
        what = f"I expected {_kind(expected)}, but got {_kind(actual)}"
        return Difference(what, gives_answer_away=False)
    match expected:
        case Stream():
            return _in_streams(actual, expected, tolerance)
        case dict():
            return _in_dicts(actual, expected, tolerance)
        case list() | tuple():
            pairs = (
                (f"item {i}", *pair) for i, pair in enumerate(zip(actual, expected, strict=False))
            )
            return _unless(len(actual), len(expected), "length ") or _first(pairs, tolerance)
        case np.ndarray():
            return _in_arrays(actual, expected, tolerance)
        case np.number() if isinstance(actual, np.number):
            return _in_arrays(np.asarray(actual), np.asarray(expected), tolerance)
        case Real() if not (isinstance(actual, Integral) and isinstance(expected, Integral)):
            return _in_arrays(np.asarray(float(actual)), np.asarray(float(expected)), tolerance)
    return _unless(actual, expected)


def _kind(value: Any) -> str:
    kinds: dict[Any, str] = {
        Stream: "a dataset",
        dict: "a dict",
        list | tuple: "a tuple or list",
        set | frozenset: "a set",
        np.ndarray: "an array",
        bool | np.bool_: "`True` or `False`",
        Number: "a number",
        bytes: "`bytes`",
        str: "a `str`",
        type(None): "`None`",
    }
    other = f"an object of type `{type(value).__name__}`"
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), other)


def _unless(actual: Any, expected: Any, what: str = "") -> Difference | None:
    if actual == expected:
        return None
    return Difference(f"I expected {what}`{brief(expected)}`, but got `{brief(actual)}`")


def _first(pairs: Iterable[tuple[str, Any, Any]], tolerance: float) -> Difference | None:
    for row, (place, actual, expected) in enumerate(pairs):
        if found := difference(actual, expected, tolerance):
            return replace(found, where=(place, *found.where), row=row)
    return None


def _in_streams(actual: Stream, expected: Stream, tolerance: float) -> Difference | None:
    pairs = enumerate(zip(actual.elements, expected.elements, strict=False))
    if found := _first(((f"element {index}", *pair) for index, pair in pairs), tolerance):
        return found
    if actual.length == expected.length:
        return None
    shorter = min(len(actual.elements), len(expected.elements))
    return Difference(f"I expected {expected.length}, but got {actual.length}", row=shorter)


def _in_dicts(actual: dict, expected: dict, tolerance: float) -> Difference | None:
    if actual.keys() != expected.keys():
        return _unless(sorted(actual, key=str), sorted(expected, key=str), "the keys ")
    found = _first(((f"`{key!r}`", actual[key], expected[key]) for key in expected), tolerance)
    if found and _is_failed_claim(key := list(expected)[found.row], actual[key], expected[key]):
        return Difference(f'One requirement is not met: "{key}"', row=found.row)
    return found


def _is_failed_claim(key: Any, actual: Any, expected: Any) -> bool:
    """Tell a fact in words, such as "each epoch has a new order", from a learner's own key."""
    return " " in str(key) and _kind(actual) == _kind(expected) == _kind(True) and bool(expected)


def _in_arrays(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> Difference | None:
    if found := _unless(actual.shape, expected.shape, "shape "):
        return found
    if actual.dtype.kind in "OSU" and expected.dtype.kind in "OSU":
        return difference(actual.tolist(), expected.tolist(), tolerance)
    if found := _unless(actual.dtype, expected.dtype, "dtype "):
        return found
    if expected.dtype.kind in "fc":
        close = np.isclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    else:
        close = actual == expected
    if close.all():
        return None
    index = tuple(np.argwhere(~close)[0].tolist())
    what = f"I expected `{brief(expected[index])}`, but got `{brief(actual[index])}`"
    return Difference(what, (f"position `{list(index)}`",) if index else ())
