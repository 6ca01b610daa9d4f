"""Find where a pipeline's time goes, from a log of what each thread does at every moment.

A thread is always inside one innermost stage, and its time counts for that stage alone.
"""

import threading
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import ceil, inf
from typing import Any, NamedTuple
from weakref import WeakSet

from datapipe_lib.dataset import DryRun, Observer, Run, Stage
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.run import INNER
from datapipe_lib.elements import Element

IDLE, STEP = 0, 1  # what a thread does outside all stages; the stages are numbered from 2
_DRAWN_MOMENTS = 300
_SAMPLED_MOMENTS = 3000


@dataclass
class TimedStage:
    """One place in the pipeline. All datasets that an `interleave` makes have the same places."""

    number: int
    place: tuple[int, ...]
    first: Stage
    last: Stage


class ThreadLog:
    """Slice `i` of a thread's time ends at `ends[i]`, and went to the stage `doing[i]`.

    A negative number means that the stage was waiting for its own threads.

    >>> log = ThreadLog(owner=IDLE, clock=iter([1.0, 3.0]).__next__)
    >>> log.note(IDLE), log.note(STEP), log.totals[STEP]
    (1.0, 3.0, 2.0)
    """

    def __init__(self, owner: int, clock: Callable[[], float]) -> None:
        self.owner, self.clock = owner, clock
        self.ends, self.doing = array("d"), array("i")
        self.inside = [IDLE]
        self.totals: dict[int, float] = defaultdict(float)
        self.given: Counter[int] = Counter()
        self.asked: dict[int, float] = defaultdict(float)  # seconds from request to answer

    def note(self, activity: int) -> float:
        """Note that the time since the last call was spent on `activity`. Return the time now."""
        now = self.clock()
        if self.ends:
            self.totals[activity] += now - self.ends[-1]
        self.ends.append(now)
        self.doing.append(activity)
        return now


class Recorder(Observer):
    """Keeps a `ThreadLog` for each thread, and ends its dry run once `seconds` have passed."""

    def __init__(self, clock: Callable[[], float], seconds: float) -> None:
        self.clock, self.deadline, self.dry_run = clock, clock() + seconds, DryRun(self)
        self.stages: dict[tuple[tuple[int, ...], str], TimedStage] = {}
        self.logs: list[ThreadLog] = []
        self._delegating: WeakSet[Run] = WeakSet()  # have handed work to threads
        self._above_threads: WeakSet[Run] = WeakSet()
        self._local, self._lock = threading.local(), threading.Lock()

    def log(self, owner: int = IDLE) -> ThreadLog:
        """Give this thread's log. `owner` is the stage that started the thread."""
        if not hasattr(self._local, "log"):
            self._local.log = ThreadLog(owner, self.clock)
            self.logs.append(self._local.log)
        return self._local.log

    def in_reading_order(self) -> list[TimedStage]:
        """List a stage's inputs, then the datasets that it makes, then the stage."""
        return sorted(
            self.stages.values(),
            key=lambda each: (*(1e9 if turn == INNER else turn for turn in each.place), inf),
        )

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        if run.parent and run.place[-1] == INNER and run.parent.stage.inputs:
            # Even a parallel interleave calls its function on this thread. That was not waiting.
            self.log().note(self._number(run.parent))
        return self._timed(run, self._number(run), elements)

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        number = self._number(run)
        if run not in self._delegating:
            self._begin_delegating(run, number)

        def timed(*arguments: Any) -> Any:
            log = self.log(number)
            log.note(IDLE)
            log.inside.append(number)
            try:
                return task(*arguments)
            finally:
                log.note(log.inside.pop())

        return timed

    def _begin_delegating(self, run: Run, number: int) -> None:
        """From now on the stage works on its threads, and on its reader's it only waits."""
        self._delegating.add(run)
        if (log := self.log()).inside[-1] == number:
            log.note(number)
            log.inside[-1] = -number
        reader: Run | None = run
        while reader:
            self._above_threads.add(reader)
            reader = reader.parent

    def _timed(self, run: Run, number: int, elements: Iterator[Element]) -> Iterator[Element]:
        while True:
            log = self.log()
            asked = log.note(log.inside[-1])
            if asked > self.deadline:
                self.dry_run.budget = 0
            log.inside.append(-number if run in self._delegating else number)
            try:
                element = next(elements)
            except BaseException as ending:
                if run in self._above_threads:  # a stage that ends waits for those threads to stop
                    log.inside[-1] = -number
                if isinstance(ending, StopIteration):
                    return
                raise
            finally:
                log.asked[number] += log.note(log.inside.pop()) - asked
            log.given[number] += 1
            yield element

    def _number(self, run: Run) -> int:
        with self._lock:
            fresh = TimedStage(len(self.stages) + 2, run.place, run.stage, run.stage)
            stage = self.stages.setdefault((run.place, run.stage.name), fresh)
        stage.last = run.stage
        return stage.number


# From the logs to times and to a timeline


class StageTime(NamedTuple):
    """One stage's seconds, added up over all threads.

    `own` is its work, and `waiting` the time in which it was asked for an element but needed
    its inputs or its threads. `delay` is how much of the loop's wait for data it caused.
    """

    name: str
    label: str
    elements: int
    own: float
    waiting: float
    delay: float
    threads: int  # that it started itself
    place: tuple[int, ...]  # as in `Run`
    stage: Stage


class Span(NamedTuple):
    """From `start` to `end`, a thread did `activity`: a stage's index, "step" or "wait"."""

    start: float
    end: float
    activity: int | str


def _samples(log: ThreadLog, began: float, ended: float, count: int) -> Iterator[tuple[int, int]]:
    """Of `count` even moments, number those in the thread's life, each with the slice it is in."""
    tick = (ended - began) / count
    if tick > 0 and log.ends:
        first, last = (ceil((log.ends[end] - began) / tick - 0.5) for end in (0, -1))
        for moment in range(max(first, 0), min(last, count)):
            index = bisect_left(log.ends, began + (moment + 0.5) * tick)
            yield moment, min(index, len(log.ends) - 1)


def stretches(log: ThreadLog, began: float, ended: float) -> Iterator[tuple[float, float, int]]:
    """Give a start, an end and an activity for each stretch that is long enough to draw.

    >>> log = ThreadLog(IDLE, clock=iter([0, 100, 200]).__next__)
    >>> _ = log.note(IDLE), log.note(STEP), log.note(STEP)
    >>> list(stretches(log, began=0, ended=300))
    [(0.0, 100.0, 1), (100.0, 200.0, 1)]
    """
    tick = (ended - began) / _DRAWN_MOMENTS

    def block(sample: tuple[int, int]) -> tuple[int, int | None]:
        index = sample[1]
        stands_alone = log.ends[index] - log.ends[index - 1] > 2 * tick
        return log.doing[index], index if stands_alone else None

    for (activity, _), samples in groupby(_samples(log, began, ended, _DRAWN_MOMENTS), block):
        moments = [moment for moment, _ in samples]
        if activity != IDLE:
            yield moments[0] * tick, (moments[-1] + 1) * tick, activity


def delays(logs: list[ThreadLog], began: float, ended: float) -> dict[int, float]:
    """Share the time that the first thread spent in the pipeline among the stages.

    A wait for a stage's threads goes to whatever those threads were doing meanwhile.

    >>> loop = ThreadLog(IDLE, clock=iter([0, 5]).__next__)
    >>> worker = ThreadLog(owner=3, clock=iter([0, 5]).__next__)
    >>> _ = loop.note(IDLE), loop.note(-3), worker.note(IDLE), worker.note(2)
    >>> dict(delays([loop, worker], began=0, ended=5))
    {2: 5.0}
    """
    busy: dict[tuple[int, int], list[int]] = defaultdict(list)  # by moment, and threads' owner
    for log in logs:
        for moment, index in _samples(log, began, ended, _SAMPLED_MOMENTS):
            if log.doing[index] != IDLE:
                busy[moment, log.owner].append(log.doing[index])

    def causes(activity: int, moment: int, share: float) -> Iterator[tuple[int, float]]:
        behind = busy[moment, -activity] if activity < 0 else []
        if not behind:  # its own work, or the time that it takes to wake a thread
            yield abs(activity), share
        for each in behind:
            yield from causes(each, moment, share / len(behind))

    delay_of: dict[int, float] = defaultdict(float)
    for activity, seconds in logs[0].totals.items():
        if activity > STEP:
            delay_of[activity] += seconds
        elif activity < 0:
            moments = [n for n in range(_SAMPLED_MOMENTS) if busy[n, IDLE] == [activity]]
            shares: dict[int, float] = defaultdict(float)
            for moment in moments:
                for cause, share in causes(activity, moment, 1):
                    shares[cause] += share
            for cause, share in shares.items():
                delay_of[cause] += seconds * share / len(moments)
    return delay_of


def stage_times(recorder: Recorder, began: float, ended: float) -> list[StageTime]:
    """Add up the logs for each stage.

    >>> recorder = Recorder(clock=lambda: 0.0, seconds=1)
    >>> _ = list(recorder.dry_run.at(dp.Dataset.range(4).batch(2).stage))
    >>> [(stage.label, stage.elements) for stage in stage_times(recorder, 0, 0)]
    [('range(4)', 4), ('batch(2)', 2)]
    """
    logs, delay_of = recorder.logs, delays(recorder.logs, began, ended)
    times = []
    for stage in recorder.in_reading_order():
        number, name, text = stage.number, stage.first.name, label(stage.first)
        readers = [log for log in logs if log.owner != number]
        times.append(
            StageTime(
                name,
                label=text if text == label(stage.last) else f"{name}(…)",
                elements=sum(log.given[number] for log in logs),
                own=sum(log.totals[number] for log in logs),
                waiting=max(sum(log.asked[number] - log.totals[number] for log in readers), 0),
                delay=delay_of[number],
                threads=len(logs) - len(readers),
                place=stage.place,
                stage=stage.first,
            )
        )
    return times


def timeline(recorder: Recorder, began: float, ended: float) -> list[tuple[str, list[Span]]]:
    """Give each thread's name, and samples of what it did."""
    stages, logs = recorder.in_reading_order(), recorder.logs
    names: dict[int, int | str] = {each.number: i for i, each in enumerate(stages)}
    names[STEP] = "step"
    lanes = [("your loop", logs[0])]
    for stage in reversed(stages):
        own = [log for log in logs if log.owner == stage.number]
        name = f"{stage.first.name} thread"
        lanes += [(f"{name} {n}" if len(own) > 1 else name, log) for n, log in enumerate(own, 1)]
    return [
        (name, [Span(a, b, names.get(what, "wait")) for a, b, what in stretches(log, began, ended)])
        for name, log in lanes
    ]
