"""How a thread waits here: it can always be stopped, and it gives up when no help can come."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from datapipe_lib.errors import CancelledError, FailedPreconditionError

_NAP_SECONDS = 0.05  # between looks at the stop signal. Windows delivers Ctrl-C only then.


class Worker(threading.Thread):
    """A queue runner's thread. It waits for as long as it takes, or until `should_stop()`.

    >>> Worker(print, "reader 1", should_stop=lambda: False).waiting
    False
    """

    def __init__(
        self, work: Callable[[], None], name: str, should_stop: Callable[[], bool]
    ) -> None:
        super().__init__(target=work, name=name, daemon=True)
        self.should_stop = should_stop
        self.waiting = False


def wait(attempt: Callable[[float], bool], timeout: float | None, trouble: str) -> None:
    """Call `attempt(seconds)` until it succeeds, or until no worker has worked for `timeout`.

    >>> wait(threading.Event().wait, timeout=0, trouble="Nobody sets this event.")
    Traceback (most recent call last):
    datapipe_lib.errors.FailedPreconditionError: Nobody sets this event.
    """
    thread = threading.current_thread()
    if isinstance(thread, Worker):
        return _wait_as_worker(thread, attempt)
    last_hope = monotonic()
    while not attempt(_NAP_SECONDS):
        if any(isinstance(each, Worker) and not each.waiting for each in threading.enumerate()):
            last_hope = monotonic()
        elif timeout is not None and monotonic() - last_hope >= timeout:
            raise FailedPreconditionError(trouble)


def _wait_as_worker(worker: Worker, attempt: Callable[[float], bool]) -> None:
    worker.waiting = True
    try:
        while not attempt(_NAP_SECONDS):
            if worker.should_stop():
                raise CancelledError("The coordinator has asked this thread to stop.")
    finally:
        worker.waiting = False


@contextmanager
def turn(lock: "threading.Lock", timeout: float | None, trouble: str) -> Iterator[None]:
    """Hold `lock`, having waited for it in that way.

    >>> with turn(threading.Lock(), None, ""):
    ...     print("one thread at a time")
    one thread at a time
    """
    if not lock.acquire(blocking=False):
        wait(lambda seconds: lock.acquire(timeout=seconds), timeout, trouble)
    try:
        yield
    finally:
        lock.release()
