"""The roles of the stages that store elements: shuffle, prefetch and cache."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.dataset.threads import AUTOTUNE_DEPTH
from datapipe_lib.elements import Element
from datapipe_lib.insight.tracing.roles import SHOWN, Role
from datapipe_lib.insight.tracing.trace import Station, Token, brief


class Shuffle(Role):
    """Each element stays in its slot, and a newcomer gets the slot that was last emptied."""

    def __init__(self, stage: Stage, station: Station, tint: Callable[[int], float]) -> None:
        super().__init__(stage, station, tint)
        self.size: int | None = stage.arguments["buffer_size"]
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

    @property
    def depth(self) -> int:
        size = self.stage.arguments["buffer_size"]
        return AUTOTUNE_DEPTH if size == AUTOTUNE else int(size)

    def shown(self) -> tuple[list[Token | None], int]:
        tokens, more = super().shown()
        return tokens + [None] * (min(self.depth, SHOWN) - len(tokens)), more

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
