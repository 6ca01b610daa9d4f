"""What happens when a loop reads a dataset.

1. The loop makes a `Run` for the last stage, and starts it.
2. The stage's `produce` function calls `run.input()`. That makes a `Run` for the stage before it,
   and so on back to the source. The result is a chain of generators.
3. Each `next` of the loop pulls one element through that chain.
4. When the loop ends, fails or stops early, a `Cleanup` stops the threads and closes the files.

Tools that watch, time or examine a pipeline make a `DryRun`, which leaves the dataset as it was.
"""

import threading
from collections.abc import Callable, Generator, Iterator
from copy import copy
from itertools import chain, count
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

from datapipe_lib.dataset.stage import Memory, Stage
from datapipe_lib.elements import Element

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Submit: TypeAlias = Callable[..., "Future[Any]"]  # starts a task on another thread

INNER = -1  # in a run's `place`: a dataset that the stage made while it ran, as `flat_map` does
_LONG_CHAIN = 100


class Run:
    """One pass over one stage.

    `parent` is the run that reads this one. `place` is the path from the last stage to this one:
    the index of the input that was opened at each step. `dry_run` is set when a tool is only
    watching the pipeline, and `on_error` when `ignore_errors` comes later in it.

    >>> [int(x) for x in Run(dp.Dataset.range(3).stage).start()]
    [0, 1, 2]
    """

    def __init__(
        self,
        stage: Stage,
        dry_run: "DryRun | None" = None,
        parent: "Run | None" = None,
        place: tuple[int, ...] = (),
    ) -> None:
        self.stage, self.dry_run, self.parent, self.place = stage, dry_run, parent, place
        self.on_error: Callable[[Exception], None] | None = parent.on_error if parent else None
        self.origins: dict[int, Element] = parent.origins if parent else {}  # see mapping.py
        self.memory = dry_run.memory_of(stage) if dry_run else stage.memory
        self.pass_number = self.memory.next_pass()
        self._has_threads: bool = bool(parent and parent._has_threads)  # its own, or a reader's
        self._cleanup = Cleanup()

    def start(self) -> Iterator[Element]:
        """Give the stage's elements."""
        try:
            elements = self.stage.produce(self)
        except RecursionError as error:
            self._explain(error)
            raise
        if self._needs_supervision():
            elements = self._supervised(elements)
        if not isinstance(elements, Generator):
            return chain(elements)  # like a generator, this frees its input when it ends
        if self.parent:
            self.parent._supervisor()._cleanup.add_input(elements, self._cleanup)
        return self.dry_run.observe(self, elements) if self.dry_run else elements

    def input(self, index: int = 0) -> Iterator[Element]:
        """Begin a new pass over one of the stage's inputs."""
        return Run(self.stage.inputs[index], self.dry_run, self, (*self.place, index)).start()

    def inner(self, stage: Stage) -> Iterator[Element]:
        """Begin a pass over a dataset that the stage has just made, as `flat_map` does."""
        return Run(stage, self.dry_run, self, (*self.place, INNER)).start()

    def threads(self, count: int) -> Submit:
        """Give a function that runs tasks on up to `count` threads, which end with the stage.

        Call this before you open an input that those threads will read, or it cannot be stopped.
        """
        self._has_threads = True
        pool, dry_run = self._cleanup.new_pool(count, f"datapipe-{self.stage.name}"), self.dry_run
        if dry_run is None:
            return pool.submit
        return lambda task, *arguments: pool.submit(dry_run.observer.task(self, task), *arguments)

    def fail(self, error: Exception) -> None:
        """Raise `error`, unless `ignore_errors` comes later in the pipeline: then report it."""
        if self.on_error is None:
            raise error
        self.on_error(error)

    def _needs_supervision(self) -> bool:
        # Supervision costs time for each element, so a plain stage in the middle goes without.
        return bool(self.parent is None or self._has_threads or self.on_error or self.dry_run)

    def _supervisor(self) -> "Run":
        """Give the nearest supervised run: this one, or one that reads it."""
        run = self
        while run.parent and not run._needs_supervision():
            run = run.parent
        return run

    def _supervised(self, elements: Iterator[Element]) -> Generator[Element, None, None]:
        """Pass the elements on until told to stop, and clean up however the pass ends."""
        cleanup = self._cleanup
        try:
            for element in elements:
                if cleanup.stopped:
                    raise Stopped
                yield element
        except Exception as error:
            if isinstance(error, RecursionError):
                self._explain(error)
            if self.on_error is None:
                raise
            self.on_error(error)
        finally:
            cleanup.close(elements)

    def _explain(self, error: RecursionError) -> None:
        if self.parent is None and self.stage.depth > _LONG_CHAIN:
            error.add_note(
                "This dataset is a chain of more stages than Python can nest. To join many "
                "datasets, do not call concatenate in a loop. Write "
                "Dataset.range(len(parts)).flat_map(lambda i: parts[i])."
            )


class Stopped(BaseException):
    """Ends a thread whose elements are no longer needed. `except Exception` does not catch it."""


class Cleanup:
    """The threads that one run started and the generators that it opened, to end them later."""

    def __init__(self) -> None:
        self.stopped = False
        self._inputs: WeakKeyDictionary[Generator[Element, None, None], Cleanup]
        self._inputs = WeakKeyDictionary()  # weak, so that a finished input is forgotten
        self._lock = threading.RLock()
        self._pools: list[ThreadPoolExecutor] = []
        self._thread_ids: set[int] = set()

    def new_pool(self, count: int, name: str) -> "ThreadPoolExecutor":
        """Make a pool of `count` threads."""
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and often not needed

        ids = self._thread_ids
        self._pools.append(ThreadPoolExecutor(count, name, lambda: ids.add(threading.get_ident())))
        return self._pools[-1]

    def add_input(self, elements: Generator[Element, None, None], cleanup: "Cleanup") -> None:
        """Remember an open input, and the `Cleanup` of the run that produces it."""
        with self._lock:
            self._inputs.setdefault(elements, cleanup)
            if self.stopped:
                cleanup.stop()

    def stop(self) -> None:
        """Tell this run and all runs before it to stop at their next element."""
        with self._lock:
            if not self.stopped:
                self.stopped = True
                for cleanup in list(self._inputs.values()):
                    cleanup.stop()

    def close(self, elements: Iterator[Element]) -> None:
        """Stop, wait for the threads, and close the generators, which closes their files."""
        self.stop()
        # The garbage collector may call this on one of our threads, which cannot wait for itself.
        can_wait = not self._owns_current_thread()
        for pool in self._pools:
            pool.shutdown(wait=can_wait, cancel_futures=True)
        if can_wait:
            for each in [elements, *self._inputs]:
                if isinstance(each, Generator):
                    each.close()

    def _owns_current_thread(self) -> bool:
        with self._lock:
            before = list(self._inputs.values())
        return threading.get_ident() in self._thread_ids or any(
            cleanup._owns_current_thread() for cleanup in before
        )


class Observer:
    """Sees the elements between the stages of a `DryRun`. A subclass overrides what it needs.

    >>> class Printer(Observer):
    ...     def elements(self, run, elements):
    ...         for element in elements:
    ...             print(run.stage.name, "gives", element)
    ...             yield element
    >>> _ = list(DryRun(Printer()).at(dp.Dataset.range(2).batch(2).stage))
    range gives 0
    range gives 1
    batch gives [0 1]
    """

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Wrap the elements of one run. They are read on the thread that asks for them."""
        return elements

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a task that a stage gives to one of its threads."""
        return task


class _BudgetSpent(BaseException):
    """Ends the whole pipeline. `ignore_errors` does not catch it."""


class DryRun:
    """Runs pipelines on copies of their pass counts and caches, so the real ones do not change.

    Its first pass gives what the next real pass will give, its second pass the one after that.
    All stages together may give `budget` elements. Then the pass ends, and `cut_short` is set.

    >>> dry_run = DryRun(budget=10)
    >>> len(list(dry_run.at(dp.Dataset.range(3).repeat().stage))), dry_run.cut_short
    (5, True)
    """

    def __init__(self, observer: Observer | None = None, budget: int | None = None) -> None:
        self.observer = observer or Observer()
        self._copies: WeakKeyDictionary[Memory, Memory] = WeakKeyDictionary()
        self.allow(budget)

    def allow(self, budget: int | None) -> None:
        """Start again with a full budget. The copied pass counts and caches stay."""
        self.budget, self.cut_short, self._spent = budget, False, count(1)

    def at(self, stage: Stage) -> Generator[Element, None, None]:
        """Yield one pass of `stage`, or as much as the budget allows."""
        try:
            yield from Run(stage, self).start()
        except _BudgetSpent:
            self.cut_short = True

    def memory_of(self, stage: Stage) -> Memory:
        """Give this dry run's own copy of what the stage remembers."""
        return self._copies.setdefault(stage.memory, copy(stage.memory))

    def observe(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Put the budget and the observer between a stage and its reader."""
        return self.observer.elements(run, self._counted(elements))

    def _counted(self, elements: Iterator[Element]) -> Iterator[Element]:
        try:
            for element in elements:
                if self.budget is not None and next(self._spent) > self.budget:
                    raise _BudgetSpent
                yield element
        finally:
            elements.close()  # type: ignore[attr-defined]
