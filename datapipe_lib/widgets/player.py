"""The player: step through any pipeline, and see each element travel."""

from typing import Any

import traitlets
from matplotlib.figure import Figure

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import stage_of
from datapipe_lib.insight.tracing.recorder import record
from datapipe_lib.insight.tracing.trace import Trace
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.faces import as_json
from datapipe_lib.widgets.stills import still

MOST_STEPS = 5_000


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
        return still(self.trace)
