"""One model served two ways: scaled by each request's own statistics, or by those of training."""

from typing import Any

import ipywidgets
import numpy as np

from datapipe_lib import catalog, transform
from datapipe_lib.widgets.explorer import Explorer, menu
from datapipe_lib.widgets.pictures import new_figure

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
