"""Ops that index, select and sort."""

import builtins
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.compat.ops.base import array, int_tuple, op
from datapipe_lib.compat.tensor import same_dtype
from datapipe_lib.elements import as_dtype

__all__ = [
    "argsort",
    "boolean_mask",
    "gather",
    "gather_nd",
    "slice",
    "sort",
    "strided_slice",
    "unique",
    "where",
]


@op
def slice(input: Any, begin: Any, size: Any) -> Any:
    """Take `size` values from `begin` on, along each axis. A size of -1 means all the rest.

    >>> slice([5, 6, 7], [1], [-1]).numpy().tolist()
    [6, 7]
    """
    values, index = array(input), []
    for start, count, length in zip(*map(int_tuple, (begin, size)), values.shape, strict=True):
        stop = length if count == -1 else start + count
        if not 0 <= start <= stop <= length:
            raise ValueError(f"{count} values from {start} on do not fit into an axis of {length}.")
        index.append(builtins.slice(start, stop))
    return values[tuple(index)]


@op
def strided_slice(input: Any, begin: Any, end: Any, strides: Any = None) -> Any:
    """Take `input[begin:end:strides]` along each of the first axes.

    >>> strided_slice([5, 6, 7], [0], [3], [2]).numpy().tolist()
    [5, 7]
    """
    starts, stops = int_tuple(begin), int_tuple(end)
    bounds = zip(starts, stops, int_tuple(strides) or [1] * len(starts), strict=True)
    return array(input)[tuple(builtins.slice(*each) for each in bounds)]


def _checked_indices(indices: Any) -> np.ndarray:
    places = array(indices)
    if places.size and (places.dtype.kind not in "iu" or places.min() < 0):
        raise ValueError(f"indices are integers from 0 up, but one is {places.min()}.")
    return places.astype(np.intp)


@op
def gather(params: Any, indices: Any, validate_indices: Any = None, axis: int = 0) -> Any:
    """Take the rows, or the parts along `axis`, that `indices` name.

    >>> gather(["a", "b", "c"], [2, 0]).numpy().tolist()
    [b'c', b'a']
    """
    return np.take(array(params), _checked_indices(indices), axis or 0)


@op
def gather_nd(params: Any, indices: Any) -> Any:
    """Take the values whose indices are the rows of `indices`.

    >>> gather_nd([[1, 2], [3, 4]], [[1, 0]]).numpy().tolist()
    [3]
    """
    return array(params)[tuple(np.moveaxis(_checked_indices(indices), -1, 0))]


@op
def boolean_mask(tensor: Any, mask: Any, axis: int | None = None) -> Any:
    """Keep the rows, or the parts along `axis`, for which `mask` is true.

    >>> boolean_mask([1, 2, 3], [True, False, True]).numpy().tolist()
    [1, 3]
    """
    index: Any = (*[builtins.slice(None)] * (axis or 0), array(mask).astype(bool))
    return array(tensor)[index]


@op
def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """Choose `x` where `condition` holds and `y` elsewhere. Without them, list those indices.

    >>> where([True, False], 1, [8, 9]).numpy().tolist()
    [1, 9]
    """
    holds = array(condition)
    if x is None and y is None:
        return np.argwhere(holds).astype(np.int64)
    if x is None or y is None or holds.dtype != bool:
        raise ValueError("it takes a condition of dtype bool, and both x and y or neither.")
    return np.where(holds, *map(array, same_dtype([x, y])))


@op
def argsort(values: Any, axis: int = -1, direction: str = "ASCENDING", stable: bool = False) -> Any:
    """Give the indices of the values in sorted order. Equal values keep their order.

    >>> argsort([30, 10, 20]).numpy().tolist()
    [1, 2, 0]
    """
    keys = array(values)
    if one_of("argsort", "direction", direction, ["ASCENDING", "DESCENDING"]) == "DESCENDING":
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return np.argsort(keys, axis, kind="stable").astype(np.int32)


@op
def sort(values: Any, axis: int = -1, direction: str = "ASCENDING") -> Any:
    """Sort along an axis.

    >>> sort([30, 10, 20], direction="DESCENDING").numpy().tolist()
    [30, 20, 10]
    """
    return np.take_along_axis(array(values), argsort(values, axis, direction).unwrapped, axis)


class Unique(NamedTuple):
    """The different values, and for each of the original ones its index among them."""

    y: Any
    idx: Any


@op
def unique(x: Any, out_idx: Any = np.int32) -> Any:
    """Find the different values of a vector, in the order in which they first appear.

    >>> unique([7, 3, 7]).y.numpy().tolist()
    [7, 3]
    """
    values, places = array(x), dict[Any, int]()
    if values.ndim != 1:
        raise ValueError(f"it needs a vector, but the shape is {values.shape}.")
    found = [places.setdefault(value, len(places)) for value in values.tolist()]
    return Unique(np.array(list(places), values.dtype), np.array(found, as_dtype(out_idx)))
