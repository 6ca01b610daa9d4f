"""Turn a call that was given a node into a node, with as many parts as its result will have."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from datapipe_lib import dataset
from datapipe_lib.compat.v1.dataset_nodes import DatasetNode, element_after
from datapipe_lib.compat.v1.graph import STEP, Node, Step
from datapipe_lib.compat.v1.tensors import parts


def _sized(count: Any) -> list[None] | None:
    return None if count is None else [None] * count


def _columns(given: SimpleNamespace) -> Any:
    return _sized(len(given.record_defaults))


def _pieces(given: SimpleNamespace) -> Any:
    sizes = given.num_or_size_splits
    return _sized(sizes if isinstance(sizes, int | np.integer) else given.num or len(sizes))


def _rows(given: SimpleNamespace) -> Any:
    return _sized(given.num or given.value.shape[given.axis])


def _results(given: SimpleNamespace) -> Any:
    return _sized(len(given.Tout)) if isinstance(given.Tout, list | tuple) else None


def _sequence_features(given: SimpleNamespace) -> tuple[Any, Any]:
    return dict.fromkeys(given.context_features or {}), dict.fromkeys(given.sequence_features or {})


# From the arguments of a call to the nest that it will return. Any other call gives one tensor.
_MODELS: dict[str, Callable[[SimpleNamespace], Any]] = {
    "cast": lambda given: SimpleNamespace(dtype=given.dtype, shape=given.x.shape),
    "decode_csv": _columns,
    "numpy_function": _results,
    "parse_example": lambda given: dict.fromkeys(given.features),
    "parse_sequence_example": lambda given: (*_sequence_features(given), None),
    "parse_single_example": lambda given: dict.fromkeys(given.features),
    "parse_single_sequence_example": _sequence_features,
    "py_function": _results,
    "split": _pieces,
    "unique": lambda given: (None, None),
    "unstack": _rows,
}


def deferred(lifted: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Put off `lifted(*args, **kwargs)` until a session runs it.

    >>> from datapipe_lib.compat import tf
    >>> day, rain = tf.io.decode_csv(tf.placeholder(tf.string), [[0], [0.0]])
    >>> rain
    <tf.Tensor 'decode_csv:0' shape=<unknown> dtype=<unknown>>
    """
    function = inspect.unwrap(lifted)
    name = getattr(function, "__name__", type(function).__name__)
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    given = SimpleNamespace(**bound.arguments)

    def call(step: Step, args: Any, kwargs: Any) -> Any:
        return step.evaluate(lifted(*args, **kwargs))  # the branches of `cond` give nodes

    if _makes_dataset(function, name):
        return DatasetNode(name, call, STEP, args, kwargs).holding(element_after(name, given))
    return parts(Node(name, call, STEP, args, kwargs), _MODELS.get(name, lambda _: None)(given))


def _makes_dataset(function: Any, name: str) -> bool:
    if isinstance(function, type):
        return issubclass(function, dataset.Dataset)
    is_method = function is getattr(dataset.Dataset, name, None)
    return is_method and name not in ("cardinality", "reduce")
