"""Turn what an answer returns into plain data, describe it, and find where two results differ."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral, Number, Real
from pathlib import PurePath
from typing import Any

import numpy as np

from datapipe_lib._helpers.wording import counted

MOST_ELEMENTS = 1000  # read from one dataset
MOST_ITEMS = 12  # shown of one list or dict
MOST_CHARACTERS = 300


@dataclass
class Stream:
    """The first elements of a dataset, and whether it has more."""

    elements: list[Any]
    goes_on: bool = False

    @property
    def length(self) -> str:
        count = len(self.elements)
        if self.goes_on:
            return f"a dataset that is still going after {count:,} elements"
        return counted(count)


def is_dataset(value: Any) -> bool:
    """Tell whether a value is a dataset: the library's, `compat`'s or TensorFlow's."""
    return hasattr(type(value), "as_numpy_iterator")


def settle(value: Any) -> Any:
    """Read the datasets and iterators in a nested value, up to a limit, and unwrap its tensors.

    >>> settle({"numbers": iter("ab")})
    {'numbers': ['a', 'b']}
    """
    if is_dataset(value) or isinstance(value, Iterator):
        found = [settle(element) for element in islice(value, MOST_ELEMENTS + 1)]
        if is_dataset(value) or len(found) > MOST_ELEMENTS:
            return Stream(found[:MOST_ELEMENTS], goes_on=len(found) > MOST_ELEMENTS)
        return found
    if isinstance(value, np.generic):
        return value
    if hasattr(value, "dense_shape"):
        parts = ("indices", "values", "dense_shape")
        return {f"sparse {part}": settle(getattr(value, part)) for part in parts}
    if hasattr(value, "row_splits"):
        return {f"ragged {part}": settle(getattr(value, part)) for part in ("values", "row_splits")}
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        return {key: settle(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(settle(item) for item in value)
    if isinstance(value, list | range):
        return [settle(item) for item in value]
    return np.asarray(value)[()] if hasattr(type(value), "__array__") else value


# Describing a result


def kind_of(value: Any) -> str:
    """Name the kind of a value. Two results of different kinds are never equal."""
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


def outline(value: Any) -> str:
    """Describe the structure of a value, without its content.

    >>> outline((np.zeros(3), 2))
    'a tuple of 2 items (an array of shape `(3,)`, a number)'
    """
    match value:
        case Stream([first, *_]):
            return f"a dataset whose first element is {outline(first)}"
        case Stream():
            return "an empty dataset"
        case np.ndarray():
            return f"an array of shape `{value.shape}`"
        case dict():
            return f"a dict with the keys `{brief(list(value))}`"
        case tuple() | list():
            items = [outline(item) for item in value[:3]] + ["…"] * (len(value) > 3)
            count = counted(len(value), "item")
            return f"a {type(value).__name__} of {count} ({', '.join(items)})".removesuffix(" ()")
    return kind_of(value)


def brief(value: Any) -> str:
    """Describe a value on one short line.

    >>> brief({"x": np.arange(3), "image": np.zeros((28, 28), "uint8")})
    "{'x': [0 1 2], 'image': <uint8 array of shape (28, 28)>}"
    >>> brief(np.random.default_rng(0))
    'Generator(PCG64)'
    """
    match value:
        case Stream():
            text = f"Dataset({brief(value.elements)})"
        case dict():
            text = "{" + _listed(f"{key!r}: {brief(item)}" for key, item in value.items()) + "}"
        case tuple():
            text = f"({_listed(map(brief, value))}{',' * (len(value) == 1)})"
        case list():
            text = f"[{_listed(map(brief, value))}]"
        case np.ndarray() if value.size > 40:
            text = f"<{value.dtype} array of shape {value.shape}>"
        case np.ndarray():
            text = re.sub(r"\n\s*", " ", np.array2string(value, precision=5))
        case float() | np.floating():
            text = str(float(f"{value:.6g}"))
        case np.generic():
            text = repr(value.item())
        case np.dtype() | PurePath():
            text = str(value)
        case _ if callable(value):
            text = f"<{getattr(value, '__name__', type(value).__name__)}>"
        case _:
            text = re.sub(r" at 0x\w+(?=>|$)", "", re.sub(r"\n\s*", " ", repr(value)))
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"


def _listed(texts: Iterator[str]) -> str:
    shown = list(islice(texts, MOST_ITEMS + 1))
    return ", ".join(shown[:MOST_ITEMS] + ["…"] * (len(shown) > MOST_ITEMS))


# Comparing two results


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
    if kind_of(actual) != kind_of(expected):
        what = f"I expected {kind_of(expected)}, but got {kind_of(actual)}"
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
            return _if_unequal(len(actual), len(expected), "length ") or _first(pairs, tolerance)
        case np.ndarray():
            return _in_arrays(actual, expected, tolerance)
        case np.number() if isinstance(actual, np.number):
            return _in_arrays(np.asarray(actual), np.asarray(expected), tolerance)
        case Real() if not (isinstance(actual, Integral) and isinstance(expected, Integral)):
            return _in_arrays(np.asarray(float(actual)), np.asarray(float(expected)), tolerance)
    return _if_unequal(actual, expected)


def _if_unequal(actual: Any, expected: Any, what: str = "") -> Difference | None:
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
        return _if_unequal(sorted(actual, key=str), sorted(expected, key=str), "the keys ")
    found = _first(((f"`{key!r}`", actual[key], expected[key]) for key in expected), tolerance)
    if found is None:
        return None
    key = list(expected)[found.row]
    # A key may be a requirement in words, such as "each epoch has a new order".
    is_requirement = " " in str(key) and kind_of(expected[key]) == kind_of(True) and expected[key]
    if is_requirement and kind_of(actual[key]) == kind_of(True):
        return Difference(f'One requirement is not met: "{key}"', row=found.row)
    return found


def _in_arrays(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> Difference | None:
    if found := _if_unequal(actual.shape, expected.shape, "shape "):
        return found
    if actual.dtype.kind in "OSU" and expected.dtype.kind in "OSU":
        return difference(actual.tolist(), expected.tolist(), tolerance)
    if found := _if_unequal(actual.dtype, expected.dtype, "dtype "):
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
