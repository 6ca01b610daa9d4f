"""Look at all threads at the same moments: to draw them, and to see who held up whom."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from math import ceil

from datapipe_lib.insight.timing.log import IDLE, STEP, ThreadLog

_DRAWN_MOMENTS = 300
_BLAMED_MOMENTS = 3000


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
    >>> _ = log.book(IDLE), log.book(STEP), log.book(STEP)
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
    >>> _ = loop.book(IDLE), loop.book(-3), worker.book(IDLE), worker.book(2)
    >>> dict(delays([loop, worker], began=0, ended=5))
    {2: 5.0}
    """
    busy: dict[tuple[int, int], list[int]] = defaultdict(list)  # by moment, and threads' owner
    for log in logs:
        for moment, index in _samples(log, began, ended, _BLAMED_MOMENTS):
            if log.doing[index] != IDLE:
                busy[moment, log.owner].append(log.doing[index])

    def causes(activity: int, moment: int, share: float) -> Iterator[tuple[int, float]]:
        behind = busy[moment, -activity] if activity < 0 else []
        if not behind:  # its own work, or the time that it takes to wake a thread
            yield abs(activity), share
        for each in behind:
            yield from causes(each, moment, share / len(behind))

    blamed: dict[int, float] = defaultdict(float)
    for activity, seconds in logs[0].totals.items():
        if activity > STEP:
            blamed[activity] += seconds
        elif activity < 0:
            moments = [n for n in range(_BLAMED_MOMENTS) if busy[n, IDLE] == [activity]]
            shares: dict[int, float] = defaultdict(float)
            for moment in moments:
                for cause, share in causes(activity, moment, 1):
                    shares[cause] += share
            for cause, share in shares.items():
                blamed[cause] += seconds * share / len(moments)
    return blamed
