"""`tf.math`. Most of these are at the top of `tf` too."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from datapipe_lib.compat.composite import RaggedTensor, on_ragged
from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.compat.ops import array, int_tuple, op
from datapipe_lib.compat.tensor import Tensor, convert, same_dtype
from datapipe_lib.elements import as_dtype, dtype_name

_KINDS = {"f": "floats", "b": "bools", "iuf": "numbers"}


def _named_op(name: str, doc: str, function: Callable[..., Any]) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return op(function)


def _checked(x: Any, kinds: str) -> np.ndarray:
    values = array(x)
    if values.dtype.kind not in kinds:
        raise ValueError(
            f"it needs {_KINDS[kinds]}, but the dtype is {dtype_name(values.dtype)}. Use tf.cast."
        )
    return values


def _unary(name: str, function: Callable[[Any], Any], kinds: str) -> Callable[..., Any]:
    def apply(x: Any) -> Any:
        if isinstance(x, RaggedTensor):
            return on_ragged(apply, x)
        with np.errstate(all="ignore"):  # TensorFlow gives nan and inf with no warning
            return function(_checked(x, kinds))

    return _named_op(name, f"Apply {name} to each value. It takes {_KINDS[kinds]}.", apply)


def _binary(name: str, operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def apply(x: Any, y: Any) -> Any:
        if isinstance(x, RaggedTensor) or isinstance(y, RaggedTensor):
            return on_ragged(apply, x, y)
        with np.errstate(all="ignore"):
            return operation(*map(Tensor, same_dtype([x, y])))

    return _named_op(name, f"Apply {name} to two tensors of one dtype, value by value.", apply)


def _reduction(name: str, reduce: Callable[..., Any], kinds: str) -> Callable[..., Any]:
    def apply(input_tensor: Any, axis: Any = None, keepdims: bool = False) -> Any:
        if isinstance(input_tensor, RaggedTensor):
            return over_ragged(input_tensor, axis)
        values = _checked(input_tensor, kinds)
        with np.errstate(all="ignore"):
            return reduce(values, axis=int_tuple(axis), keepdims=keepdims).astype(values.dtype)

    def over_ragged(rows: Any, axis: Any) -> Any:
        if name == "reduce_mean" and rows.dtype.is_integer:  # unlike that of an ordinary tensor
            rows = rows / 1
        if axis is None:
            return apply(rows.flat_values)
        if axis % len(rows.shape) != 1 or isinstance(rows.values, RaggedTensor):
            raise ValueError("a ragged tensor is reduced as a whole, or along axis 1.")
        return np.array([apply(row, 0) for row in rows], rows.dtype.dtype)

    return _named_op(name, "Combine the values along `axis`, or all, keeping the dtype.", apply)


def _extreme(reduce: Callable[..., Any], sign: int) -> Callable[..., Any]:
    """For no values, let max give the dtype's lowest value, and min its highest."""

    def apply(values: np.ndarray, **options: Any) -> Any:
        if values.dtype.kind == "f":
            return reduce(values, initial=sign * np.inf, **options)
        limits = np.iinfo(values.dtype)
        return reduce(values, initial=limits.max if sign > 0 else limits.min, **options)

    return apply


def _mean(values: np.ndarray, **options: Any) -> Any:
    total = values.sum(dtype=np.float64, **options)
    return total / np.float64(values.size // max(total.size, 1))


_UNARY: dict[str, tuple[Callable[[Any], Any], str]] = {
    **{name: (getattr(np, name), "iuf") for name in ["abs", "negative", "round", "sign", "square"]},
    **{name: (getattr(np, name), "f") for name in ["ceil", "cos", "exp", "floor", "log", "log1p"]},
    **{name: (getattr(np, name), "f") for name in ["reciprocal", "sin", "sqrt", "tan", "tanh"]},
    "is_finite": (np.isfinite, "f"),
    "is_inf": (np.isinf, "f"),
    "is_nan": (np.isnan, "f"),
    "logical_not": (np.logical_not, "b"),
    "rsqrt": (lambda x: 1 / np.sqrt(x), "f"),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), "f"),
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "divide": operator.truediv,
    "divide_no_nan": lambda x, y: np.where(y == 0, 0, x / y),
    "equal": np.equal,
    "floordiv": operator.floordiv,
    "floormod": operator.mod,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "less": operator.lt,
    "less_equal": operator.le,
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_xor": operator.xor,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "mod": operator.mod,
    "multiply": operator.mul,
    "not_equal": np.not_equal,
    "pow": operator.pow,
    "squared_difference": lambda x, y: (x - y) ** 2,
    "subtract": operator.sub,
    "truediv": operator.truediv,
}
_REDUCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "reduce_all": (np.all, "b"),
    "reduce_any": (np.any, "b"),
    "reduce_max": (_extreme(np.max, -1), "iuf"),
    "reduce_mean": (_mean, "iuf"),
    "reduce_min": (_extreme(np.min, 1), "iuf"),
    "reduce_prod": (np.prod, "iuf"),
    "reduce_std": (np.std, "f"),
    "reduce_sum": (np.sum, "iuf"),
    "reduce_variance": (np.var, "f"),
}
globals().update({name: _unary(name, *how) for name, how in _UNARY.items()})
globals().update({name: _binary(name, how) for name, how in _BINARY.items()})
globals().update({name: _reduction(name, *how) for name, how in _REDUCTIONS.items()})


@op
def add_n(inputs: Any) -> Any:
    """Add up a list of tensors.

    >>> add_n([1, 2, 3]).numpy()
    np.int32(6)
    """
    return functools.reduce(operator.add, same_dtype(list(inputs)))


@op
def matmul(a: Any, b: Any, transpose_a: bool = False, transpose_b: bool = False) -> Any:
    """Multiply matrices.

    >>> matmul([[1, 2]], [[3], [4]]).numpy().tolist()
    [[11]]
    """
    left, right = same_dtype([a, b])
    if left.ndim < 2 or right.ndim < 2:
        raise ValueError(f"it needs matrices, but the shapes are {left.shape} and {right.shape}.")
    return (left.mT if transpose_a else left) @ (right.mT if transpose_b else right)


def _without_nan(values: Any, filler: str) -> Any:
    """Put the dtype's "min" or "max" in place of NaN, so that it is never chosen over a number."""
    if values.dtype.kind != "f":
        return values
    choose = np.fmax if filler == "min" else np.fmin
    return choose(values, getattr(np.finfo(values.dtype), filler))


@op
def argmax(input: Any, axis: Any = None, output_type: Any = np.int64) -> Any:
    """Give the index of the largest value along `axis`, which is 0 unless given.

    >>> argmax([1, 9, 3]).numpy()
    np.int64(1)
    """
    return _without_nan(array(input), "min").argmax(unwrap(axis) or 0).astype(as_dtype(output_type))


@op
def argmin(input: Any, axis: Any = None, output_type: Any = np.int64) -> Any:
    """Give the index of the smallest value along `axis`, which is 0 unless given.

    >>> argmin([1, 9, 3]).numpy()
    np.int64(0)
    """
    return _without_nan(array(input), "max").argmin(unwrap(axis) or 0).astype(as_dtype(output_type))


@op
def count_nonzero(input: Any, axis: Any = None, keepdims: Any = False, dtype: Any = "int64") -> Any:
    """Count the values that are not zero, false or empty text.

    >>> count_nonzero([[0, 5, 7]], axis=1).numpy()
    array([2])
    """
    counted = array(input).astype(bool)
    return counted.sum(int_tuple(axis), as_dtype(dtype), keepdims=bool(keepdims))


@op
def cumsum(x: Any, axis: int = 0, exclusive: bool = False, reverse: bool = False) -> Any:
    """Give the running totals.

    >>> cumsum([1, 2, 3], exclusive=True).numpy().tolist()
    [0, 1, 3]
    """
    step = -1 if reverse else 1
    values = np.moveaxis(_checked(x, "iuf"), axis, 0)[::step]
    if exclusive:
        values = np.concatenate([np.zeros_like(values[:1]), values[:-1]])
    return np.moveaxis(values.cumsum(0, values.dtype)[::step], 0, axis)


@op
def bincount(arr: Any, *, minlength: Any = None, dtype: Any = np.int32) -> Any:
    """Count how often each integer occurs.

    >>> bincount([0, 2, 2]).numpy().tolist()
    [1, 0, 2]
    """
    return np.bincount(array(arr).ravel(), minlength=unwrap(minlength) or 0).astype(as_dtype(dtype))


@op
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any) -> Any:
    """Keep each value between two limits.

    >>> clip_by_value([-1.0, 0.5, 2.0], 0, 1).numpy().tolist()
    [0.0, 0.5, 1.0]
    """
    values = array(t)
    low, high = convert(clip_value_min, values.dtype), convert(clip_value_max, values.dtype)
    return np.maximum(np.minimum(values, high), low)
