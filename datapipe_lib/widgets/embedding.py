"""A map of an embedding's rows, recorded while a model trains them."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import traitlets
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import readable
from datapipe_lib.encoders.embeddings import row_of
from datapipe_lib.layers import Embedding
from datapipe_lib.layers.preprocessing_stage import members
from datapipe_lib.training import Model
from datapipe_lib.training.batches import limited, split
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.pictures import COLORS, as_png, drawable, extra_fonts, new_figure

_MOST_POINTS = 40
_WHERE = "embedding_map"
_LABEL_HEIGHTS = (10, -18, 24, -32, 38, -46)  # in points, from a dot
_LABEL_STYLE: dict[str, Any] = {
    "textcoords": "offset points",
    "ha": "center",
    "in_layout": False,
    "parse_math": False,
    "arrowprops": {"arrowstyle": "-", "color": "#bbbbbb"},
}


def embedding_map(
    model: Model, dataset: Any, tokens: Any = None, epochs: int = 1
) -> "EmbeddingMap":
    """Train `model` on a dataset of batches, as `fit` does, and replay how its embedding moved.

    `tokens` picks up to 40 rows: a list, or a dict of lists for groups in colours of their own.
    Rows are named by the embedding's `vocabulary`, or by index. Only the first embedding
    of the model is shown.

    >>> embedding = dp.layers.Embedding(2, 2, vocabulary=["cat", "dog"])
    >>> model = dp.training.SoftmaxRegression(2, front=embedding)
    >>> dp.widgets.embedding_map(model, dp.Dataset.from_tensors(([0, 1], [1, 0])), epochs=10)
    Embedding map: 2 rows over 10 steps of training
    """
    layers = members(getattr(model, "layers", []))
    embedding = next(
        (each for each in layers if isinstance(each, Embedding) and each.trainable), None
    )
    if embedding is None:
        raise ValueError(f"{_WHERE}: the model needs a trainable Embedding in its front=.")
    epochs = integer(_WHERE, "epochs", epochs, minimum=1)
    batches = limited(dataset, None, _WHERE, "a dataset cut short with take(n) as dataset")
    names = embedding.vocabulary or range(embedding.input_dim)
    if tokens is None:
        rows = list(range(embedding.input_dim)[int(embedding.mask_zero) :][:_MOST_POINTS])
        groups = [""] * len(rows)
    else:
        grouped = tokens if isinstance(tokens, Mapping) else {"": tokens}
        groups = [str(group) for group, some in grouped.items() for _ in some]
        chosen = [token for some in grouped.values() for token in some]
        rows = [row_of(token, embedding.vocabulary, embedding.input_dim) for token in chosen]
    if not 1 <= len(rows) <= _MOST_POINTS:
        raise ValueError(f"{_WHERE}: choose 1 to {_MOST_POINTS} tokens, not {len(rows):,}.")
    captions, tables, steps = _record(model, batches.repeat(epochs), embedding, rows)
    return EmbeddingMap(
        [str(readable(names[row])) for row in rows], groups, captions, tables, steps
    )


def _record(
    model: Model, batches: Any, embedding: Embedding, rows: list[int]
) -> tuple[list[str], np.ndarray, int]:
    """Keep the rows at ever longer intervals, since most of the movement comes early."""
    captions, tables = ["Before training."], [embedding.embeddings[rows]]
    losses: list[float] = []
    step = 0

    def keep() -> None:
        captions.append(f"After batch {step:,}. Loss since the last frame: {np.mean(losses):.3f}.")
        tables.append(embedding.embeddings[rows])
        losses.clear()

    for step, batch in enumerate(batches, start=1):
        losses.append(model.train_step(*split(batch)))
        if len(losses) >= math.ceil(step / 4):
            keep()
    if not step:
        raise ValueError(f"{_WHERE}: the dataset is empty, so there is no training to show.")
    if losses:
        keep()
    return captions, np.array(tables, float), step


def projected(tables: np.ndarray) -> np.ndarray:
    """Project every frame onto the first two principal components of the last frame.

    >>> projected(np.array([[[0.0, 0.0, -2.0], [0.0, 0.0, 2.0]]]))[0, :, 0].tolist()
    [-2.0, 2.0]
    """
    if tables.shape[-1] > 2:
        directions = np.linalg.svd(tables[-1] - tables[-1].mean(axis=0), full_matrices=False)[2][:2]
        largest = np.take_along_axis(directions, abs(directions).argmax(axis=1)[:, None], axis=1)
        tables = tables @ (directions * np.sign(largest)).T  # the same signs on every machine
    return np.pad(tables, [(0, 0), (0, 0), (0, 2 - tables.shape[-1])])


class EmbeddingMap(Drawing):
    """What `embedding_map` returns. `points[frame, token]` is a place on the map."""

    _esm = script("embedding.js")
    _css = styles("tokens.css", "embedding.css")
    recording = traitlets.Unicode().tag(sync=True)  # JSON
    step = traitlets.Int(0).tag(sync=True)

    def __init__(
        self, names: list[str], groups: list[str], captions: list[str], tables: Any, batches: int
    ) -> None:
        self.names, self.points, self.batches = names, projected(tables), batches
        legend = list(dict.fromkeys(groups))
        self.colors = [legend.index(group) % len(COLORS) for group in groups]
        width = tables.shape[-1]
        frames = zip(captions, self.points.round(4).tolist(), strict=True)
        recording = {
            "names": names,
            "colors": self.colors,
            "legend": legend,
            "note": f"{width} dimensions, shown in the two directions in which they differ most."
            if width > 2
            else "A point is a row of the table.",
            "stations": [],
            "steps": [{"caption": caption, "points": points} for caption, points in frames],
        }
        super().__init__(recording=json.dumps(recording, separators=(",", ":")))

    def describe(self) -> str:
        return f"Embedding map: {len(self.names)} rows over {self.batches:,} steps of training"

    def picture(self) -> bytes:
        figure = new_figure(7, 3.6)
        axes = figure.subplots()
        axes.set_aspect("equal", adjustable="datalim")
        for row, color in enumerate(self.colors):
            path = self.points[:, row]
            axes.plot(*path.T, color=COLORS[color], linewidth=1, alpha=0.3)
            axes.plot(*path[-1], "o", color=COLORS[color])
        axes.set(
            title="The rows after training, and the paths that they took", xmargin=0.15, ymargin=0.2
        )
        figure.draw_without_rendering()  # fixes the positions of the dots
        _label_dots(axes, self.names, self.points[-1])
        return as_png(figure)


def _label_dots(axes: Axes, names: list[str], dots: np.ndarray) -> None:
    """Put each name at the nearest height that is inside the axes, and free of dots and names."""
    taken = [Bbox([place - 4, place + 4]) for place in axes.transData.transform(dots)]
    family = ["sans-serif", *extra_fonts()]
    for name, dot in zip(names, dots, strict=True):
        label = axes.annotate(drawable(name), dot, (0, 0), family=family, **_LABEL_STYLE)
        for height in (*_LABEL_HEIGHTS, _LABEL_HEIGHTS[0]):
            label.set_y(height)
            label.get_window_extent()  # moves it
            box = Text.get_window_extent(label)  # without the line to its dot
            if axes.bbox.y0 < box.y0 and box.y1 < axes.bbox.y1 and not box.count_overlaps(taken):
                break
        taken.append(box.padded(1))
