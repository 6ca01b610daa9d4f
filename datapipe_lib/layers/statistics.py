"""Summaries that grow batch by batch, and that merge: what `adapt` and `transform` learn from.

Each has `update(values)` for one more batch and `merge(other)` for a summary of other data. Both
change the summary in place and return it. None keeps the data, so memory does not grow with it.
The numeric ones leave out missing values (NaN), and count them in `missing`.
"""

import math
from collections import Counter
from itertools import compress
from typing import Any, Self

import numpy as np

from datapipe_lib._helpers.values import category_array, flat_values
from datapipe_lib.elements import RaggedTensor, SparseTensor, to_array


class Moments:
    """The count, mean and population variance of values, taken along the first axis.

    >>> left, right = Moments().update([1, 2]), Moments().update([3, 4, 5])
    >>> both = left.merge(right)
    >>> int(both.count), float(both.mean), float(both.variance)
    (5, 3.0, 2.0)
    """

    def __init__(self) -> None:
        self.count: Any = 0
        self.missing: Any = 0
        self.mean: Any = 0.0
        self.squares: Any = 0.0  # the sum of squared distances from the mean

    @property
    def variance(self) -> Any:
        """The mean squared distance from the mean."""
        return self.squares / np.maximum(self.count, 1)

    def update(self, values: Any) -> Self:
        """Add one more batch."""
        values = np.atleast_1d(np.asarray(values, np.float64))
        present = ~np.isnan(values)
        batch = Moments()
        batch.count = present.sum(axis=0)
        batch.missing = len(values) - batch.count
        # Measuring from one of the values gives a constant column a variance of exactly 0.
        anchor = np.where(batch.count, np.fmax.reduce(values, axis=0, initial=-np.inf), 0)
        with np.errstate(invalid="ignore"):  # an infinite value makes the moments NaN
            offset = (values - anchor).sum(axis=0, where=present) / np.maximum(batch.count, 1)
            batch.mean = anchor + offset
            batch.squares = np.square(values - batch.mean).sum(axis=0, where=present)
        return self.merge(batch)

    def merge(self, other: "Moments") -> Self:
        """Add another summary. The distance between the two means adds to the variance."""
        share = other.count / np.maximum(self.count + other.count, 1)
        distance = other.mean - self.mean
        self.squares = self.squares + other.squares + (distance * self.count) * (distance * share)
        self.mean = self.mean + distance * share
        self.count, self.missing = self.count + other.count, self.missing + other.missing
        return self


class Extremes:
    """The smallest and the largest value, taken along the first axis.

    >>> extremes = Extremes().update([3, 9]).merge(Extremes().update([1, np.nan]))
    >>> float(extremes.min), float(extremes.max), int(extremes.missing)
    (1.0, 9.0, 1)
    """

    def __init__(self) -> None:
        self.min: Any = None  # until a value has been seen
        self.max: Any = None
        self.missing: Any = 0

    def update(self, values: Any) -> Self:
        """Add one more batch."""
        values, batch = np.atleast_1d(values), Extremes()
        if len(values):
            batch.min, batch.max = np.fmin.reduce(values), np.fmax.reduce(values)
            batch.missing = np.isnan(values).sum(axis=0)
        return self.merge(batch)

    def merge(self, other: "Extremes") -> Self:
        """Add another summary."""
        if self.min is None:
            self.min, self.max = other.min, other.max
        elif other.min is not None:
            self.min, self.max = np.fmin(self.min, other.min), np.fmax(self.max, other.max)
        self.missing = self.missing + other.missing
        return self


def _listed(tokens: Any) -> list[Any]:
    return category_array(flat_values(tokens), "Counts").ravel().tolist()


class Counts:
    """How often each token occurs. Tokens are text or integers; each distinct one is kept.

    >>> Counts().update(["a", "b", "c"]).merge(Counts().update(["a"])).most_common()
    [b'a', b'c', b'b']
    """

    def __init__(self) -> None:
        self.counts: Counter[Any] = Counter()

    def update(self, values: Any) -> Self:
        """Add one more batch: dense, ragged or sparse."""
        self.counts.update(_listed(values))
        return self

    def merge(self, other: "Counts") -> Self:
        """Add another summary."""
        self.counts.update(other.counts)
        return self

    def most_common(self, limit: int | None = None) -> list[Any]:
        """List tokens, the commonest first. Ties are in reverse sorted order, as in Keras."""
        counts = np.fromiter(self.counts.values(), np.int64, len(self.counts))
        cutoff = np.sort(counts)[::-1][:limit].min(initial=counts.max(initial=0))
        # Sorting twice is quicker than sorting pairs. The second sort leaves ties as they are.
        by_token = sorted(compress(self.counts, (counts >= cutoff).tolist()), reverse=True)
        return sorted(by_token, key=self.counts.__getitem__, reverse=True)[:limit]


class TokenCounts:
    """How often each token occurs and, for TF-IDF, in how many documents. A row is a document.

    >>> counts = TokenCounts(by_document=True).update(dp.strings.split(["a a b", "a"]))
    >>> counts.overall.counts[b"a"], counts.in_documents[b"a"], counts.documents
    (3, 2, 2)
    """

    def __init__(self, by_document: bool) -> None:
        self.by_document, self.documents = by_document, 0
        self.overall = Counts()
        self.in_documents: Counter[Any] = Counter()

    def update(self, tokens: Any) -> Self:
        """Add one more batch."""
        if not self.by_document:
            self.overall.update(tokens)
            return self
        is_dense = not isinstance(tokens, RaggedTensor | SparseTensor)
        for row in np.atleast_1d(to_array(tokens)) if is_dense else tokens:
            self.add_document(_listed(row))
        return self

    def add_document(self, tokens: list[Any]) -> None:
        """Add one document's tokens, which are `bytes` or `int` already."""
        self.overall.counts.update(tokens)
        if self.by_document:
            self.in_documents.update(set(tokens))
            self.documents += 1

    def merge(self, other: "TokenCounts") -> Self:
        """Add another summary."""
        self.overall.merge(other.overall)
        self.in_documents.update(other.in_documents)
        self.documents += other.documents
        return self

    def inverse_document_frequencies(self, tokens: list[Any]) -> np.ndarray:
        """Weigh each token: the fewer documents it occurs in, the more it says about them."""
        containing = np.array([self.in_documents[token] for token in tokens])
        return np.log(1 + self.documents / (1 + containing)).astype(np.float32)


class Quantiles:
    """A sketch of sorted values. A quantile's rank is off by at most `epsilon` times the count.

    A value on level `h` stands for `2**h` values. When a level is full, it is sorted and every
    other value moves up. That shifts any rank by at most `2**h`, and it can happen at most
    `count / (capacity * 2**h)` times, in whatever way the data was split and merged. So each level
    costs `count / capacity`, and 40 levels are more than any data set fills.

    The capacity is `40 / epsilon` values. Below that count the result is exact. Above it, each
    doubling of the data adds one level.

    >>> sketch = Quantiles().update(range(1, 51)).merge(Quantiles().update(range(51, 101)))
    >>> sketch.quantiles([0.25, 0.5, 1.0]).tolist()
    [25.0, 50.0, 100.0]
    """

    def __init__(self, epsilon: float = 0.001) -> None:
        if not 0 < epsilon < 1:
            raise ValueError(f"Quantiles: epsilon must lie between 0 and 1, but it is {epsilon}.")
        self.capacity = math.ceil(40 / epsilon)
        self.levels: list[np.ndarray] = []
        self.count = self.missing = 0

    def update(self, values: Any) -> Self:
        """Add one more batch. All its values are pooled, whatever its shape."""
        values = np.asarray(values, np.float64).ravel()
        present = values[~np.isnan(values)]
        self.count += len(present)
        self.missing += len(values) - len(present)
        self._add(0, present)
        return self

    def merge(self, other: "Quantiles") -> Self:
        """Add another summary."""
        self.count += other.count
        self.missing += other.missing
        for level, values in enumerate(list(other.levels)):
            self._add(level, values)
        return self

    def quantiles(self, fractions: Any) -> np.ndarray:
        """For each fraction, give the smallest value with that share of the data at or below it."""
        if not self.count:
            raise ValueError("Quantiles: there are no values, or only missing ones.")
        values = np.concatenate(self.levels)
        weights = np.repeat(2 ** np.arange(len(self.levels)), list(map(len, self.levels)))
        order = np.argsort(values)
        ranks = np.cumsum(weights[order]) / self.count
        return values[order][np.searchsorted(ranks, np.clip(fractions, 0, 1))]

    def _add(self, level: int, values: np.ndarray) -> None:
        if level == len(self.levels):
            self.levels.append(np.empty(0))
        held = self.levels[level] = np.concatenate([self.levels[level], values])
        if len(held) >= self.capacity:
            held.sort()
            odd = len(held) % 2
            self.levels[level] = held[:odd].copy()
            self._add(level + 1, held[odd + level % 2 :: 2])  # alternating sides cancels a bias
