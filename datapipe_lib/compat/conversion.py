"""Convert values and functions between NumPy (`dp`) and tensors (`tf`)."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from datapipe_lib.compat.nest import is_nested, map_parts
from datapipe_lib.compat.tensor import Lazy, Tensor, Wrapper
from datapipe_lib.compat.types import DType, TensorShape, plain_shape
from datapipe_lib.compat.unknown_names import checked_keywords
from datapipe_lib.elements.dtypes import SCALAR_TYPES

_WRAPPERS: dict[type, type[Wrapper]] = {}
# These functions run several times for each element, so they test exact types first, and use
# loops, which before Python 3.12 are quicker than short comprehensions.
TENSOR_TYPES = {np.ndarray, bytes, *SCALAR_TYPES}
_PLAIN: set[type] = set()  # the types that `unwrap` has found to need nothing


def wraps(kind: type) -> Callable[[Any], Any]:
    """Declare a `Wrapper` class to be TensorFlow's version of one of the library's classes."""

    def register(wrapper: type[Wrapper]) -> type[Wrapper]:
        _WRAPPERS[kind] = wrapper
        return wrapper

    return register


def wrap(value: Any) -> Any:
    """Turn the library's values into TensorFlow's, inside tuples, lists and dicts too.

    >>> wrap({"n": np.int64(3)})
    {'n': <tf.Tensor: shape=(), dtype=int64, numpy=3>}
    """
    kind = type(value)
    if kind in TENSOR_TYPES:
        return Tensor(value)
    if kind is list:
        return _wrapped_parts(value)
    if kind is tuple:
        return tuple(_wrapped_parts(value))
    if kind is dict:
        return {key: wrap(part) for key, part in value.items()}
    if isinstance(value, (np.ndarray, np.generic, bytes)):
        return Tensor(value)
    if is_nested(value):
        return map_parts(wrap, value)
    for base in kind.__mro__:
        if wrapper := _WRAPPERS.get(base):
            wrapped = object.__new__(wrapper)
            wrapped.unwrapped = value
            return wrapped
    return value


def _wrapped_parts(parts: Iterable[Any]) -> list[Any]:
    wrapped = []
    for part in parts:
        wrapped.append(Tensor(part) if type(part) in TENSOR_TYPES else wrap(part))
    return wrapped


def unwrap(value: Any) -> Any:
    """Undo `wrap`.

    >>> unwrap([Tensor(np.int64(3)), "as it is"])
    [np.int64(3), 'as it is']
    """
    kind = type(value)
    if kind is Tensor:
        return value.unwrapped
    if kind in _PLAIN:
        return value
    if kind is tuple:
        return tuple(_unwrapped_parts(value))
    if kind is DType:
        return value.dtype
    if isinstance(value, (dict, list, tuple)):
        parts = value.values() if isinstance(value, dict) else value
        return value if _PLAIN.issuperset(map(type, parts)) else map_parts(unwrap, value)
    if isinstance(value, Wrapper):
        return value.unwrapped
    if isinstance(value, TensorShape):
        return plain_shape(value)
    _PLAIN.add(kind)
    return value


def _unwrapped_parts(parts: Iterable[Any]) -> list[Any]:
    unwrapped = []
    for part in parts:
        unwrapped.append(part.unwrapped if type(part) is Tensor else unwrap(part))
    return unwrapped


def on_tensors(function: Callable[..., Any], *, keep_tensors: bool = False) -> Callable[..., Any]:
    """Make a function of NumPy values take and return tensors, and ignore `name=`.

    With `keep_tensors` the arguments are not unwrapped. That is for a function that treats a
    tensor, whose dtype is fixed, differently from a NumPy or Python value.
    If an argument is a graph's node, which has no value yet, the call becomes a node too.

    >>> print(on_tensors(np.square)(Tensor(np.int32(3)), name="square"))
    tf.Tensor(9, shape=(), dtype=int32)
    """

    @functools.wraps(function, updated=())
    def tensor_function(*args: Any, name: str | None = None, **kwargs: Any) -> Any:
        try:
            if keep_tensors:
                result = function(*args, **kwargs)
            elif kwargs:
                result = function(*_unwrapped_parts(args), **unwrap(kwargs))
            else:
                result = function(*_unwrapped_parts(args))
            return Tensor(result) if type(result) in TENSOR_TYPES else wrap(result)
        except Exception:  # checked only after a failure, so that other calls cost no more
            renamed = kwargs and checked_keywords(function, kwargs)
            if contains_node((args, renamed)):
                return Lazy.defer(tensor_function, args, renamed)
            if renamed.keys() == kwargs.keys():
                raise
        return tensor_function(*args, **renamed)

    return tensor_function


def contains_node(value: Any) -> bool:
    """Say whether a graph's node is anywhere in a nest."""
    if is_nested(value):
        return any(map(contains_node, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Lazy)


def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a user's function of tensors take and return NumPy values.

    >>> on_arrays(lambda x: x + x.numpy())(np.int32(3))
    np.int32(6)
    """
    if not callable(function):
        return function  # the library will say what is wrong with it

    @functools.wraps(function, updated=())
    def array_function(*args: Any) -> Any:
        if len(args) == 1 and type(args[0]) in TENSOR_TYPES:
            result = function(Tensor(args[0]))
        else:
            result = function(*_wrapped_parts(args))
        return result.unwrapped if type(result) is Tensor else unwrap(result)

    return array_function


def forwarded(name: str) -> Any:
    """Give a `Wrapper` the method `name` of the value that it wraps."""

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return on_tensors(getattr(self.unwrapped, name))(*args, **kwargs)

    method.__name__ = name
    return method


def forwarded_attribute(name: str) -> Any:
    """Give a `Wrapper` the attribute `name` of the value that it wraps."""
    return property(lambda self: wrap(getattr(self.unwrapped, name)))
