"""A recording as plain data: tokens that move between stations, step by step.

The player draws any `Trace`, whatever recorded it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from datapipe_lib.dataset import Stage, effects
from datapipe_lib.elements import Element, RaggedTensor, describe_spec, flatten, frozen, spec_of

Kind: TypeAlias = Literal["move", "pick", "drop", "wait", "skip", "error", "end"]


@dataclass(eq=False, slots=True)
class Token:
    """One element on its way. The same token in another tray is seen to travel there.

    `tint` is a colour, from 0 to 1. A batch has `rows`: a tint for each. A new token sets out
    from its `origins`, and those that vanish in the same step merge into it.

    >>> Token(np.array([1, 2]), rows=(0.0, 1.0))
    <Token [1 2]>
    """

    element: Element
    tint: float | None = None
    origins: tuple["Token", ...] = ()
    rows: tuple[float | None, ...] = ()
    text: str = field(default="", init=False)  # the element as it was when first shown

    def __repr__(self) -> str:
        return f"<Token {brief(self.element)}>"


@dataclass(eq=False)
class Station:
    """A box that holds tokens. It is drawn below its `inputs`, with its `lanes` inside it.

    >>> Station("queue", inputs=[Station("reader")]).inputs[0].label
    'reader'
    """

    label: str
    inputs: list["Station"] = field(default_factory=list)
    lanes: list["Station"] = field(default_factory=list)

    def walk(self) -> list["Station"]:
        """List the stations that lead to this one, those inside it, and itself."""
        return [*(each for part in self.inputs + self.lanes for each in part.walk()), self]


class Tray(NamedTuple):
    """What a station shows. `None` is an empty slot, and `more` counts tokens left out.

    Those come after the ones shown, or before them if `more` is negative.

    >>> Tray([Token(7), None], status="1 of 2").tokens
    [<Token 7>, None]
    """

    tokens: Sequence[Token | None] = ()
    status: str = ""
    more: int = 0
    label: str | None = None  # replaces the station's own
    waiting: bool = False  # held up by another station


class Step(NamedTuple):
    """One moment: its caption, the trays that changed, who acted, and the tokens to point at."""

    caption: str
    trays: Mapping[Station, Tray]
    active: Station | None
    marked: Sequence[Token]
    kind: Kind


@dataclass(repr=False)
class Trace:
    """The steps of a recording. `last` is the station that all others lead to.

    >>> queue = Station("queue", inputs=[reader := Station("reader")])
    >>> trace, line = Trace("A queue", queue), Token(b"hello")
    >>> trace.add("The reader has a line.", {reader: Tray([line]), queue: Tray([None])})
    >>> trace.add("It joins the queue.", {reader: Tray(), queue: Tray([line])}, active=reader)
    >>> trace.tray(queue).tokens, trace.tray(queue, step=0).tokens
    ([<Token 'hello'>], [None])
    """

    title: str
    last: Station
    steps: list[Step] = field(default_factory=list)
    elements: dict[Token, Element] = field(default_factory=dict)  # as each was when first shown
    copied_bytes: int = 0

    def add(
        self,
        caption: str,
        trays: Mapping[Station, Tray],
        active: Station | None = None,
        marked: Sequence[Token] = (),
        kind: Kind = "move",
    ) -> None:
        """Add a step. A station that `trays` leaves out stays as it was."""
        changed = {
            station: now
            for station, tray in trays.items()
            if (now := tray._replace(tokens=list(tray.tokens))) != self.tray(station)
        }
        for tray in changed.values():
            for token in tray.tokens:
                if token is not None and token not in self.elements:
                    self._keep(token)
        self.steps.append(Step(caption, changed, active, marked, kind))

    def _keep(self, token: Token) -> None:
        self.elements[token] = frozen(token.element)  # a later stage may change it in place
        token.text = brief(token.element)
        arrays = (leaf for leaf in flatten(token.element) if isinstance(leaf, np.ndarray))
        self.copied_bytes += sum(array.nbytes for array in arrays if array.flags.writeable)

    def tray(self, station: Station, step: int | None = None) -> Tray:
        """Give what a station shows after a step: the last one, unless told."""
        earlier = self.steps if step is None else self.steps[: step + 1]
        trays = (each.trays[station] for each in reversed(earlier) if station in each.trays)
        return next(trays, Tray([]))

    def __repr__(self) -> str:
        return f"<Trace of {self.title}>"


def brief(element: Element, width: int = 40) -> str:
    """Write an element in at most `width` characters. A large array is given by its shape.

    >>> brief((np.zeros((28, 28), np.uint8), {"word": b"seven", "share": np.float32(1 / 3)}))
    "(uint8[28, 28], {word: 'seven', share: …"
    """
    text = _written(element, width)
    return text if len(text) <= width else text[: width - 1] + "…"


def window_contents(element: Element) -> list[Element] | None:
    """Give the elements of a dataset that `window` made, which takes no user code. Else `None`.

    >>> window_contents(next(iter(dp.Dataset.range(5).window(2))))
    [np.int64(0), np.int64(1)]
    """
    stage = getattr(element, "stage", None)
    return list(stage.produce(None)) if stage and is_window(stage) else None


def is_window(stage: Stage) -> bool:
    """Say whether a stage gives the elements of one window."""
    return isinstance(stage.effect, effects.InMemory) and stage.effect.is_window


def _written(value: Element, width: int) -> str:
    def joined(parts: Sequence[Element], separator: str = " ") -> str:
        return separator.join(_written(part, width) for part in parts[:width])

    if isinstance(value, dict):
        pairs = (f"{key}: {_written(part, width)}" for key, part in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, tuple):
        return f"({joined(value, ', ')})"
    if isinstance(value, bytes):
        try:
            return repr(value.decode()[:width])
        except UnicodeDecodeError:
            return f"{len(value):,} bytes"
    if isinstance(value, float | np.floating):
        return f"{value:.6g}" if abs(float(value)) >= 100 else f"{value:.3g}"
    if isinstance(value, int | str | np.generic):
        return str(value)
    if _is_small_array(value):
        return f"[{joined(list(value))}]"
    if (contents := window_contents(value)) is not None:
        return f"⟨{joined(contents)}⟩"
    return "a dataset" if hasattr(value, "stage") else describe_spec(spec_of(value))


def _is_small_array(value: Element) -> bool:
    if isinstance(value, RaggedTensor):
        return value.flat_values.size <= 24
    if not isinstance(value, np.ndarray) or value.ndim == 0:
        return False
    return value.size <= (64 if value.ndim == 1 else 24)
