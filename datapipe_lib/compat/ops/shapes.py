"""Ops that reshape, join and split tensors."""

import operator
from typing import Any

import numpy as np

from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.compat.ops.base import array, int_tuple, op
from datapipe_lib.compat.tensor import convert, same_dtype
from datapipe_lib.compat.types import TensorShape
from datapipe_lib.elements import RaggedTensor, SparseTensor, as_dtype
from datapipe_lib.elements.dtypes import filler_for

__all__ = [
    "broadcast_to",
    "concat",
    "ensure_shape",
    "expand_dims",
    "pad",
    "rank",
    "repeat",
    "reshape",
    "reverse",
    "shape",
    "size",
    "split",
    "squeeze",
    "stack",
    "tile",
    "transpose",
    "unstack",
]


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
