"""Numbers that describe a whole data set, for use inside a function given to `analyze`.

Missing values (NaN) are left out. With `reduce_instance_dims=False` each position of a vector
gets a statistic of its own.
"""

from typing import Any, Self

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import flat_values, readable
from datapipe_lib.elements import STRING, as_dtype
from datapipe_lib.layers.statistics import Counts, Extremes, Moments, Quantiles
from datapipe_lib.transform.calls import Analyzer, ask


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
        return moments[name].astype(as_dtype(dtype or float_dtype(values)))

    return ask(moments(name, pooled), x, use)


def min(x: Any, reduce_instance_dims: bool = True) -> Any:
    """Give the smallest value of `x` in the whole data set.

    >>> dp.transform.analyze(lambda b: {"x": b["x"] - min(b["x"])}, [{"x": [7, 9]}])({"x": 10})
    {'x': np.int32(3)}
    """
    return ask(extremes("min", reduce_instance_dims), x, lambda _, r: r["min"].copy())


def max(x: Any, reduce_instance_dims: bool = True) -> Any:
    """Give the largest value of `x` in the whole data set.

    >>> dp.transform.analyze(lambda b: {"x": max(b["x"]) - b["x"]}, [{"x": [7, 9]}])({"x": 4})
    {'x': np.int32(5)}
    """
    return ask(extremes("max", reduce_instance_dims), x, lambda _, r: r["max"].copy())


def quantiles(x: Any, num_buckets: int, epsilon: float = 0.001) -> Any:
    """Give the boundaries of equally full buckets, in the shape `[1, num_buckets - 1]`.

    A boundary's rank is off by at most `epsilon` times the number of values.

    >>> median = lambda batch: {"median": quantiles(batch["x"], 2)[0, 0]}
    >>> dp.transform.analyze(median, [{"x": [1.0, 2.0, 90.0]}])({"x": 0.0})
    {'median': np.float32(2.0)}
    """
    count = integer("quantiles", "num_buckets", num_buckets, minimum=1)
    analyzer = boundaries("quantiles", count, epsilon)
    return ask(analyzer, x, lambda _, boundaries: np.array([boundaries], np.float32))


# The statistics behind the analyzers: what each keeps of a batch, and what it finally gives.


def numbers(x: Any, where: str, pooled: bool = True) -> np.ndarray:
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


def float_dtype(x: Any) -> np.dtype:
    """Give the dtype of a mean: that of the values if they are floats, and otherwise float32."""
    return x.dtype if x.dtype.kind == "f" else np.dtype(np.float32)


def _of_numbers(name: str, summary: Any, finish: Any, where: str, pooled: bool) -> Analyzer:
    return Analyzer(
        name if pooled else f"{name} by position",
        lambda x: summary().update(numbers(x, where, pooled)),
        finish,
        by_position=not pooled,
    )


def moments(where: str, pooled: bool) -> Analyzer:
    """The mean and the variance, in float64."""

    def finish(summary: Moments) -> dict[str, Any]:
        mean = np.where(summary.count, summary.mean, np.nan)[()]
        return {"mean": mean, "var": summary.variance}

    return _of_numbers("moments", Moments, finish, where, pooled)


def extremes(where: str, pooled: bool) -> Analyzer:
    """The smallest and the largest value."""

    def finish(summary: Extremes) -> dict[str, Any]:
        if summary.min is None:
            return {"min": np.float32(np.nan), "max": np.float32(np.nan)}
        return {"min": summary.min, "max": summary.max}

    return _of_numbers("range", Extremes, finish, where, pooled)


def boundaries(where: str, num_buckets: int, epsilon: float) -> Analyzer:
    """The values that cut the data into buckets of equal counts."""
    if not 0 < epsilon < 1:
        raise ValueError(f"{where}: epsilon must lie between 0 and 1, but it is {epsilon!r}.")

    def finish(sketch: Quantiles) -> np.ndarray:
        fractions = np.arange(1, num_buckets) / num_buckets
        return sketch.quantiles(fractions) if sketch.count else fractions * np.nan

    return Analyzer(
        f"boundaries({num_buckets}, epsilon={epsilon:g})",
        lambda x: Quantiles(epsilon).update(numbers(x, where)),
        finish,
    )


def vocabulary(top_k: int | None, frequency_threshold: int | None) -> Analyzer:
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


class DocumentCounts:
    """How many documents there are, and how many of them hold each word.

    >>> DocumentCounts(2, np.array([2, 0])).merge(DocumentCounts(1, np.array([1, 1]))).containing
    array([3, 1])
    """

    def __init__(self, documents: int, containing: np.ndarray) -> None:
        self.documents, self.containing = documents, containing

    def merge(self, other: "DocumentCounts") -> Self:
        """Add another summary."""
        self.documents += other.documents
        self.containing = self.containing + other.containing
        return self
