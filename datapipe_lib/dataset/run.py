"""One pass over a recipe: it opens the stages, and leaves no thread or file behind."""

import threading
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from datapipe_lib.dataset.look import Look

Submit: TypeAlias = Callable[..., "Future[Any]"]

INNER = -1  # in a place: not an input, but a dataset that the stage made while it ran


class Stopped(BaseException):
    """Unwinds a thread whose elements nobody wants any more. No `except Exception` holds it up."""


class Run:
    """A stage's share of one pass. Opening an input gives that input a `Run` of its own.

    `place` is the way from the last stage to this one: which input was taken at each step.
    `look` is set when the pass is only being watched, and `on_error` below `ignore_errors`.

    >>> [int(x) for x in Run(dp.Dataset.range(3).stage).start()]
    [0, 1, 2]
    """

    def __init__(
        self,
        stage: Stage,
        look: "Look | None" = None,
        parent: "Run | None" = None,
        place: tuple[int, ...] = (),
    ) -> None:
        self.stage, self.look, self.parent, self.place = stage, look, parent, place
        self.on_error: Callable[[Exception], None] | None = parent.on_error if parent else None
        self.memory = look.memory_of(stage) if look else stage.memory
        self.pass_number = self.memory.next_pass()
        self._is_on_thread: bool = bool(parent and (parent._is_on_thread or parent._pools))
        self._stopped = False
        self._opened: WeakKeyDictionary[Generator[Element, None, None], Run] = WeakKeyDictionary()
        self._opening = threading.RLock()
        self._pools: list[ThreadPoolExecutor] = []
        self._workers: set[int] = set()

    def start(self) -> Iterator[Element]:
        """Give the stage's elements."""
        elements = self.stage.produce(self)
        if self.parent is None or self._is_guarded():
            elements = self._serve(elements)
        if not isinstance(elements, Generator):
            return chain(elements)  # which, like a generator, lets go of its input at the end
        if self.parent:
            self.parent._adopt(elements, self)
        return self.look.observe(self, elements) if self.look else elements

    def input(self, index: int = 0) -> Iterator[Element]:
        """Begin a new pass over one of the stage's inputs."""
        return Run(self.stage.inputs[index], self.look, self, (*self.place, index)).start()

    def inner(self, stage: Stage) -> Iterator[Element]:
        """Begin a pass over a dataset that the stage has just made, as `flat_map` does."""
        return Run(stage, self.look, self, (*self.place, INNER)).start()

    def threads(self, count: int) -> Submit:
        """Give a function that runs tasks on up to `count` threads, which end with the stage.

        Call this before you open an input that those threads will read, or it cannot be stopped.
        """
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and often not needed

        workers, look = self._workers, self.look
        pool = ThreadPoolExecutor(
            count, f"datapipe-{self.stage.name}", lambda: workers.add(threading.get_ident())
        )
        self._pools.append(pool)
        if look is None:
            return pool.submit
        return lambda task, *arguments: pool.submit(look.observer.task(self, task), *arguments)

    def fail(self, error: Exception) -> None:
        """Raise `error`, unless `ignore_errors` comes later in the pipeline: then report it."""
        if self.on_error is None:
            raise error
        self.on_error(error)

    def _is_guarded(self) -> bool:
        """Say whether the elements must go through `_serve`, which costs a little for each."""
        return bool(self._is_on_thread or self._pools or self.on_error or self.look)

    def _adopt(self, elements: Generator[Element, None, None], run: "Run") -> None:
        """Have the nearest stage that goes through `_serve` stop and close `elements`."""
        if self.parent and not self._is_guarded():
            return self.parent._adopt(elements, run)
        with self._opening:
            self._opened.setdefault(elements, run)
            if self._stopped:
                run._stop()

    def _serve(self, elements: Iterator[Element]) -> Generator[Element, None, None]:
        try:
            for element in elements:
                if self._stopped:
                    raise Stopped
                yield element
        except Exception as error:
            if self.on_error is None:
                raise
            self.on_error(error)
        finally:
            self._close(elements)

    def _stop(self) -> None:
        """Tell everything upstream to give up, on whichever thread it runs."""
        with self._opening:
            if not self._stopped:
                self._stopped = True
                for run in list(self._opened.values()):
                    run._stop()

    def _close(self, elements: Iterator[Element]) -> None:
        self._stop()
        # The garbage collector may close us on one of our threads, which cannot wait for itself.
        can_wait = not self._is_working_here()
        for pool in self._pools:
            pool.shutdown(wait=can_wait, cancel_futures=True)
        if can_wait:
            for each in [elements, *self._opened]:
                if isinstance(each, Generator):
                    each.close()

    def _is_working_here(self) -> bool:
        with self._opening:
            upstream = list(self._opened.values())
        return threading.get_ident() in self._workers or any(
            run._is_working_here() for run in upstream
        )
