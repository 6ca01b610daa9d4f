"""One vector for a whole text, however long: its words' embeddings, added up and scaled."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.elements import RaggedTensor, describe_spec, spec_of
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers.embedding import Embedding

_POWERS = {"sum": 0.0, "sqrtn": 0.5, "mean": 1.0}  # the sum is divided by words ** power


class PooledEmbedding(Embedding):
    """Embed each index of a row, and combine the vectors into one. Padding, index 0, is left out.

    `combiner` is `"sum"`, `"mean"`, or `"sqrtn"`: the sum over the square root of the number of
    words. Rows may be ragged, and an empty one gives zeros. Other arguments are `Embedding`'s.

    >>> layer = dp.layers.PooledEmbedding(3, 2, "mean", weights=[[9, 9], [1, 2], [3, 4]])
    >>> layer([[1, 2, 0], [2, 0, 0]]).tolist()
    [[2.0, 3.0], [3.0, 4.0]]
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        combiner: str = "sqrtn",
        *,
        mask_zero: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(input_dim, output_dim, mask_zero=mask_zero, **options)
        one_of("PooledEmbedding", "combiner", combiner, list(_POWERS))
        self.combiner = combiner

    def call(self, inputs: Any) -> np.ndarray:
        ids, lengths, scales = self.words(inputs)
        sums = np.zeros((len(lengths), self.output_dim), np.float32)
        starts, filled = np.cumsum(lengths) - lengths, lengths > 0
        sums[filled] = np.add.reduceat(super().call(ids), starts[filled])
        return sums * scales

    def words(self, inputs: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the real indices end to end, how many each row has, and what scales its sum."""
        if len(getattr(inputs, "shape", ())) != 2 or hasattr(inputs, "dense_shape"):
            raise InvalidArgumentError(
                "PooledEmbedding: expected a row of indices for each example, padded or ragged, "
                f"but got {describe_spec(spec_of(inputs))}. For one index each, use Embedding."
            )
        if isinstance(inputs, RaggedTensor):
            ids, lengths = inputs.values, inputs.row_lengths()
        else:
            ids, lengths = inputs.ravel(), np.full(len(inputs), inputs.shape[1])
        if self.mask_zero:
            rows = np.repeat(np.arange(len(lengths)), lengths)[ids != 0]
            ids, lengths = ids[ids != 0], np.bincount(rows, minlength=len(lengths))
        scales = np.maximum(lengths, 1) ** -_POWERS[self.combiner]
        return ids, lengths, scales.astype(np.float32)[:, None]
