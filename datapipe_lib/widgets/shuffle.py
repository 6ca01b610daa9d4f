"""The shuffle explorer: a real shuffle buffer, slot by slot."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.figure import Figure

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.insight.tracing.shuffle import CloseUp, Recipe
from datapipe_lib.widgets.controls import seed_slider, slider
from datapipe_lib.widgets.drawing import script, styles
from datapipe_lib.widgets.explorer import Code, Explorer, Part
from datapipe_lib.widgets.mixing import Mixing, scaled_up
from datapipe_lib.widgets.player import Player
from datapipe_lib.widgets.stills import wheel_still

ORDERS = [", ".join(names) for names in permutations(["shuffle", "repeat", "batch"])]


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
    order = one_of(where, "order", ", ".join(names), ORDERS)
    return ShuffleExplorer(
        large,
        size=slider(where, "size", size, 1, 24, "Dataset size"),
        buffer_size=slider(where, "buffer_size", buffer_size, 1, 24, "Buffer size"),
        seed=seed_slider(where, seed),
        epochs=slider(where, "epochs", epochs, 1, 3, "Epochs"),
        batch_size=slider(where, "batch_size", batch_size, 1, 6, "Batch size"),
        order=ipywidgets.Dropdown(options=ORDERS, value=order, description="Order"),
        reshuffle=ipywidgets.Checkbox(
            bool(reshuffle), description="Reshuffle each epoch", indent=False
        ),
    )


class Wheel(Player):
    """Plays a `CloseUp`, with the buffer as a wheel whose needle points at each pick."""

    _esm = script("shuffle.js")
    _css = styles("tokens.css", "shuffle.css")

    def picture(self) -> Figure:
        return wheel_still(self.trace)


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
            close_up.trace, batches=close_up.batches, rows=recipe.epochs, epochs=_epochs(close_up)
        )
        parts: list[Part] = [Code(recipe.code()), self.wheel]
        if self.mixing:
            self.mixing.load(scaled_up(recipe))
            parts.append(self.mixing)
        return parts


def _epochs(close_up: CloseUp) -> list[list[int]]:
    """Give the epoch of each number in each token: how often that number has come in before."""
    seen: Counter[int] = Counter()

    def epoch(number: int) -> int:
        seen[number] += 1
        return seen[number]

    return [list(map(epoch, np.atleast_1d(token.element))) for token in close_up.tokens]
