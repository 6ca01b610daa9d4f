"""Record what every thread of a pipeline is doing, moment by moment.

A thread is always inside one innermost stage, and its time is booked to that stage alone.
"""

import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from datapipe_lib.dataset import Look, Observer, Run, Stage
from datapipe_lib.dataset.run import INNER
from datapipe_lib.elements import Element

IDLE, STEP = 0, 1  # what a thread does outside all stages; the stages are numbered from 2


@dataclass
class Account:
    """One place in the pipeline. The datasets that an `interleave` makes all share theirs."""

    number: int
    place: tuple[int, ...]
    first: Stage
    last: Stage


class ThreadLog:
    """Slice `i` of a thread's time ends at `ends[i]`, and went to the stage `doing[i]`.

    A negative number means that the stage was waiting for its own threads.

    >>> log = ThreadLog(owner=IDLE, clock=iter([1.0, 3.0]).__next__)
    >>> log.book(IDLE), log.book(STEP), log.totals[STEP]
    (1.0, 3.0, 2.0)
    """

    def __init__(self, owner: int, clock: Callable[[], float]) -> None:
        self.owner, self.clock = owner, clock
        self.ends, self.doing = array("d"), array("i")
        self.inside = [IDLE]
        self.totals: dict[int, float] = defaultdict(float)
        self.given: Counter[int] = Counter()
        self.asked: dict[int, float] = defaultdict(float)  # seconds from request to answer

    def book(self, activity: int) -> float:
        """Give the time since the last call to `activity`, and tell the time."""
        now = self.clock()
        if self.ends:
            self.totals[activity] += now - self.ends[-1]
        self.ends.append(now)
        self.doing.append(activity)
        return now


class Recorder(Observer):
    """Keeps a `ThreadLog` for each thread, and ends its `look` once `seconds` have passed.

    >>> recorder = Recorder(clock=lambda: 0.0, seconds=1)
    >>> _ = list(recorder.look.at(dp.Dataset.range(4).batch(2).stage))
    >>> [recorder.logs[0].given[account.number] for account in recorder.accounts.values()]
    [4, 2]
    """

    def __init__(self, clock: Callable[[], float], seconds: float) -> None:
        self.clock, self.deadline, self.look = clock, clock() + seconds, Look(self)
        self.accounts: dict[tuple[tuple[int, ...], str], Account] = {}
        self.logs: list[ThreadLog] = []
        self._delegating: WeakSet[Run] = WeakSet()  # have handed work to threads
        self._above_threads: WeakSet[Run] = WeakSet()
        self._local, self._lock = threading.local(), threading.Lock()

    def log(self, owner: int = IDLE) -> ThreadLog:
        """Give this thread's log. `owner` is the stage that started the thread."""
        try:
            return self._local.log
        except AttributeError:
            self._local.log = ThreadLog(owner, self.clock)
            self.logs.append(self._local.log)
            return self._local.log

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        if run.parent and run.place[-1] == INNER and run.parent.stage.inputs:
            # Even a parallel interleave calls its function on this thread. That was not waiting.
            self.log().book(self._number(run.parent))
        return self._timed(run, self._number(run), elements)

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        number = self._number(run)
        if run not in self._delegating:
            self._begin_delegating(run, number)

        def timed(*arguments: Any) -> Any:
            log = self.log(number)
            log.book(IDLE)
            log.inside.append(number)
            try:
                return task(*arguments)
            finally:
                log.book(log.inside.pop())

        return timed

    def _begin_delegating(self, run: Run, number: int) -> None:
        """From now on the stage works on its threads, and on its reader's it only waits."""
        self._delegating.add(run)
        if (log := self.log()).inside[-1] == number:
            log.book(number)
            log.inside[-1] = -number
        reader: Run | None = run
        while reader:
            self._above_threads.add(reader)
            reader = reader.parent

    def _timed(self, run: Run, number: int, elements: Iterator[Element]) -> Iterator[Element]:
        while True:
            log = self.log()
            asked = log.book(log.inside[-1])
            if asked > self.deadline:
                self.look.budget = 0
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
                log.asked[number] += log.book(log.inside.pop()) - asked
            log.given[number] += 1
            yield element

    def _number(self, run: Run) -> int:
        with self._lock:
            fresh = Account(len(self.accounts) + 2, run.place, run.stage, run.stage)
            account = self.accounts.setdefault((run.place, run.stage.name), fresh)
        account.last = run.stage
        return account.number
