import contextlib
import itertools
import queue
import random
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import datapipe_lib as dp
from datapipe_lib.dataset import shuffling

END = object()
OURS = "calls the library"


def take_by_counting(elements, count):
    if count:
        for number, element in enumerate(elements, 1):
            yield element
            if number == count:
                return


class WithGenerator:
    def __init__(self, start):
        self.start = start

    def __iter__(self):
        yield from self.start()

    def then(self, stage, *arguments):
        return self.__class__(lambda: stage(self, *arguments))


class WithStageList:
    def __init__(self, start, stages=()):
        self.start, self.stages = start, stages

    def __iter__(self):
        elements = self.start()
        for stage, arguments in self.stages:
            elements = stage(elements, *arguments)
        return iter(elements)

    def then(self, stage, *arguments):
        return type(self)(self.start, (*self.stages, (stage, arguments)))


class ChangesItself(WithStageList):
    def then(self, stage, *arguments):
        self.stages += ((stage, arguments),)
        return self


def stacked(group):
    if isinstance(group[0], tuple):
        return tuple(np.array([row[i] for row in group]) for i in range(len(group[0])))
    return np.array(group)


def batch_by_appending(elements, size):
    group = []
    for element in elements:
        group.append(element)
        if len(group) == size:
            yield stacked(group)
            group = []
    if group:
        yield stacked(group)


def batch_by_sentinel(elements, size):
    elements = iter(elements)
    return map(stacked, iter(lambda: list(itertools.islice(elements, size)), []))


def shuffle_by_replacing(elements, buffer_size, rng, mixes_the_rest=True):
    elements = iter(elements)
    buffer = list(itertools.islice(elements, buffer_size))
    for element in elements:
        slot = rng.integers(buffer_size)
        yield buffer[slot]
        buffer[slot] = element
    if mixes_the_rest:
        rng.shuffle(buffer)
    yield from buffer


def shuffle_the_buffer(elements, buffer_size, rng):
    elements, buffer = iter(elements), []
    while buffer := buffer + list(itertools.islice(elements, buffer_size - len(buffer))):
        rng.shuffle(buffer)
        yield buffer.pop()


def interleave_with_a_list(sources, cycle_length):
    sources, slots, has_more = iter(sources), [None] * cycle_length, True
    while has_more or any(slot is not None for slot in slots):
        for turn in range(cycle_length):
            if slots[turn] is None:
                try:
                    slots[turn] = iter(next(sources))
                except StopIteration:
                    has_more = False
                    continue
            try:
                yield next(slots[turn])
            except StopIteration:
                slots[turn] = None


def interleave_with_a_queue(sources, cycle_length):
    sources, turns = iter(sources), deque([None] * cycle_length)
    while turns:
        slot = turns.popleft()
        if slot is None and (slot := next(sources, None)) is None:
            continue
        element = next(slot := iter(slot), END)
        turns.append(None if element is END else slot)
        if element is not END:
            yield element


def prefetch_with_a_queue(elements, size, hides_errors=False):
    ready, stop = queue.Queue(size), threading.Event()

    def fill():
        try:
            for element in itertools.chain(elements, [END]):
                ready.put((element, None))
                if stop.is_set():
                    return
        except OSError as error:
            ready.put((END, error))

    threading.Thread(target=fill, daemon=True).start()
    try:
        while (pair := ready.get())[0] is not END:
            yield pair[0]
        if pair[1] and not hides_errors:
            raise pair[1]
    finally:
        stop.set()
        with contextlib.suppress(queue.Empty):
            ready.get_nowait()


def prefetch_with_a_list(elements, size):
    elements, pool, futures = iter(elements), ThreadPoolExecutor(1), []
    try:
        while True:
            while len(futures) <= size:
                futures.append(pool.submit(next, elements))
            yield futures.pop(0).result()
    except StopIteration:
        return
    finally:
        pool.shutdown()


def prefetch_without_shutdown(elements, size):
    elements, pool = iter(elements), ThreadPoolExecutor(1)
    futures = deque(pool.submit(next, elements, END) for _ in range(size))
    threading.Timer(3, pool.shutdown).start()  # too late for the check
    while (element := futures.popleft().result()) is not END:
        futures.append(pool.submit(next, elements, END))
        yield element


def our_prefetch(elements, size):
    return dp.Dataset.from_generator(lambda: elements).prefetch(size)


RIGHT = {
    "my_take": [take_by_counting, lambda elements, count: itertools.islice(elements, count)],
    "Pipeline": [WithGenerator, WithStageList],
    "my_batch": [batch_by_appending, batch_by_sentinel],
    "my_shuffle": [shuffle_by_replacing, shuffle_the_buffer],
    "my_interleave": [interleave_with_a_list, interleave_with_a_queue],
    "my_prefetch": [prefetch_with_a_queue, prefetch_with_a_list],
}
WRONG = {
    "my_take": [
        (lambda e, n: list(e)[:n], "only when it is asked"),
        (lambda e, n: dp.Dataset.from_tensor_slices(e).take(n), OURS),
    ],
    "Pipeline": [(ChangesItself, "does not change")],
    "my_batch": [
        (lambda e, n: batch_by_appending(list(e), n), "one batch at a time"),
        (
            lambda e, n: (list(b) if type(b) is tuple else b for b in batch_by_appending(e, n)),
            "tuple",
        ),
        (lambda e, n: dp.Dataset.from_generator(lambda: e).batch(n), OURS),
    ],
    "my_shuffle": [
        (lambda e, n, rng: shuffle_by_replacing(e, n, rng, False), "same orders"),
        (lambda e, n, rng: shuffle_by_replacing(list(e), n, rng), "only enough"),
        (lambda e, n, rng: shuffle_by_replacing(e, n + 1, rng), "not met"),
        (lambda e, n, _: shuffle_the_buffer(e, n, random.Random(random.random())), "only on rng"),
        (lambda e, n, rng: shuffling.shuffle(iter(e), n, iter(rng.integers(99, size=99))), OURS),
    ],
    "my_interleave": [
        (lambda s, n: itertools.chain.from_iterable(s), "another result"),
        (lambda s, n: interleave_with_a_list(list(s), n), "opens only"),
        (lambda s, n: interleave_with_a_list(map(list, s), n), "one element at a time"),
    ],
    "my_prefetch": [
        (lambda e, n: prefetch_with_a_queue(e, 0), "waits for the loop"),
        (lambda e, n: prefetch_with_a_queue(e, n, hides_errors=True), "an error reaches"),
        (prefetch_without_shutdown, "the thread ends"),
        (our_prefetch, OURS),
    ],
}
EQUIVALENT = {"Pipeline": {"drop iter #2": "A stage takes any iterable, and a pipeline is one."}}
