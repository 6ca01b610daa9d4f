"""The first queue of a pipeline: a list of things, given out epoch after epoch."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import STRING, Element, flatten, map_structure, to_array
from datapipe_lib.errors import OutOfRangeError
from datapipe_lib.queues.queue import FIFOQueue, seeded_words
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
