"""Cut a range of numbers into bins."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import optional_integer
from datapipe_lib._helpers.values import on_values, warn
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.layers.categories import checked_mode, encoded
from datapipe_lib.layers.inputs import numbers
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.statistics import Quantiles


class KerasQuantiles:
    """Keras's summary of sorted data: about `1 / epsilon` values, each with a weight.

    It is an estimate that depends on the batches. `statistics.Quantiles` has a guaranteed error.

    >>> summary = KerasQuantiles(epsilon=0.25)
    >>> summary.update(np.arange(1, 9, dtype="float32"))
    >>> summary.points.tolist()
    [[2.0, 4.0, 6.0, 8.0], [2.0, 2.0, 2.0, 2.0]]
    """

    def __init__(self, epsilon: float) -> None:
        self.epsilon, self.missing = epsilon, 0
        self.points = np.zeros((2, 0), np.float32)  # a row of values above a row of weights
        self.check = Quantiles(epsilon)

    def update(self, batch: np.ndarray) -> None:
        """Take evenly spaced values from the sorted batch, and compress the summary again."""
        values = np.sort(batch[np.isfinite(batch)])
        self.missing += batch.size - values.size
        self.check.update(values)
        step = max(values.size / (1 / self.epsilon), 1)
        chosen = values[int(step) - 1 :: int(step)]
        points = np.hstack([[chosen, np.full_like(chosen, step)], self.points])
        self.points = _compressed(points[:, np.argsort(points[0])], self.epsilon)

    def boundaries(self, num_bins: int) -> list[float]:
        """Give the values that cut the data into equal parts."""
        return _compressed(self.points, 1 / num_bins)[0, :-1].tolist()

    def has_drifted(self, boundaries: list[float]) -> bool:
        """Say whether a boundary is further from its quantile than compression explains."""
        shares = np.arange(1, len(boundaries) + 1) / (len(boundaries) + 1)
        slack = 3 * self.epsilon + 2 / self.check.count
        low, high = self.check.quantiles(shares - slack), self.check.quantiles(shares + slack)
        return bool(np.any((boundaries < low) | (boundaries > high)))


def _compressed(points: np.ndarray, share: float) -> np.ndarray:
    """Keep one point for each `share` of the total weight."""
    if points.shape[1] * share < 1:
        return points
    wanted, running = share + np.arange(0, 1, share), points[1].cumsum()
    values = np.interp(wanted, running / running[-1], points[0])
    weights = np.diff(np.interp(wanted, running / running[-1], running), prepend=0)
    return np.array([values, weights], np.float32)


class Discretization(Layer):
    """Replace each number by the index of its bin. A boundary belongs to the bin above it.

    Give `bin_boundaries`, or give `num_bins` and adapt, for bins that are about equally full.

    >>> dp.layers.Discretization(bin_boundaries=[18, 50])([10, 18, 93]).tolist()
    [0, 1, 2]
    >>> layer = dp.layers.Discretization(num_bins=4)
    >>> layer.adapt(np.arange(1, 101))
    >>> layer
    Discretization(bin_boundaries=[25, 50, 75], num_bins=4)
    """

    def __init__(
        self,
        bin_boundaries: Any = None,
        num_bins: int | None = None,
        epsilon: float = 0.01,
        output_mode: str = "int",
        sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        where = "Discretization"
        if (bin_boundaries is None) == (num_bins is None):
            raise ValueError(f"{where}: give either bin_boundaries, or num_bins and then adapt.")
        if not 0 < epsilon < 1:
            raise ValueError(f"{where}: epsilon must lie between 0 and 1, but it is {epsilon}.")
        num_bins = optional_integer(where, "num_bins", num_bins, minimum=1)
        self.bin_boundaries = None if bin_boundaries is None else _increasing(bin_boundaries)
        self.num_bins, self.epsilon, self.sparse = num_bins, epsilon, sparse
        self.output_mode = checked_mode(where, output_mode, sparse=sparse)

    def new_summary(self) -> KerasQuantiles | None:
        return None if self.num_bins is None else KerasQuantiles(self.epsilon)

    def update_summary(self, summary: KerasQuantiles, batch: Any) -> None:
        summary.update(numbers(batch, "Discretization.adapt"))

    def learn(self, summary: KerasQuantiles) -> None:
        if not summary.points.size:
            raise ValueError("Discretization.adapt: the data is empty, or all of it is missing.")
        if summary.missing:
            warn(
                f"Discretization.adapt: {summary.missing:,} missing (NaN) or infinite values were "
                "left out. Fill them in first, for instance with column.fillna(column.median())."
            )
        self.bin_boundaries = summary.boundaries(self.num_bins or 1)
        if summary.has_drifted(self.bin_boundaries):
            warn(
                "Discretization.adapt: the bins are not equally full, because Keras's estimate "
                "drifts with each batch. Adapt on one array, or on fewer and larger batches."
            )

    def call(self, inputs: Any) -> Any:
        if self.bin_boundaries is None:
            raise FailedPreconditionError("Discretization has no bins yet. Call adapt(data) first.")
        depth = len(self.bin_boundaries) + 1
        return encoded(on_values(self._bins, inputs), self.output_mode, depth, self.sparse)

    def _bins(self, inputs: Any) -> np.ndarray:
        values = numbers(inputs, "Discretization")
        if np.isnan(values).any():
            warn(
                "Discretization: missing values (NaN) go into the last bin, with the largest "
                "numbers. Fill them in first."
            )
        boundaries = np.array(self.bin_boundaries, np.float32)
        return np.searchsorted(boundaries, values, side="right").astype(np.int32)

    def _needs_adapting(self) -> bool:
        return self.bin_boundaries is None


def _increasing(boundaries: Any) -> list[float]:
    array = np.asarray(boundaries, float)
    if array.ndim != 1 or np.isnan(array).any() or (array[1:] < array[:-1]).any():
        raise InvalidArgumentError(
            f"Discretization: bin_boundaries must be a list of increasing numbers, but it is "
            f"{boundaries!r:.60}. For a number of bins, write num_bins=."
        )
    return array.tolist()
