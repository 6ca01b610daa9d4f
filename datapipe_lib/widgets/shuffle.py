"""Two explorers of `shuffle`: a small buffer slot by slot, and 4,000 sorted digits."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count, islice, permutations
from typing import Any

import ipywidgets
import numpy as np
import traitlets
from matplotlib.figure import Figure
from matplotlib.patches import Wedge

from datapipe_lib import catalog
from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import Dataset, Run, effects
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.run import DryRun, Observer
from datapipe_lib.elements import Element
from datapipe_lib.insight.shuffle_quality import classes_per_batch
from datapipe_lib.insight.tracing.trace import Kind, Station, Token, Trace, Tray, brief
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.explorer import Code, Explorer, Part, menu, seed_slider, slider
from datapipe_lib.widgets.pictures import blank_axes, new_figure, tint_color, write_text
from datapipe_lib.widgets.player import Player

ORDERS = [", ".join(names) for names in permutations(["shuffle", "repeat", "batch"])]
_BUFFER_SIZES = (1, 10, 30, 100, 200, 400, 700, 1000, 1500, 2000, 3000, 4000)
_BATCH_SIZE = 32


@dataclass(frozen=True)
class Recipe:
    """The settings of a shuffled `range`. A `repeat` or a `batch` of 1 is left out.

    >>> recipe = Recipe(size=6, buffer_size=3, seed=42, batch_size=2)
    >>> recipe.code()
    'dp.Dataset.range(6).shuffle(3, seed=42).batch(2)'
    >>> print(*recipe.dataset())
    [0 3] [4 2] [5 1]
    """

    size: int
    buffer_size: int
    seed: int
    epochs: int = 1
    reshuffle: bool = True
    order: tuple[str, ...] = ("shuffle", "repeat", "batch")
    batch_size: int = 1

    def dataset(self) -> Dataset:
        """Build the pipeline."""
        dataset = Dataset.range(self.size)
        for name in self.order:
            if name == "shuffle":
                dataset = dataset.shuffle(self.buffer_size, self.seed, self.reshuffle)
            elif name == "repeat" and self.epochs > 1:
                dataset = dataset.repeat(self.epochs)
            elif name == "batch" and self.batch_size > 1:
                dataset = dataset.batch(self.batch_size)
        return dataset

    def code(self) -> str:
        """Write the pipeline as Python."""
        return "dp.Dataset." + ".".join(map(label, self.dataset().stage.walk()))

    @property
    def shuffles_batches(self) -> bool:
        return self.batch_size > 1 and self.order.index("batch") < self.order.index("shuffle")


# The close-up


class CloseUp(Observer):
    """A real pass as a `trace` of three stations: waiting input, the buffer's slots, the output.

    `batches` is how many of the shuffle's outputs each later batch holds.

    >>> close_up = CloseUp(Recipe(size=3, buffer_size=2, seed=42))
    >>> close_up.trace.steps[3].caption
    'The needle picks one of the 2 at random: 1.'
    """

    def __init__(self, recipe: Recipe) -> None:
        # The first step shows all that will enter, so the steps are written after the pass.
        self._events: list[Callable[[], None]] = []
        self.tokens: list[Token] = []
        self._size = recipe.size
        results = list(DryRun(self).at(recipe.dataset().stage))
        is_batched_later = recipe.batch_size > 1 and not recipe.shuffles_batches
        self.batches = [len(batch) for batch in results] if is_batched_later else []
        # For each number in each token, its epoch. The numbers enter in order, one epoch at a time.
        epochs = (1 + place // recipe.size for place in count())
        self.epochs = [list(islice(epochs, np.size(token.element))) for token in self.tokens]
        self._entered, self._first = 0, 0  # `_first` entered first in this pass
        self._slots: list[Token | None] = [None] * recipe.buffer_size
        self._output: list[Token] = []
        waiting = Station("Waiting")
        self.trace = Trace(recipe.code(), Station("Output", [Station("Buffer", [waiting])]))
        for write_steps in self._events:
            write_steps()
        outputs = " ".join(brief(each, 200) for each in results)
        self._say(f"Your loop receives {outputs}", kind="end")

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Note what enters the shuffle, what leaves it, and when it starts a pass."""
        is_shuffle = isinstance(run.stage.effect, effects.Shuffle)
        if is_shuffle:
            self._events.append(self._start)
        for element in elements:
            if is_shuffle:
                self._events.append(partial(self._leave, element))
            elif run.parent and isinstance(run.parent.stage.effect, effects.Shuffle):
                self.tokens.append(_token(element, self._size))
                self._events.append(self._enter)
            yield element

    def _start(self) -> None:
        self._first = self._entered
        if self._entered:
            self._say("The buffer is now empty. Only now does repeat start the next epoch.")
        else:
            self._say("The input waits, in order, and the buffer is empty. Press play.")

    def _enter(self) -> None:
        token = self.tokens[self._entered]
        self._slots[self._slots.index(None)] = token
        self._entered += 1
        name, free = brief(token.element), self._slots.count(None)
        if len(self._output) > self._first:
            self._say(f"{name} is next in line, and refills the free slot.", token)
        elif free:
            self._say(f"{name} enters the buffer, which has {counted(free, 'slot')} left.", token)
        else:
            self._say(f"{name} takes the last slot. Now that it is full, picking can start.", token)

    def _leave(self, element: Element) -> None:
        held = [token for token in self._slots if token]
        token = next(each for each in held if each.element is element)
        name = brief(element)
        if len(held) == 1:
            self._say(f"The buffer holds only {name}, so there is no choice.", token, "pick")
        else:
            drains = " No input is left, so the buffer drains." * (len(held) < len(self._slots))
            picks = f"The needle picks one of the {len(held)} at random: {name}."
            self._say(picks + drains, token, "pick")
        self._slots[self._slots.index(token)] = None
        self._output.append(token)
        self._say(f"{name} goes out {self._movement(token)}{self._completes()}.", token)

    def _movement(self, token: Token) -> str:
        early = self.tokens.index(token) - (len(self._output) - 1)
        if early == 0:
            return "at the position where it came in"
        direction = "earlier" if early > 0 else "later"
        return f"{counted(abs(early), 'place')} {direction} than it came in"

    def _completes(self) -> str:
        ends = np.cumsum(self.batches).tolist()
        done = len(self._output)
        return f", and completes batch {ends.index(done) + 1}" if done in ends else ""

    def _say(self, caption: str, marked: Token | None = None, kind: Kind = "move") -> None:
        left, filled = self.tokens[self._entered :], len(self._slots) - self._slots.count(None)
        waiting, buffer, output = self.trace.last.walk()
        trays = {
            waiting: Tray([None] * self._entered + list(left), f"{len(left)} left"),
            buffer: Tray(self._slots, f"{filled} of {len(self._slots)}"),
            output: Tray(self._output, f"{len(self._output)} of {len(self.tokens)}"),
        }
        self.trace.add(caption, trays, None, [marked] if marked else [], kind)


def _token(element: Element, size: int) -> Token:
    tints = (np.atleast_1d(element) / max(size - 1, 1)).tolist()
    return Token(element, tints[0], rows=tuple(tints) if np.ndim(element) else ())


def shuffle_explorer(
    size: int = 12,
    buffer_size: int = 5,
    seed: int = 42,
    epochs: int = 1,
    reshuffle: bool = True,
    order: str | Sequence[str] = "shuffle, repeat, batch",
    batch_size: int = 4,
    large: bool = True,
) -> "ShuffleExplorer":
    """Step through a shuffle buffer. The arguments are where the controls start.

    `large` adds the same shuffle at the scale of 4,000 sorted digits.

    >>> dp.widgets.shuffle_explorer(size=8, epochs=2, order="repeat, shuffle, batch")
    Shuffle explorer: dp.Dataset.range(8).repeat(2).shuffle(5, seed=42).batch(4)
    """
    where = "shuffle_explorer"
    names = order.replace(",", " ").split() if isinstance(order, str) else order
    return ShuffleExplorer(
        large,
        size=slider(where, "size", size, 1, 24, "Dataset size"),
        buffer_size=slider(where, "buffer_size", buffer_size, 1, 24, "Buffer size"),
        seed=seed_slider(where, seed),
        epochs=slider(where, "epochs", epochs, 1, 3, "Epochs"),
        batch_size=slider(where, "batch_size", batch_size, 1, 6, "Batch size"),
        order=menu(where, "order", ", ".join(names), ORDERS, "Order"),
        reshuffle=ipywidgets.Checkbox(
            bool(reshuffle), description="Reshuffle each epoch", indent=False
        ),
    )


class Wheel(Player):
    """Plays a `CloseUp`, with the buffer as a wheel whose needle points at each pick."""

    _esm = script("shuffle.js")
    _css = styles("tokens.css", "shuffle.css")

    def picture(self) -> Figure:
        """Draw the middle pick."""
        trace = self.trace
        picks = [number for number, step in enumerate(trace.steps) if step.kind == "pick"]
        step = picks[len(picks) // 2]
        waiting, slots, output = (trace.tray(station, step).tokens for station in trace.last.walk())
        order = list(trace.elements)
        figure, axes = blank_axes(8.4, 3)
        axes.set(xlim=(-1.4, 7), ylim=(-1.5, 1.5))
        axes.add_patch(Wedge((0, 0), 1.25, 0, 360, width=0.5, color="#d0dffa", zorder=2))
        for y, name, name_y in ((1, "WAITING", 1.37), (-1, "OUTPUT", -1.39)):
            axes.fill_between([0, 6.9], y - 0.25, y + 0.25, color="#e4edfc")
            write_text(axes, 1.45, name_y, name, size=8, weight="bold")
        write_text(axes, 0, 1.37, "BUFFER", size=8, weight="bold", ha="center")
        angles = 2 * np.pi * np.arange(len(slots)) / len(slots)
        slot_places = np.c_[np.sin(angles), np.cos(angles)]
        needle = 0.7 * slot_places[slots.index(trace.steps[step].marked[0])]
        axes.plot([0, needle[0]], [0, needle[1]], "-o", color="#1a6aa7", lw=3, ms=10, markevery=[0])
        columns, along = np.linspace(1.6, 6.6, len(order)), np.linspace(0, 1, 40)
        for x, token in zip(columns, filter(None, output), strict=False):
            bend = np.interp(3 * along**2 - 2 * along**3, [0, 1], [columns[order.index(token)], x])
            axes.plot(bend, 0.85 - 1.7 * along, color=tint_color(token.tint), lw=4)
        places = [*slot_places, *((x, 1) for x in columns), *((x, -1) for x in columns)]
        for (x, y), each in zip(places, [*slots, *waiting, *output], strict=False):
            color = "white" if each is None else tint_color(each.tint)
            box = {"boxstyle": "round,pad=0.5", "fc": color, "ec": "#9ab"}
            text = "  " if each is None else f"{each.text:^2}"
            write_text(axes, x, y, text, ha="center", size=min(9, 140 / len(order)), bbox=box)
        return figure


class ShuffleExplorer(Explorer):
    """What `shuffle_explorer` returns. `wheel.step` moves its player."""

    def __init__(self, large: bool, **controls: ipywidgets.ValueWidget) -> None:
        self.wheel = Wheel(CloseUp(Recipe(1, 1, 0)).trace)
        self.mixing = Mixing("The same shuffle, scaled up") if large else None
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Shuffle explorer: {self.wheel.trace.title}"

    def draw(self, order: str, **settings: Any) -> list[Part]:
        recipe = Recipe(order=tuple(order.split(", ")), **settings)
        close_up = CloseUp(recipe)
        self.wheel.load(
            close_up.trace, batches=close_up.batches, rows=recipe.epochs, epochs=close_up.epochs
        )
        parts: list[Part] = [Code(recipe.code()), self.wheel]
        if self.mixing:
            self.mixing.load(scaled_up(recipe))
            parts.append(self.mixing)
        return parts


# The large view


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
        buffer_size=menu(where, "buffer_size", size, sorted({size, *_BUFFER_SIZES}), "Buffer size"),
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
    """Scale a recipe to the digits. A buffer of one stays one, and a full buffer stays full.

    >>> scaled_up(Recipe(size=11, buffer_size=6, seed=1)).code()
    'dp.Dataset.range(4000).shuffle(2001, seed=1).batch(32)'
    """
    order = small.order
    if small.batch_size == 1:
        order = (*(name for name in order if name != "batch"), "batch")
    large = replace(small, size=len(sorted_labels()), batch_size=_BATCH_SIZE, order=order)
    before, after = (
        math.ceil(each.size / each.batch_size) if each.shuffles_batches else each.size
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
        self._reference: Recipe | None = None
        super().__init__(
            heading=f"{heading}: {len(labels):,} MNIST digits, sorted by label",
            counts=np.bincount(labels).tolist(),
        )

    def load(self, recipe: Recipe) -> None:
        """Run the recipe over the positions of the sorted digits, and show the result."""
        # The perfect shuffle has a seed of its own, so that it seldom changes.
        reference = Recipe(recipe.size, recipe.size, 0, recipe.epochs, batch_size=recipe.batch_size)
        if reference != self._reference:
            self._reference, self.perfect = reference, _view("Perfect shuffle", reference)
        unit = " batches" * recipe.shuffles_batches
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
