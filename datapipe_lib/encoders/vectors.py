"""Turn indices into vectors: one-hot, multi-hot, counts, or the rows of an embedding."""

import math
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import id_array, on_values, warn
from datapipe_lib.elements import RaggedTensor, SparseTensor, as_dtype, to_array
from datapipe_lib.errors import InvalidArgumentError

_SHIFTED = (
    "A lookup layer reserves index 0 for unknown tokens, which moves the others up: take the "
    "size from its vocabulary_size(), or give it num_oov_indices=0 for labels."
)


def one_hot(
    indices: Any,
    depth: int,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
) -> Any:
    """Replace each index by `depth` zeros, with a one at that index.

    An index out of range gives only zeros. That is how -1 says "nothing here"; for an index that
    is too large it is more likely a mistake, so there is a warning.

    >>> dp.encoders.one_hot([0, 2, -1], 3)
    array([[1., 0., 0.],
           [0., 0., 1.],
           [0., 0., 0.]], dtype=float32)
    """
    depth = integer("one_hot", "depth", depth, minimum=0)
    if dtype is None:
        given = [value for value in (on_value, off_value) if value is not None]
        dtype = to_array(given).dtype if given else np.float32
    on = to_array(1 if on_value is None else on_value, dtype)
    off = to_array(0 if off_value is None else off_value, dtype)
    axis = -1 if axis is None else integer("one_hot", "axis", axis, minimum=-1)
    if isinstance(indices, RaggedTensor) and axis != -1:
        if axis != len(indices.shape):
            raise ValueError("one_hot: for ragged indices the new axis must be the last one.")
        axis = -1

    def encode(indices: Any) -> np.ndarray:
        ids = id_array(indices, "one_hot")
        _warn_if_too_large(ids, depth, "one_hot")
        return np.moveaxis(np.where(ids[..., None] == np.arange(depth), on, off), -1, axis)

    return on_values(encode, indices)


def count(indices: Any, depth: int, weights: Any = None, dtype: Any = "float32") -> np.ndarray:
    """Count how often each index occurs along the last axis: a bag of words.

    With `weights`, one for each index, add those up instead.

    >>> dp.encoders.count([[0, 2, 2], [1, 1, 1]], 3)
    array([[1., 0., 2.],
           [0., 3., 0.]], dtype=float32)
    """
    return _tally(indices, depth, weights, dtype, "count")


def multi_hot(indices: Any, depth: int, dtype: Any = "float32") -> np.ndarray:
    """Mark which indices occur along the last axis, however often.

    >>> dp.encoders.multi_hot([[0, 2, 2], [1, 1, 1]], 3)
    array([[1., 0., 1.],
           [0., 1., 0.]], dtype=float32)
    """
    return (_tally(indices, depth, None, np.int32, "multi_hot") > 0).astype(as_dtype(dtype))


def embedding_lookup(params: Any, ids: Any) -> Any:
    """Pick one row of the table `params` for each id: a one-hot times a matrix, without the zeros.

    >>> dp.encoders.embedding_lookup([[1, 2], [3, 4], [5, 6]], [2, 0]).tolist()
    [[5, 6], [1, 2]]
    """
    table = to_array(params)

    def rows(ids: Any) -> np.ndarray:
        ids = id_array(ids, "embedding_lookup")
        outside = (ids < 0) | (ids >= len(table))
        if outside.any():
            place, index = np.argwhere(outside)[0].tolist(), ids[outside][0]
            advice = _SHIFTED if index > 0 else "An embedding has no row for a negative index."
            raise InvalidArgumentError(
                f"indices{place or ''} = {index} is not in [0, {len(table)}). {advice}"
            )
        return np.asarray(table.take(ids, axis=0))

    return on_values(rows, ids)


def _tally(indices: Any, depth: int, weights: Any, dtype: Any, where: str) -> np.ndarray:
    depth = integer(where, "depth", depth, minimum=0)
    ids, rows, shape = _with_rows(indices, where)
    _warn_if_too_large(ids, depth, where)
    amounts = np.ones(len(ids), np.int8) if weights is None else to_array(weights).ravel()
    if len(amounts) != len(ids):
        raise ValueError(f"{where}: {len(ids)} indices need as many weights, not {len(amounts)}.")
    kept = (ids >= 0) & (ids < depth)
    counts = np.zeros(math.prod(shape) * depth, as_dtype(dtype))
    np.add.at(counts, rows[kept] * depth + ids[kept], amounts[kept].astype(counts.dtype))
    return counts.reshape(*shape, depth)


def _with_rows(indices: Any, where: str) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    """Give every index, the number of the row that it lies in, and the shape of the rows."""
    if isinstance(indices, RaggedTensor):
        indices = indices.to_sparse()
    if isinstance(indices, SparseTensor):
        shape = indices.shape[:-1]
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        rows = indices.indices[:, :-1] @ np.array(strides, np.int64)
        return id_array(indices.values, where), rows, shape
    ids = np.atleast_1d(id_array(indices, where))
    return ids.ravel(), np.arange(ids.size) // max(ids.shape[-1], 1), ids.shape[:-1]


def _warn_if_too_large(ids: np.ndarray, depth: int, where: str) -> None:
    if ids.size and ids.max() >= depth:
        warn(
            f"{where}: an index is {depth} or more, so it has none of the {depth} columns and "
            f"leaves only zeros. {_SHIFTED}"
        )
