"""A close-up of one shuffle buffer, in a pipeline of `range`, `shuffle`, `repeat` and `batch`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import Dataset, Run, effects
from datapipe_lib.dataset.run import DryRun, Observer
from datapipe_lib.elements import Element
from datapipe_lib.insight.tracing.trace import Kind, Station, Token, Trace, Tray, brief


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

    def calls(self) -> list[tuple[str, int, dict[str, int]]]:
        """List each method with its number and its keywords."""
        numbers = {"shuffle": self.buffer_size, "repeat": self.epochs, "batch": self.batch_size}
        keywords = {"seed": self.seed} | (
            {} if self.reshuffle else {"reshuffle_each_iteration": False}
        )
        return [
            (name, numbers[name], keywords if name == "shuffle" else {})
            for name in self.order
            if name == "shuffle" or numbers[name] > 1
        ]

    def code(self) -> str:
        """Write the pipeline as Python."""
        code = f"dp.Dataset.range({self.size})"
        for name, number, keywords in self.calls():
            code += f".{name}({number}{''.join(f', {k}={v}' for k, v in keywords.items())})"
        return code

    def dataset(self) -> Dataset:
        """Build the pipeline."""
        dataset = Dataset.range(self.size)
        for name, number, keywords in self.calls():
            dataset = getattr(dataset, name)(number, **keywords)
        return dataset

    def comes_first(self, name: str) -> bool:
        """Tell whether the pipeline calls this method before `shuffle`."""
        names = [call[0] for call in self.calls()]
        return name in names[: names.index("shuffle")]


class _BufferObserver(Observer):
    """Notes what enters the shuffle, what leaves it, and when it starts a pass."""

    def __init__(self) -> None:
        self.events: list[tuple[str, Element]] = []

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        is_shuffle = isinstance(run.stage.effect, effects.Shuffle)
        if is_shuffle:
            self.events.append(("start", None))
        for element in elements:
            if is_shuffle:
                self.events.append(("leave", element))
            elif run.parent and isinstance(run.parent.stage.effect, effects.Shuffle):
                self.events.append(("enter", element))
            yield element


class CloseUp:
    """A real pass as a `trace` of three stations: waiting input, the buffer's slots, the output.

    `batches` is how many of the shuffle's outputs each later batch holds.

    >>> close_up = CloseUp(Recipe(size=3, buffer_size=2, seed=42))
    >>> close_up.trace.steps[3].caption
    'The needle picks one of the 2 at random: 1.'
    """

    def __init__(self, recipe: Recipe) -> None:
        observer = _BufferObserver()
        self.results = list(DryRun(observer).at(recipe.dataset().stage))
        is_batched_later = recipe.batch_size > 1 and not recipe.comes_first("batch")
        self.batches = [len(batch) for batch in self.results] if is_batched_later else []
        entering = [element for event, element in observer.events if event == "enter"]
        self.tokens = [_token(element, recipe.size) for element in entering]
        self._entered, self._first = 0, 0  # `_first` entered first in this pass
        self._slots: list[Token | None] = [None] * recipe.buffer_size
        self._output: list[Token] = []
        waiting = Station("Waiting")
        self.trace = Trace(recipe.code(), Station("Output", [Station("Buffer", [waiting])]))
        for event, element in observer.events:
            {"start": self._start, "enter": self._enter, "leave": self._leave}[event](element)
        outputs = " ".join(brief(each, 200) for each in self.results)
        self._say(f"Your loop receives {outputs}", kind="end")

    def _start(self, _: None) -> None:
        self._first = self._entered
        if self._entered:
            self._say("The buffer has run empty. Only now does repeat start the next epoch.")
        else:
            self._say("The input waits, in order, and the buffer is empty. Press play.")

    def _enter(self, _: Element) -> None:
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
        return (
            f"{counted(abs(early), 'place')} {'earlier' if early > 0 else 'later'} than it came in"
        )

    def _completes(self) -> str:
        ends = np.cumsum(self.batches).tolist()
        done = len(self._output)
        return f", and completes batch {ends.index(done) + 1}" if done in ends else ""

    def _say(self, caption: str, marked: Token | None = None, kind: Kind = "move") -> None:
        left, filled = self.tokens[self._entered :], len(self._slots) - self._slots.count(None)
        trays = (
            Tray([None] * self._entered + list(left), f"{len(left)} left"),
            Tray(self._slots, f"{filled} of {len(self._slots)}"),
            Tray(self._output, f"{len(self._output)} of {len(self.tokens)}"),
        )
        stations = self.trace.last.walk()
        self.trace.add(
            caption, dict(zip(stations, trays, strict=True)), None, [marked] if marked else [], kind
        )


def _token(element: Element, size: int) -> Token:
    tints = (np.atleast_1d(element) / max(size - 1, 1)).tolist()
    return Token(element, tints[0], rows=tuple(tints) if np.ndim(element) else ())
