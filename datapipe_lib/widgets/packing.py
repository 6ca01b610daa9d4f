"""Documents filling batches, by methods that the caller writes, with the padding counted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset
from datapipe_lib.widgets.explorer import Explorer, Part, menu, slider
from datapipe_lib.widgets.pictures import new_figure, tint_color

Method: TypeAlias = Callable[[Dataset, int, int], Iterable[Any]]

_WHERE = "packing_explorer"
_LENGTHS = [128, 256, 512, 1024]
_MOST_DOCUMENTS = 24
_MOST_ROWS = 48
_ACROSS = 2  # batches side by side


class PackingExplorer(Explorer):
    """What `packing_explorer` returns. `batches` is what the chosen method gave."""

    def __init__(self, sizes: list[int], methods: Mapping[str, Method], length: int) -> None:
        self._sizes, self._methods = sizes, methods
        super().__init__(
            method=ipywidgets.Dropdown(options=list(methods), description="Method"),
            count=slider(_WHERE, "count", len(sizes), 1, len(sizes), "Documents"),
            length=menu(_WHERE, "length", length, _LENGTHS, "Row length"),
            batch_size=slider(_WHERE, "batch_size", 4, 2, 8, "Batch size"),
        )

    def describe(self) -> str:
        return "Packing explorer: {method}, {count} documents, rows of {length}".format(
            **self.values
        )

    def draw(self, method: str, count: int, length: int, batch_size: int) -> list[Part]:
        """Run the method on documents whose tokens are their own numbers, and draw its batches."""
        sizes = self._sizes[:count]
        marked = [np.full(size, number) for number, size in enumerate(sizes, start=1)]
        documents = Dataset.from_generator(lambda: marked)
        self.batches = list(map(np.asarray, self._methods[method](documents, length, batch_size)))
        if shapes := [batch.shape for batch in self.batches if batch.ndim != 2]:
            raise ValueError(
                f"{_WHERE}: the method {method!r} gave an element of shape {shapes[0]}. "
                "Each element must be a batch with two axes: rows and tokens."
            )
        shown = self.batches[: _MOST_ROWS // batch_size]
        lines = max(1, -(-len(shown) // _ACROSS))
        figure = new_figure(8, 0.1 + lines * (0.35 + 0.2 * batch_size))
        for place, batch in enumerate(shown, start=1):
            axes = figure.add_subplot(lines, _ACROSS, place)
            _draw_batch(axes, batch)
            axes.set(xlim=(0, 1.06 * max(length, batch.shape[1])))  # with a gap at the right
            axes.set(ylim=(max(batch_size, len(batch)), 0))
            axes.set_title(f"batch {place}: {len(batch)} × {batch.shape[1]}", loc="left", size=9)
        if len(shown) <= 1:
            figure.add_subplot(1, _ACROSS, 2).set_axis_off()  # One batch keeps its usual width.

        cells = sum(batch.size for batch in self.batches)
        tokens = sum(map(np.count_nonzero, self.batches))
        more = f" Only the first {len(shown)} are drawn." if len(shown) < len(self.batches) else ""
        return [
            f"Padding: {cells - tokens:,} of {cells:,} positions "
            f"({(cells - tokens) / max(cells, 1):.0%}). "
            f"Lost tokens: {sum(sizes) - tokens:,} of {sum(sizes):,}. "
            f"Batches: {len(self.batches)}.{more}",
            figure,
            "Each coloured bar is a document, or a part of one, with its number. "
            "Grey stripes are padding.",
        ]


def _draw_batch(axes: Axes, batch: np.ndarray) -> None:
    for row, tokens in enumerate(batch.tolist()):
        start = 0
        for number, run in groupby(tokens):
            size = len(list(run))
            bar = Rectangle((start, row), size, 0.9, edgecolor="white", facecolor="#c4c4c4")
            if number:
                bar.set_facecolor(tint_color(number * 0.38 % 1))  # Neighbours differ in colour.
            else:
                bar.set_hatch("////")
            axes.add_artist(bar)
            if number and size > 0.04 * len(tokens):
                axes.text(start + size / 2, row + 0.5, number, ha="center", va="center", size=8)
            start += size
    axes.set_axis_off()


def packing_explorer(
    sizes: Sequence[int], methods: Mapping[str, Method], length: int = 512
) -> PackingExplorer:
    """Show how documents with the first 24 of these `sizes`, in tokens, fill batches.

    Each of the named `methods` is called with a dataset of documents, a row length and a batch
    size. It gives batches of tokens, with 0 for padding.

    >>> def pad(documents, length, batch_size):
    ...     return documents.map(lambda tokens: tokens[:length]).padded_batch(batch_size)
    >>> dp.widgets.packing_explorer([100, 300], {"pad": pad}).parts[0]
    'Padding: 200 of 600 positions (33%). Lost tokens: 0 of 400. Batches: 1.'
    """
    checked = [integer(_WHERE, "each size", size, minimum=1) for size in sizes[:_MOST_DOCUMENTS]]
    if not checked or not methods:
        raise ValueError(f"{_WHERE}: give at least one size and one method.")
    return PackingExplorer(checked, methods, length)
