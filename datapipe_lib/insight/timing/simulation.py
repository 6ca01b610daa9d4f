"""Run the real `prefetch` and `parallel_map` on a simulated clock, so that no time passes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datapipe_lib.dataset import threads
from datapipe_lib.dataset.run import Submit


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

    def result(self) -> Any:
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
