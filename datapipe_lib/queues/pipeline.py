"""The three steps of a pipeline: a queue of file names, a reader, and a queue of examples.

A reader takes a name from the first queue, and gives out that file's records one at a time.
"""

import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from datapipe_lib._helpers.arguments import function_argument, integer, optional_integer
from datapipe_lib.elements import (
    STRING,
    Element,
    flatten,
    map_structure,
    stack,
    to_array,
    to_element,
)
from datapipe_lib.errors import OutOfRangeError
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.files import local_path, read_file
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.formats.raw import read_fixed_length
from datapipe_lib.formats.tfrecord import read_records
from datapipe_lib.queues.queue import (
    FIFOQueue,
    RandomShuffleQueue,
    seeded_words,
    turn,
    until_the_end,
)
from datapipe_lib.queues.runners import QueueRunner, queue_of

Records: TypeAlias = Generator[tuple[str, bytes], None, None]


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
    num_epochs = optional_integer(where, "num_epochs", num_epochs, minimum=1)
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
    """Fisher and Yates's shuffle. As in TensorFlow, it draws whole blocks of four words."""
    order = list(range(count))
    drawn = list(itertools.islice(words, (count + 2) // 4 * 4))
    for place in range(count - 1):
        pick = place + drawn[place] % (count - place)
        order[place], order[pick] = order[pick], order[place]
    return order


class Record(NamedTuple):
    """What was read, and a key that says from where.

    >>> key, value = Record(b"a.csv:2", b"Oslo")
    """

    key: Any
    value: Any


class ReaderBase:
    """Threads may share a reader: it has one file open, and gives each record to one of them.

    A subclass writes `records`.

    >>> class Letters(dp.queues.ReaderBase):
    ...     def records(self, path):
    ...         yield from ((path, letter.encode()) for letter in path)
    >>> names = dp.queues.FIFOQueue(1)
    >>> names.enqueue("hi")
    >>> Letters().read(names)
    Record(key=b'hi', value=b'h')
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: Records | None = None

    def records(self, path: str) -> Records:
        """Yield the key and the value of each record in one file."""
        raise NotImplementedError("Use TextLineReader, TFRecordReader or FixedLengthRecordReader.")

    def read(self, queue: Any) -> Record:
        """Give the next record. Raise `OutOfRangeError` after the last file in the queue."""
        return self._take(queue, 1)[0]

    def read_up_to(self, queue: Any, num_records: int) -> Record:
        """Give arrays of up to `num_records` keys and values, all from one file."""
        count = integer("read_up_to", "num_records", num_records, minimum=1)
        return stack(self._take(queue, count))

    def close(self) -> None:
        """Close the open file. The next read starts on a new one."""
        self._file = None  # which ends its generator, as soon as no thread is reading from it

    def _take(self, queue: Any, count: int) -> list[Record]:
        names = queue_of(queue, "read")
        with turn(self._lock, names.timeout, "Another thread's read is waiting for a file name."):
            while not (found := list(itertools.islice(self._file or (), count))):
                self._file = self.records(local_path(names.dequeue(), "read"))
        return [Record(os.fsencode(key), value) for key, value in found]


class TextLineReader(ReaderBase):
    """Reads lines, after the first `skip_header_lines` of each file. Keys count lines from 1.

    >>> dp.io.write_file("a.csv", "city\\nOslo\\n")
    >>> names = dp.queues.FIFOQueue(1)
    >>> names.enqueue("a.csv")
    >>> dp.queues.TextLineReader(skip_header_lines=1).read(names)
    Record(key=b'a.csv:2', value=b'Oslo')
    """

    def __init__(self, skip_header_lines: int | None = None) -> None:
        super().__init__()
        lines = skip_header_lines or 0
        self.skip_header_lines = integer("TextLineReader", "skip_header_lines", lines, minimum=0)

    def records(self, path: str) -> Records:
        for number, line in enumerate(read_lines(path), 1):
            if number > self.skip_header_lines:
                yield f"{path}:{number}", line


class TFRecordReader(ReaderBase):
    """Reads TFRecord files. Keys give the offset of a record in bytes.

    >>> with dp.io.TFRecordWriter("a.tfrecord") as writer:
    ...     writer.write(b"one")
    >>> names = dp.queues.FIFOQueue(1)
    >>> names.enqueue("a.tfrecord")
    >>> dp.queues.TFRecordReader().read(names)
    Record(key=b'a.tfrecord:0', value=b'one')
    """

    def __init__(self, compression_type: str | None = None) -> None:
        super().__init__()
        self.compression = compression_name(compression_type, "TFRecordReader")

    def records(self, path: str) -> Records:
        for offset, data in read_records(path, self.compression):
            yield f"{path}:{offset}", data


class FixedLengthRecordReader(ReaderBase):
    """Reads `record_bytes` at a time, starting every `hop_bytes`. Keys count records from 0.

    >>> dp.io.write_file("a.bin", b"#aabb")
    >>> names = dp.queues.FIFOQueue(1)
    >>> names.enqueue("a.bin")
    >>> dp.queues.FixedLengthRecordReader(2, header_bytes=1).read_up_to(names, 5).value
    array([b'aa', b'bb'], dtype=object)
    """

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        encoding: str | None = None,
    ) -> None:
        super().__init__()
        where = "FixedLengthRecordReader"
        self.record_bytes = integer(where, "record_bytes", record_bytes, minimum=1)
        self.header = integer(where, "header_bytes", header_bytes or 0, minimum=0)
        self.footer = integer(where, "footer_bytes", footer_bytes or 0, minimum=0)
        self.hop = integer(where, "hop_bytes", hop_bytes or 0, minimum=0)
        self.compression = compression_name(encoding, where)

    def records(self, path: str) -> Records:
        layout = (self.record_bytes, self.header, self.footer, self.compression, self.hop or None)
        for number, data in enumerate(read_fixed_length(path, *layout)):
            yield f"{path}:{number}", data


class WholeFileReader(ReaderBase):
    """Reads each file, such as a photo, as one record. The key is its name.

    >>> dp.io.write_file("a.txt", "all of it")
    >>> names = dp.queues.FIFOQueue(1)
    >>> names.enqueue("a.txt")
    >>> dp.queues.WholeFileReader().read(names)
    Record(key=b'a.txt', value=b'all of it')
    """

    def records(self, path: str) -> Records:
        yield path, read_file(path)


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
        """Take the next batch. Raise `OutOfRangeError` at the end of the input."""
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
