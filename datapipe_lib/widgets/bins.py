"""Where `Discretization` cuts a column, drawn over its histogram."""

from typing import Any

import ipywidgets
import numpy as np
from matplotlib.figure import Figure

from datapipe_lib._helpers.course_files import data_path
from datapipe_lib.layers import Discretization
from datapipe_lib.layers.inputs import is_table
from datapipe_lib.widgets.explorer import Code, Explorer, Part, slider
from datapipe_lib.widgets.pictures import COLORS, drawable, new_figure

_SHADES = (COLORS[0], COLORS[4])


def bins_explorer(data: Any = None, column: Any = None, num_bins: int = 5) -> "BinsExplorer":
    """See bin boundaries over a histogram, and how many values land in each bin.

    `data` is a column of numbers or a table of such columns: by default, the housing data.

    >>> dp.widgets.bins_explorer({"age": np.arange(1, 101)}, num_bins=4)
    Bins explorer: dp.layers.Discretization(bin_boundaries=[24.99..., 49.99..., 74.99...])
    """
    if data is None:
        import pandas as pd

        data, column = pd.read_csv(data_path("housing.csv")), column or "median_income"
    table = data if is_table(data) else {getattr(data, "name", None) or "values": data}
    arrays = {str(name): np.ravel(table[name]) for name in table}
    columns = {
        name: values.astype(np.float32)
        for name, values in arrays.items()
        if values.dtype.kind in "iuf" and np.isfinite(values).any()
    }
    column = next(iter(columns or arrays), None) if column is None else str(column)
    if column not in columns:
        raise ValueError(
            f"bins_explorer: {column!r} is not a column of numbers. Those are {list(columns)}."
        )
    return BinsExplorer(
        columns,
        column=ipywidgets.Dropdown(options=list(columns), value=column, description="Column"),
        num_bins=slider("bins_explorer", "num_bins", num_bins, 2, 20, "Bins"),
        spacing=ipywidgets.ToggleButtons(options=["equally full", "equally wide"]),
    )


class BinsExplorer(Explorer):
    """What `bins_explorer` returns."""

    def __init__(self, columns: dict[str, np.ndarray], **controls: ipywidgets.ValueWidget) -> None:
        self.columns = columns
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Bins explorer: {self.parts[0]}"

    def draw(self, column: str, num_bins: int, spacing: str) -> list[Part]:
        values = self.columns[column][np.isfinite(self.columns[column])]
        if spacing == "equally full":
            layer = Discretization(num_bins=num_bins)
            layer.adapt(values)
        else:
            layer = Discretization(np.linspace(values.min(), values.max(), num_bins + 1)[1:-1])
        bins = layer(values)
        self.counts = counts = np.bincount(bins, minlength=num_bins)
        largest, smallest = counts.max(), counts.min()
        caption = (
            f"{column}: the fullest bin has {largest:,} values, and the emptiest {smallest:,}."
        )
        if missing := len(self.columns[column]) - len(values):
            caption += f" Missing or infinite, and left out: {missing:,}."
        # The layer compares in float32, so these digits give exactly the same bins.
        boundaries = [float(str(np.float32(each))) for each in layer.bin_boundaries or []]
        code = Code(f"dp.layers.Discretization(bin_boundaries={boundaries})")
        return [code, _figure(column, values, bins, boundaries, counts), caption]


def _figure(
    name: str, values: np.ndarray, bins: np.ndarray, boundaries: list[float], counts: np.ndarray
) -> Figure:
    figure = new_figure(8, 3.8)
    above, below = figure.subplots(2, height_ratios=[2, 1])
    edges = np.histogram_bin_edges(values.astype(float), 100)
    for shown, shade in [(values, _SHADES[1]), (values[bins % 2 == 0], _SHADES[0])]:
        above.stairs(np.histogram(shown, edges)[0], edges, fill=True, color=shade)
    for boundary in boundaries:
        above.axvline(boundary, color=COLORS[5], linewidth=1.2, linestyle="--")
    above.set_xlabel(name if drawable(name) == name else "value", parse_math=False)
    above.set_ylabel("count")
    above.grid(False)
    below.bar_label(below.bar(range(len(counts)), counts, color=_SHADES), fontsize=8)
    below.set(xticks=range(len(counts)), xlabel="bin", ylabel="count", ymargin=0.25)
    below.grid(False)
    return figure
