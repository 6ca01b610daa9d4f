"""Turn a call that was given a node into a node, with as many parts as its result will have."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from datapipe_lib import dataset
from datapipe_lib.compat.conversion import contains_node
from datapipe_lib.compat.tensor import Lazy
from datapipe_lib.compat.v1.graph import STEP, Node, Step
from datapipe_lib.compat.v1.structure import DatasetNode, element_after
from datapipe_lib.compat.v1.tensors import parts


def _sized(count: Any, like: Any = None) -> list[Any] | None:
    return None if count is None else [_known(getattr(like, "dtype", None))] * count


def _known(dtype: Any, shape: Any = None) -> SimpleNamespace:
    return SimpleNamespace(dtype=dtype, shape=shape)


def _reshaped(given: SimpleNamespace) -> Any:
    is_plain = isinstance(given.shape, list | tuple) and not contains_node(given.shape)
    sizes = [None if size == -1 else size for size in given.shape] if is_plain else None
    return _known(getattr(given.tensor, "dtype", None), sizes)


def _pieces(given: SimpleNamespace) -> Any:
    sizes = getattr(given, "num_or_size_splits", None)
    if sizes is None:  # this is tf.strings.split
        return None
    count = sizes if isinstance(sizes, int | np.integer) else given.num or len(sizes)
    return _sized(count, given.value)


def _rows(given: SimpleNamespace) -> Any:
    return _sized(given.num or given.value.shape[given.axis], given.value)


def _results(given: SimpleNamespace) -> Any:
    return _sized(len(given.Tout)) if isinstance(given.Tout, list | tuple) else None


def _sequence_features(given: SimpleNamespace) -> tuple[Any, Any]:
    return dict.fromkeys(given.context_features or {}), dict.fromkeys(given.sequence_features or {})


# From the arguments of a call to the nest that it will return. Any other call gives one tensor.
_RESULT_STRUCTURES: dict[str, Callable[[SimpleNamespace], Any]] = {
    "cast": lambda given: _known(given.dtype, getattr(given.x, "shape", None)),
    "decode_csv": lambda given: _sized(len(given.record_defaults)),
    "decode_raw": lambda given: _known(given.out_type),
    "numpy_function": _results,
    "parse_example": lambda given: dict.fromkeys(given.features),
    "parse_sequence_example": lambda given: (*_sequence_features(given), None),
    "parse_single_example": lambda given: dict.fromkeys(given.features),
    "parse_single_sequence_example": _sequence_features,
    "py_function": _results,
    "reshape": _reshaped,
    "split": _pieces,
    "unique": lambda given: (None, None),
    "unstack": _rows,
}


def deferred(tensor_function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Defer `tensor_function(*args, **kwargs)` until a session runs it.

    >>> from datapipe_lib.compat import tf
    >>> day, rain = tf.io.decode_csv(tf.placeholder(tf.string), [[0], [0.0]])
    >>> rain
    <tf.Tensor 'decode_csv:0' shape=<unknown> dtype=<unknown>>
    """
    function = inspect.unwrap(tensor_function)
    name = getattr(function, "__name__", type(function).__name__)
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    given = SimpleNamespace(**bound.arguments)

    def call(step: Step, args: Any, kwargs: Any) -> Any:
        return step.evaluate(tensor_function(*args, **kwargs))  # the branches of `cond` give nodes

    if _makes_dataset(function, name):
        return DatasetNode(name, call, STEP, args, kwargs).with_structure(
            element_after(name, given)
        )
    return parts(
        Node(name, call, STEP, args, kwargs), _RESULT_STRUCTURES.get(name, lambda _: None)(given)
    )


Lazy.defer = deferred


def _makes_dataset(function: Any, name: str) -> bool:
    if isinstance(function, type):
        return issubclass(function, dataset.Dataset)
    is_method = function is getattr(dataset.Dataset, name, None)
    return is_method and name not in ("cardinality", "reduce")
