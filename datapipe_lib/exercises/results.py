"""Turn whatever an answer returns into plain data, which is safe to compare and to show."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib.exercises.preview import Stream
from datapipe_lib.exercises.verdict import Wrong

MOST_ELEMENTS = 1000


def is_dataset(value: Any) -> bool:
    """Tell whether a value is a dataset: the library's, `compat`'s or TensorFlow's."""
    return hasattr(type(value), "as_numpy_iterator")


def elements(dataset: Any, limit: int = 10_000) -> list[Any]:
    """Return one pass over a dataset, or tell the learner that it is endless or no dataset.

    >>> elements(dp.Dataset.range(2))
    [np.int64(0), np.int64(1)]
    >>> elements(dp.Dataset.range(2).repeat())
    Traceback (most recent call last):
    datapipe_lib.exercises.verdict.Wrong: Your dataset is still going after 10,000 elements. ...
    """
    if not is_dataset(dataset):
        raise Wrong(f"I expected a dataset, but this is of type `{type(dataset).__name__}`.")
    found = [_unwrap(element) for element in islice(dataset, limit + 1)]
    if len(found) > limit:
        raise Wrong(f"Your dataset is still going after {limit:,} elements. Does it ever end?")
    return found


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


def _unwrap(element: Any) -> Any:
    if isinstance(element, dict):
        return {key: _unwrap(item) for key, item in element.items()}
    if type(element) is tuple:
        return tuple(_unwrap(item) for item in element)
    return element.numpy() if hasattr(element, "numpy") else element
