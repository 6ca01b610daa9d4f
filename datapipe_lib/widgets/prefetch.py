"""The prefetch timeline: see which work overlaps, and what limits the speed."""

from itertools import pairwise

import ipywidgets
from matplotlib.figure import Figure

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.insight.timing.simulation import Job, simulate
from datapipe_lib.widgets.explorer import Code, Explorer, Html, Part
from datapipe_lib.widgets.pictures import COLORS, new_figure
from datapipe_lib.widgets.timeline import WAITING, Block, lanes_html, swatch, tint

BATCHES = 8
_COLORS = {"read": COLORS[0], "map": COLORS[1], "train": COLORS[2]}


def prefetch_timeline(
    read_ms: int = 10, map_ms: int = 30, train_ms: int = 20, workers: int = 0, depth: int = 0
) -> "PrefetchTimeline":
    """Show eight batches being read, mapped and trained on, on a simulated clock.

    `workers` is the map's `num_parallel_calls` and `depth` is prefetch's. 0 leaves either out.

    >>> dp.widgets.prefetch_timeline(depth=1)
    Prefetch timeline: 8 batches in 340 simulated ms
    """
    return PrefetchTimeline(
        read=_slider("Read (ms)", "read_ms", read_ms, 1, 60),
        map_=_slider("Map (ms)", "map_ms", map_ms, 1, 60),
        train=_slider("Train (ms)", "train_ms", train_ms, 1, 60),
        workers=_slider("Map threads", "workers", workers, 0, 6),
        depth=_slider("Prefetch", "depth", depth, 0, 4),
    )


def _slider(title: str, name: str, value: int, least: int, most: int) -> ipywidgets.IntSlider:
    value = integer("prefetch_timeline", name, value, minimum=least)
    return ipywidgets.IntSlider(value, min=least, max=max(most, value), description=title)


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
