"""The `output_mode` of the layers that produce indices."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib._helpers.values import on_values
from datapipe_lib.elements import RaggedTensor, SparseTensor
from datapipe_lib.encoders import count, multi_hot, one_hot

MODES = ("int", "one_hot", "multi_hot", "count")
_OLD_NAMES = {"binary": "multi_hot", "tf-idf": "tf_idf"}


def checked_mode(where: str, mode: str, choices: Any = MODES, sparse: bool = False) -> str:
    """Refuse an `output_mode` that a layer lacks.

    >>> checked_mode("Hashing", "binary")
    'multi_hot'
    """
    mode = one_of(where, "output_mode", _OLD_NAMES.get(mode, mode), choices)
    if sparse and mode == "int":
        raise ValueError(f"{where}: indices have no zeros to leave out. Drop sparse=True.")
    return mode


def encoded(ids: Any, mode: str, depth: int, dtype: Any, sparse: bool = False) -> Any:
    """Write indices as `mode` asks. One-hot vectors take the place of a last axis of length 1.

    >>> encoded(np.array([[2], [0]]), "one_hot", 3, "int64").tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    if mode == "int":
        return on_values(lambda values: np.asarray(values, dtype), ids)
    if not isinstance(ids, RaggedTensor | SparseTensor):
        ids = np.atleast_1d(ids)
        if mode == "one_hot" and (ids.ndim == 1 or ids.shape[-1] != 1):
            ids = ids[..., None]
        elif mode != "one_hot" and ids.ndim > 2:
            ids = np.moveaxis(ids, 1, -1)  # Keras then sums over the axis after the batch's
    elif mode == "one_hot":
        return one_hot(
            ids.to_dense(-1) if isinstance(ids, SparseTensor) else ids, depth, dtype=dtype
        )
    if sparse:
        return _sparse(ids, mode, depth, dtype)
    return count(ids, depth, dtype=dtype) if mode == "count" else multi_hot(ids, depth, dtype)


def _sparse(ids: Any, mode: str, depth: int, dtype: Any) -> SparseTensor:
    """List only the places that are not zero, so that a wide vector costs no memory."""
    if isinstance(ids, RaggedTensor):
        ids = ids.to_sparse()
    elif not isinstance(ids, SparseTensor):
        ids = SparseTensor(np.argwhere(np.ones(ids.shape, bool)), ids.ravel(), ids.shape)
    places = np.column_stack([ids.indices[:, :-1], ids.values])
    inside = (ids.values >= 0) & (ids.values < depth)
    places, counts = np.unique(places[inside], axis=0, return_counts=True)
    values = counts if mode == "count" else counts > 0
    return SparseTensor(places, values.astype(dtype), [*ids.shape[:-1], depth])
