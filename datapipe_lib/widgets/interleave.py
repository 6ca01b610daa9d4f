"""The interleave explorer: files of unequal length, read in turns."""

from collections.abc import Sequence
from dataclasses import replace

import ipywidgets

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset
from datapipe_lib.insight.tracing.recorder import record
from datapipe_lib.widgets.explorer import Code, Explorer, Part, growing_slider
from datapipe_lib.widgets.player import MOST_STEPS, Player

NAMES = "abcdefgh"
MOST_LINES = 9


def interleave_explorer(
    lengths: Sequence[int] = (4, 2, 5, 1, 3), cycle_length: int = 2, block_length: int = 1
) -> "InterleaveExplorer":
    """Play `interleave` on up to 8 small files. `lengths` has each one's number of lines, up to 9.

    >>> dp.widgets.interleave_explorer([3, 1, 2])
    Interleave explorer: a1 b1 a2 a3 c1 c2
    """
    where = "interleave_explorer"
    listed = ", ".join(str(integer(where, "each length", each)) for each in lengths)
    return InterleaveExplorer(
        cycle_length=growing_slider(where, "cycle_length", cycle_length, 1, 8, "cycle_length"),
        block_length=growing_slider(where, "block_length", block_length, 1, 5, "block_length"),
        lengths=ipywidgets.Text(listed, description="File lengths", continuous_update=False),
    )


class InterleaveExplorer(Explorer):
    """Controls for the files and the two lengths, the order that results, and the player."""

    player: Player | None = None

    def draw(self, cycle_length: int, block_length: int, lengths: str) -> list[Part]:
        files = _files(lengths)

        def read_lines(name: bytes) -> Dataset:
            lines = Dataset.from_tensor_slices(files[name.decode()]).stage
            # The player labels a slot with its stage, so the stage gets the name of the file.
            return Dataset(replace(lines, name="read_lines", arguments={"name": name.decode()}))

        names = Dataset.from_tensor_slices(list(files))
        lines = names.interleave(read_lines, cycle_length, block_length)
        self.order = [line.decode() for line in lines]
        trace = record(lines.stage, MOST_STEPS, 1)
        if self.player is None:
            self.player = Player(trace)
        else:
            self.player.load(trace)
        return [
            Code(f"files.interleave(read_lines, {cycle_length=}, {block_length=})"),
            f"The order will be: {' '.join(self.order) or 'empty'}",
            self.player,
        ]

    def describe(self) -> str:
        return f"Interleave explorer: {' '.join(self.order)}"


def _files(lengths: str) -> dict[str, list[str]]:
    words = lengths.replace(",", " ").split()
    allowed = [str(count) for count in range(MOST_LINES + 1)]
    if not 1 <= len(words) <= len(NAMES) or not set(words) <= set(allowed):
        raise ValueError(
            f"The file lengths must be 1 to {len(NAMES)} numbers from 0 to {MOST_LINES}, "
            f"such as 4, 2, 5, but they are {lengths!r:.60}."
        )
    return {
        name: [f"{name}{line + 1}" for line in range(int(count))]
        for name, count in zip(NAMES, words, strict=False)
    }
