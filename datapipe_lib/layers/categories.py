"""Write indices as an `output_mode` asks, and encode categories that need no vocabulary."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib._helpers.values import category_array, id_array, on_values
from datapipe_lib.elements import RaggedTensor, SparseTensor, to_array, to_value
from datapipe_lib.encoders import count, hash_bucket, hash_cross, multi_hot, one_hot
from datapipe_lib.layers.inputs import integer_codes, list_of_arrays, one_array
from datapipe_lib.layers.layer import Layer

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


def encoded(ids: Any, mode: str, depth: int, sparse: bool, dtype: Any = "float32") -> Any:
    """Write indices as `mode` asks. One-hot vectors take the place of a last axis of length 1.

    >>> encoded(np.array([[2], [0]]), "one_hot", 3, sparse=False, dtype="int64").tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    if mode == "int":
        return ids
    if not isinstance(ids, RaggedTensor | SparseTensor):
        ids = np.atleast_1d(ids)
        if mode == "one_hot" and (ids.ndim == 1 or ids.shape[-1] != 1):
            ids = ids[..., None]
        elif mode != "one_hot" and ids.ndim > 2:
            ids = np.moveaxis(ids, 1, -1)  # Keras then sums over the axis after the batch's
    elif mode == "one_hot":
        rows = ids.to_dense(-1) if isinstance(ids, SparseTensor) else ids
        return one_hot(rows, depth, dtype=dtype)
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


class CategoryEncoding(Layer):
    """Turn indices into one-hot vectors, or each row of indices into a multi-hot or counts.

    >>> dp.layers.CategoryEncoding(3, output_mode="count")([[0, 2, 2], [1, 0, 1]]).tolist()
    [[1.0, 0.0, 2.0], [1.0, 2.0, 0.0]]
    """

    def __init__(
        self,
        num_tokens: int,
        output_mode: str = "multi_hot",
        sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.num_tokens = integer("CategoryEncoding", "num_tokens", num_tokens, minimum=1)
        self.output_mode = checked_mode("CategoryEncoding", output_mode, MODES[1:])
        self.sparse = sparse

    def convert(self, inputs: Any) -> Any:
        return on_values(lambda ids: id_array(ids, self._where), integer_codes(inputs, self._where))

    def call(self, inputs: Any, count_weights: Any = None) -> Any:
        if count_weights is None:
            return encoded(inputs, self.output_mode, self.num_tokens, self.sparse)
        if self.output_mode != "count" or self.sparse:
            raise ValueError('CategoryEncoding: count_weights needs dense output_mode="count".')
        return count(inputs, self.num_tokens, count_weights)


class Hashing(Layer):
    """Give each category one of `num_bins` bins. There is nothing to learn, but bins are shared.

    `mask_value`, if given, has bin 0 to itself.

    >>> dp.layers.Hashing(num_bins=10)(["Paris", "Tokyo", "Montreal"]).tolist()
    [0, 1, 1]
    """

    def __init__(
        self,
        num_bins: int,
        mask_value: Any = None,
        *,
        output_mode: str = "int",
        sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.num_bins = integer("Hashing", "num_bins", num_bins, minimum=1)
        self.mask_value = None if mask_value is None else to_value(mask_value)
        self.output_mode, self.sparse = checked_mode("Hashing", output_mode, sparse=sparse), sparse

    def convert(self, inputs: Any) -> Any:
        return integer_codes(inputs, self._where)

    def call(self, inputs: Any) -> Any:
        bins = on_values(self._bins, inputs)
        return encoded(bins, self.output_mode, self.num_bins, self.sparse)

    def _bins(self, inputs: Any) -> np.ndarray:
        values = category_array(inputs, "Hashing")
        if self.mask_value is None or self.num_bins == 1:
            return hash_bucket(values, self.num_bins)
        masked = values == to_array(self.mask_value)
        return np.where(masked, 0, 1 + hash_bucket(values, self.num_bins - 1))


class HashedCrossing(Layer):
    """Give a bin to each combination of features, so that a linear model can weigh combinations.

    It takes a tuple, list or dict of features, which are text or integers of one shape.

    >>> dp.layers.HashedCrossing(num_bins=100)((["A", "B", "A"], [1, 1, 1])).tolist()
    [15, 70, 15]
    """

    def __init__(
        self, num_bins: int, output_mode: str = "int", sparse: bool = False, name: str | None = None
    ) -> None:
        super().__init__(name)
        self.num_bins = integer("HashedCrossing", "num_bins", num_bins, minimum=1)
        self.output_mode = checked_mode("HashedCrossing", output_mode, MODES[:2], sparse)
        self.sparse = sparse

    def convert(self, inputs: Any) -> Any:
        where = self._where
        return tuple(
            category_array(one_array(part, where), where) for part in list_of_arrays(inputs, where)
        )

    def call(self, inputs: Any) -> Any:
        bins = hash_cross(inputs, self.num_bins)
        if bins.shape[1:] not in ((), (1,)):
            raise ValueError(
                "HashedCrossing: each feature needs one value for each example, but they have "
                f"the shape {bins.shape}. Pass the columns separately, as a tuple."
            )
        return encoded(bins, self.output_mode, self.num_bins, self.sparse)
