"""Two explorers of faster loading: `prefetch` on a timeline, and `interleave` in the player."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import ipywidgets
from matplotlib.figure import Figure

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset, threads
from datapipe_lib.dataset.run import Submit
from datapipe_lib.insight.tracing.recorder import record
from datapipe_lib.widgets.explorer import Code, Explorer, Html, Part, growing_slider
from datapipe_lib.widgets.pictures import COLORS, new_figure
from datapipe_lib.widgets.player import MOST_STEPS, Player
from datapipe_lib.widgets.timeline import WAITING, Block, lanes_html, swatch, tint

# The real `prefetch` and `parallel_map`, run on a simulated clock

BATCHES = 8
_COLORS = {"read": COLORS[0], "map": COLORS[1], "train": COLORS[2]}


class Job(NamedTuple):
    """A thread spent the time from `start` to `end` on one batch: to read, map or train."""

    start: float
    end: float
    activity: str
    batch: int


@dataclass
class SimulatedThread:
    """A thread's name, its own clock, and the jobs that it has done."""

    name: str
    now: float = 0
    jobs: list[Job] = field(default_factory=list)


class _Simulator:
    """Runs each task at once, but on the clock of the thread that would have taken it."""

    def __init__(self) -> None:
        self.running = SimulatedThread("your loop")
        self.threads = [self.running]

    def work(self, activity: str, duration: float, batch: int) -> int:
        thread = self.running
        thread.jobs.append(Job(thread.now, thread.now + duration, activity, batch))
        thread.now += duration
        return batch

    def wait_until(self, moment: float) -> None:
        self.running.now = max(self.running.now, moment)

    def pool(self, names: list[str]) -> Submit:
        pool = [SimulatedThread(name) for name in names]
        self.threads[1:1] = pool

        def submit(task: Callable[..., Any], *arguments: Any) -> Any:
            caller, self.running = self.running, min(pool, key=lambda thread: thread.now)
            self.wait_until(caller.now)
            future = _Future(task(*arguments), self.running.now, self)
            self.running = caller
            return future

        return submit


class _Future(NamedTuple):
    value: Any
    ready: float
    simulator: _Simulator

    def result(self, timeout: float | None = None) -> Any:
        self.simulator.wait_until(self.ready)
        return self.value


def simulate(
    read: float, map_: float, train: float, workers: int, depth: int, batches: int
) -> list[SimulatedThread]:
    """Train on `source.map(f, workers).prefetch(depth)`, given what each part takes for a batch.

    A `workers` or `depth` of 0 leaves that feature out. The first thread is the training loop.

    >>> [simulate(1, 2, 3, workers=0, depth=depth, batches=10)[0].now for depth in (0, 1)]
    [60, 33]
    """
    simulator = _Simulator()
    source = (simulator.work("read", read, batch) for batch in range(1, batches + 1))

    def transform(batch: int) -> int:
        return simulator.work("map", map_, batch)

    ready: Iterator[int] = map(transform, source)
    if workers:
        names = [f"map thread {number + 1}" for number in range(workers)]
        ready = threads.parallel_map(transform, source, workers, simulator.pool(names))
    if depth:
        futures = (_Future(batch, simulator.running.now, simulator) for batch in ready)
        fetched = threads.prefetch(futures, depth, simulator.pool(["prefetch thread"]))
        ready = (future.result() for future in fetched)
    for batch in ready:
        simulator.work("train", train, batch)
    return simulator.threads


def prefetch_timeline(
    read_ms: int = 10, map_ms: int = 30, train_ms: int = 20, workers: int = 0, depth: int = 0
) -> "PrefetchTimeline":
    """Show eight batches being read, mapped and trained on, on a simulated clock.

    `workers` is the map's `num_parallel_calls` and `depth` is prefetch's. 0 leaves either out.

    >>> dp.widgets.prefetch_timeline(depth=1)
    Prefetch timeline: 8 batches in 340 simulated ms
    """
    where = "prefetch_timeline"
    return PrefetchTimeline(
        read=growing_slider(where, "read_ms", read_ms, 1, 60, "Read (ms)"),
        map_=growing_slider(where, "map_ms", map_ms, 1, 60, "Map (ms)"),
        train=growing_slider(where, "train_ms", train_ms, 1, 60, "Train (ms)"),
        workers=growing_slider(where, "workers", workers, 0, 6, "Map threads"),
        depth=growing_slider(where, "depth", depth, 0, 4, "Prefetch"),
    )


class PrefetchTimeline(Explorer):
    """Sliders for the three costs, the map's threads and the prefetch depth, above a timeline."""

    def draw(self, read: int, map_: int, train: int, workers: int, depth: int) -> list[Part]:
        self.threads = simulate(read, map_, train, workers, depth, BATCHES)
        total, plain = self.threads[0].now, BATCHES * (read + map_ + train)
        lanes = [
            (thread.name, [_block(job, plain) for job in thread.jobs]) for thread in self.threads
        ]
        lanes[0][1].extend(_waits(self.threads[0].jobs))
        legend = [f"{swatch(tint(c), name[0].upper())} {name}" for name, c in _COLORS.items()]
        legend += [f"{swatch(*WAITING)} wait", "Numbers count batches. The clock is simulated."]
        parallel = f", num_parallel_calls={workers}" if workers else ""
        return [
            Code(f"batches.map(prepare{parallel})" + (f".prefetch({depth})" if depth else "")),
            Html(lanes_html(lanes, plain, "ms")),
            Html(" &emsp;".join(legend)),
            f"{BATCHES} batches take {total:,} ms, and the model trains for "
            f"{BATCHES * train / total:.0%} of that. {_limit(read, map_, train, workers, depth)}"
            + _slow_start(read, map_, train, workers, depth),
        ]

    def describe(self) -> str:
        return f"Prefetch timeline: {BATCHES} batches in {self.threads[0].now:,} simulated ms"

    def picture(self) -> Figure:
        figure = new_figure(7, 1 + 0.35 * len(self.threads))
        axes = figure.subplots()
        for row, thread in enumerate(self.threads):
            for start, end, activity, _ in thread.jobs:
                color = tint(_COLORS[activity])
                axes.barh(row, end - start, left=start, color=color, edgecolor="white")
                axes.text((start + end) / 2, row, activity[0].upper(), ha="center", va="center")
        axes.set_yticks(range(len(self.threads)), [thread.name for thread in self.threads])
        axes.set(
            xlabel="simulated ms (R read, M map, T train)", ylim=(len(self.threads) - 0.5, -0.5)
        )
        return figure


def _block(job: Job, length: float) -> Block:
    has_room = job.end - job.start > length / 40
    text = job.activity[0].upper() + (str(job.batch) if has_room else "")
    return Block(job.start, job.end, tint(_COLORS[job.activity]), text)


def _waits(jobs: list[Job]) -> list[Block]:
    gaps = [(0.0, jobs[0].start), *((one.end, other.start) for one, other in pairwise(jobs))]
    return [Block(start, end, *WAITING) for start, end in gaps if end > start]


def _slow_start(read: int, map_: int, train: int, workers: int, depth: int) -> str:
    """Explain it when fewer threads would finish this short run sooner."""
    *fewer, loop = (simulate(read, map_, train, n, depth, BATCHES)[0] for n in range(workers + 1))
    if all(other.now >= loop.now for other in fewer):
        return ""
    start = next(job.start for job in loop.jobs if job.activity == "train")
    return (
        " With fewer threads, this short run would be faster. The map reads a batch for each "
        f"thread, and one more, before it gives the first one, so training starts at {start:,} ms. "
        "That delay happens only once in each epoch."
    )


def _limit(read: int, map_: int, train: int, workers: int, depth: int) -> str:
    """Say what limits the speed of a long run, by trying what each change would gain."""

    def pace(workers: int, depth: int) -> float:
        jobs = simulate(read, map_, train, workers, depth, batches=200)[0].jobs
        ends = [job.end for job in jobs if job.activity == "train"]
        return round((ends[160] - ends[40]) / 120, 1)

    now = pace(workers, depth)
    cannot = "A deeper prefetch cannot help" if depth else "Prefetch cannot help"
    if now <= train:
        reason = "Training is the bottleneck, so the pipeline cannot make a long run faster."
    elif pace(workers, depth + 1) < now:
        reason = "The pipeline waits while the model trains. More prefetch overlaps them."
    elif now <= read:
        reason = f"{cannot}, and map threads cannot either: reading is the bottleneck."
    else:
        reason = f"{cannot}: batches are not made any faster. More map threads can."
    return f"A long run takes {now:g} ms for each batch. {reason}"


# Files of unequal length, read in turns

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
