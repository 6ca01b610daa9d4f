"""How the player shows each kind of stage, from the elements that enter and leave it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.run import DryRun
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element, flatten, unstack
from datapipe_lib.insight.tracing.trace import Station, Token, Tray, brief, is_window

SHOWN = 16  # tokens in a tray; the rest are only counted
MOST_RECEIVED = 40  # the latest elements of the output that stay visible


class Role:
    """How the player shows one pass of a stage. By default, an output is made of all it holds."""

    def __init__(self, stage: Stage, station: Station, tint: Callable[[int], float]) -> None:
        self.stage, self.name, self.station, self.tint = stage, stage.name, station, tint
        self.effect: Any = stage.effect
        self.held: list[Token] = []
        self.taken = self.given = 0
        self.in_a_row = 0  # inputs taken since it last gave an element
        self.pass_number = 0  # 0 until it is first asked for an element
        self.threaded = False
        self.just_read = False  # its newest token came from an input, and may open a lane
        self.passing: Role | None = None  # the inner dataset whose element it is passing on
        self.lanes: list[Station] = []  # one for each inner dataset that is open
        self.free_lanes: deque[Station] = deque()

    def follow(self, earlier: "Role") -> None:
        """Continue from the same stage's previous pass."""
        self.pass_number = earlier.pass_number

    def take(self, token: Token) -> None:
        self.held.append(token)

    def give(self, element: Element) -> Token:
        for token in self.held:
            if token.element is element:
                self.held.remove(token)
                return token
        parts, self.held = self.held, []
        return self.made(element, parts)

    def made(self, element: Element, parts: list[Token]) -> Token:
        if not parts:
            return Token(element, self.tint(self.given))
        rows = parts[0].rows if _has_rows(element, len(parts[0].rows)) else ()
        return Token(element, parts[0].tint, tuple(parts[:SHOWN]), rows)

    def unwanted(self) -> list[Token]:
        """Name what the stage has thrown away, now that it asks for another input."""
        return []

    def failed_on(self) -> list[Token]:
        return self.held

    def drop(self, tokens: list[Token]) -> None:
        gone = set(tokens)
        self.held = [token for token in self.held if token not in gone]

    def tray(self) -> Tray:
        tokens, more = self.shown()
        status = f"{len(self.lanes)} open" if self.lanes else self.status()
        return Tray(tokens, status, more, label(self.stage))

    def shown(self) -> tuple[list[Token | None], int]:
        """Give the tokens and the empty slots to draw, and the number of tokens left out."""
        empty = [None] * (min(self.capacity(), SHOWN) - len(self.held))
        return [*self.held[:SHOWN], *empty], max(len(self.held) - SHOWN, 0)

    def capacity(self) -> int:
        return 0

    def status(self) -> str:
        return f"{self.given:,} out" if self.given else ""

    def gave(self, token: Token) -> str:
        """Say what the stage did to produce this token."""
        if self.passing:
            return f"{self.name} takes {brief(token.element)} from an open dataset."
        verb = "makes" if token.origins else "gives"
        return f"{self.name} {verb} {brief(token.element)}."

    def took(self, token: Token) -> str:
        """Say what becomes of a token that has just arrived."""
        return f"It goes to {self.name}."

    def dropped(self, what: str) -> str:
        return f"{self.name} drops {what}."


class Source(Role):
    """Values in memory, which can be read ahead without any effect, to show what is waiting."""

    def __init__(self, stage: Stage, station: Station, tint: Callable[[int], float]) -> None:
        super().__init__(stage, station, tint)
        if is_window(stage):
            self.name = "The window"
        coming = enumerate(DryRun().at(stage))
        self.coming: Iterator[Token] = (Token(each, tint(number)) for number, each in coming)
        self.held = list(islice(self.coming, SHOWN))

    def give(self, element: Element) -> Token:
        self.held += islice(self.coming, 1)
        token = self.held.pop(0)
        token.element = element
        return token

    def shown(self) -> tuple[list[Token | None], int]:
        return list(self.held), self.stage.cardinality - self.given - len(self.held)

    def status(self) -> str:
        left = f"{self.stage.cardinality - self.given:,} left"
        return f"pass {self.pass_number:,}, {left}" if self.pass_number > 1 else left


class Gate(Role):
    """Passes an element on or drops it, before it asks for the next."""

    def unwanted(self) -> list[Token]:
        return self.held

    def gave(self, token: Token) -> str:
        verb = "keeps" if self._has_predicate() else "passes on"
        return f"{self.name} {verb} {brief(token.element)}."

    def dropped(self, what: str) -> str:
        if self._has_predicate():
            return f"{self.name} drops {what}: its function said False."
        return super().dropped(what)

    def status(self) -> str:
        dropped = self.taken - self.given - len(self.held)
        return f"{self.given:,} out, {dropped:,} dropped" if dropped else super().status()

    def _has_predicate(self) -> bool:
        return isinstance(self.effect, effects.Filter) and self.effect.predicate is not None


class Map(Role):
    """Gives one result for each input, in order, even when threads work on several."""

    def give(self, element: Element) -> Token:
        return self.made(element, [self.held.pop(0)])

    def failed_on(self) -> list[Token]:
        return self.held[-1:]

    def gave(self, token: Token) -> str:
        before = token.origins[0].text or brief(token.origins[0].element)
        return f"map turns {before} into {brief(token.element)}."

    def took(self, token: Token) -> str:
        parallel = (self.effect.threads or 0) > 0 or self.threaded
        return "It is queued for map's threads." if parallel else "It goes to map."


class Batch(Role):
    """Collects elements until it has enough for a batch."""

    def made(self, element: Element, parts: list[Token]) -> Token:
        return _group(element, parts)

    def capacity(self) -> int:
        return self.effect.size

    def status(self) -> str:
        return f"{len(self.held):,} of {self.capacity():,}"

    def gave(self, token: Token) -> str:
        short = len(token.rows) < self.capacity()
        what = f"what is left, {len(token.rows):,}," if short else counted(len(token.rows))
        return f"{self.name} stacks {what} into {brief(token.element)}."

    def took(self, token: Token) -> str:
        return f"{self.name} now has {self.status()}."

    def dropped(self, what: str) -> str:
        return f"{self.name} drops {what}: too few for a full batch."


class Buckets(Role):
    """Makes each batch from some of the elements that it holds, found by their values."""

    def give(self, element: Element) -> Token:
        parts = []
        for row in unstack(element):
            fitting = (token for token in self.held if _is_padded(token.element, row))
            parts.append(max(fitting, key=_size, default=self.held[0]))
            self.held.remove(parts[-1])
        return _group(element, parts)


class Unbatch(Role):
    """Holds one batch, and gives its rows."""

    row = 0

    def give(self, element: Element) -> Token:
        batch, row = self.held[0], self.row
        self.row += 1
        return Token(element, batch.rows[row] if batch.rows else batch.tint, (batch,))

    def take(self, token: Token) -> None:
        self.held, self.row = [token], 0

    def gave(self, token: Token) -> str:
        return f"unbatch takes out the row {brief(token.element)}."


class Window(Role):
    """Holds the elements that the next windows need."""

    gap = 0  # elements that lie between the last window and the next

    def give(self, element: Element) -> Token:
        shift, parts = self.effect.shift, self.held[:: self.effect.stride]
        self.gap, self.held = max(shift - len(self.held), 0), self.held[shift:]
        return _group(element, parts)

    def unwanted(self) -> list[Token]:
        between = self.held[: self.gap]
        self.gap -= len(between)
        return between

    def gave(self, token: Token) -> str:
        return f"window gives {brief(token.element)}, a small dataset of its own."

    def dropped(self, what: str) -> str:
        return f"window drops {what}: no later window needs that."


class Shuffle(Role):
    """Each element stays in its slot, and a new one gets the slot that was last emptied."""

    def __init__(self, stage: Stage, station: Station, tint: Callable[[int], float]) -> None:
        super().__init__(stage, station, tint)
        self.size: int | None = self.effect.buffer_size
        self.slots: list[Token | None] = []
        self.emptied: list[int] = []
        self.slots_of: dict[int, deque[int]] = defaultdict(deque)  # by the element's identity

    @property
    def filled(self) -> int:
        return len(self.slots) - len(self.emptied)

    def take(self, token: Token) -> None:
        if not self.emptied:
            self.emptied.append(len(self.slots))
            self.slots.append(None)
        slot = self.emptied.pop()
        self.slots[slot] = token
        self.slots_of[id(token.element)].append(slot)

    def find(self, element: Element) -> Token:
        token = self.slots[self.slots_of[id(element)][0]]
        assert token is not None
        return token

    def give(self, element: Element) -> Token:
        token, slots = self.find(element), self.slots_of[id(element)]
        self.emptied.append(slots.popleft())
        self.slots[self.emptied[-1]] = None
        if not slots:
            del self.slots_of[id(element)]
        return token

    def shown(self) -> tuple[list[Token | None], int]:
        tokens = self.slots[:SHOWN]
        more = self.filled - sum(token is not None for token in tokens)
        return tokens + [None] * (min(self.size or 0, SHOWN) - len(tokens)), more

    def status(self) -> str:
        return f"{self.filled:,} of {self.size:,}" if self.size else f"holds {self.filled:,}"

    def picks(self, token: Token) -> str:
        if self.filled == 1:
            return f"shuffle holds only {brief(token.element)}, so it has no choice."
        return f"shuffle picks one of its {self.filled:,} at random: {brief(token.element)}."

    def gave(self, token: Token) -> str:
        return f"{brief(token.element)} leaves the buffer."

    def took(self, token: Token) -> str:
        if self.given:
            return "It refills the free slot in shuffle's buffer."
        return f"It waits in shuffle's buffer ({self.status()})."


class Prefetch(Role):
    """A queue, which another thread keeps full."""

    handed_over = False  # the element that it is about to give has been shown leaving

    def capacity(self) -> int:
        return self.effect.depth

    def status(self) -> str:
        return f"{len(self.held):,} ready"

    def gave(self, token: Token) -> str:
        return f"prefetch has {brief(token.element)} ready."

    def took(self, token: Token) -> str:
        return "It waits in prefetch until it is asked for."


class Cache(Role):
    """Keeps a copy of all that passes. Once full, it gives copies of those and takes nothing."""

    def __init__(self, stage: Stage, station: Station, tint: Callable[[int], float]) -> None:
        super().__init__(stage, station, tint)
        self.kept: list[Token] = []

    def follow(self, earlier: Role) -> None:
        super().follow(earlier)
        if isinstance(earlier, Cache):
            self.kept = earlier.kept

    def take(self, token: Token) -> None:
        if not self.given:  # an unfinished pass has left nothing behind
            self.kept = []
        super().take(token)

    def give(self, element: Element) -> Token:
        if self.given == len(self.kept):
            self.kept.append(self.held[0] if self.held else Token(element, self.tint(self.given)))
        self.held = []
        kept = self.kept[self.given]
        return replace(kept, element=element, origins=(kept,))

    def shown(self) -> tuple[list[Token | None], int]:
        tokens = self.kept[: SHOWN - len(self.held)] + self.held
        return list(tokens), len(self.kept) + len(self.held) - len(tokens)

    def status(self) -> str:
        is_full = self.given and not self.taken
        return "full: reads no input" if is_full else f"{len(self.kept):,} kept"

    def gave(self, token: Token) -> str:
        if self.taken:
            return f"cache keeps {brief(token.element)} and passes on a copy."
        return f"cache gives {brief(token.element)} from its store: no stage above it runs."


class Loop(Role):
    """The `for` loop that reads the pipeline."""

    def tray(self) -> Tray:
        tokens, status = self.held[-MOST_RECEIVED:], f"{self.taken:,} received"
        return Tray(tokens, status, len(tokens) - len(self.held))

    def took(self, token: Token) -> str:
        return "Your loop receives it."


_ROLES: dict[type[effects.Effect], type[Role]] = {
    effects.Cache: Cache,
    effects.InMemory: Source,
    effects.Map: Map,
    effects.Prefetch: Prefetch,
    effects.Shuffle: Shuffle,
    effects.Window: Window,
}


def role_for(effect: effects.Effect) -> type[Role]:
    """Choose how to show a stage, from what it declares.

    >>> role_for(dp.Dataset.range(9).padded_batch(2).stage.effect).__name__
    'Batch'
    """
    if isinstance(effect, effects.Batch):
        return Batch if effect.size else Buckets
    for kind, role in _ROLES.items():
        if isinstance(effect, kind):
            return role
    if effect.added_axes < 0:
        return Unbatch
    is_gate = effect.keeps_values and (effect.keeps_order or isinstance(effect, effects.Merge))
    return Gate if is_gate else Role


def _group(element: Element, parts: list[Token]) -> Token:
    return Token(element, parts[0].tint, tuple(parts[:SHOWN]), tuple(part.tint for part in parts))


def _has_rows(element: Element, count: int) -> bool:
    shapes = (getattr(leaf, "shape", ()) for leaf in flatten(element))
    return count > 0 and all(shape[:1] == (count,) for shape in shapes)


def _size(token: Token) -> int:
    return sum(np.size(leaf) for leaf in flatten(token.element))


def _is_padded(element: Element, row: Element) -> bool:
    return all(
        np.array_equal(part, padded[tuple(map(slice, part.shape))] if np.ndim(part) else padded)
        for part, padded in zip(flatten(element), flatten(row), strict=True)
    )
