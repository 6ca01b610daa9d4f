"""Statistics of a whole data set, for use inside a function given to `analyze`.

An analyzer, such as `mean`, gives a statistic. A mapper, such as `scale_to_z_score`, also applies
it to each value. Missing values (NaN) are left out.
"""

import builtins
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib._helpers.values import (
    category_array,
    flat_values,
    id_array,
    on_values,
    readable,
    shaped_like,
)
from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, as_dtype
from datapipe_lib.encoders.hashing import fingerprint_of
from datapipe_lib.layers.statistics import Counts, Extremes, Moments, Quantiles
from datapipe_lib.transform.calls import Analyzer, ask

# Analyzers


def mean(x: Any, reduce_instance_dims: bool = True, *, output_dtype: Any = None) -> Any:
    """Give the mean of `x` over the whole data set.

    >>> centre = dp.transform.analyze(lambda b: {"x": b["x"] - mean(b["x"])}, [{"x": [1.0, 3.0]}])
    >>> centre({"x": 10.0})
    {'x': np.float32(8.0)}
    """
    return _moment("mean", x, reduce_instance_dims, output_dtype)


def var(x: Any, reduce_instance_dims: bool = True, *, output_dtype: Any = None) -> Any:
    """Give the mean squared distance of `x` from its mean.

    >>> dp.transform.analyze(lambda b: {"v": var(b["x"])}, [{"x": [1.0, 5.0]}])({"x": 0.0})
    {'v': np.float32(4.0)}
    """
    return _moment("var", x, reduce_instance_dims, output_dtype)


def _moment(name: str, x: Any, pooled: bool, dtype: Any) -> Any:
    def use(values: Any, moments: dict[str, Any]) -> Any:
        return moments[name].astype(as_dtype(dtype or _float_dtype(values)))

    return ask(_moments_analyzer(name, pooled), x, use)


def min(x: Any, reduce_instance_dims: bool = True) -> Any:
    """Give the smallest value of `x` in the whole data set.

    >>> dp.transform.analyze(lambda b: {"x": b["x"] - min(b["x"])}, [{"x": [7, 9]}])({"x": 10})
    {'x': np.int32(3)}
    """
    return ask(_extremes_analyzer("min", reduce_instance_dims), x, lambda _, r: r["min"].copy())


def max(x: Any, reduce_instance_dims: bool = True) -> Any:
    """Give the largest value of `x` in the whole data set.

    >>> dp.transform.analyze(lambda b: {"x": max(b["x"]) - b["x"]}, [{"x": [7, 9]}])({"x": 4})
    {'x': np.int32(5)}
    """
    return ask(_extremes_analyzer("max", reduce_instance_dims), x, lambda _, r: r["max"].copy())


def quantiles(x: Any, num_buckets: int, epsilon: float = 0.001) -> Any:
    """Give the boundaries of equally full buckets, in the shape `[1, num_buckets - 1]`.

    A boundary's rank is off by at most `epsilon` times the number of values.
    With fewer than `40 / epsilon` values, the boundaries are exact.

    >>> median = lambda batch: {"median": quantiles(batch["x"], 2)[0, 0]}
    >>> dp.transform.analyze(median, [{"x": [1.0, 2.0, 90.0]}])({"x": 0.0})
    {'median': np.float32(2.0)}
    """
    count = integer("quantiles", "num_buckets", num_buckets, minimum=1)
    analyzer = _boundaries_analyzer("quantiles", count, epsilon)
    return ask(analyzer, x, lambda _, boundaries: np.array([boundaries], np.float32))


# Mappers


def scale_to_z_score(x: Any, elementwise: bool = False, *, output_dtype: Any = None) -> Any:
    """Subtract the mean, and divide by the standard deviation unless that is 0.

    >>> scale = lambda batch: {"x": scale_to_z_score(batch["x"])}
    >>> dp.transform.analyze(scale, [{"x": [1.0, 5.0]}])({"x": [3.0, 7.0]})
    {'x': array([0., 2.], dtype=float32)}
    """

    def use(x: Any, moments: dict[str, Any]) -> Any:
        dtype = as_dtype(output_dtype or _float_dtype(x))
        spread = np.where(moments["var"] > 0, np.sqrt(moments["var"]), 1)
        return on_values(lambda v: ((v - moments["mean"]) / spread).astype(dtype), x)

    return ask(_moments_analyzer("scale_to_z_score", not elementwise), x, use)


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

    return ask(_extremes_analyzer("scale_by_min_max", not elementwise), x, use)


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
    `epsilon` is as in `quantiles`. By default it is 0.01, or `1 / num_buckets` if that is smaller.

    >>> cut = lambda batch: {"x": bucketize(batch["x"], 4)}
    >>> dp.transform.analyze(cut, [{"x": np.arange(1, 101)}])({"x": [1, 25, 60, 999]})
    {'x': array([0, 1, 2, 3])}
    """
    count = integer("bucketize", "num_buckets", num_buckets, minimum=1)
    epsilon = builtins.min(1 / count, 0.01) if epsilon is None else epsilon

    def use(x: Any, boundaries: np.ndarray) -> Any:
        return on_values(lambda v: np.searchsorted(boundaries, v, "right").astype(np.int64), x)

    return ask(_boundaries_analyzer("bucketize", count, epsilon), x, use)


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
    Empty text, and text with a line end, are always unknown. Tokens with equal counts are in
    reverse order of their text. Every different token is counted in memory, even with `top_k`.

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

    return ask(_vocabulary_analyzer(top_k, frequency_threshold), x, use)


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

    def summarize(x: Any) -> _DocumentCounts:
        _, words, _ = _word_counts(x, size)
        return _DocumentCounts(len(x), np.bincount(words, minlength=size))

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


# The statistics behind the analyzers: what each keeps of a batch, and what it finally gives.


def _numbers(x: Any, where: str, pooled: bool = True) -> np.ndarray:
    """Give all the values as one vector if `pooled`, and otherwise as they are, a row each."""
    if not pooled and flat_values(x) is not x:
        raise TypeError(f"{where}: a statistic for each position needs a dense array.")
    values = np.asarray(flat_values(x), STRING if isinstance(x, bytes) else None)
    if values.dtype == STRING:
        found = f" such as {readable(values.item(0))!r:.60}" if values.size else ""
        raise TypeError(
            f"{where}: expected numbers, but got text{found}. Use compute_and_apply_vocabulary "
            "for categories, or dp.strings.to_number for numbers in text."
        )
    return values.ravel() if pooled else values


def _float_dtype(x: Any) -> np.dtype:
    """Give the dtype of a mean: that of the values if they are floats, and otherwise float32."""
    return x.dtype if x.dtype.kind == "f" else np.dtype(np.float32)


def _of_numbers(name: str, summary: Any, finish: Any, where: str, pooled: bool) -> Analyzer:
    return Analyzer(
        name if pooled else f"{name} by position",
        lambda x: summary().update(_numbers(x, where, pooled)),
        finish,
        by_position=not pooled,
    )


def _moments_analyzer(where: str, pooled: bool) -> Analyzer:
    """The mean and the variance, in float64."""

    def finish(summary: Moments) -> dict[str, Any]:
        mean = np.where(summary.count, summary.mean, np.nan)[()]
        return {"mean": mean, "var": summary.variance}

    return _of_numbers("moments", Moments, finish, where, pooled)


def _extremes_analyzer(where: str, pooled: bool) -> Analyzer:
    """The smallest and the largest value."""

    def finish(summary: Extremes) -> dict[str, Any]:
        if summary.min is None:
            return {"min": np.float32(np.nan), "max": np.float32(np.nan)}
        return {"min": summary.min, "max": summary.max}

    return _of_numbers("range", Extremes, finish, where, pooled)


def _boundaries_analyzer(where: str, num_buckets: int, epsilon: float) -> Analyzer:
    """The values that cut the data into buckets of equal counts."""
    if not 0 < epsilon < 1:
        raise ValueError(f"{where}: epsilon must lie between 0 and 1, but it is {epsilon!r}.")

    def finish(sketch: Quantiles) -> np.ndarray:
        fractions = np.arange(1, num_buckets) / num_buckets
        return sketch.quantiles(fractions) if sketch.count else fractions * np.nan

    name = f"boundaries({num_buckets}, epsilon={epsilon:g})"
    return _of_numbers(name, lambda: Quantiles(epsilon), finish, where, pooled=True)


def _vocabulary_analyzer(top_k: int | None, frequency_threshold: int | None) -> Analyzer:
    """A dict from each token to its index: the commonest first, ties in reverse sorted order."""

    def finish(summary: Counts) -> dict[Any, int]:
        ranked = sorted(
            (count, token if isinstance(token, bytes) else b"%d" % token, token)
            for token, count in summary.counts.items()
            if count >= (frequency_threshold or 0)
        )
        # TF Transform keeps a vocabulary as lines of text, so it has no empty or multi-line token.
        tokens = [token for _, text, token in reversed(ranked) if text.splitlines() == [text]]
        return {token: index for index, token in enumerate(tokens[:top_k])}

    settings = {"top_k": top_k, "frequency_threshold": frequency_threshold}
    given = ", ".join(f"{name}={value}" for name, value in settings.items() if value is not None)
    name = f"vocabulary({given})" if given else "vocabulary"
    return Analyzer(name, lambda x: Counts().update(x), finish)


@dataclass
class _DocumentCounts:
    """How many documents there are, and how many of them hold each word."""

    documents: int
    containing: np.ndarray

    def merge(self, other: "_DocumentCounts") -> Self:
        """Add another summary."""
        self.documents += other.documents
        self.containing = self.containing + other.containing
        return self
