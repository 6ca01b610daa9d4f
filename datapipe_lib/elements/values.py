"""Turn users' values into elements, and protect elements that will be used again."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from datapipe_lib.elements.dtypes import PLAIN_KINDS, SCALAR_TYPES, to_value
from datapipe_lib.elements.nest import Element, map_structure, tuple_like
from datapipe_lib.elements.ragged import RaggedTensor
from datapipe_lib.elements.sparse import SparseTensor

_READY = {bytes, type(None), SparseTensor, RaggedTensor, np.datetime64, *SCALAR_TYPES}


def to_element(value: Any) -> Element:
    """Convert what a `map` function returns. As in TensorFlow, only the outermost list is a tuple.

    >>> to_element([[1, 2], {"name": "a"}])
    (array([1, 2], dtype=int32), {'name': b'a'})
    """
    kind = type(value)
    if kind in _READY:
        return value
    if kind is not tuple and kind is not list:
        return _converted(value)
    parts = []
    for part in value:
        parts.append(part if type(part) in _READY else _converted(part))
    return tuple(parts)


def _converted(value: Any) -> Element:
    kind = type(value)
    if kind in _READY or (kind is np.ndarray and value.ndim and value.dtype.kind in PLAIN_KINDS):
        return value
    if isinstance(value, tuple):
        return tuple_like(value, map(_converted, value))
    if isinstance(value, Mapping):
        return {key: _converted(part) for key, part in value.items()}
    if kind is list and (dtypes := {part.dtype for part in value if isinstance(part, np.number)}):
        # Python's numbers follow the element's dtype, as they do in arithmetic.
        numbers = [part for part in value if isinstance(part, int | float)]
        if all(isinstance(part, np.number | int | float) for part in value):
            return to_value(value, np.result_type(*dtypes, *numbers))
    return to_leaf(value)


def to_leaf(value: Any) -> Any:
    """Convert one leaf. Here a list is an array. A dataset stays what it is.

    >>> to_leaf([1, 2])
    array([1, 2], dtype=int32)
    """
    if type(value) in _READY or hasattr(type(value), "element_spec"):
        return value
    return to_value(value)


def frozen(element: Element) -> Element:
    """Give a copy whose arrays are read-only, so that `image /= 255` cannot change the next pass.

    Arrays that are read-only already are shared. Dicts are always new, so `row.pop` is safe.

    >>> frozen((np.arange(3), b"a"))[0].flags.writeable
    False
    """
    return map_structure(_frozen_leaf, element)


def _frozen_leaf(leaf: Any) -> Any:
    if isinstance(leaf, SparseTensor):
        return SparseTensor(*frozen((leaf.indices, leaf.values, leaf.dense_shape)))
    if isinstance(leaf, RaggedTensor):
        return RaggedTensor(*frozen((leaf.values, leaf.row_splits)))
    if isinstance(leaf, np.ndarray) and leaf.flags.writeable:
        leaf = leaf.copy()
        leaf.flags.writeable = False
    return leaf
