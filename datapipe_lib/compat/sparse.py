"""`tf.sparse`."""

from typing import Any

import numpy as np

from datapipe_lib import elements
from datapipe_lib.compat.composite import SparseTensor
from datapipe_lib.compat.lifting import lift
from datapipe_lib.elements.dtypes import filler_for

__all__ = ["SparseTensor", "from_dense", "reorder", "to_dense"]


def _sparse(where: str, value: Any) -> elements.SparseTensor:
    if not isinstance(value, elements.SparseTensor):
        raise TypeError(f"{where}: expected a SparseTensor, but got {value!r:.60}.")
    return value


@lift
def to_dense(sp_input: Any, default_value: Any = None, validate_indices: bool = True) -> Any:
    """Fill the empty places with `default_value`: 0 or empty text unless given.

    >>> to_dense(SparseTensor([[1]], [7], [3])).numpy().tolist()
    [0, 7, 0]
    """
    return _sparse("to_dense", sp_input).to_dense(default_value)


@lift
def from_dense(tensor: Any) -> Any:
    """Keep the values that are not 0 or empty text.

    >>> from_dense([0, 7, 0]).indices.numpy().tolist()
    [[1]]
    """
    values = elements.to_array(tensor)
    kept = values != filler_for(values.dtype)
    return elements.SparseTensor(np.argwhere(kept), values[kept], values.shape)


@lift
def reorder(sp_input: Any) -> Any:
    """Sort the values by their places, row after row.

    >>> reorder(SparseTensor([[2], [0]], [7, 8], [3])).values.numpy().tolist()
    [8, 7]
    """
    sparse = _sparse("reorder", sp_input)
    order = np.lexsort(sparse.indices.T[::-1])
    return elements.SparseTensor(sparse.indices[order], sparse.values[order], sparse.dense_shape)
