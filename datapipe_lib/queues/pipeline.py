"""The first and last queues of a pipeline: one gives out inputs, and one gives out batches."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import function_argument, integer
from datapipe_lib.elements import STRING, Element, flatten, map_structure, to_array, to_element
from datapipe_lib.errors import OutOfRangeError
from datapipe_lib.queues.queue import FIFOQueue, RandomShuffleQueue, seeded_words, until_the_end
from datapipe_lib.queues.runners import QueueRunner


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
) -> FIFOQueue:
    """Make a queue of file names. Each epoch has every name once, in a new order if `shuffle`.

    >>> names = dp.queues.string_input_producer(list("abcdef"), num_epochs=2, seed=1)
    >>> with dp.queues.Coordinator() as coord:
    ...     _ = dp.queues.start_queue_runners(names, coord=coord)
    ...     b"".join(names)
    b'dfaebcfecadb'
    """
    names = to_array(string_tensor, STRING).ravel()
    if not names.size:
        raise ValueError(
            "string_input_producer: the list of file names is empty. "
            "If it comes from a pattern, check the pattern and the folder that you are in."
        )
    queue = input_producer(names, num_epochs, shuffle, seed, capacity)
    queue.name = "filenames"
    return queue


def input_producer(
    input_tensor: Element,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
) -> FIFOQueue:
    """Make a queue of the rows of an array, or of a tuple or dict of arrays.

    >>> pairs = dp.queues.input_producer((["a.png"], [7]), num_epochs=1)
    >>> with dp.queues.Coordinator() as coord:
    ...     _ = dp.queues.start_queue_runners(pairs, coord=coord)
    ...     list(pairs)
    [(b'a.png', np.int32(7))]
    """
    where = "input_producer"
    arrays = map_structure(to_array, input_tensor)
    lengths = {len(array) if array.ndim else 0 for array in flatten(arrays)}
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError(
            f"{where}: every part needs the same number of rows, and at least one, but the "
            f"shapes are {[array.shape for array in flatten(arrays)]}."
        )
    if num_epochs is not None:
        num_epochs = integer(where, "num_epochs", num_epochs, minimum=1)
    (count,), words, epochs = lengths, seeded_words(where, seed), itertools.count()
    queue = FIFOQueue(capacity, "inputs")

    def enqueue_epoch() -> None:
        if next(epochs) == num_epochs:
            raise OutOfRangeError("Reached the last epoch.")
        order = _permutation(count, words) if shuffle else np.arange(count)
        queue.enqueue_many(map_structure(lambda array: array[order], arrays))

    QueueRunner(queue, [enqueue_epoch])
    return queue


def _permutation(count: int, words: Iterator[int]) -> list[int]:
    """Fisher and Yates's shuffle. As in TensorFlow, it uses up whole blocks of four words."""
    order = list(range(count))
    drawn = list(itertools.islice(words, (count + 2) // 4 * 4))
    for place in range(count - 1):
        pick = place + drawn[place] % (count - place)
        order[place], order[pick] = order[pick], order[place]
    return order


@dataclass(frozen=True)
class Batches:
    """A queue of examples, read a batch at a time: with `dequeue`, or with a `for` loop.

    >>> queue = dp.queues.FIFOQueue(5)
    >>> queue.enqueue_many([1, 2, 3])
    >>> Batches(queue, batch_size=2).dequeue()
    array([1, 2], dtype=int32)
    """

    queue: FIFOQueue
    batch_size: int
    allow_smaller_final_batch: bool = False

    def dequeue(self) -> Element:
        """Take the next batch. Raise `OutOfRangeError` when the input is used up."""
        if self.allow_smaller_final_batch:
            return self.queue.dequeue_up_to(self.batch_size)
        return self.queue.dequeue_many(self.batch_size)

    def __iter__(self) -> Iterator[Element]:
        return until_the_end(self.dequeue)


def batch(
    read_example: Callable[[], Element],
    batch_size: int,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    allow_smaller_final_batch: bool = False,
) -> Batches:
    """Have threads call `read_example` and queue its results, in the order that they arrive.

    With `enqueue_many`, each result is several examples, stacked. A short last batch is dropped,
    unless you allow it.

    >>> letters = dp.queues.string_input_producer(list("abcde"), num_epochs=1, shuffle=False)
    >>> batches = dp.queues.batch(letters.dequeue, batch_size=2)
    >>> with dp.queues.Coordinator() as coord:
    ...     _ = dp.queues.start_queue_runners(letters, batches, coord=coord)
    ...     print(*batches)
    [b'a' b'b'] [b'c' b'd']
    """
    batch_size = integer("batch", "batch_size", batch_size, minimum=1)
    queue = FIFOQueue(capacity, "examples")
    _fill("batch", queue, read_example, num_threads, enqueue_many)
    return Batches(queue, batch_size, allow_smaller_final_batch)


def shuffle_batch(
    read_example: Callable[[], Element],
    batch_size: int,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    allow_smaller_final_batch: bool = False,
) -> Batches:
    """Like `batch`, but each example is picked at random from more than `min_after_dequeue`.

    >>> letters = dp.queues.string_input_producer(list("abcd"), num_epochs=1, shuffle=False)
    >>> batches = dp.queues.shuffle_batch(letters.dequeue, 4, capacity=8, min_after_dequeue=3)
    >>> with dp.queues.Coordinator() as coord:
    ...     _ = dp.queues.start_queue_runners(letters, batches, coord=coord)
    ...     sorted(batches.dequeue())
    [b'a', b'b', b'c', b'd']
    """
    batch_size = integer("shuffle_batch", "batch_size", batch_size, minimum=1)
    queue = RandomShuffleQueue(capacity, min_after_dequeue, seed, "examples")
    _fill("shuffle_batch", queue, read_example, num_threads, enqueue_many)
    return Batches(queue, batch_size, allow_smaller_final_batch)


def _fill(
    where: str, queue: FIFOQueue, read: Callable[[], Element], num_threads: int, many: bool
) -> None:
    function_argument(where, "read_example", read)
    num_threads = integer(where, "num_threads", num_threads, minimum=1)
    put = queue.enqueue_many if many else queue.enqueue
    QueueRunner(queue, [lambda: put(to_element(read()))] * num_threads)
