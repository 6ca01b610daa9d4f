"""Ops that rearrange the values of tensors: reshape, join, split, index and sort."""

import builtins
import operator
from collections import namedtuple
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.compat.ops import array, int_tuple, op
from datapipe_lib.compat.tensor import convert, same_dtype
from datapipe_lib.compat.types import TensorShape
from datapipe_lib.elements import RaggedTensor, SparseTensor, as_dtype
from datapipe_lib.elements.dtypes import filler_for


@op
def shape(input: Any, out_type: Any = np.int32) -> Any:
    """Give the shape, as a tensor.

    >>> shape([[1, 2, 3]]).numpy()
    array([1, 3], dtype=int32)
    """
    held = unwrap(input)
    if isinstance(held, RaggedTensor):
        raise ValueError("a ragged tensor has no one shape. Use its nrows() or row_lengths().")
    sizes = held.shape if isinstance(held, SparseTensor) else array(input).shape
    return np.array(sizes, as_dtype(out_type))


@op
def size(input: Any, out_type: Any = np.int32) -> Any:
    """Count the values.

    >>> size([[1, 2, 3]]).numpy()
    np.int32(3)
    """
    values = getattr(unwrap(input), "flat_values", input)
    return shape(values).numpy().prod(dtype=as_dtype(out_type))


@op
def rank(input: Any) -> Any:
    """Count the axes.

    >>> rank([[1, 2, 3]]).numpy()
    np.int32(2)
    """
    return np.int32(len(getattr(unwrap(input), "shape", None) or array(input).shape))


@op
def ensure_shape(x: Any, shape: Any) -> Any:
    """Give `x`, having checked its shape.

    >>> ensure_shape([1, 2], [None]).shape
    TensorShape([2])
    """
    values = array(x)
    if not TensorShape(shape).is_compatible_with(values.shape):
        raise ValueError(f"the shape is {values.shape}, not {TensorShape(shape)}.")
    return values


@op
def reshape(tensor: Any, shape: Any) -> Any:
    """Give the same values another shape. One size may be -1.

    >>> reshape([1, 2, 3, 4], [-1, 2]).numpy().tolist()
    [[1, 2], [3, 4]]
    """
    return array(tensor).reshape(unwrap(shape))


@op
def expand_dims(input: Any, axis: Any) -> Any:
    """Add an axis of length 1.

    >>> expand_dims([1, 2], -1).shape
    TensorShape([2, 1])
    """
    return np.expand_dims(array(input), int_tuple(axis))


@op
def squeeze(input: Any, axis: Any = None) -> Any:
    """Remove axes of length 1.

    >>> squeeze([[1, 2]]).shape
    TensorShape([2])
    """
    return array(input).squeeze(int_tuple(axis) or None)


@op
def transpose(a: Any, perm: Any = None) -> Any:
    """Reorder the axes, or reverse them.

    >>> transpose([[1, 2]]).numpy().tolist()
    [[1], [2]]
    """
    return array(a).transpose(int_tuple(perm))


@op
def reverse(tensor: Any, axis: Any) -> Any:
    """Reverse the values along these axes.

    >>> reverse([1, 2, 3], [0]).numpy().tolist()
    [3, 2, 1]
    """
    return np.flip(array(tensor), int_tuple(axis))


@op
def broadcast_to(input: Any, shape: Any) -> Any:
    """Repeat values along new axes and axes of length 1.

    >>> broadcast_to([1, 2], [2, 2]).numpy().tolist()
    [[1, 2], [1, 2]]
    """
    return np.broadcast_to(array(input), int_tuple(shape))


@op
def tile(input: Any, multiples: Any) -> Any:
    """Repeat the whole tensor along each axis.

    >>> tile([1, 2], [2]).numpy().tolist()
    [1, 2, 1, 2]
    """
    values, counts = array(input), int_tuple(multiples)
    if len(counts) != values.ndim:
        raise ValueError(f"multiples needs one number for each of the {values.ndim} axes.")
    return np.tile(values, counts)


@op
def repeat(input: Any, repeats: Any, axis: int | None = None) -> Any:
    """Repeat each value.

    >>> repeat([1, 2], 2).numpy().tolist()
    [1, 1, 2, 2]
    """
    return np.repeat(array(input), array(repeats), axis)


@op
def pad(tensor: Any, paddings: Any, mode: str = "CONSTANT", constant_values: Any = None) -> Any:
    """Add `[before, after]` places to each axis.

    >>> pad([1, 2], [[1, 2]]).numpy().tolist()
    [0, 1, 2, 0, 0]
    """
    values, widths = array(tensor), array(paddings)
    if widths.shape != (values.ndim, 2):
        raise ValueError(f"paddings needs the shape {(values.ndim, 2)}, not {widths.shape}.")
    if mode.upper() in ("REFLECT", "SYMMETRIC"):
        return np.pad(values, widths, mode.lower())  # type: ignore[call-overload]
    if mode.upper() != "CONSTANT":
        raise ValueError(f"mode must be CONSTANT, REFLECT or SYMMETRIC, but it is {mode!r}.")
    given = None if constant_values is None else convert(constant_values, values.dtype)
    return np.pad(values, widths, constant_values=array(filler_for(values.dtype, given)))


@op
def stack(values: Any, axis: int = 0) -> Any:
    """Join tensors of one shape and dtype along a new axis.

    >>> stack([[1, 2], [3, 4]], axis=1).numpy().tolist()
    [[1, 3], [2, 4]]
    """
    stacked = array(list(values))
    return np.moveaxis(stacked, 0, axis) if axis else stacked


@op
def unstack(value: Any, num: int | None = None, axis: int = 0) -> Any:
    """Undo `stack`.

    >>> print(*unstack([1, 2]))
    tf.Tensor(1, shape=(), dtype=int32) tf.Tensor(2, shape=(), dtype=int32)
    """
    parts = list(np.moveaxis(array(value), axis, 0))
    if num not in (None, len(parts)):
        raise ValueError(f"num is {num}, but axis {axis} has {len(parts)} parts.")
    return parts


@op
def concat(values: Any, axis: int) -> Any:
    """Join tensors of one dtype along an axis that they have.

    >>> concat([[1], [2, 3]], axis=0).numpy().tolist()
    [1, 2, 3]
    """
    parts, axis = list(values), operator.index(axis)
    if not any(isinstance(unwrap(part), RaggedTensor) for part in parts):
        return np.concatenate(same_dtype(parts), axis)
    if axis == 0:
        return RaggedTensor.from_rows(unwrap([row for part in parts for row in part]))
    rows = zip(*parts, strict=True)
    return RaggedTensor.from_rows(unwrap([concat(row, axis - (axis > 0)) for row in rows]))


@op
def split(value: Any, num_or_size_splits: Any, axis: int = 0, num: int | None = None) -> Any:
    """Cut into a number of equal parts, or into parts of the given sizes. One may be -1.

    >>> [part.numpy().tolist() for part in split([1, 2, 3], [1, -1])]
    [[1], [2, 3]]
    """
    values, sizes = array(value), array(num_or_size_splits)
    if not sizes.ndim:
        return np.split(values, int(sizes), axis)
    sizes = np.where(sizes == -1, values.shape[axis] - sizes.sum() - 1, sizes)
    if sizes.sum() != values.shape[axis] or (sizes < 0).any():
        raise ValueError(f"the sizes must add up to {values.shape[axis]}.")
    return np.split(values, sizes.cumsum()[:-1], axis)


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


_Unique = namedtuple("Unique", ["y", "idx"])  # type: ignore[name-match]
_Unique.__qualname__ = "_Unique"  # where pickle finds it


@op
def unique(x: Any, out_idx: Any = np.int32) -> Any:
    """Find the different values of a vector, in the order in which they first appear.

    They are the result's `y`. Its `idx` has the index in `y` of each original value.

    >>> unique([7, 3, 7]).y.numpy().tolist()
    [7, 3]
    """
    values, places = array(x), dict[Any, int]()
    if values.ndim != 1:
        raise ValueError(f"it needs a vector, but the shape is {values.shape}.")
    found = [places.setdefault(value, len(places)) for value in values.tolist()]
    return _Unique(np.array(list(places), values.dtype), np.array(found, as_dtype(out_idx)))
