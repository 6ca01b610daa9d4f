"""Readers: each takes a name from a queue, and gives out that file's records one at a time."""

import os
import threading
from collections.abc import Generator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import stack
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.files import local_path, read_file
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.formats.raw import read_fixed_length
from datapipe_lib.formats.tfrecord import read_records
from datapipe_lib.queues.queue import turn
from datapipe_lib.queues.runners import queue_of

Records: TypeAlias = Generator[tuple[str, bytes], None, None]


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
        """Give the next record. Raise `OutOfRangeError` when the queue of names is used up."""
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
            while not (found := list(islice(self._file or (), count))):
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
        (self.skip_header_lines,) = _sizes("TextLineReader", skip_header_lines=skip_header_lines)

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
        self.header, self.footer, self.hop = _sizes(
            where, header_bytes=header_bytes, footer_bytes=footer_bytes, hop_bytes=hop_bytes
        )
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


def _sizes(where: str, **sizes: int | None) -> list[int]:
    return [integer(where, name, size or 0, minimum=0) for name, size in sizes.items()]
