"""The threads that fill queues, and the coordinator that stops them together."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any, Self

from datapipe_lib._helpers.arguments import function_argument
from datapipe_lib.errors import CancelledError, OutOfRangeError
from datapipe_lib.queues.queue import FIFOQueue, Worker, wait


class Coordinator:
    """A stop signal shared by threads, which also keeps the first error that any of them met.

    Leaving a `with` block calls `request_stop` and `join`.

    >>> names = dp.queues.string_input_producer(["a.csv"])
    >>> with dp.queues.Coordinator() as coord:
    ...     threads = dp.queues.start_queue_runners(names, coord=coord)
    ...     names.dequeue()
    b'a.csv'
    >>> threads[0].is_alive()
    False
    """

    def __init__(
        self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None
    ) -> None:
        clean = clean_stop_exception_types
        self._clean = (OutOfRangeError,) if clean is None else tuple(clean)
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._queues: list[FIFOQueue] = []
        self.error: BaseException | None = None
        self.joined = False

    def should_stop(self) -> bool:
        """Say whether a stop has been requested."""
        return self._stop.is_set()

    def request_stop(self, ex: Any = None) -> None:
        """Ask every thread to stop, and close the queues. `join` will raise the first `ex`."""
        error = ex[1] if isinstance(ex, tuple) else ex  # sys.exc_info() gives a tuple
        with self._lock:
            if not self.should_stop() and not isinstance(error, self._clean):
                self.error = error
            self._stop.set()
            queues = list(self._queues)
        for queue in queues:
            queue.close(cancel_pending_enqueues=True, error=self.error)

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Wait until a stop is requested, and say whether one was."""
        return self._stop.wait(timeout)

    @contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """Turn an exception in the `with` block into a request to stop."""
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        """Have `join` wait for this thread too."""
        self._threads.append(thread)

    def register_queue(self, queue: FIFOQueue) -> None:
        """Have `request_stop` close this queue too."""
        with self._lock:
            self._queues.append(queue)
        if self.should_stop():
            self.request_stop()

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Wait for the threads to end, then raise the error that stopped them, if one did."""
        threads = [*self._threads, *(threads or [])]
        timeout = max((queue.timeout or 0 for queue in self._queues), default=0) or None

        def stopped_or_done(some: list[threading.Thread], seconds: float) -> bool:
            return not any(each.is_alive() for each in some) or self.wait_for_stop(seconds)

        users = [each for each in threads if not isinstance(each, Worker)]
        wait(partial(stopped_or_done, users), None, "")  # no time limit: one may request the stop
        wait(partial(stopped_or_done, threads), timeout, _NOT_ASKED)
        deadline = monotonic() + stop_grace_period_secs
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(deadline - monotonic(), 0))
        self.joined = True
        if self.error:
            raise self.error
        if not ignore_live_threads and (late := {t.name for t in threads if t.is_alive()}):
            raise RuntimeError(
                f"{stop_grace_period_secs} seconds after the request to stop, these threads are "
                f"still running: {', '.join(sorted(late))}. A loop must check should_stop()."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.request_stop()
        self.join()


class QueueRunner:
    """Gives each of `enqueue_ops`, a function that puts something in `queue`, a thread.

    The thread calls it again and again. `OutOfRangeError` means that its input has ended. When
    that has happened in every thread, the queue is closed.

    >>> queue, source = dp.queues.FIFOQueue(2), dp.queues.string_input_producer(["a"], 2)
    >>> runner = dp.queues.QueueRunner(queue, [lambda: queue.enqueue(source.dequeue().upper())])
    >>> with dp.queues.Coordinator() as coord:
    ...     _ = dp.queues.start_queue_runners(source, queue, coord=coord)
    ...     list(queue)
    [b'A', b'A']
    """

    def __init__(self, queue: FIFOQueue, enqueue_ops: Iterable[Callable[[], Any]]) -> None:
        self.queue, self.enqueue_ops = queue, list(enqueue_ops)
        if not self.enqueue_ops:
            raise ValueError("QueueRunner: enqueue_ops is empty. Pass at least one function.")
        for each in self.enqueue_ops:
            function_argument("QueueRunner", "each of enqueue_ops", each)
        self.started = False
        self._working = len(self.enqueue_ops)
        self._lock = threading.Lock()
        queue.runners.append(self)

    def create_threads(self, coord: Coordinator, start: bool = False) -> list[threading.Thread]:
        """Make the threads. A runner runs once, so a second call makes none."""
        if self.started:
            return []
        self.started = True
        coord.register_queue(self.queue)
        threads: list[threading.Thread] = []
        for number, op in enumerate(self.enqueue_ops, 1):
            work = partial(self._work, op, coord)
            threads.append(Worker(work, f"{self.queue.name} thread {number}", coord.should_stop))
            coord.register_thread(threads[-1])
            if start:
                threads[-1].start()
        return threads

    def _work(self, enqueue_op: Callable[[], Any], coord: Coordinator) -> None:
        try:
            while not coord.should_stop():
                enqueue_op()
        except (OutOfRangeError, CancelledError):  # the input ended, or the queue was closed
            with self._lock:
                self._working -= 1
                if not self._working:
                    self.queue.close(error=coord.error)
        except BaseException as error:
            coord.request_stop(error)


def start_queue_runners(*queues: Any, coord: Coordinator) -> list[threading.Thread]:
    """Start the threads that fill these queues or batches. `coord` will stop them.

    >>> names = dp.queues.string_input_producer(["a.csv", "b.csv"], num_epochs=1, shuffle=False)
    >>> with dp.queues.Coordinator() as coord:
    ...     _ = dp.queues.start_queue_runners(names, coord=coord)
    ...     list(names)
    [b'a.csv', b'b.csv']
    """
    if not queues:
        raise TypeError(
            "start_queue_runners: name every queue to fill, as in "
            "start_queue_runners(filenames, batches, coord=coord)."
        )
    runners = [
        runner for each in queues for runner in queue_of(each, "start_queue_runners").runners
    ]
    # Mark all runners as started first, or a thread could find that nothing fills its input queue.
    threads = [thread for runner in runners for thread in runner.create_threads(coord)]
    for thread in threads:
        thread.start()
    return threads


def queue_of(value: Any, where: str) -> FIFOQueue:
    """Give a queue itself, or the one behind `batch` or `shuffle_batch`.

    >>> queue_of(["a.csv"], "read")
    Traceback (most recent call last):
    TypeError: read: expected a queue, but got ['a.csv']. ...
    """
    queue = getattr(value, "queue", value)
    if not isinstance(queue, FIFOQueue):
        raise TypeError(
            f"{where}: expected a queue, but got {value!r:.60}. "
            "string_input_producer(names) makes a queue of file names."
        )
    return queue


_NOT_ASKED = (
    "join would wait for ever: the threads are waiting for room in their queues, and nobody has "
    "asked them to stop. Call request_stop() first."
)
