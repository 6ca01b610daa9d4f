"""Embeddings: a table with a short vector for each index, and their sum over a whole text."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib._helpers.values import on_values
from datapipe_lib.elements import RaggedTensor, describe_spec, spec_of
from datapipe_lib.encoders import analogy, embedding_lookup, load_word_table, nearest_neighbours
from datapipe_lib.encoders.embeddings import DEFAULT_MODEL, row_of
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers.inputs import integer_codes
from datapipe_lib.layers.layer import Layer
from datapipe_lib.random import generator

_INITIALIZERS = ("uniform", "zeros", "ones")


class Embedding(Layer):
    """Replace each index below `input_dim` by its row of `embeddings`: `output_dim` numbers.

    The rows start small and random, unless you pass `weights`, or an initializer: "zeros", "ones"
    or a function of the table's shape. `mask_zero` says that index 0 is padding. With a
    `vocabulary`, which names the rows, `nearest` and `analogy` take and give tokens.

    >>> layer = dp.layers.Embedding(3, 2, weights=[[0, 0], [1, 2], [3, 4]])
    >>> layer([2, 1]).tolist()
    [[3.0, 4.0], [1.0, 2.0]]
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: str | Callable[..., Any] = "uniform",
        *,
        mask_zero: bool = False,
        weights: Any = None,
        trainable: bool = True,
        vocabulary: Any = None,
        seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.input_dim = integer("Embedding", "input_dim", input_dim, minimum=1)
        self.output_dim = integer("Embedding", "output_dim", output_dim, minimum=1)
        self.mask_zero, self.trainable = mask_zero, trainable
        self.vocabulary = None if vocabulary is None else list(vocabulary)
        if self.vocabulary is not None and len(self.vocabulary) != input_dim:
            raise ValueError(
                f"Embedding: the vocabulary has {len(self.vocabulary)} tokens, but input_dim is "
                f"{input_dim}. Take them from get_vocabulary() and vocabulary_size()."
            )
        if not callable(embeddings_initializer):
            one_of("Embedding", "embeddings_initializer", embeddings_initializer, _INITIALIZERS)
        if weights is None:
            weights = _first_table(embeddings_initializer, (self.input_dim, self.output_dim), seed)
        self.set_weights(weights)

    @classmethod
    def from_pretrained(cls, source: Any = DEFAULT_MODEL, trainable: bool = False) -> Self:
        """Load the word table of a model on the Hugging Face Hub, or in a local folder.

        The model must have the files `model.safetensors` and `vocab.txt`.
        """
        vocabulary, table = load_word_table(source)
        rows, columns = table.shape
        return cls(rows, columns, weights=table, vocabulary=vocabulary, trainable=trainable)

    def get_weights(self) -> list[np.ndarray]:
        """Give a copy of the table, in a list as Keras does."""
        return [self.embeddings.copy()]

    def set_weights(self, weights: Any) -> None:
        """Replace the table by a copy of `weights`: a matrix, or a list that holds one."""
        table, shape = np.array(weights, np.float32), (self.input_dim, self.output_dim)
        if table.shape not in (shape, (1, *shape)):
            raise ValueError(f"Embedding: the weights need the shape {shape}, not {table.shape}.")
        self.embeddings = table.reshape(shape)

    def convert(self, inputs: Any) -> Any:
        return integer_codes(inputs, self._where)

    def call(self, inputs: Any) -> Any:
        if hasattr(inputs, "dense_shape"):
            raise TypeError("Embedding: convert sparse indices with RaggedTensor.from_sparse.")
        return embedding_lookup(self.embeddings, inputs)

    def compute_mask(self, inputs: Any) -> Any:
        """With `mask_zero`, say which indices are real and not padding. Otherwise give `None`."""
        return on_values(lambda ids: ids != 0, self.convert(inputs)) if self.mask_zero else None

    def nearest(self, query: Any, k: int = 5) -> list[tuple[Any, float]]:
        """List the `k` rows most like a token or a vector, each with its cosine similarity."""
        return nearest_neighbours(self.embeddings, query, k, self.vocabulary)

    def analogy(self, a: Any, b: Any, c: Any, k: int = 5) -> list[tuple[Any, float]]:
        """List the best answers to "`a` is to `b` as `c` is to what?"."""
        return analogy(self.embeddings, a, b, c, k, self.vocabulary)

    def vector(self, token: Any) -> np.ndarray:
        """Give the row of one token of the vocabulary."""
        return self.embeddings[row_of(token, self.vocabulary, self.input_dim)].copy()


def _first_table(initializer: Any, shape: tuple[int, int], seed: int | None) -> Any:
    if callable(initializer):
        return initializer(shape)
    if initializer == "uniform":
        random = generator() if seed is None else np.random.default_rng(seed)
        return random.uniform(-0.05, 0.05, shape)  # as in Keras, one seed gives one table
    return np.ones(shape) if initializer == "ones" else np.zeros(shape)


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
