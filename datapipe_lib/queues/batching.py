"""The last queue of a pipeline: threads put examples in, and you take batches out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from datapipe_lib._helpers.arguments import function_argument, integer
from datapipe_lib.elements import Element, to_element
from datapipe_lib.queues.queue import FIFOQueue, RandomShuffleQueue, until_the_end
from datapipe_lib.queues.runners import QueueRunner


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
