"""Ops that make a tensor, or change its dtype."""

from functools import partial
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import on_values
from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.compat.ops import array, int_tuple, op
from datapipe_lib.compat.tensor import convert
from datapipe_lib.compat.types import DType
from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, as_dtype
from datapipe_lib.elements.dtypes import filler_for
from datapipe_lib.errors import UnimplementedError

_conversion = partial(op, kind=ValueError)  # these fail before TensorFlow would run anything


@_conversion
def constant(value: Any, dtype: Any = None, shape: Any = None) -> Any:
    """Make a tensor from Python or NumPy values.

    >>> print(constant(7, shape=[2]))
    tf.Tensor([7 7], shape=(2,), dtype=int32)
    """
    values = array(convert(value, dtype)).copy()
    if shape is None:
        return values
    sizes = int_tuple(shape)
    return np.resize(values, sizes) if values.size == 1 else values.reshape(sizes)


@_conversion
def convert_to_tensor(value: Any, dtype: Any = None, dtype_hint: Any = None) -> Any:
    """Make a tensor of anything that is not one yet.

    >>> convert_to_tensor([0.5]).dtype
    tf.float32
    """
    held = convert(value, dtype)
    return held.copy() if held is value and isinstance(held, np.ndarray) else held


@op
def identity(input: Any) -> Any:
    """Give the same values.

    >>> identity(3).numpy()
    np.int32(3)
    """
    held = unwrap(input)
    return held if isinstance(held, RaggedTensor | SparseTensor) else array(input).copy()


@op
def cast(x: Any, dtype: Any) -> Any:
    """Change the dtype. A float that becomes an integer is rounded towards zero.

    >>> cast([1.9, -1.9], "int32").numpy()
    array([ 1, -1], dtype=int32)
    """
    value, dtype = unwrap(x), DType(dtype).dtype
    if isinstance(value, RaggedTensor | SparseTensor):
        return on_values(lambda stored: cast(stored, dtype).unwrapped, value)
    values = array(x)
    if (values.dtype == STRING) != (dtype == STRING):
        raise UnimplementedError("tf.cast: text is not cast. Use tf.strings.to_number, or str().")
    return values.astype(dtype, copy=values is x)


@op
def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None) -> Any:
    """Count from `start` up to `limit`.

    >>> range(1, 6, 2).numpy()
    array([1, 3, 5], dtype=int32)
    """
    first, last = (0, start) if limit is None else (start, limit)
    bounds = [convert(each) for each in (first, last, delta)]
    widest = max((each.dtype for each in bounds), key=lambda d: (d.kind == "f", d.itemsize))
    first, last, delta = np.array(bounds, widest if dtype is None else as_dtype(dtype))
    if delta == 0 or (last > first and delta < 0) or (last < first and delta > 0):
        raise ValueError(f"steps of {delta} never lead from {first} to {last}.")
    count = np.ceil((last - first) / delta)
    return first + delta * np.arange(count).astype(first.dtype)


@op
def linspace(start: Any, stop: Any, num: Any) -> Any:
    """Give `num` evenly spaced numbers, with both ends among them.

    >>> linspace(0.0, 1.0, 3).numpy()
    array([0. , 0.5, 1. ], dtype=float32)
    """
    first = array(start)
    dtype = first.dtype if first.dtype.kind == "f" else np.float64
    return np.linspace(first, convert(stop, first.dtype), int(num), dtype=dtype)


@op
def fill(dims: Any, value: Any) -> Any:
    """Make a tensor that holds one value everywhere.

    >>> fill([2], "a").numpy()
    array([b'a', b'a'], dtype=object)
    """
    return np.full(int_tuple(dims), array(value))


@op
def zeros(shape: Any, dtype: Any = np.float32) -> Any:
    """Make a tensor of zeros, or of empty text.

    >>> zeros([2]).numpy()
    array([0., 0.], dtype=float32)
    """
    return np.full(int_tuple(shape), array(filler_for(as_dtype(dtype))))


@op
def ones(shape: Any, dtype: Any = np.float32) -> Any:
    """Make a tensor of ones.

    >>> ones([2], "int32").numpy()
    array([1, 1], dtype=int32)
    """
    return np.ones(int_tuple(shape), as_dtype(dtype))


@op
def zeros_like(input: Any, dtype: Any = None) -> Any:
    """Make zeros with the shape and dtype of `input`.

    >>> zeros_like([5, 6]).numpy()
    array([0, 0], dtype=int32)
    """
    model = array(input)
    return zeros(model.shape, model.dtype if dtype is None else dtype)


@op
def ones_like(input: Any, dtype: Any = None) -> Any:
    """Make ones with the shape and dtype of `input`.

    >>> ones_like([5, 6]).numpy()
    array([1, 1], dtype=int32)
    """
    model = array(input)
    return ones(model.shape, model.dtype if dtype is None else dtype)


@op
def eye(num_rows: Any, num_columns: Any = None, *, dtype: Any = np.float32) -> Any:
    """Make a matrix with ones on its diagonal.

    >>> eye(2).numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    return np.eye(unwrap(num_rows), unwrap(num_columns), dtype=as_dtype(dtype))


@op
def sequence_mask(lengths: Any, maxlen: Any = None, dtype: Any = np.bool_) -> Any:
    """Mark the first `lengths[i]` places of each row.

    >>> sequence_mask([1, 2]).numpy().tolist()
    [[True, False], [True, True]]
    """
    counts = array(lengths)
    places = np.arange(counts.max(initial=0) if maxlen is None else unwrap(maxlen))
    return (places < counts[..., np.newaxis]).astype(as_dtype(dtype))
