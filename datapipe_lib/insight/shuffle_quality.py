"""How well a shuffle mixes. An *order* lists each output's position in the input."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def order_correlation(order: ArrayLike) -> float:
    """Correlate input position with output position: 1 if nothing moved, near 0 if well mixed.

    >>> order_correlation([0, 1, 2, 3]), order_correlation([2, 0, 3, 1])
    (1.0, 0.0)
    """
    positions = np.asarray(order, float)
    if len(np.unique(positions)) < 2:
        return 1.0
    return round(float(np.corrcoef(positions, np.arange(len(positions)))[0, 1]), 12)


def most_places_early(order: ArrayLike) -> int:
    """Give the furthest that any element moved forward. A buffer of `n` allows `n - 1`.

    >>> most_places_early([2, 0, 3, 1])
    2
    """
    positions = np.asarray(order, int)
    return int((positions - np.arange(len(positions))).max(initial=0))


def classes_per_batch(batches: Iterable[ArrayLike]) -> float:
    """Give the mean number of different labels in a batch, or 0 if there is no batch.

    >>> classes_per_batch([[0, 0, 0], [0, 1, 2]])
    2.0
    """
    counts = [len(set(np.ravel(batch).tolist())) for batch in batches]
    return sum(counts) / max(len(counts), 1)


def ideal_classes_per_batch(labels: ArrayLike, batch_size: int) -> float:
    """Give what `classes_per_batch` would be, on average, after a perfect shuffle of `labels`.

    >>> round(ideal_classes_per_batch([0, 0, 1, 1], batch_size=2), 2)
    1.67
    """
    counts = np.unique(labels, return_counts=True)[1]
    total = counts.sum()
    drawn = np.arange(min(batch_size, total))
    # A class is missing from a batch if each draw in turn takes one of the other labels.
    missing = [np.prod((total - count - drawn).clip(0) / (total - drawn)) for count in counts]
    return float(len(counts) - sum(missing))
