"""The functions at the top of `tf` that input code uses: NumPy's, with TensorFlow's dtype rules."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from datapipe_lib.compat.lifting import lift, unwrap
from datapipe_lib.compat.tensor import Tensor, alike, convert, dtype_of
from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, as_dtype, to_array, to_value
from datapipe_lib.errors import InvalidArgumentError, UnimplementedError


def op(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lift a function whose NumPy errors, such as shapes that don't fit, are TensorFlow's."""

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        try:
            result = function(*args, **kwargs)
        except (ValueError, IndexError) as error:
            raise InvalidArgumentError(f"tf.{function.__name__}: {error}") from None
        return result[()] if isinstance(result, np.ndarray) and not result.ndim else result

    return lift(checked, sees_tensors=True)


def _array(value: Any) -> np.ndarray:
    return to_array(convert(value))


def _axes(axis: Any) -> Any:
    return None if axis is None else tuple(np.ravel(unwrap(axis)).astype(int).tolist())


@op
def constant(value: Any, dtype: Any = None, shape: Any = None) -> Any:
    """Make a tensor from Python or NumPy values."""
    array = np.array(to_array(convert(value, dtype)))
    if shape is None:
        return array
    return np.resize(array, _axes(shape)) if array.size == 1 else array.reshape(_axes(shape))


@op
def convert_to_tensor(value: Any, dtype: Any = None) -> Any:
    """Make a tensor of anything that is not one yet."""
    return convert(value, dtype)


@op
def cast(x: Any, dtype: Any) -> Any:
    """Change the dtype. Floats are cut towards zero."""
    value, dtype = unwrap(x), as_dtype(dtype)
    if isinstance(value, RaggedTensor):
        return value.with_flat_values(value.flat_values.astype(dtype))
    if isinstance(value, SparseTensor):
        return value.with_values(value.values.astype(dtype))
    array = _array(x)
    if (array.dtype == STRING) != (dtype == STRING):
        raise UnimplementedError("tf.cast: text is not cast. Use tf.strings.to_number.")
    return array.astype(dtype, copy=False)


@op
def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None) -> Any:
    """Count from `start` up to `limit`."""
    bounds = [convert(each) for each in ((0, start) if limit is None else (start, limit))]
    bounds.append(convert(delta))
    widest = max((each.dtype for each in bounds), key=lambda d: (d.kind == "f", d.itemsize))
    return np.arange(*bounds).astype(widest if dtype is None else as_dtype(dtype))


@op
def shape(input: Any, out_type: Any = np.int32) -> Any:
    """Give the shape, as a tensor."""
    return np.array(_array(input).shape, as_dtype(out_type))


@op
def reshape(tensor: Any, shape: Any) -> Any:
    """Give the same values another shape. One size may be -1."""
    return _array(tensor).reshape(unwrap(shape))


@op
def expand_dims(input: Any, axis: Any) -> Any:
    """Add an axis of length 1."""
    return np.expand_dims(_array(input), _axes(axis))


@op
def squeeze(input: Any, axis: Any = None) -> Any:
    """Remove axes of length 1."""
    return _array(input).squeeze(_axes(axis) or None)


@op
def transpose(a: Any, perm: Any = None) -> Any:
    """Reorder the axes, or reverse them."""
    return _array(a).transpose(_axes(perm))


@op
def stack(values: Any, axis: int = 0) -> Any:
    """Join tensors of one shape and dtype along a new axis."""
    parts = alike(list(values))
    stacked = np.array(parts, dtype_of(parts[0]))
    return np.moveaxis(stacked, 0, axis) if axis else stacked


@op
def concat(values: Any, axis: int) -> Any:
    """Join tensors of one dtype along an axis that they have."""
    return np.concatenate(alike(list(values)), operator.index(axis))


def _reduction(name: str, reduce: Callable[..., Any]) -> Callable[..., Any]:
    def reduction(input_tensor: Any, axis: Any = None, keepdims: bool = False) -> Any:
        array = _array(input_tensor)
        return to_value(reduce(array, axis=_axes(axis), keepdims=keepdims).astype(array.dtype))

    reduction.__name__ = name
    reduction.__doc__ = "Combine the values along `axis`, or all of them, keeping the dtype."
    return op(reduction)


reduce_all = _reduction("reduce_all", np.all)
reduce_any = _reduction("reduce_any", np.any)
reduce_max = _reduction("reduce_max", np.max)
reduce_mean = _reduction("reduce_mean", np.mean)
reduce_min = _reduction("reduce_min", np.min)
reduce_sum = _reduction("reduce_sum", np.sum)


def _pairwise(name: str, operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def pairwise(x: Any, y: Any) -> Any:
        return operation(*map(Tensor, alike([x, y])))

    pairwise.__name__ = name
    pairwise.__doc__ = "Combine two tensors of one dtype, value by value."
    return op(pairwise)


add = _pairwise("add", operator.add)
divide = _pairwise("divide", operator.truediv)
equal = _pairwise("equal", operator.eq)
greater = _pairwise("greater", operator.gt)
less = _pairwise("less", operator.lt)
logical_and = _pairwise("logical_and", operator.and_)
logical_or = _pairwise("logical_or", operator.or_)
multiply = _pairwise("multiply", operator.mul)
not_equal = _pairwise("not_equal", operator.ne)
subtract = _pairwise("subtract", operator.sub)
