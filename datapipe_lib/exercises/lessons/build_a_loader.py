"""The exercises of `19_build_a_loader` that build stages."""

import functools
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, task
from datapipe_lib.exercises.observers import compare_with_ours, without_library

_ANY_VALUES = [0, None, "", None, 0, 7]  # none of these may be taken for the end of the input


class _Counted:
    """An iterator that notes which thread reads each of its elements."""

    def __init__(self, count=200):
        self.count, self.numbers, self.readers = count, iter(range(count)), []

    def __repr__(self):
        return f"iter(range({self.count}))"

    def __iter__(self):
        return self

    def __next__(self):
        number = next(self.numbers)
        self.readers.append(threading.current_thread())
        return number

    def read_for(self, outputs, count):
        """Ask for `count` more outputs, and tell how many elements were read until now."""
        list(islice(outputs, count))
        return len(self.readers)


def _numbers(rng, count):
    return rng.permutation(1000)[:count].tolist()


def _facts_of_take(answer, elements, count):
    for n in (count, 0, 1, len(elements) + 2):
        compare_with_ours(
            without_library(answer, elements, n),
            list(dp.Dataset.from_tensor_slices(elements).take(n)),
        )
    compare_with_ours(without_library(answer, _ANY_VALUES, 5), _ANY_VALUES[:5])
    source = _Counted()
    outputs = iter(answer(source, count))
    return {
        "it reads only when it is asked": source.read_for(outputs, 1) == 1,
        "it reads no more than count elements": source.read_for(outputs, 200) == count,
    }


@task(
    inputs=lambda rng: [_numbers(rng, 9), int(rng.integers(2, 8))],
    observe=_facts_of_take,
    hints=["Count first, and read afterwards.", "`zip` stops as soon as its *first* input ends."],
)
def my_take(elements, count):
    """`zip` asks `range` first. When that has ended, `zip` does not ask for another element."""
    for _, element in zip(range(count), elements, strict=False):
        yield element


@my_take.mistake("You read one element too many, and drop it. Stop *before* you read it.")
def _(elements, count):
    for element, _ in zip(elements, range(count), strict=False):
        yield element


def _facts_of_pipeline(answer, numbers, factor):
    class Child(answer):
        pass

    def start():
        starts.append(1)
        return list(numbers)

    def scaled(elements, factor, shift):
        return (factor * x + shift for x in elements)

    starts = []
    first = Child(start)
    last = first.then(scaled, factor, 1).then(lambda elements: (x for x in elements if x % 3))
    is_lazy = not starts
    ours = dp.Dataset.from_tensor_slices(numbers).map(lambda x: factor * x + 1)
    ours = list(ours.filter(lambda x: x % 3 != 0))
    compare_with_ours(without_library(lambda: last), ours)
    return {
        "nothing runs before a loop starts": is_lazy,
        "each pass calls start again": list(last) == ours and len(starts) == 2,
        "two passes can run together": all(a == b for a, b in zip(last, last, strict=False)),
        "then does not change the old pipeline": list(first) == numbers,
        "then returns an object of type(self)": type(last) is Child,
    }


@task(
    inputs=lambda rng: [_numbers(rng, 12), int(rng.choice([2, 4, 5]))],
    observe=_facts_of_pipeline,
    hints=[
        "`__iter__` must call `self.start`, and return an iterator. `iter` makes one.",
        "`then` must not call `stage` yet. Put that call into a `lambda`: it is the new `start`.",
    ],
)
class Pipeline:
    """A pipeline stores a function, and no elements. Each loop calls that function again."""

    def __init__(self, start):
        self.start = start

    def __iter__(self):
        return iter(self.start())

    def then(self, stage, *arguments):
        return type(self)(lambda: stage(iter(self), *arguments))


@Pipeline.mistake(  # type: ignore[attr-defined]
    "`then` calls the stage at once, and only once. Call it inside the `lambda`."
)
class _FaultyPipeline(Pipeline.solution):  # type: ignore[name-defined]
    def then(self, stage, *arguments):
        elements = stage(iter(self), *arguments)
        return type(self)(lambda: elements)


def _facts_of_batch(answer, count, size):
    images = np.arange(count * 6, dtype=np.float32).reshape(count, 2, 3)
    labels = np.arange(count) % 3
    for data in (labels, labels[: 2 * size], labels[:0], images, (images, labels), (labels,) * 3):
        dataset = dp.Dataset.from_tensor_slices(data)
        compare_with_ours(without_library(answer, list(dataset), size), list(dataset.batch(size)))
    source = _Counted()
    return {
        "a batch of tuples is a tuple": isinstance(next(iter(answer([(1, 2)], size))), tuple),
        "it reads one batch at a time": source.read_for(answer(source, size), 2) == 2 * size,
    }


@task(
    inputs=lambda rng: [int(rng.choice([11, 13])), int(rng.integers(1, 6))],
    observe=_facts_of_batch,
    hints=[
        "After `elements = iter(elements)`, `list(islice(elements, size))` is the next group.",
        "`zip(*group)` turns a list of pairs into all the first parts and all the second parts.",
    ],
)
def my_batch(elements, size):
    """Without `iter`, `islice` would start a list from its beginning each time."""
    elements = iter(elements)
    while group := list(islice(elements, size)):
        if isinstance(group[0], tuple):
            yield tuple(map(np.stack, zip(*group, strict=True)))
        else:
            yield np.stack(group)


@my_batch.mistake("The last elements are lost. Give them as a smaller batch.")
def _(elements, size):
    return my_batch(elements[: len(elements) // size * size], size)


@my_batch.mistake("Each batch starts the list again. Call `iter(elements)` once, before the loop.")
def _(elements, size):
    while group := list(islice(elements, size)):
        yield np.stack(group)


@functools.cache
def _our_orders():
    shuffled = dp.Dataset.range(4).shuffle(3, seed=1)
    return {tuple(map(int, shuffled)) for _ in range(300)}  # all 18 that are possible


def _facts_of_shuffle(answer, buffer_size):
    def shuffled(elements, size, seed=0):
        return without_library(answer, elements, size, np.random.default_rng(seed))

    for elements in (_ANY_VALUES, [], list(range(20))):
        if Counter(order := shuffled(elements, buffer_size)) != Counter(elements):
            raise Wrong("Each element must come exactly once.", expected=elements, actual=order)
    rng, source = np.random.default_rng(buffer_size), _Counted()
    is_lazy = source.read_for(answer(source, buffer_size, rng), 5) <= buffer_size + 5
    earliest = [
        max(x - place for place, x in enumerate(answer(range(20 * size), size, rng))) + 1 - size
        for size in (1, buffer_size, 150)
    ]
    repeats = shuffled(range(30), 9) == shuffled(range(30), 9) != shuffled(range(30), 9, seed=1)
    orders = Counter(tuple(answer(range(4), 3, rng)) for _ in range(900))
    return {
        "it reads only enough to fill the buffer": is_lazy,
        "an element can come buffer_size - 1 places early, and no more": earliest == [0, 0, 0],
        "the order depends only on rng": repeats,
        "it can give the same orders as our shuffle": orders.keys() == _our_orders(),
        "these orders are equally likely": all(20 <= times <= 88 for times in orders.values()),
    }


@task(
    inputs=lambda rng: [int(rng.integers(3, 12))],
    observe=_facts_of_shuffle,
    trials=2,
    hints=[
        "Add each element to a list. When the list is full, `pop` a random one and `yield` it.",
        "When the input ends, the list still holds elements. They need a random order too.",
    ],
)
def my_shuffle(elements, buffer_size, rng):
    """The first loop keeps the buffer full. The second empties it, also in a random order."""
    buffer = []
    for element in elements:
        buffer.append(element)
        if len(buffer) == buffer_size:
            yield buffer.pop(rng.integers(len(buffer)))
    while buffer:
        yield buffer.pop(rng.integers(len(buffer)))


@my_shuffle.mistake("This shuffles separate blocks. Replace each output at once by the next input.")
def _(elements, buffer_size, rng):
    elements = iter(elements)
    while block := list(islice(elements, buffer_size)):
        rng.shuffle(block)
        yield from block


@my_shuffle.mistake("Some orders never come. Do the last elements leave the buffer at random too?")
def _(elements, buffer_size, rng):
    buffer = []
    for element in elements:
        buffer.append(element)
        if len(buffer) == buffer_size:
            yield buffer.pop(rng.integers(len(buffer)))
    yield from buffer


def _facts_of_interleave(answer, lengths, cycle_length):
    files = [[100 * file + line for line in range(n)] for file, n in enumerate(lengths)]
    for slots in (cycle_length, 1, len(files) + 2):
        ours = dp.Dataset.range(len(files)).interleave(
            lambda file: dp.Dataset.range(100 * file, 100 * file + lengths[file]), slots
        )
        compare_with_ours(without_library(answer, files, slots), list(map(int, ours)))
    compare_with_ours(without_library(answer, [_ANY_VALUES], 2), _ANY_VALUES)
    names, lines = _Counted(), _Counted(2000)
    outputs = iter(answer((islice(lines, 9) for _ in names), cycle_length))
    return {
        "it opens only cycle_length sources": names.read_for(outputs, 7) == cycle_length,
        "it reads one element at a time": len(lines.readers) == 7,
    }


@task(
    inputs=lambda rng: [rng.permutation([0, 0, 1, 2, 3, 5, 9]).tolist(), int(rng.integers(2, 5))],
    observe=_facts_of_interleave,
    trials=8,
    hints=[
        "Keep a dict from the number of a slot to its iterator.",
        "`itertools.cycle(range(cycle_length))` gives the turns.",
        "With `end = object()`, `next(iterator, end) is end` tells you that an iterator has ended.",
    ],
)
def my_interleave(sources, cycle_length):
    """A source has ended only when a read finds nothing. That read uses the slot's turn."""
    sources, slots, end = iter(sources), {}, object()
    for turn in cycle(range(cycle_length)):
        if turn not in slots and (source := next(sources, end)) is not end:
            slots[turn] = iter(source)
        if not slots:
            return
        if turn in slots:
            if (element := next(slots[turn], end)) is end:
                del slots[turn]
            else:
                yield element


@my_interleave.mistake("This opens all the sources together. Only `cycle_length` may be open.")
def _(sources, cycle_length):
    return my_interleave(sources := list(sources), len(sources))


def _soon(condition):
    deadline = time.monotonic() + 2
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def _facts_of_prefetch(answer, size):
    def damaged():
        yield from range(3)
        raise OSError("a damaged file")

    for elements in (_ANY_VALUES, [], list(range(40))):
        compare_with_ours(without_library(answer, elements, size), elements)
    before_error, source = [], _Counted()
    try:
        before_error.extend(answer(damaged(), size))
    except OSError:
        before_error.append("error")
    outputs = iter(answer(source, size))
    next(outputs)
    if threading.current_thread() in source.readers:
        raise Wrong("The loop's own thread reads the input. Another thread must read it.")
    is_ahead = _soon(lambda: len(source.readers) > size)
    time.sleep(0.03)  # time for a thread with no limit to read too much
    threads = set(source.readers)
    if hasattr(outputs, "close"):  # as Python does when a loop stops early
        outputs.close()
    has_ended = _soon(lambda: not any(thread.is_alive() for thread in threads))
    return {
        "another thread reads the input": threading.current_thread() not in source.readers,
        "it reads size elements ahead": is_ahead,
        "it then waits for the loop": len(source.readers) <= size + 3,
        "an error reaches the loop, after the earlier elements": before_error == [0, 1, 2, "error"],
        "the thread ends when the loop stops early": has_ended,
    }


@task(
    inputs=lambda rng: [int(rng.choice([1, 1, 3, 8]))],
    observe=_facts_of_prefetch,
    hints=[
        "`thread.submit(next, elements, end)` orders one element. Start with `size` such orders.",
        "Take the oldest future's `result()`. Order one more element *before* you `yield` it.",
    ],
)
def my_prefetch(elements, size):
    """`result` waits, and raises the thread's error. `with` ends the thread, also after `break`."""
    elements, end = iter(elements), object()
    with ThreadPoolExecutor(1) as thread:
        futures = deque(thread.submit(next, elements, end) for _ in range(size))
        while (element := futures.popleft().result()) is not end:
            futures.append(thread.submit(next, elements, end))
            yield element


@my_prefetch.mistake("No other thread reads the input, so nothing is prepared ahead.")
def _(elements, size):
    yield from elements
