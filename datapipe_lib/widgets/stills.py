"""One step of a trace as a plain picture, for where no JavaScript runs."""

import colorsys
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Wedge

from datapipe_lib.elements import flatten
from datapipe_lib.insight.tracing.trace import Token, Trace, brief
from datapipe_lib.widgets.pictures import as_pixels, is_image, new_figure

_WIDTH, _LEFT, _LETTER, _ROW = 8.4, 2.6, 0.078, 0.45  # inches
_MOST_ROWS = 24


def tint_color(tint: float | None) -> tuple[float, float, float]:
    """Give the colour of a tint: blue for 0, through green and yellow, to red for 1.

    >>> [round(part, 1) for part in tint_color(1)]
    [0.9, 0.6, 0.6]
    """
    return (0.88, 0.88, 0.88) if tint is None else colorsys.hls_to_rgb(0.66 * (1 - tint), 0.78, 0.7)


def still(trace: Trace) -> Figure:
    """Draw the middle of a trace, or its error, with a row for each station.

    >>> still(dp.watch(dp.Dataset.range(3)).trace)
    <Figure size 840x135 with 1 Axes>
    """
    step = len(trace.steps) - 1 if trace.steps[-1].kind == "error" else len(trace.steps) // 2
    trays = [(station, trace.tray(station, step)) for station in dict.fromkeys(trace.last.walk())]
    rows = [(tray.label or station.label, tray) for station, tray in trays]
    rows = [row for row in rows if row[0]][-_MOST_ROWS:]
    figure = new_figure(_WIDTH, _ROW * (len(rows) + 1))
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    _write(axes, 0.1, 0, brief(trace.steps[step].caption, 110), family="sans-serif", color="#555")
    for row, (label, tray) in enumerate(rows, 1):
        axes.axhspan(row - 0.45, row + 0.45, color="#f3f4f6", zorder=0)
        _write(axes, 0.1, row, brief(label, 30), weight="bold")
        x = _LEFT
        for token in tray.tokens:
            if x > _WIDTH - 0.8:
                _write(axes, x, row, "…")
                break
            x += _token(axes, x, row, token, None if token is None else trace.elements[token])
    axes.set(xlim=(0, _WIDTH), ylim=(len(rows) + 0.5, -0.5))
    return figure


def wheel_still(trace: Trace) -> Figure:
    """Draw the middle pick of a shuffle's close-up, as the shuffle explorer does.

    >>> wheel_still(dp.widgets.shuffle_explorer(large=False).wheel.trace)
    <Figure size 840x300 with 1 Axes>
    """
    picks = [number for number, step in enumerate(trace.steps) if step.kind == "pick"]
    step = picks[len(picks) // 2]
    waiting, slots, output = (trace.tray(station, step).tokens for station in trace.last.walk())
    order = list(trace.elements)
    figure = new_figure(_WIDTH, 3)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-1.4, 7), ylim=(-1.5, 1.5))
    axes.set_axis_off()
    axes.add_patch(Wedge((0, 0), 1.25, 0, 360, width=0.5, color="#d0dffa", zorder=2))
    for y, name, name_y in ((1, "WAITING", 1.37), (-1, "OUTPUT", -1.39)):
        axes.fill_between([0, 6.9], y - 0.25, y + 0.25, color="#e4edfc")
        _write(axes, 1.45, name_y, name, size=8, weight="bold")
    _write(axes, 0, 1.37, "BUFFER", size=8, weight="bold", ha="center")
    angles = 2 * np.pi * np.arange(len(slots)) / len(slots)
    seats = np.c_[np.sin(angles), np.cos(angles)]
    needle = 0.7 * seats[slots.index(trace.steps[step].marked[0])]
    axes.plot([0, needle[0]], [0, needle[1]], "-o", color="#1a6aa7", lw=3, ms=10, markevery=[0])
    columns, along = np.linspace(1.6, 6.6, len(order)), np.linspace(0, 1, 40)
    for x, token in zip(columns, filter(None, output), strict=False):
        bend = np.interp(3 * along**2 - 2 * along**3, [0, 1], [columns[order.index(token)], x])
        axes.plot(bend, 0.85 - 1.7 * along, color=tint_color(token.tint), lw=4)
    places = [*seats, *((x, 1) for x in columns), *((x, -1) for x in columns)]
    for (x, y), each in zip(places, [*slots, *waiting, *output], strict=False):
        color = "white" if each is None else tint_color(each.tint)
        box = {"boxstyle": "round,pad=0.5", "fc": color, "ec": "#9ab"}
        text = "  " if each is None else f"{each.text:^2}"
        _write(axes, x, y, text, ha="center", size=min(9, 140 / len(order)), bbox=box)
    return figure


def _token(axes: Axes, x: float, row: int, token: Token | None, element: Any) -> float:
    """Draw a token, and return its width."""
    if (image := next(filter(is_image, flatten(element)), None)) is not None:
        area = (x - 0.04, x + 0.32, row + 0.4, row - 0.4)
        axes.imshow(as_pixels(image), "gray", aspect="auto", extent=area, vmin=0, vmax=255)
        return 0.42
    text = "  " if token is None else f"{brief(element, 24):^2}"
    color = "white" if token is None else tint_color(None if token.rows else token.tint)
    _write(axes, x, row, text, bbox={"boxstyle": "round,pad=0.4", "fc": color, "ec": "#999"})
    return _LETTER * len(text) + 0.18


def _write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    # The bundled font lacks most scripts beyond these, and matplotlib would warn of each letter.
    text = "".join(each if " " <= each < "\u0250" or each in "…⟨⟩→" else "·" for each in text)
    style = {"family": "monospace", "size": 9, "va": "center", "parse_math": False, **style}
    axes.text(x, y, text, **style)
