"""Two explorers of why a model does worse in use than it promised: a leaking split, and skew."""

import inspect
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from datapipe_lib import catalog, transform
from datapipe_lib._helpers.course_files import data_path
from datapipe_lib.insight.scores import auc, rate_model
from datapipe_lib.widgets.explorer import Code, Explorer, Part, menu, seed_slider
from datapipe_lib.widgets.pictures import COLORS, new_figure

# Four ways to split the flights: where the rows go, and whether the validation score is true


def _at_random(past: Any, seed: int) -> Any:
    return past.sample(frac=0.25, random_state=seed)


def _by_class(past: Any, seed: int) -> Any:
    return past.groupby("late").sample(frac=0.25, random_state=seed)


def _by_day(past: Any, seed: int) -> Any:
    days = past.date.drop_duplicates().sample(frac=0.25, random_state=seed)
    return past[past.date.isin(days)]


def _by_time(past: Any, seed: int) -> Any:
    return past[past.month >= 7]


_SPLITS = {"at random": _at_random, "by class": _by_class, "by day": _by_day, "by time": _by_time}
_SCHEDULE = ["carrier", "origin", "dest", "hour"]
_EXTRAS = {"none": [], "date": ["date"], "dep_delay": ["dep_delay"]}
# Light, dark and medium, so that the parts differ without colour too.
_PARTS = {"training": "#cfe6f5", "validation": COLORS[8], "later flights": COLORS[1]}
_DAYS_APART, _FLIGHTS_SHOWN = 4, 16


class SplitExplorer(Explorer):
    """What `split_explorer` returns."""

    def __init__(self, split: str, extra: str, seed: int) -> None:
        flights = pd.read_csv(data_path("flights") / "flights.csv.gz")
        flights = flights[flights.month <= 10].dropna(subset="arr_delay")
        dates = pd.to_datetime(flights[["year", "month", "day"]])
        self._flights = flights.assign(date=dates, late=flights.arr_delay > 15)
        shown = self._flights[dates.dt.day_of_year % _DAYS_APART == 1]
        self._shown = shown.groupby("date").sample(_FLIGHTS_SHOWN, random_state=0)
        super().__init__(
            split=menu("split_explorer", "split", split, _SPLITS, "Split"),
            extra=menu("split_explorer", "extra", extra, _EXTRAS, "Add column"),
            seed=seed_slider("split_explorer", seed),
        )

    def describe(self) -> str:
        return f"Split explorer: {self.values['split']}, added column: {self.values['extra']}"

    def draw(self, split: str, extra: str, seed: int) -> list[Part]:
        """Split, train, and score on the validation set and on the later flights."""
        past = self._flights[self._flights.month <= 8]
        later = self._flights[self._flights.month > 8].assign(dep_delay=np.nan)
        validation = _SPLITS[split](past, seed)
        train = past.drop(validation.index)
        model = rate_model(train, _SCHEDULE + _EXTRAS[extra], "late")
        promised, delivered = (auc(part.late, model(part)) for part in (validation, later))

        figure = new_figure(7.5, 3)
        rows, scores = figure.subplots(1, 2, width_ratios=[5, 2])
        self._draw_rows(rows, validation)
        names, colors = ["promised", "delivered"], list(_PARTS.values())[1:]
        scores.bar_label(scores.bar(names, [promised, delivered], color=colors), fmt="%.2f")
        baseline = scores.axhline(0.5, color="grey", linestyle="--", label="guessing")
        scores.set(title="AUC", ylim=(0, 1))
        keys = [Patch(color=color, label=name) for name, color in _PARTS.items()]
        figure.legend(handles=[*keys, baseline], loc="outside lower center", ncols=4)

        steps = [line.strip() for line in inspect.getsourcelines(_SPLITS[split])[0][1:]]
        return [
            Code("\n".join([f"seed = {seed}", *steps]).replace("return ", "validation = ")),
            figure,
            f"Promised {promised:.2f}, delivered {delivered:.2f}. "
            f"{validation.date.isin(train.date).mean():.0%} of the validation flights have a date "
            f"that is also in the training set. Late flights: {train.late.mean():.1%} of the "
            f"training set, {validation.late.mean():.1%} of the validation set.",
        ]

    def _draw_rows(self, axes: Any, validation: Any) -> None:
        shown = self._shown
        parts = np.where(shown.month > 8, 2, shown.index.isin(validation.index))
        colors = ListedColormap(list(_PARTS.values()))
        grid = parts.reshape(-1, _FLIGHTS_SHOWN).T
        axes.pcolormesh(grid, cmap=colors, vmin=0, vmax=2, edgecolors="white", linewidth=0.3)
        months = shown.date.dt.month_name().str[:3].to_numpy()[::_FLIGHTS_SHOWN]
        starts = np.flatnonzero(months != np.roll(months, 1))
        axes.set_xticks(starts, months[starts], ha="left")
        axes.set(title="A sample: each cell is a flight, each column a day", yticks=[])


def split_explorer(split: str = "at random", extra: str = "date", seed: int = 0) -> SplitExplorer:
    """Show a `split` of the flights, and the scores of a model that also has the column `extra`.

    >>> dp.widgets.split_explorer("by day")
    Split explorer: by day, added column: date
    """
    return SplitExplorer(split, extra, seed)


# One model served two ways: scaled by each request's own statistics, or by those of training

_COLUMNS = ["median_income", "housing_median_age", "latitude", "longitude"]
_SIZES = [1, 2, 5, 10, 50, 200, 1000]
_ORDERS = {"at random": None, "south to north": 2, "poor to rich": 0}  # the column to sort by


def _standardize(batch: dict[str, Any]) -> dict[str, Any]:
    return {"x": transform.scale_to_z_score(batch["x"], elementwise=True)}


def _districts(split: str) -> tuple[np.ndarray, np.ndarray]:
    table = catalog.load("california_housing", split=split, batch_size=-1)
    features = np.column_stack([table[name] for name in _COLUMNS])
    return features.astype(float), table["median_house_value"] / 1000


class SkewExplorer(Explorer):
    """What `skew_explorer` returns."""

    def __init__(self, size: int) -> None:
        (train, prices), (self._x, self._prices) = map(_districts, ["train[1000:]", "train[:1000]"])
        self._layer = transform.analyze(_standardize, {"x": train}, verbose=False)
        self._bias = prices.mean()
        self._weights = np.linalg.lstsq(self._layer({"x": train})["x"], prices - self._bias)[0]
        super().__init__(
            size=menu("skew_explorer", "size", size, _SIZES, "Per request"),
            order=ipywidgets.Dropdown(options=list(_ORDERS), description="They arrive"),
        )

    def describe(self) -> str:
        return f"Skew explorer: {self.values['size']} per request, {self.values['order']}"

    def draw(self, size: int, order: str) -> list[Any]:
        """Plot predicted against true prices, for both ways of scaling."""
        column = _ORDERS[order]
        arrival = slice(None) if column is None else np.argsort(self._x[:, column], kind="stable")
        requests, prices = self._x[arrival].reshape(-1, size, len(_COLUMNS)), self._prices[arrival]
        servers = {
            "Statistics of the request": lambda x: (x - x.mean(0)) / (x.std(0) + 1e-7),
            "Statistics of the training set": lambda x: self._layer({"x": x})["x"],
        }
        figure, errors = new_figure(7, 3.2), []
        for axes, (title, scale) in zip(figure.subplots(1, 2), servers.items(), strict=True):
            predicted = np.concatenate([scale(x) for x in requests]) @ self._weights + self._bias
            errors.append(np.sqrt(np.mean((predicted - prices) ** 2)))
            axes.scatter(prices, predicted, s=4, alpha=0.5, color=f"C{2 - len(errors)}")
            axes.axline((0, 0), slope=1, color="gray", linewidth=1)
            axes.set(title=title, xlabel="true price ($1,000s)", xlim=(0, 520), ylim=(0, 520))
        figure.axes[0].set_ylabel("predicted")
        left, right = (f"{error:.0f},000 dollars" for error in errors)
        return [figure, f"Typical error: {left} on the left, {right} on the right."]


def skew_explorer(size: int = 5) -> SkewExplorer:
    """Show how a model's answers depend on `size`, the number of districts in a request.

    >>> dp.widgets.skew_explorer(size=10)
    Skew explorer: 10 per request, at random
    """
    return SkewExplorer(size)
