"""`prefetch` and the other ways to work ahead on threads. Elements and errors keep their order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run, Submit
from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.elements import Element

AUTOTUNE_THREADS = min(max(os.cpu_count() or 1, 2), 16)  # one for each core, as in TensorFlow
AUTOTUNE_DEPTH = 2
_SLOW_SECONDS = 0.0005  # a quicker call costs less than handing it to a thread
_SLOW_CALLS = 3  # in a row, since any one call can be slow by chance
_PARALLEL_CALLS = 1000  # then one is timed again, in case the machine was only busy
_WAIT_SECONDS = 0.1  # on Windows, Ctrl-C takes effect only when a wait ends

Item = TypeVar("Item")


class _End(NamedTuple):
    """Takes the place of an element when the input has ended or failed."""

    error: BaseException | None = None


def prefetch(elements: Iterator[Element], depth: int, on_thread: Submit) -> Iterator[Element]:
    """Have another thread keep up to `depth` elements ready.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> with ThreadPoolExecutor(1) as pool:
    ...     "".join(prefetch(iter("abc"), 2, pool.submit))
    'abc'
    """
    ready: SimpleQueue[Element] = SimpleQueue()
    on_thread(_fetch, elements, depth, ready.put)
    while not isinstance(element := _next_in(ready), _End):
        on_thread(_fetch, elements, 1, ready.put)  # one taken, so there is room for one more
        yield element
    if element.error:
        raise element.error


def _next_in(queue: SimpleQueue[Element]) -> Element:
    while True:
        try:
            return queue.get(timeout=_WAIT_SECONDS)
        except Empty:
            pass


def result_of(future: Any) -> Any:
    """Wait for a future's result in short steps, so that Ctrl-C can interrupt the wait.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> with ThreadPoolExecutor(1) as pool:
    ...     result_of(pool.submit(abs, -1))
    1
    """
    while True:
        try:
            return future.result(_WAIT_SECONDS)
        except TimeoutError:
            if future.done():  # it has just ended, or the task itself raised this error
                return future.result()


def prefetch_stage(source: Stage, buffer_size: Any) -> Stage:
    """Build `Dataset.prefetch`."""
    size = integer("prefetch", "buffer_size", buffer_size, minimum=AUTOTUNE)
    depth = AUTOTUNE_DEPTH if size == AUTOTUNE else size

    def produce(run: Run) -> Iterator[Element]:
        if depth == 0:
            return run.input()
        on_thread = run.threads(1)
        return prefetch(run.input(), depth, on_thread)

    effect, length = effects.Prefetch(depth=depth), source.cardinality
    return source.then("prefetch", {"buffer_size": size}, produce, effect, cardinality=length)


def _fetch(elements: Iterator[Element], count: int, deliver: Callable[[Any], None]) -> None:
    try:
        for _ in range(count):
            deliver(next(elements))
    except StopIteration:
        deliver(_End())
    except BaseException as error:
        deliver(_End(error))


def parallel_map(
    function: Callable[[Item], Element], items: Iterator[Item], workers: int, on_thread: Submit
) -> Iterator[Element]:
    """Keep `workers` calls running, and give their results in the order of the input.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> with ThreadPoolExecutor(2) as pool:
    ...     "".join(parallel_map(str.upper, iter("abc"), 2, pool.submit))
    'ABC'
    """
    for call in look_ahead((on_thread(function, item) for item in items), workers):
        yield result_of(call)


def tuned_map(
    function: Callable[[Item], Element], items: Iterator[Item], on_thread: Submit
) -> Iterator[Element]:
    """Make the calls on this thread for as long as they are quick, and then in parallel.

    >>> "".join(tuned_map(str.upper, iter("ab"), on_thread=None))
    'AB'
    """
    slow_calls = 0
    for item in items:
        started = perf_counter()
        result = function(item)
        slow_calls = slow_calls + 1 if perf_counter() - started > _SLOW_SECONDS else 0
        yield result
        if slow_calls >= _SLOW_CALLS:
            started_calls = AUTOTUNE_THREADS + AUTOTUNE_DEPTH  # so that no thread waits for work
            next_items = islice(items, _PARALLEL_CALLS)
            yield from parallel_map(function, next_items, started_calls, on_thread)


def look_ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """Stay `count` items ahead of the reader, so that work which they start overlaps.

    >>> letters = iter("abcd")
    >>> next(look_ahead(letters, 2)), next(letters)
    ('a', 'd')
    """
    waiting: deque[Item] = deque()
    try:
        for item in items:
            waiting.append(item)
            if len(waiting) > count:
                yield waiting.popleft()
    except Exception:
        yield from waiting  # these came before the failure
        raise
    yield from waiting


def read_ahead(elements: Iterator[Element], count: int, on_thread: Submit) -> Iterator[Element]:
    """Start reading now, and stay `count` elements ahead. Many inputs can share the threads.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> with ThreadPoolExecutor(2) as pool:
    ...     "".join(read_ahead(iter("abc"), 2, pool.submit))
    'abc'
    """

    def read_block() -> list[Element]:
        block: list[Element] = []
        _fetch(elements, count, block.append)
        return block

    def blocks(coming: Any) -> Iterator[Element]:
        while not isinstance((block := result_of(coming))[-1], _End):
            coming = on_thread(read_block)
            yield from block
        *last, end = block
        yield from last
        if end.error:
            raise end.error

    return blocks(on_thread(read_block))


def tunable(where: str, name: str, value: Any) -> int | None:
    """Check an argument that is a positive number, `AUTOTUNE`, or `None` for its default.

    >>> tunable("map", "num_parallel_calls", dp.AUTOTUNE)
    -1
    """
    number = optional_integer(where, name, value)
    return number if number == AUTOTUNE else optional_integer(where, name, number, minimum=1)
