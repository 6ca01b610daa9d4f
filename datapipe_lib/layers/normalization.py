"""Bring numbers to a common scale."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import warn
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers.inputs import numbers
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.statistics import Moments

EPSILON = 1e-7  # the smallest standard deviation that is divided by


class Normalization(Layer):
    """Subtract the mean and divide by the standard deviation, for each place along `axis`.

    `axis=None` learns one mean for everything, and so does a one-dimensional column.
    A standard deviation below 1e-7 counts as 1e-7.

    >>> layer = dp.layers.Normalization()
    >>> layer.adapt([[1, 100], [3, 300]])
    >>> layer
    Normalization(mean=[2, 200], variance=[1, 10000])
    >>> layer([[2, 400]]).tolist()
    [[0.0, 2.0]]
    """

    def __init__(
        self,
        axis: Any = -1,
        mean: Any = None,
        variance: Any = None,
        invert: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        axes = [] if axis is None else np.ravel(axis).tolist()
        self.axis = tuple(integer("Normalization", "axis", each) for each in axes)
        self.invert, self.given = invert, mean is not None
        if (mean is None) != (variance is None) or np.shape(mean) != np.shape(variance):
            raise ValueError("Normalization: give mean and variance in one shape, or give neither.")
        self.mean: Any = None if mean is None else np.array(mean, np.float32)
        self.variance: Any = None if mean is None else np.array(variance, np.float32)
        if self.given and (np.ndim(mean) > len(self.axis) or np.less(variance, 0).any()):
            raise ValueError(
                f"Normalization: axis={axis} takes a mean with at most {len(self.axis)} axes, and "
                f"no negative variance, but got mean={mean!r:.60} and variance={variance!r:.60}."
            )

    def new_summary(self) -> Moments | None:
        return None if self.given else Moments()

    def update_summary(self, summary: Moments, batch: Any) -> None:
        values = np.atleast_1d(numbers(batch, "Normalization.adapt"))
        if values.ndim == 1:
            summary.update(values)
            return
        kept = self._kept_axes(values.ndim)
        shape = tuple(size if axis in kept else 1 for axis, size in enumerate(values.shape))
        if np.shape(summary.count) not in ((), shape):
            raise InvalidArgumentError(
                f"Normalization.adapt: a batch of shape {values.shape} does not fit the earlier "
                f"ones, whose mean has the shape {summary.mean.shape}. For one mean of all "
                "values, pass axis=None."
            )
        # One row for each sample of the values that get a mean of their own.
        summary.update(np.moveaxis(values, kept, range(-len(kept), 0)).reshape(-1, *shape))

    def learn(self, summary: Moments) -> None:
        if not np.any(summary.count + summary.missing):
            raise ValueError("Normalization.adapt: the data is empty.")
        invalid = (summary.missing > 0) | ~np.isfinite(summary.variance)
        self.mean = np.where(invalid, np.nan, summary.mean).astype(np.float32)
        self.variance = np.where(invalid, np.nan, summary.variance).astype(np.float32)
        _warn_about(
            invalid,
            "had missing (NaN) or infinite values, so every result there will be NaN. Fill in the "
            "missing values first, for instance with column.fillna(column.median()).",
        )
        _warn_about(
            self.variance < EPSILON**2,
            "had zero variance, so any other value there is multiplied by ten million. Drop "
            "what is constant, or adapt on more data; for pixels, pass axis=None.",
        )

    def call(self, inputs: Any) -> Any:
        values = numbers(inputs, "Normalization")
        if self.mean is None:
            warn("Normalization changes nothing until you call adapt(data).")
            return values[()]
        mean, variance = self._aligned(self.mean, values), self._aligned(self.variance, values)
        deviation = np.maximum(np.sqrt(variance), EPSILON)
        return mean + values * deviation if self.invert else (values - mean) / deviation

    def get_weights(self) -> list[np.ndarray]:
        """Give what `adapt` learned as Keras lists it: the mean, the variance and a count of 0."""
        if self.given or self.mean is None:
            return []
        kept = self._kept_axes(self.mean.ndim) if self.mean.ndim else []
        shape = [self.mean.shape[axis] for axis in kept]
        return [self.mean.reshape(shape).copy(), self.variance.reshape(shape).copy(), np.array(0)]

    def _kept_axes(self, rank: int) -> list[int]:
        if any(not -rank <= axis < rank for axis in self.axis):
            raise ValueError(f"Normalization: inputs with {rank} axes have no axis {self.axis}.")
        return sorted({axis % rank for axis in self.axis})

    def _aligned(self, learned: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Give a mean the axes of the inputs, and check that they have as many columns."""
        if self.given and learned.ndim:
            kept = self._kept_axes(values.ndim)[-learned.ndim :]
            learned = np.expand_dims(learned, [a for a in range(values.ndim) if a not in kept])
        sizes = zip(learned.shape[::-1], (*values.shape[::-1], *[1] * learned.ndim), strict=False)
        if any(expected not in (1, found) for expected, found in sizes):
            raise InvalidArgumentError(
                f"Normalization: the mean has the shape {learned.shape}, but the inputs have the "
                f"shape {values.shape}. Pass the columns that the layer was adapted on."
            )
        return learned

    def describe(self) -> dict[str, Any]:
        shown = super().describe() | {"axis": self.axis or None}
        return {k: v for k, v in shown.items() if k != "given" and (k != "axis" or v != (-1,))}

    def _needs_adapting(self) -> bool:
        return self.mean is None


def _warn_about(columns: np.ndarray, problem: str) -> None:
    if found := np.flatnonzero(columns).tolist():
        listed = ", ".join(map(str, found[:5])) + (", ..." if len(found) > 5 else "")
        which = f"column{'s' * (len(found) > 1)} {listed}" if np.size(columns) > 1 else "the data"
        warn(f"Normalization.adapt: {which} {problem}")


class Rescaling(Layer):
    """Multiply by `scale`, then add `offset`.

    >>> dp.layers.Rescaling(1 / 255)([0, 255]).tolist()
    [0.0, 1.0]
    """

    def __init__(self, scale: Any, offset: Any = 0.0, name: str | None = None) -> None:
        super().__init__(name)
        self.scale, self.offset = numbers(scale, "Rescaling")[()], numbers(offset, "Rescaling")[()]

    def call(self, inputs: Any) -> Any:
        return numbers(inputs, "Rescaling") * self.scale + self.offset
