"""What each kind of stage holds, worked out from what is seen to enter and leave it."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.look import Look
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element, flatten, unstack
from datapipe_lib.insight.tracing.trace import Station, Token, Tray, brief
from datapipe_lib.wording import counted

SHOWN = 16  # tokens in a tray; the rest are only counted


class Role:
    """One pass of a stage. Unless a subclass knows better, what leaves is made of all it holds."""

    def __init__(self, stage: Stage, station: Station, tint: Callable[[int], float]) -> None:
        self.stage, self.name, self.station, self.tint = stage, stage.name, station, tint
        self.held: list[Token] = []
        self.taken = self.given = 0
        self.streak = 0  # taken since it last gave
        self.pass_number = 0  # 0 until it is first asked for an element
        self.threaded = False
        self.just_fed = False  # its newest token came from an input, and may open a lane
        self.passing: Role | None = None  # the inner dataset whose element it is passing on
        self.lanes: list[Station] = []  # one for each inner dataset that is open
        self.free_lanes: deque[Station] = deque()

    def follow(self, earlier: "Role") -> None:
        """Carry on from the same stage's previous pass."""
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
        return list(self.held[:SHOWN]), max(len(self.held) - SHOWN, 0)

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
        if stage.name == "in_window":
            self.name = "The window"
        coming = enumerate(Look().at(stage))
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
        verb = "keeps" if self.name == "filter" else "passes on"
        return f"{self.name} {verb} {brief(token.element)}."

    def dropped(self, what: str) -> str:
        if self.name in ("filter", "take_while"):
            return f"{self.name} drops {what}: its function said False."
        return super().dropped(what)

    def status(self) -> str:
        dropped = self.taken - self.given - len(self.held)
        return f"{self.given:,} out, {dropped:,} dropped" if dropped else super().status()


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
        parallel = (self.stage.arguments.get("num_parallel_calls") or 0) > 0 or self.threaded
        return "It is queued for map's threads." if parallel else "It goes to map."


class Batch(Role):
    def made(self, element: Element, parts: list[Token]) -> Token:
        rows = tuple(part.tint for part in parts)
        return Token(element, parts[0].tint, tuple(parts[:SHOWN]), rows)

    def shown(self) -> tuple[list[Token | None], int]:
        tokens, more = super().shown()
        return tokens + [None] * (min(self.size, SHOWN) - len(tokens)), more

    @property
    def size(self) -> int:
        return int(self.stage.arguments["batch_size"])

    def status(self) -> str:
        return f"{len(self.held):,} of {self.size:,}"

    def gave(self, token: Token) -> str:
        short = len(token.rows) < self.size
        what = f"what is left, {len(token.rows):,}," if short else counted(len(token.rows))
        return f"{self.name} stacks {what} into {brief(token.element)}."

    def took(self, token: Token) -> str:
        return f"{self.name} now has {self.status()}."

    def dropped(self, what: str) -> str:
        return f"{self.name} drops {what}: too few for a full batch."


class Buckets(Role):
    def give(self, element: Element) -> Token:
        parts = []
        for row in unstack(element):
            fitting = (token for token in self.held if _is_padded(token.element, row))
            parts.append(max(fitting, key=_size, default=self.held[0]))
            self.held.remove(parts[-1])
        return Token(element, parts[0].tint, tuple(parts), tuple(part.tint for part in parts))


class Unbatch(Role):
    row = 0

    def give(self, element: Element) -> Token:
        whole, row = self.held[0], self.row
        self.row += 1
        return Token(element, whole.rows[row] if whole.rows else whole.tint, (whole,))

    def take(self, token: Token) -> None:
        self.held, self.row = [token], 0

    def gave(self, token: Token) -> str:
        return f"unbatch takes out the row {brief(token.element)}."


class Window(Role):
    gap = 0  # elements that lie between the last window and the next

    def give(self, element: Element) -> Token:
        arguments = self.stage.arguments
        shift, parts = arguments["shift"] or arguments["size"], self.held[:: arguments["stride"]]
        self.gap, self.held = max(shift - len(self.held), 0), self.held[shift:]
        return Token(element, parts[0].tint, tuple(parts), tuple(part.tint for part in parts))

    def unwanted(self) -> list[Token]:
        between = self.held[: self.gap]
        self.gap -= len(between)
        return between

    def gave(self, token: Token) -> str:
        return f"window gives {brief(token.element)}, a small dataset of its own."

    def dropped(self, what: str) -> str:
        return f"window lets go of {what}: no later window needs that."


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
