"""Layers for the columns of a table: fill in missing values, and take dates apart."""

from collections import Counter
from datetime import datetime
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.elements import STRING, to_array
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.layers.inputs import refuse_nest
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.statistics import Moments, Quantiles

_STRATEGIES = ("mean", "median", "commonest", "constant")


class FillMissing(Layer):
    """Replace each missing value: `None`, NaN, or empty text.

    `adapt` learns the "mean", the "median" or the "commonest" value of each column. A `value` is
    used as it is. Text can be filled with the commonest text, or with a `value`.
    From 40,000 values on, the median is an estimate, whose rank is off by at most 0.1%.

    >>> layer = dp.layers.FillMissing()
    >>> layer.adapt([1.0, np.nan, 5.0])
    >>> layer([None, 2.0]).tolist()
    [3.0, 2.0]
    >>> dp.layers.FillMissing(value="unknown")(["Oslo", ""]).tolist()
    [b'Oslo', b'unknown']
    """

    def __init__(self, strategy: Any = "mean", value: Any = None, name: str | None = None) -> None:
        super().__init__(name)
        if isinstance(strategy, int | float | np.number) and value is None:  # as in FillMissing(0)
            strategy, value = "constant", strategy
        one_of("FillMissing", "strategy", strategy, _STRATEGIES)
        if strategy == "constant" if value is None else strategy in ("median", "commonest"):
            raise ValueError("FillMissing: give a strategy such as 'median', or a constant value=.")
        self.strategy = strategy if value is None else "constant"
        self.value = None if value is None else to_array(value)

    def convert(self, inputs: Any) -> np.ndarray:
        """Give text with b"" for a missing value, or numbers with NaN."""
        values = refuse_nest(inputs, "FillMissing")
        array = np.asarray(values, None if hasattr(values, "__array__") else object)
        if array.dtype != object:
            return to_array(array)
        import pandas as pd  # which knows every kind of missing value, and is slow to import

        missing = np.asarray(pd.isna(array))
        present = array[~missing]
        is_text = isinstance(present[0], str | bytes) if present.size else self._fills_text()
        filled = np.where(missing, b"" if is_text else np.nan, array).tolist()
        return to_array(filled, STRING) if is_text else np.array(filled)

    def new_summary(self) -> list[Any] | None:
        return None if self.strategy == "constant" else []

    def update_summary(self, summary: list[Any], batch: np.ndarray) -> None:
        columns = batch.reshape(len(batch), -1).T if batch.ndim else batch.reshape(1, 1)
        kind = {"mean": Moments, "median": Quantiles, "commonest": Counter}[self.strategy]
        if not summary:
            summary += [batch.shape[1:], *(kind() for _ in columns)]
        for each, column in zip(summary[1:], columns, strict=True):
            present = column[~_is_missing(column)]
            if present.size and column.dtype.kind not in "biuf" and kind is not Counter:
                raise InvalidArgumentError(
                    f"FillMissing.adapt: {present[0]!r:.40} is not a number, so there is no "
                    f'{self.strategy}. Pass "commonest", or a constant such as value="unknown".'
                )
            each.update(present.tolist())

    def learn(self, summary: list[Any]) -> None:
        shape, *columns = summary
        self.value = np.reshape(to_array(list(map(_typical, columns))), shape)

    def call(self, inputs: np.ndarray) -> Any:
        if self.value is None:
            raise FailedPreconditionError("FillMissing has no value yet. Call adapt(data) first.")
        missing = _is_missing(inputs)
        if missing.all():  # then the dtype of the inputs says nothing
            return np.broadcast_to(self.value, inputs.shape).copy()[()]
        if (inputs.dtype == STRING) != self._fills_text():
            raise InvalidArgumentError(
                f"FillMissing: it fills with {self.value.item(0)!r:.40}, but the inputs hold "
                f"{inputs[~missing][0]!r:.40}. Both must be text, or both numbers."
            )
        return np.where(missing, self.value, inputs)[()] if missing.any() else inputs[()]

    def _fills_text(self) -> bool:
        return self.value is not None and self.value.dtype == STRING

    def _needs_adapting(self) -> bool:
        return self.value is None


def _is_missing(values: np.ndarray) -> np.ndarray:
    return np.asarray(values == b"" if values.dtype == STRING else values != values)


def _typical(summary: Any) -> Any:
    if not (summary.total() if isinstance(summary, Counter) else np.any(summary.count)):
        raise ValueError("FillMissing.adapt: every value of a column is missing. Pass value=.")
    if isinstance(summary, Counter):
        return max(sorted(summary), key=summary.__getitem__)
    if isinstance(summary, Moments):
        return np.float64(summary.mean)
    return summary.quantiles([0.5, np.nextafter(0.5, 1)]).mean()  # the two middle values


def _count(dates: np.ndarray, unit: str, since: str) -> np.ndarray:
    """Count the whole units, such as hours, since the start of the day, month or year."""
    return (dates.astype(f"M8[{unit}]") - dates.astype(f"M8[{since}]")).astype(np.int64)


_DATE_PARTS = {
    "year": lambda dates: dates.astype("M8[Y]").astype(np.int64) + 1970,
    "month": lambda dates: _count(dates, "M", "Y") + 1,
    "day": lambda dates: _count(dates, "D", "M") + 1,
    "day_of_year": lambda dates: _count(dates, "D", "Y") + 1,
    # Day 0 was a Thursday.
    "weekday": lambda dates: (dates.astype("M8[D]").astype(np.int64) + 3) % 7,
    "hour": lambda dates: _count(dates, "h", "D"),
    "minute": lambda dates: _count(dates, "m", "h"),
    "second": lambda dates: _count(dates, "s", "m"),
}


class DateParts(Layer):
    """Turn dates into a dict with a column of integers for each of `parts`.

    The parts are "year", "month", "day", "day_of_year", "weekday" (Monday is 0), "hour", "minute"
    and "second". A missing date gives -1. Text is read if it is written as in the example.

    >>> dp.layers.DateParts(["weekday", "hour"])(["2024-03-01 09:30", None])
    {'weekday': array([ 4, -1]), 'hour': array([ 9, -1])}
    """

    def __init__(self, parts: Any, name: str | None = None) -> None:
        super().__init__(name)
        listed = [parts] if isinstance(parts, str) else list(parts)
        self.parts = [
            one_of("DateParts", "each part", part, _DATE_PARTS) for part in listed or [""]
        ]

    def convert(self, inputs: Any) -> np.ndarray:
        values = np.asarray(refuse_nest(inputs, "DateParts"))
        if values.dtype.kind == "M":
            return values
        import pandas as pd  # slow to import, and not needed for datetime64

        def one_date(value: Any) -> Any:
            text = value.decode(errors="replace") if isinstance(value, bytes) else value
            if pd.isna(text) or text == "":
                return np.datetime64("NaT")
            try:
                date = datetime.fromisoformat(text) if isinstance(text, str) else text
                return (
                    date.replace(tzinfo=None) if isinstance(date, datetime) else np.datetime64(date)
                )
            except ValueError:
                raise InvalidArgumentError(
                    f"DateParts: {text!r:.60} is not a date such as '2024-03-01 09:30'. "
                    "Convert the column first, with pandas.to_datetime and a format."
                ) from None

        return np.array(list(map(one_date, values.ravel().tolist())), "M8[s]").reshape(values.shape)

    def call(self, inputs: np.ndarray) -> dict[str, Any]:
        missing = np.isnat(inputs)
        return {part: np.where(missing, -1, _DATE_PARTS[part](inputs))[()] for part in self.parts}
