"""Keras's way to estimate quantiles, which `Discretization` follows to get Keras's bins."""

import numpy as np

from datapipe_lib.layers.statistics import Quantiles


class Milestones:
    """Keras's summary of sorted data: about `1 / epsilon` values, each standing for many.

    It is an estimate that depends on the batches. `statistics.Quantiles` has a guaranteed error.

    >>> milestones = Milestones(epsilon=0.25)
    >>> milestones.update(np.arange(1, 9, dtype="float32"))
    >>> milestones.points.tolist()
    [[2.0, 4.0, 6.0, 8.0], [2.0, 2.0, 2.0, 2.0]]
    """

    def __init__(self, epsilon: float) -> None:
        self.epsilon, self.missing = epsilon, 0
        self.points = np.zeros((2, 0), np.float32)  # a row of values above a row of weights
        self.check = Quantiles(epsilon)

    def update(self, batch: np.ndarray) -> None:
        """Take evenly spaced values from the sorted batch, and thin the whole out again."""
        values = np.sort(batch[np.isfinite(batch)])
        self.missing += batch.size - values.size
        self.check.update(values)
        step = max(values.size / (1 / self.epsilon), 1)
        chosen = values[int(step) - 1 :: int(step)]
        points = np.hstack([[chosen, np.full_like(chosen, step)], self.points])
        self.points = _thinned(points[:, np.argsort(points[0])], self.epsilon)

    def boundaries(self, num_bins: int) -> list[float]:
        """Give the values that cut the data into equal parts."""
        return _thinned(self.points, 1 / num_bins)[0, :-1].tolist()

    def has_drifted(self, boundaries: list[float]) -> bool:
        """Say whether a boundary is further from its quantile than the thinning accounts for."""
        shares = np.arange(1, len(boundaries) + 1) / (len(boundaries) + 1)
        slack = 3 * self.epsilon + 2 / self.check.count
        low, high = self.check.quantiles(shares - slack), self.check.quantiles(shares + slack)
        return bool(np.any((boundaries < low) | (boundaries > high)))


def _thinned(points: np.ndarray, share: float) -> np.ndarray:
    """Keep one point for each `share` of the total weight."""
    if points.shape[1] * share < 1:
        return points
    wanted, running = share + np.arange(0, 1, share), points[1].cumsum()
    values = np.interp(wanted, running / running[-1], points[0])
    weights = np.diff(np.interp(wanted, running / running[-1], running), prepend=0)
    return np.array([values, weights], np.float32)
