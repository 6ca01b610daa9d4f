"""Steps that learn something from the whole data set, and then apply it to each value."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib._helpers.values import category_array, id_array, on_values, shaped_like
from datapipe_lib.elements import RaggedTensor, SparseTensor, as_dtype
from datapipe_lib.encoders.hashing import fingerprint_of
from datapipe_lib.transform import analyzers
from datapipe_lib.transform.calls import Analyzer, ask


def scale_to_z_score(x: Any, elementwise: bool = False, *, output_dtype: Any = None) -> Any:
    """Subtract the mean, and divide by the standard deviation unless that is 0.

    >>> scale = lambda batch: {"x": scale_to_z_score(batch["x"])}
    >>> dp.transform.analyze(scale, [{"x": [1.0, 5.0]}])({"x": [3.0, 7.0]})
    {'x': array([0., 2.], dtype=float32)}
    """

    def use(x: Any, moments: dict[str, Any]) -> Any:
        dtype = as_dtype(output_dtype or analyzers.float_dtype(x))
        spread = np.where(moments["var"] > 0, np.sqrt(moments["var"]), 1)
        return on_values(lambda v: ((v - moments["mean"]) / spread).astype(dtype), x)

    return ask(analyzers.moments("scale_to_z_score", not elementwise), x, use)


def scale_by_min_max(
    x: Any, output_min: float = 0.0, output_max: float = 1.0, elementwise: bool = False
) -> Any:
    """Stretch the data's range over another. A constant column goes through a sigmoid instead.

    >>> scale = lambda batch: {"x": scale_by_min_max(batch["x"], -1, 1)}
    >>> dp.transform.analyze(scale, [{"x": [10, 20]}])({"x": [10, 15, 30]})
    {'x': array([-1.,  0.,  3.], dtype=float32)}
    """
    if not output_min < output_max:
        raise ValueError(
            f"scale_by_min_max: output_min must be below output_max, but they are {output_min} "
            f"and {output_max}."
        )

    def use(x: Any, extremes: dict[str, Any]) -> Any:
        low, high = np.float64(extremes["min"]), np.float64(extremes["max"])

        def scale(values: np.ndarray) -> np.ndarray:
            stretched = (values - low) / np.where(low < high, high - low, 1)
            unit = np.where(low < high, stretched, (1 + np.tanh(values / 2)) / 2)
            return (unit * (output_max - output_min) + output_min).astype(np.float32)

        return on_values(scale, x)

    return ask(analyzers.extremes("scale_by_min_max", not elementwise), x, use)


def scale_to_0_1(x: Any, elementwise: bool = False) -> Any:
    """Put the smallest value at 0 and the largest at 1. New values may fall outside.

    >>> scale = lambda batch: {"x": scale_to_0_1(batch["x"])}
    >>> dp.transform.analyze(scale, [{"x": [10, 20]}])({"x": 15})
    {'x': np.float32(0.5)}
    """
    return scale_by_min_max(x, 0, 1, elementwise)


def bucketize(x: Any, num_buckets: int, epsilon: float | None = None) -> Any:
    """Give the number of each value's bucket, where the buckets are about equally full.

    A value on a boundary goes in the bucket above it, and a missing one in the last.

    >>> cut = lambda batch: {"x": bucketize(batch["x"], 4)}
    >>> dp.transform.analyze(cut, [{"x": np.arange(1, 101)}])({"x": [1, 25, 60, 999]})
    {'x': array([0, 1, 2, 3])}
    """
    count = integer("bucketize", "num_buckets", num_buckets, minimum=1)
    epsilon = min(1 / count, 0.01) if epsilon is None else epsilon

    def use(x: Any, boundaries: np.ndarray) -> Any:
        return on_values(lambda v: np.searchsorted(boundaries, v, "right").astype(np.int64), x)

    return ask(analyzers.boundaries("bucketize", count, epsilon), x, use)


def compute_and_apply_vocabulary(
    x: Any,
    *,
    default_value: int = -1,
    top_k: int | None = None,
    frequency_threshold: int | None = None,
    num_oov_buckets: int = 0,
) -> Any:
    """Replace text or integers by their index in a vocabulary, the most frequent first.

    An unknown token gets `default_value`, or is hashed into one of the buckets after the last.

    >>> index = lambda batch: {"pet": compute_and_apply_vocabulary(batch["pet"])}
    >>> dp.transform.analyze(index, [{"pet": ["cat", "dog", "dog"]}])({"pet": ["cat", "yak"]})
    {'pet': array([ 1, -1])}
    """
    where = "compute_and_apply_vocabulary"
    default = integer(where, "default_value", default_value)
    buckets = integer(where, "num_oov_buckets", num_oov_buckets, minimum=0)
    optional_integer(where, "top_k", top_k, minimum=0)
    optional_integer(where, "frequency_threshold", frequency_threshold, minimum=0)

    def use(x: Any, indices: dict[Any, int]) -> Any:
        def index_of(token: Any) -> int:
            if token in indices:
                return indices[token]
            return len(indices) + fingerprint_of(token) % buckets if buckets else default

        def look_up(values: Any) -> np.ndarray:
            tokens = category_array(values, where)
            return shaped_like(tokens, map(index_of, tokens.ravel().tolist()), np.int64)

        return on_values(look_up, x)

    return ask(analyzers.vocabulary(top_k, frequency_threshold), x, use)


def tfidf(x: Any, vocab_size: int, smooth: bool = True) -> tuple[SparseTensor, SparseTensor]:
    """Give each document's distinct word ids, and their weights, as two sparse tensors.

    `x` holds a ragged or sparse row of ids for each document; ids count modulo `vocab_size`.
    A weight is the word's share of its document, times `1 + log((1 + N) / (1 + n))`, where `n`
    of all `N` documents hold the word. Without `smooth` the ones are not added to `N` and `n`.

    >>> def weigh(batch):
    ...     ids = compute_and_apply_vocabulary(dp.strings.split(batch["text"]))
    ...     return {"weights": tfidf(ids, vocab_size=3)[1]}
    >>> layer = dp.transform.analyze(weigh, [{"text": ["the cat", "the dog"]}])
    >>> layer({"text": "the cat"})["weights"].values.round(2)
    array([0.5, 0.7], dtype=float32)
    """
    size = integer("tfidf", "vocab_size", vocab_size, minimum=1)

    def summarize(x: Any) -> analyzers.DocumentCounts:
        _, words, _ = _word_counts(x, size)
        return analyzers.DocumentCounts(len(x), np.bincount(words, minlength=size))

    def use(x: Any, totals: dict[str, Any]) -> tuple[SparseTensor, SparseTensor]:
        rows, words, counts = _word_counts(x, size)
        share = counts / np.bincount(rows, counts)[rows]
        rarity = 1 + np.log((totals["documents"] + smooth) / (totals["containing"][words] + smooth))
        lengths = np.bincount(rows, minlength=len(x))
        ids = RaggedTensor.from_row_lengths(words, lengths).to_sparse()
        return ids, ids.with_values((share * rarity).astype(np.float32))

    return ask(Analyzer(f"document counts({size})", summarize, vars), x, use)


def _word_counts(x: Any, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List each pair of a document and a word in it, and how often the word occurs there."""
    if not isinstance(x, RaggedTensor | SparseTensor) or len(x.shape) != 2:
        raise TypeError(
            "tfidf: expected a ragged or sparse row of word ids for each document, as from "
            "compute_and_apply_vocabulary(dp.strings.split(text))."
        )
    sparse = x.to_sparse() if isinstance(x, RaggedTensor) else x
    pairs = sparse.indices[:, 0] * size + id_array(sparse.values, "tfidf") % size
    distinct, counts = np.unique(pairs, return_counts=True)
    return distinct // size, distinct % size, counts
