"""Two explorers for large jobs: which worker reads what, and what a crash loses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import Dataset
from datapipe_lib.widgets.explorer import Code, Explorer, Part, menu, slider
from datapipe_lib.widgets.pictures import blank_axes, write_text

FILES = {"a": 6, "b": 2, "c": 2, "d": 2}  # the number of lines in each
EXAMPLES = 24
SHARING = {
    "no sharing": "read(files)",
    "by example": "read(files).shard(workers, worker)",
    "by file": "read(files[worker::workers])",
    "shuffle, same seed": "read(files).shuffle(12, seed=1).shard(workers, worker)",
    "shuffle, own seed": "read(files).shuffle(12, seed=1 + worker).shard(workers, worker)",
}
RESUMING = {
    "start again": "read(start=0).shuffle({buffer_size}, seed=1)",
    "replay and skip": "read(start=0).shuffle({buffer_size}, seed=1).skip({done})",
    "position only": "read(start={position}).shuffle({buffer_size}, seed=1)",
    "shuffle indices": "map(read_one, permutation[{done}:])",
}
# Each kind of box has its own outline, so that colour is not the only difference.
_BOXES = {
    "used once": {"boxstyle": "round,pad=0.22", "fc": "#cfe6f5", "ec": "#0072b2"},
    "repeated": {"boxstyle": "square,pad=0.2", "fc": "#f9dc9c", "ec": "black", "lw": 1.8},
    "not kept": {"boxstyle": "round,pad=0.22", "fc": "white", "ec": "#777777", "ls": ":"},
    "lost": {"boxstyle": "circle,pad=0.2", "fc": "#f6c6a8", "ec": "#d55e00"},
}
_Row = list[tuple[Any, str]]  # examples, each with its kind of box


def shares_explorer(workers: int = 3, sharing: str = "by file") -> "SharesExplorer":
    """Show what each of up to 6 workers reads and keeps, from four files of unequal length.

    >>> dp.widgets.shares_explorer(2, "no sharing")
    Shares explorer: 0 lost, 12 repeated, 24 read. The shares have 12, 12 examples.
    """
    where = "shares_explorer"
    return SharesExplorer(
        workers=slider(where, "workers", workers, 1, 6, "Workers"),
        sharing=menu(where, "sharing", sharing, SHARING, "Sharing"),
    )


def resume_explorer(
    resuming: str = "position only", buffer_size: int = 5, crash_after: int = 14, every: int = 6
) -> "ResumeExplorer":
    """Interrupt an epoch of 24 examples, and resume from a checkpoint made `every` few steps.

    >>> dp.widgets.resume_explorer("replay and skip")
    Resume explorer: 0 lost, 0 repeated, 24 read after the restart. The order is the same.
    """
    where = "resume_explorer"
    return ResumeExplorer(
        resuming=menu(where, "resuming", resuming, RESUMING, "Resuming"),
        buffer_size=slider(where, "buffer_size", buffer_size, 1, 12, "Buffer"),
        crash_after=slider(where, "crash_after", crash_after, 1, EXAMPLES - 1, "Crash after"),
        every=slider(where, "every", every, 1, 12, "Save every"),
    )


class SharesExplorer(Explorer):
    """Runs the pipeline of each worker in turn, in this process."""

    def draw(self, workers: int, sharing: str) -> list[Part]:
        runs = [_run_worker(sharing, workers, worker) for worker in range(workers)]
        times = Counter(line for kept, _ in runs for line in kept)
        rows = {
            f"worker {worker}": _marked(kept, times)
            + [(line, "not kept") for line in read if line not in kept]
            for worker, (kept, read) in enumerate(runs)
        }
        rows["lost"] = [(line, "lost") for line in _lines(list(FILES)) if line not in times]
        reads = sum(len(read) for _, read in runs)
        self.summary = (
            f"{len(rows['lost'])} lost, {times.total() - len(times)} repeated, {reads} read. "
            f"The shares have {', '.join(str(len(kept)) for kept, _ in runs)} examples."
        )
        return [Code(SHARING[sharing]), _picture(rows, 16, "read and dropped"), self.summary]

    def describe(self) -> str:
        return f"Shares explorer: {self.summary}"


class ResumeExplorer(Explorer):
    """Stops a real pipeline, and builds a new one from the two numbers in the checkpoint."""

    def draw(self, resuming: str, buffer_size: int, crash_after: int, every: int) -> list[Part]:
        examples, read = _run_job(resuming, buffer_size, done=0, position=0)
        done = crash_after - crash_after % every
        saved = list(islice(examples, done))
        position = len(read)
        undone = list(islice(examples, crash_after - done))
        expected = [*saved, *undone, *examples]

        examples, read = _run_job(resuming, buffer_size, done, position)
        resumed = list(examples)
        times = Counter(saved + resumed)
        rows: dict[str, _Row] = {
            "with no crash": [(example, "used once") for example in expected],
            "before the crash": _marked(saved, times) + [(each, "not kept") for each in undone],
            "after the restart": _marked(resumed, times),
            "lost": [(example, "lost") for example in range(EXAMPLES) if example not in times],
        }
        self.summary = (
            f"{len(rows['lost'])} lost, {times.total() - len(times)} repeated, "
            f"{len(read)} read after the restart. "
            f"The order is {'the same' if saved + resumed == expected else 'different'}."
        )
        code = RESUMING[resuming].format(buffer_size=buffer_size, done=done, position=position)
        return [
            f"At the last checkpoint, the model had done {counted(done, 'step')}, and the reader "
            f"had read {counted(position, 'example')}. The restart runs:",
            Code(code),
            _picture(rows, EXAMPLES, "after the checkpoint"),
            self.summary,
        ]

    def describe(self) -> str:
        return f"Resume explorer: {self.summary}"


def _lines(names: list[str]) -> list[str]:
    return [f"{name}{line + 1}" for name in names for line in range(FILES[name])]


def _reader(examples: Sequence[Any]) -> tuple[Dataset, list[Any]]:
    """Give a dataset of the examples, and a list that grows as it reads them."""
    read: list[Any] = []

    def generate() -> Iterator[Any]:
        for example in examples:
            read.append(example)
            yield example

    return Dataset.from_generator(generate), read


def _run_worker(sharing: str, workers: int, worker: int) -> tuple[list[str], list[str]]:
    """Give the lines that one worker keeps, and those that it reads."""
    names = list(FILES)[worker::workers] if sharing == "by file" else list(FILES)
    lines, read = _reader(_lines(names))
    if sharing.startswith("shuffle"):
        lines = lines.shuffle(12, seed=1 + worker if sharing == "shuffle, own seed" else 1)
    if sharing not in ("no sharing", "by file"):
        lines = lines.shard(workers, worker)
    return [line.decode() for line in lines], read


def _run_job(
    resuming: str, buffer_size: int, done: int, position: int
) -> tuple[Iterator[int], list[Any]]:
    """Start from a checkpoint. Give the examples, and a list that grows as they are read."""
    if resuming == "shuffle indices":
        examples, read = _reader(np.random.default_rng(1).permutation(EXAMPLES)[done:].tolist())
    else:
        examples, read = _reader(range(position if resuming == "position only" else 0, EXAMPLES))
        examples = examples.shuffle(buffer_size, seed=1)
    return map(int, examples.skip(done) if resuming == "replay and skip" else examples), read


def _marked(examples: list[Any], times: Counter[Any]) -> _Row:
    return [(example, "repeated" if times[example] > 1 else "used once") for example in examples]


def _picture(rows: dict[str, _Row], columns: int, not_kept: str) -> Figure:
    """Draw a line of boxes for each row, and a key in which `not_kept` names the dotted box."""
    figure, axes = blank_axes(8, 0.38 * (len(rows) + 1.6), area=(0.17, 0, 0.82, 1))
    axes.set(xlim=(-0.6, columns), ylim=(len(rows) + 0.9, -0.7))
    for y, (label, row) in enumerate(rows.items()):
        axes.text(-0.8, y, label, ha="right", va="center")
        for x, (example, kind) in enumerate(row):
            write_text(axes, x, y, f"{example:>2}", bbox=_BOXES[kind], ha="center")
    axes.axhline(len(rows) - 0.35, color="#cccccc", linewidth=1)
    for place, (kind, box) in zip([0, 0.23, 0.46, 0.8], _BOXES.items(), strict=True):
        name, key_y = not_kept if kind == "not kept" else kind, len(rows) + 0.25
        write_text(axes, place * columns, key_y, "  ", bbox=box, ha="center")
        axes.text((place + 0.03) * columns, key_y, name, size=9, va="center")
    return figure
