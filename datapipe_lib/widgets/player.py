"""The player: step through any pipeline or generator, and see each element move."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import traitlets
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.wording import counted, explained
from datapipe_lib.dataset import stage_of
from datapipe_lib.elements import Element, flatten, unstack
from datapipe_lib.insight.tracing.recorder import record
from datapipe_lib.insight.tracing.trace import (
    Kind,
    Station,
    Token,
    Trace,
    Tray,
    brief,
    window_contents,
)
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.pictures import (
    as_pixels,
    blank_axes,
    is_image,
    thumbnail,
    tint_color,
    write_text,
)

MOST_STEPS = 5_000
MOST_ROWS = 8
MOST_PARTS = 3
_WIDTH, _LEFT, _LETTER, _ROW = 8.4, 2.6, 0.078, 0.45  # inches
_MOST_STATIONS = 24


def watch(dataset: Any, steps: int = 300, epochs: int = 1) -> "Player":
    """Play the next pass over a dataset, or its first `steps` steps. Watching changes nothing.

    >>> player = dp.watch(dp.Dataset.range(6).shuffle(3, seed=42).batch(2))
    >>> player
    Player: range(6).shuffle(3, seed=42).batch(2)
    >>> player.trace.steps[4].caption
    'shuffle picks one of its 3 at random: 0.'
    >>> player.save("shuffle.html")
    """
    stage = stage_of(dataset, "watch")
    steps = integer("watch", "steps", steps, minimum=1)
    if steps > MOST_STEPS:
        raise ValueError(
            f"watch: steps can be at most {MOST_STEPS:,}, but it is {steps:,}. "
            "To see a later part, watch dataset.skip(n)."
        )
    return Player(record(stage, steps, integer("watch", "epochs", epochs, minimum=1)))


class Player(Drawing):
    """Plays a `Trace`. `load` gives it another, and `step` is the step that it opens at.

    >>> from datapipe_lib.insight.tracing.trace import Station, Token, Trace, Tray
    >>> trace = Trace("a queue", queue := Station("queue"))
    >>> trace.add("One of two slots is taken.", {queue: Tray([Token(7), None])})
    >>> Player(trace)
    Player: a queue
    """

    _esm = script("player.js")
    _css = styles("tokens.css", "player.css")
    # One string: a notebook would store a list with a line for each number.
    recording = traitlets.Unicode().tag(sync=True)
    step = traitlets.Int(0).tag(sync=True)

    def __init__(self, trace: Trace, **extras: Any) -> None:
        self.trace = trace
        super().__init__(recording=as_json(trace, **extras))

    def load(self, trace: Trace, **extras: Any) -> None:
        """Play another trace."""
        self.trace = trace
        self.recording = as_json(trace, **extras)

    def describe(self) -> str:
        return f"Player: {self.trace.title}"

    def picture(self) -> Figure:
        return step_picture(self.trace)


def cell_parts(element: Element) -> list[Any]:
    """Split an element into short texts and thumbnails.

    >>> cell_parts({"word": b"seven", "image": np.zeros((28, 28))})
    ["word: 'seven'", {'image': 'data:image/png;base64,...'}]
    """
    if is_image(element):
        return [{"image": thumbnail(element, 36)}]
    is_stack = isinstance(element, np.ndarray) and element.ndim > 2 and element.size
    if isinstance(element, tuple) or (is_stack and is_image(element[0])):
        found = [piece for part in element[:MOST_PARTS] for piece in cell_parts(part)]
    elif isinstance(element, dict):
        found = [
            f"{key!s:.16}: {piece}" if isinstance(piece, str) else piece
            for key, part in islice(element.items(), MOST_PARTS)
            for piece in cell_parts(part)
        ]
    else:
        return [brief(element, 28)]
    return found + [f"+{len(element) - MOST_PARTS}"] * (len(element) > MOST_PARTS)


def token_view(token: Token, element: Element) -> dict[str, Any]:
    """Draw a token as one cell, or a batch or a window as a cell for each of its first rows.

    >>> token_view(Token(None, rows=(0.0, 1.0)), np.array([4, 2]))["cells"]
    [[0.0, '4'], [1.0, '2']]
    """
    rows = _rows(element) if token.rows else None
    if rows is None:
        cell = [_rounded(token.tint), *cell_parts(element)]
        return {"text": brief(element, 200), "cells": [cell]}
    cells: list[list[Any]] = []
    for tint, row in zip(token.rows[:MOST_ROWS], rows, strict=False):
        if sum(len(piece) for cell in cells for piece in cell[1:] if isinstance(piece, str)) < 60:
            cells.append([_rounded(tint), *cell_parts(row)])
    return {"text": brief(element, 200), "cells": cells, "rest": len(token.rows) - len(cells)}


def _rows(element: Element) -> list[Element] | None:
    if all(hasattr(leaf, "shape") for leaf in flatten(element)):
        return list(islice(unstack(element), MOST_ROWS))
    return window_contents(element)


def _rounded(tint: float | None) -> float | None:
    return None if tint is None else round(tint, 3)


def as_json(trace: Trace, **extras: Any) -> str:
    """Write a trace with numbers in place of its stations and tokens.

    >>> trace = Trace("Empty", Station("queue"))
    >>> json.loads(as_json(trace))["stations"]
    [{'label': 'queue', 'inputs': [], 'lanes': []}]
    """
    stations = {station: n for n, station in enumerate(dict.fromkeys(trace.last.walk()))}
    tokens = {token: n for n, token in enumerate(trace.elements)}

    def numbered(numbers: dict[Any, int], some: Any) -> list[int]:
        return [numbers[each] for each in some if each in numbers]

    def tray(contents: Tray) -> dict[str, Any]:
        held = [None if token is None else tokens[token] for token in contents.tokens]
        notes = {name: value for name, value in contents._asdict().items() if value}
        return {**notes, "tokens": held}

    def station(each: Station) -> dict[str, Any]:
        inputs, lanes = numbered(stations, each.inputs), numbered(stations, each.lanes)
        return {"label": each.label, "inputs": inputs, "lanes": lanes}

    steps = [
        {
            "caption": step.caption,
            "kind": step.kind,
            "trays": {stations[at]: tray(now) for at, now in step.trays.items() if at in stations},
            "active": stations.get(step.active) if step.active else None,
            "marked": numbered(tokens, step.marked),
        }
        for step in trace.steps
    ]
    views = [
        {**token_view(token, element), "origins": numbered(tokens, token.origins)}
        for token, element in trace.elements.items()
    ]
    recording = {"stations": list(map(station, stations)), "steps": steps, "tokens": views}
    return json.dumps(
        {**recording, "images": _share_images(views), **extras}, separators=(",", ":")
    )


def _share_images(views: list[dict[str, Any]]) -> list[str]:
    """Replace each thumbnail by its place in a list, since a batch repeats those of its rows."""
    places: dict[str, int] = {}
    for piece in (piece for each in views for cell in each["cells"] for piece in cell):
        if isinstance(piece, dict):
            piece["image"] = places.setdefault(piece["image"], len(places))
    return list(places)


def step_picture(trace: Trace) -> Figure:
    """Draw the middle of a trace, or its error, with a row for each station.

    >>> step_picture(dp.watch(dp.Dataset.range(3)).trace)
    <Figure size 840x135 with 1 Axes>
    """
    step = len(trace.steps) - 1 if trace.steps[-1].kind == "error" else len(trace.steps) // 2
    trays = [(station, trace.tray(station, step)) for station in dict.fromkeys(trace.last.walk())]
    rows = [(tray.label or station.label, tray) for station, tray in trays]
    rows = [row for row in rows if row[0]][-_MOST_STATIONS:]
    figure, axes = blank_axes(_WIDTH, _ROW * (len(rows) + 1))
    caption = brief(trace.steps[step].caption, 110)
    write_text(axes, 0.1, 0, caption, family="sans-serif", color="#555")
    for row, (label, tray) in enumerate(rows, 1):
        axes.axhspan(row - 0.45, row + 0.45, color="#f3f4f6", zorder=0)
        write_text(axes, 0.1, row, brief(label, 30), weight="bold")
        x = _LEFT
        for token in tray.tokens:
            if x > _WIDTH - 0.8:
                write_text(axes, x, row, "…")
                break
            x += _draw_token(axes, x, row, token, None if token is None else trace.elements[token])
    axes.set(xlim=(0, _WIDTH), ylim=(len(rows) + 0.5, -0.5))
    return figure


def _draw_token(axes: Axes, x: float, row: int, token: Token | None, element: Any) -> float:
    """Draw a token, and return its width."""
    if (image := next(filter(is_image, flatten(element)), None)) is not None:
        area = (x - 0.04, x + 0.32, row + 0.4, row - 0.4)
        axes.imshow(as_pixels(image), "gray", aspect="auto", extent=area, vmin=0, vmax=255)
        return 0.42
    text = "  " if token is None else f"{brief(element, 24):^2}"
    color = "white" if token is None else tint_color(None if token.rows else token.tint)
    write_text(axes, x, row, text, bbox={"boxstyle": "round,pad=0.4", "fc": color, "ec": "#999"})
    return _LETTER * len(text) + 0.18


# A learner's own generator function: what it reads, what it holds and what it gives

MOST_ELEMENTS = 40


def watch_generator(stage: Callable[..., Iterable[Any]], *inputs: Iterable[Any]) -> Player:
    """Play `stage(*inputs)`, for inputs with up to 40 elements in total. Use no threads in it.

    >>> player = dp.widgets.watch_generator(lambda letters: reversed(list(letters)), "ab")
    >>> [step.caption for step in player.trace.steps[2:5]]
    ['Your stage reads b.', 'Your stage finds that input 1 has ended.', 'Your stage yields b.']
    """
    lists = [list(islice(each, MOST_ELEMENTS + 1)) for each in inputs]
    if sum(map(len, lists)) > MOST_ELEMENTS:
        raise ValueError(
            f"watch_generator: the inputs have more than {MOST_ELEMENTS} elements in total. "
            "Give it shorter ones."
        )
    recording = _Recording(lists)
    try:
        outputs = iter(stage(*map(recording.read, recording.stage.inputs)))
        for element in islice(outputs, 2 * MOST_ELEMENTS):
            recording.give(element)
        received = counted(len(recording.tokens[recording.loop]))
        if list(islice(outputs, 1)):
            recording.say(f"Watching stops after {received}. Your stage would go on.", kind="end")
        else:
            recording.say(f"The end: your loop received {received}.", kind="end")
    except Exception as error:
        recording.say(f"Your stage fails with {explained(error, 400)}", kind="error")
    return Player(recording.trace)


class _Recording:
    """Moves a token whenever the stage reads or yields. The stage's variables are not read."""

    def __init__(self, inputs: list[list[Any]]) -> None:
        self.stage = Station("your stage", [Station(f"input {n + 1}") for n in range(len(inputs))])
        self.loop = Station("your loop", [self.stage])
        self.tokens: dict[Station, list[Token]] = {self.stage: [], self.loop: []}
        for number, (station, elements) in enumerate(zip(self.stage.inputs, inputs, strict=True)):
            self.tokens[station] = [
                Token(element, number / len(inputs) if inputs[1:] else place / len(elements))
                for place, element in enumerate(elements)
            ]
        self.trace = Trace(f"your stage, with {counted(len(inputs), 'input')}", self.loop)
        self.say("Nothing has run yet.")

    def say(self, caption: str, marked: Sequence[Token] = (), kind: Kind = "move") -> None:
        trays = {station: Tray(tokens) for station, tokens in self.tokens.items()}
        self.trace.add(caption, trays, self.stage, marked, kind)

    def read(self, source: Station) -> Iterator[Any]:
        while self.tokens[source]:
            token = self.tokens[source].pop(0)
            self.tokens[self.stage].append(token)
            self.say(f"Your stage reads {brief(token.element)}.", [token])
            yield token.element
        self.say(f"Your stage finds that {source.label} has ended.")

    def give(self, element: Any) -> None:
        held = self.tokens[self.stage]
        token = next((each for each in held if each.element is element), None)
        if token is None:  # a new value, such as a batch, replaces what the stage has read
            token = Token(element, origins=tuple(held))
            held.clear()
        else:
            held.remove(token)
        self.tokens[self.loop].append(token)
        self.say(f"Your stage yields {brief(element)}.", [token])
