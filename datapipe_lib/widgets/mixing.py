"""How well a buffer mixes 4,000 digits that are sorted by label, beside a perfect shuffle."""

import json
import math
from dataclasses import replace
from functools import cache
from typing import Any

import ipywidgets
import numpy as np
import traitlets
from matplotlib.figure import Figure

from datapipe_lib import catalog
from datapipe_lib.insight.shuffle_quality import classes_per_batch
from datapipe_lib.insight.tracing.shuffle import Recipe
from datapipe_lib.widgets.controls import seed_slider, slider
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.explorer import Code, Explorer, Part
from datapipe_lib.widgets.pictures import new_figure
from datapipe_lib.widgets.stills import tint_color

_BUFFER_SIZES = (1, 10, 30, 100, 200, 400, 700, 1000, 1500, 2000, 3000, 4000)
_BATCH_SIZE = 32


def mixing_explorer(
    buffer_size: int = 100, batch_size: int = 32, seed: int = 42
) -> "MixingExplorer":
    """See where a shuffle puts each of 4,000 sorted digits, and which digits share a batch.

    >>> dp.widgets.mixing_explorer(buffer_size=400)
    Mixing explorer: dp.Dataset.range(4000).shuffle(400, seed=42).batch(32)
    """
    where = "mixing_explorer"
    size = slider(where, "buffer_size", buffer_size, 1, len(sorted_labels()), "").value
    return MixingExplorer(
        buffer_size=ipywidgets.SelectionSlider(
            options=sorted({size, *_BUFFER_SIZES}), value=size, description="Buffer size"
        ),
        batch_size=slider(where, "batch_size", batch_size, 8, 256, "Batch size"),
        seed=seed_slider(where, seed),
    )


@cache
def sorted_labels() -> np.ndarray:
    """Give the labels of the shipped MNIST training set, in order.

    >>> sorted_labels()[[0, -1]].tolist()
    [0, 9]
    """
    return np.sort(catalog.load_arrays("mnist")[0][1])


def scaled_up(small: Recipe) -> Recipe:
    """Carry a recipe over to the digits. A buffer of one stays one, and a full buffer stays full.

    >>> scaled_up(Recipe(size=11, buffer_size=6, seed=1)).code()
    'dp.Dataset.range(4000).shuffle(2001, seed=1).batch(32)'
    """
    order = small.order
    if small.batch_size == 1:
        order = (*(name for name in order if name != "batch"), "batch")
    large = replace(small, size=len(sorted_labels()), batch_size=_BATCH_SIZE, order=order)
    before, after = (
        math.ceil(each.size / each.batch_size) if each.comes_first("batch") else each.size
        for each in (small, large)
    )
    share = (small.buffer_size - 1) / max(before - 1, 1) if before > 1 else small.buffer_size
    return replace(large, buffer_size=1 + math.ceil(share * (after - 1)))


class Mixing(Drawing):
    """Input against output position, and each batch's mix, for a recipe and a perfect shuffle."""

    _esm = script("mixing.js")
    _css = styles("mixing.css")
    heading = traitlets.Unicode().tag(sync=True)
    counts: traitlets.List[int] = traitlets.List().tag(sync=True)  # of each label
    chosen = traitlets.Unicode().tag(sync=True)  # a view, as JSON
    perfect = traitlets.Unicode().tag(sync=True)

    def __init__(self, heading: str = "The shuffle") -> None:
        labels = sorted_labels()
        self._yardstick: Recipe | None = None
        super().__init__(
            heading=f"{heading}: {len(labels):,} MNIST digits, sorted by label",
            counts=np.bincount(labels).tolist(),
        )

    def load(self, recipe: Recipe) -> None:
        """Run the recipe over the positions of the sorted digits, and show the result."""
        # The perfect shuffle has a seed of its own, so that it holds still and is seldom redrawn.
        yardstick = Recipe(recipe.size, recipe.size, 0, recipe.epochs, batch_size=recipe.batch_size)
        if yardstick != self._yardstick:
            self._yardstick, self.perfect = yardstick, _view("Perfect shuffle", yardstick)
        unit = " batches" * recipe.comes_first("batch")
        self.chosen = _view(f"Buffer of {recipe.buffer_size:,}{unit}", recipe)

    def picture(self) -> Figure:
        figure = new_figure(8, 2.8)
        colors = np.array([tint_color(digit / 9) for digit in range(10)])
        views = map(json.loads, (self.chosen, self.perfect))
        for axes, view in zip(figure.subplots(1, 2, sharey=True), views, strict=True):
            order = np.concatenate(view["batches"])
            axes.scatter(range(len(order)), order, 3, colors[sorted_labels()[order]] * 0.8)
            axes.set(title=f"{view['title']}: {view['summary']}", xlabel="output position")
        figure.axes[0].set_ylabel("input position")
        return figure


def _view(title: str, recipe: Recipe) -> str:
    batches = list(recipe.dataset())
    mix = classes_per_batch(sorted_labels()[batch] for batch in batches)
    summary = f"{mix:.1f} classes in a batch"
    view = {"title": title, "summary": summary, "batches": [each.tolist() for each in batches]}
    return json.dumps(view, separators=(",", ":"))


class MixingExplorer(Explorer):
    """What `mixing_explorer` returns."""

    def __init__(self, **controls: ipywidgets.ValueWidget) -> None:
        self.mixing = Mixing()
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Mixing explorer: {self.parts[0]}"

    def draw(self, **settings: Any) -> list[Part]:
        recipe = Recipe(len(sorted_labels()), **settings)
        self.mixing.load(recipe)
        return [Code(recipe.code()), self.mixing]
