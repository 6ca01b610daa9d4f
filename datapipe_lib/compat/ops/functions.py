"""Ops that call a Python function. Here all code runs as Python, so they do little."""

import builtins
import functools
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import warn
from datapipe_lib.compat import nest
from datapipe_lib.compat.composite import RaggedTensor, SparseTensor
from datapipe_lib.compat.conversion import on_tensors, unwrap, wrap
from datapipe_lib.compat.early_binding import Snapshot, live
from datapipe_lib.compat.ops import array
from datapipe_lib.compat.ops.arrays import stack
from datapipe_lib.compat.tensor import Lazy, Tensor, Wrapper, convert
from datapipe_lib.dataset.variables import EarlyValues
from datapipe_lib.elements import as_dtype, dtype_name
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.random.seeds import current_element

_keeping_tensors = functools.partial(on_tensors, keep_tensors=True)


def _tensors(values: Any) -> Any:
    def as_tensor(leaf: Any) -> Any:
        return leaf if leaf is None or isinstance(leaf, Wrapper) else Tensor(convert(leaf))

    return nest.map_structure(as_tensor, values)


def _signature(leaf: Any) -> Any:
    """Describe an argument. TensorFlow traces a function again when this description is new."""
    if isinstance(leaf, Tensor):
        return tuple(leaf.shape), leaf.dtype.name
    return leaf if isinstance(leaf, int | float | str | bytes) else id(leaf)


def _warn_of_changes(first: EarlyValues) -> None:
    if not first.has_warned and (changes := first.changes()):
        first.has_warned = True
        if not Snapshot(first.function).calls_python:
            warn(
                f"tf.function: {changes[0][0]} has changed since the first call. Here the new "
                "value is used, but TensorFlow keeps the first. Pass it as an argument, or use "
                "tf.Variable."
            )


def function(func: Callable[..., Any] | None = None, **tracing_options: Any) -> Any:
    """Have a function take arrays as tensors, and return tensors. It runs on every call.

    >>> function(lambda x: 2 * x)(3)
    <tf.Tensor: shape=(), dtype=int32, numpy=6>
    """
    if func is None:
        return function

    def tensor_if_numpy(leaf: Any) -> Any:
        return Tensor(convert(leaf)) if isinstance(leaf, np.ndarray | np.generic) else leaf

    at_first_call = functools.lru_cache(64)(lambda *signature: EarlyValues(func))

    @functools.wraps(func)
    def with_tensors(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = nest.map_structure(tensor_if_numpy, (args, kwargs))
        if not current_element.get():  # a dataset's function has its values fixed already
            _warn_of_changes(at_first_call(*map(_signature, nest.flatten((args, kwargs)))))
        return _tensors(func(*args, **kwargs))

    vars(with_tensors).update(python_function=func, holds_functions=True)
    return with_tensors


def _results(where: str, result: Any, dtypes: Any, read: Callable[[Any, Any], Any]) -> Any:
    if not isinstance(dtypes, list | tuple):
        (only,) = _results(where, result if isinstance(result, tuple) else [result], [dtypes], read)
        return only
    parts = result if isinstance(result, list | tuple) else [] if result is None else [result]
    if len(parts) != len(dtypes):
        raise InvalidArgumentError(
            f"{where}: Tout names {len(dtypes)} results, but the function gave {len(parts)}."
        )
    return [read(part, dtype) for part, dtype in zip(parts, dtypes, strict=True)]


def _with_declared_dtype(result: Any, dtype: Any) -> Any:
    value = Tensor(convert(result if isinstance(result, bytes | str) else np.asarray(result)))
    if value.dtype != dtype:
        raise InvalidArgumentError(
            f"numpy_function: Tout says {dtype_name(as_dtype(dtype))}, but the function gave "
            f"{value.dtype.name}. Convert the result with .astype()."
        )
    return value


def _decorator(call: Callable[..., Any], func: Any, Tout: Any) -> Any:
    """Give `func` wrapped in `call`, or without a `func` a decorator that does so."""
    if Tout is None:
        raise TypeError(f"{call.__name__}: give the dtype of the result, as in Tout=tf.float32.")
    if func is None:
        return lambda func: _decorator(call, func, Tout)

    @functools.wraps(func)
    def decorated(*args: Any) -> Any:
        return call(func, args, Tout)

    vars(decorated).update(calls_python=True)
    return decorated


@_keeping_tensors
def py_function(func: Any = None, inp: Any = None, Tout: Any = None) -> Any:
    """Call `func` on the tensors in `inp`. `Tout` is the dtype of its result, or a list of them.

    Without `inp` it is a decorator: `@tf.py_function(Tout=tf.float32)`.

    >>> py_function(lambda x: x.numpy().upper(), ["a"], "string").numpy()
    b'A'
    """
    if inp is None or Tout is None:
        return _decorator(py_function, func, Tout)
    unwrap(inp)  # which refuses a node, so that the call is deferred
    inputs = [each if isinstance(each, Wrapper) else Tensor(convert(each)) for each in inp]
    result = live(func)(*inputs)
    if isinstance(result, list | tuple) and result and not isinstance(Tout, list | tuple):
        if len(result) > 1:
            warn(
                f"py_function: Tout names one result, but the function gave {len(result)}. As in "
                "TensorFlow, only the first is kept. Return one array, or give a list as Tout."
            )
        result = (result[0],)
    return _results("py_function", result, Tout, convert)


@_keeping_tensors
def numpy_function(
    func: Any = None, inp: Any = None, Tout: Any = None, stateful: bool = True
) -> Any:
    """Like `py_function`, but `func` gets NumPy values, and must give exactly the dtypes named.

    >>> numpy_function(np.flip, [[1, 2]], "int32").numpy()
    array([2, 1], dtype=int32)
    """
    if inp is None or Tout is None:
        return _decorator(numpy_function, func, Tout)
    inputs = [Tensor(convert(each)).numpy() for each in inp]
    return _results("numpy_function", live(func)(*inputs), Tout, _with_declared_dtype)


@_keeping_tensors
def cond(pred: Any, true_fn: Callable[[], Any], false_fn: Callable[[], Any]) -> Any:
    """Call one of two functions, as `if` and `else` would.

    >>> cond(2 > 1, lambda: "yes", lambda: "no")
    'yes'
    """
    return true_fn() if array(pred) else false_fn()


@_keeping_tensors
def map_fn(
    fn: Callable[[Any], Any], elems: Any, dtype: Any = None, *, fn_output_signature: Any = None
) -> Any:
    """Call `fn` on each row, and stack the results.

    >>> map_fn(lambda x: x * x, np.arange(3)).numpy()
    array([0, 1, 4])
    """
    elems = wrap(unwrap(_tensors(elems)))
    rows = zip(*nest.flatten(elems), strict=True)
    results = [fn(nest.pack_sequence_as(elems, row)) for row in rows]
    if not results:
        return elems
    return nest.map_structure(lambda *parts: stack(parts), *results)


@on_tensors
def print(
    *inputs: Any, output_stream: Any = None, sep: str = " ", end: str = "\n", **_: Any
) -> Any:
    """Print values without their shapes and dtypes, to stderr unless told otherwise.

    >>> print("x:", Tensor(np.arange(2)), output_stream=sys.stdout)
    x: [0 1]
    """
    shown = [x.decode(errors="replace") if isinstance(x, bytes) else x for x in inputs]
    return builtins.print(*shown, file=output_stream or sys.stderr, sep=sep, end=end)


def is_tensor(x: Any) -> bool:
    """Say whether this is a tensor of any kind.

    >>> is_tensor(np.zeros(2))
    False
    """
    is_node = isinstance(x, Lazy) and hasattr(type(x), "get_shape")
    return is_node or isinstance(x, Tensor | RaggedTensor | SparseTensor)


def device(device_name: Any) -> AbstractContextManager[Any]:
    """Do nothing: everything runs on the CPU.

    >>> with device("/cpu:0"):
    ...     pass
    """
    return nullcontext()


def name_scope(name: str, default_name: Any = None, values: Any = None) -> Any:
    """Do nothing: no op has a name here.

    >>> with name_scope("input"):
    ...     pass
    """
    return nullcontext(name)
