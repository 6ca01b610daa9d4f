"""Bounded queues that pass elements between threads, and how a thread waits for one."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.elements import Element, frozen, map_structure, stack, unstack
from datapipe_lib.elements.values import to_leaf
from datapipe_lib.errors import (
    CancelledError,
    FailedPreconditionError,
    InvalidArgumentError,
    OutOfRangeError,
)
from datapipe_lib.random.philox import random_words
from datapipe_lib.random.seeds import shuffle_seeds

TIMEOUT = 5.0
_POLL_SECONDS = 0.05  # between checks of the stop signal. Windows delivers Ctrl-C only then.


class Worker(threading.Thread):
    """A queue runner's thread. It waits with no time limit, until `should_stop()`."""

    def __init__(
        self, work: Callable[[], None], name: str, should_stop: Callable[[], bool]
    ) -> None:
        super().__init__(target=work, name=name, daemon=True)
        self.should_stop = should_stop
        self.waiting = False

    def wait(self, attempt: Callable[[float], bool]) -> None:
        self.waiting = True
        try:
            while not attempt(_POLL_SECONDS):
                if self.should_stop():
                    raise CancelledError("The coordinator has asked this thread to stop.")
        finally:
            self.waiting = False


def wait(attempt: Callable[[float], bool], timeout: float | None, problem: str) -> None:
    """Call `attempt(seconds)` until it succeeds, or until no worker has worked for `timeout`.

    >>> wait(threading.Event().wait, timeout=0, problem="Nobody sets this event.")
    Traceback (most recent call last):
    datapipe_lib.errors.FailedPreconditionError: Nobody sets this event.
    """
    thread = threading.current_thread()
    if isinstance(thread, Worker):
        return thread.wait(attempt)
    last_activity = monotonic()
    while not attempt(_POLL_SECONDS):
        if any(isinstance(each, Worker) and not each.waiting for each in threading.enumerate()):
            last_activity = monotonic()
        elif timeout is not None and monotonic() - last_activity >= timeout:
            raise FailedPreconditionError(problem)


@contextmanager
def turn(lock: "threading.Lock", timeout: float | None, problem: str) -> Iterator[None]:
    """Hold `lock` during a `with` block. If another thread holds it, call `wait` first."""
    if not lock.acquire(blocking=False):
        wait(lambda seconds: lock.acquire(timeout=seconds), timeout, problem)
    try:
        yield
    finally:
        lock.release()


class FIFOQueue:
    """First in, first out. A thread waits to put while it is full, and to take while it is empty.

    Waiting fails after `timeout` seconds in which no queue runner worked. `None` means no limit.

    >>> queue = dp.queues.FIFOQueue(capacity=5)
    >>> queue.enqueue_many([1, 2, 3])
    >>> queue.close()
    >>> queue.dequeue(), list(queue)
    (np.int32(1), [np.int32(2), np.int32(3)])
    """

    min_after_dequeue = 0

    def __init__(self, capacity: int, name: str = "queue", timeout: float | None = TIMEOUT) -> None:
        self.capacity = integer(type(self).__name__, "capacity", capacity, minimum=1)
        self.name, self.timeout = name, timeout
        self.runners: list[Any] = []  # each `QueueRunner` that fills it
        self.error: BaseException | None = None  # what ended the input, if not its real end
        self.observer: Callable[[str, FIFOQueue, Element], None] | None = None
        self._items: Any = deque()
        self._changed = threading.Condition()
        self._taking = threading.Lock()
        self._closed = self._cancelled = False
        self._pending = 0  # calls that began to put before the queue was closed
        self._owner = threading.current_thread()

    def enqueue(self, element: Element) -> None:
        """Put one element in: a value, or a tuple or dict of values."""
        self._put([_stored(element)])

    def enqueue_many(self, elements: Element) -> None:
        """Put in each row of an array, or of a tuple or dict of arrays."""
        self._put(list(unstack(_stored(elements))))

    def dequeue(self) -> Element:
        """Take one element out. Raise `OutOfRangeError` once the queue is closed and empty."""
        return self._take(1, at_least=1)[0]

    def dequeue_many(self, n: int) -> Element:
        """Take `n` elements and stack them. If a closed queue has fewer, they stay in it."""
        n = integer("dequeue_many", "n", n, minimum=1)
        return stack(self._take(n, at_least=n))

    def dequeue_up_to(self, n: int) -> Element:
        """Like `dequeue_many`, but a closed queue gives what it has left."""
        return stack(self._take(integer("dequeue_up_to", "n", n, minimum=1), at_least=1))

    def close(
        self, cancel_pending_enqueues: bool = False, error: BaseException | None = None
    ) -> None:
        """Say that nothing more will come. An `error` is raised in place of `OutOfRangeError`."""
        with self._changed:
            if not self._closed:
                self._closed, self.error = True, error
                self._report("close")
            self._cancelled |= cancel_pending_enqueues
            self._changed.notify_all()

    def size(self) -> int:
        """Count the elements in the queue now."""
        return len(self._items)

    def is_closed(self) -> bool:
        """Say whether `close` has been called."""
        return self._closed

    def __iter__(self) -> Iterator[Element]:
        return until_the_end(self.dequeue)

    def __repr__(self) -> str:
        state = f"{self.size()} of {self.capacity}" + (", closed" if self._closed else "")
        return f"<{type(self).__name__} {self.name!r}: {state}>"

    def _pick(self) -> Element:
        return self._items.popleft()

    def _put(self, elements: list[Element]) -> None:
        with self._changed:
            if self._closed:
                raise CancelledError(f"The queue {self.name!r} is closed: nothing can be put in.")
            self._pending += 1
            try:
                for element in elements:
                    self._wait_for_room(element)
                    self._items.append(element)
                    self._report("put", element)
                    self._changed.notify_all()
            finally:
                self._pending -= 1
                self._changed.notify_all()

    def _take(self, count: int, at_least: int) -> list[Element]:
        taken: list[Element] = []
        with turn(self._taking, self.timeout, _STAYS_EMPTY.format(self.name)), self._changed:
            try:
                while len(taken) < count and self._wait_for_element():
                    taken.append(self._pick())
                    self._report("take", taken[-1])
                    self._changed.notify_all()
                if len(taken) < at_least:
                    raise self.error or OutOfRangeError(
                        f"The queue {self.name!r} is closed and has too few elements "
                        f"(requested {count}, current size {len(taken)})."
                    )
            except BaseException:  # even an interrupted call loses nothing
                for element in reversed(taken):
                    self._items.insert(0, element)
                    self._report("put_back", element)
                raise
        return taken

    def _wait_for_room(self, element: Element) -> None:
        if self.size() >= self.capacity:
            # A thread that feeds the queue for its owner may have to wait for a long time.
            timeout = self.timeout if threading.current_thread() is self._owner else None
            self._report("full", element)
            self._wait(lambda: self.size() < self.capacity or self._cancelled, timeout, _STAYS_FULL)
        if self._cancelled:
            raise CancelledError(f"The queue {self.name!r} was closed while a thread waited.")

    def _wait_for_element(self) -> bool:
        if not self._can_take():
            if self.runners and not any(runner.started for runner in self.runners):
                raise FailedPreconditionError(_UNSTARTED.format(self.name))
            self._report("empty")
            self._wait(self._can_take, self.timeout, _STAYS_EMPTY)
        return bool(self._items)

    def _can_take(self) -> bool:
        return self.size() > self.min_after_dequeue or (self._closed and not self._pending)

    def _wait(self, ready: Callable[[], bool], timeout: float | None, problem: str) -> None:
        wait(partial(self._changed.wait_for, ready), timeout, problem.format(self.name))

    def _report(self, action: str, element: Element = None) -> None:
        if self.observer:
            self.observer(action, self, element)


class RandomShuffleQueue(FIFOQueue):
    """Gives out a random element, but only if `min_after_dequeue` stay in, or it is closed.

    >>> queue = dp.queues.RandomShuffleQueue(capacity=10, min_after_dequeue=2, seed=3)
    >>> queue.enqueue_many(np.arange(8))
    >>> queue.dequeue_many(3)
    array([7, 3, 4])
    """

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        seed: int | None = None,
        name: str = "queue",
        timeout: float | None = TIMEOUT,
    ) -> None:
        super().__init__(capacity, name, timeout)
        where = type(self).__name__
        self.min_after_dequeue = integer(where, "min_after_dequeue", min_after_dequeue, minimum=0)
        if self.min_after_dequeue >= self.capacity:
            raise InvalidArgumentError(
                f"{where}: min_after_dequeue ({min_after_dequeue}) must be less than capacity "
                f"({capacity}), or nothing could ever be taken out."
            )
        self._items = []  # unlike a deque, a list is quick to reach in the middle
        self._words = seeded_words(where, seed)

    def _pick(self) -> Element:
        items = self._items
        pick = next(self._words) % len(items)
        items[pick], items[-1] = items[-1], items[pick]
        return items.pop()


def until_the_end(take: Callable[[], Element]) -> Iterator[Element]:
    """Yield what `take` gives, until it raises `OutOfRangeError`."""
    with suppress(OutOfRangeError):
        while True:
            yield take()


def seeded_words(where: str, seed: int | None) -> Iterator[int]:
    """Give the random words that TensorFlow draws for an operation with this seed."""
    return random_words(*shuffle_seeds(optional_integer(where, "seed", seed)))


def _stored(element: Any) -> Element:
    return frozen(map_structure(to_leaf, element))


_UNSTARTED = (
    "Nothing fills the queue {!r}: its threads were never started. Call start_queue_runners first."
)
_STAYS_EMPTY = (
    "Nothing fills the queue {!r}, so waiting would never end. Enqueue more first, close the "
    "queue, or give it a QueueRunner and call start_queue_runners. If a thread of your own fills "
    "it slowly, make the queue with timeout=None."
)
_STAYS_FULL = (
    "The queue {!r} is full and nothing empties it, so waiting would never end. Dequeue first, "
    "or raise its capacity. If a thread of your own empties it slowly, make it with timeout=None."
)
