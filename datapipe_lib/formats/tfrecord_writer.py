"""Write records to one file, or deal them out to several."""

import os
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle
from typing import Any, BinaryIO, Self

from datapipe_lib.arguments import one_of, whole_number
from datapipe_lib.elements import to_bytes
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.formats.compression import WINDOW_BITS, compression_name
from datapipe_lib.formats.files import local_path, open_file, replacing
from datapipe_lib.formats.tfrecord import HEADER_BYTES, MAX_RECORD_BYTES, checksum, frame

_SUFFIXES = {"": ".tfrecord", "GZIP": ".tfrecord.gz", "ZLIB": ".tfrecord.zlib"}


@dataclass
class TFRecordOptions:
    """How to compress a record file: "GZIP", "ZLIB" or not at all, at a level from 0 to 9.

    The arguments are TensorFlow's. Those for buffers, flushing, the window and the method change
    nothing that a reader can see, and are ignored.

    >>> TFRecordOptions("GZIP", compression_level=9).compression_type
    'GZIP'
    """

    compression_type: str | None = None
    flush_mode: int | None = None
    input_buffer_size: int | None = None
    output_buffer_size: int | None = None
    window_bits: int | None = None
    compression_level: int | None = None
    compression_method: int | None = None
    mem_level: int | None = None
    compression_strategy: int | None = None

    def __post_init__(self) -> None:
        where = "TFRecordOptions"
        compression_name(self.compression_type, where)
        one_of(where, "compression_level", self.compression_level, [None, *range(-1, 10)])
        one_of(where, "mem_level", self.mem_level, [None, *range(1, 10)])
        one_of(where, "compression_strategy", self.compression_strategy, [None, *range(5)])


class TFRecordWriter:
    """Writes records to a new file. `options` is "GZIP", "ZLIB" or a `TFRecordOptions`.

    The file is complete only once the writer is closed, so use it in a `with` block.

    >>> with dp.io.TFRecordWriter("a.tfrecord") as writer:
    ...     writer.write(b"any bytes")
    >>> list(dp.TFRecordDataset("a.tfrecord"))
    [b'any bytes']
    """

    _file: BinaryIO | None = None

    def __init__(self, path: Any, options: TFRecordOptions | str | None = None) -> None:
        self._path = local_path(path, "TFRecordWriter")
        self._encoder = _Encoder(options, "TFRecordWriter")
        self._file = open_file(self._path, "wb")

    def write(self, record: Any) -> None:
        """Add one record: bytes, or text, which is stored as UTF-8."""
        (self._file or self._open_file()).write(self._encoder.record(record))

    def flush(self) -> None:
        """Hand the records written so far to the system, so that a reader can see them."""
        file = self._open_file()
        file.write(self._encoder.flush(zlib.Z_SYNC_FLUSH))
        file.flush()

    def close(self) -> None:
        """Finish the file. Closing it again does nothing."""
        file, self._file = self._file, None
        if file:
            with file:
                file.write(self._encoder.flush(zlib.Z_FINISH))

    def _open_file(self) -> BinaryIO:
        if self._file is None:
            raise FailedPreconditionError(
                f"{self._path}: the writer is closed. Write inside the `with` block."
            )
        return self._file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


def write_shards(
    records: Iterable[Any],
    prefix: Any,
    num_shards: int,
    options: TFRecordOptions | str | None = None,
) -> list[str]:
    """Deal records out to `num_shards` files like cards, and return the paths.

    No shard appears until every record is written, so a failure leaves no half-written data set.
    Reading with `num_parallel_reads=num_shards` restores the order.

    >>> paths = dp.io.write_shards([b"a", b"b", b"c"], "train", num_shards=2)
    >>> paths
    ['train-00000-of-00002.tfrecord', 'train-00001-of-00002.tfrecord']
    >>> list(dp.TFRecordDataset(paths[0]))
    [b'a', b'c']
    """
    where = "write_shards"
    if isinstance(records, str | bytes):
        raise TypeError(f"{where}: records must be a list or a dataset, but it is {records!r:.60}.")
    total = whole_number(where, "num_shards", num_shards, minimum=1)
    encoders = [_Encoder(options, where) for _ in range(total)]
    prefix, suffix = local_path(prefix, where), _SUFFIXES[encoders[0].compression]
    paths = [f"{prefix}-{shard:05}-of-{total:05}{suffix}" for shard in range(total)]
    os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
    with ExitStack() as stack:
        files = [stack.enter_context(replacing(path)) for path in paths]
        shards = list(zip(files, encoders, strict=True))
        for record, (file, encoder) in zip(records, cycle(shards)):
            file.write(encoder.record(record))
        for file, encoder in shards:
            file.write(encoder.flush(zlib.Z_FINISH))
            file.flush()  # a full disk shows now, before any shard has its name
    return paths


class _Encoder:
    """Turns records into the bytes of one file."""

    def __init__(self, options: TFRecordOptions | str | None, where: str) -> None:
        if not isinstance(options, TFRecordOptions):
            options = TFRecordOptions(compression_name(options, where))
        self.where, self.stream = where, None
        self.last = (-1, b"")  # a length and its header: records of one size share theirs
        self.compression = compression_name(options.compression_type, where)
        if self.compression:
            self.stream = zlib.compressobj(
                -1 if options.compression_level is None else options.compression_level,
                wbits=WINDOW_BITS[self.compression],
                memLevel=options.mem_level or 9,
                strategy=options.compression_strategy or zlib.Z_DEFAULT_STRATEGY,
            )

    def record(self, record: Any) -> bytes:
        data = record if type(record) is bytes else self._as_bytes(record)
        length, header = self.last
        framed = header + data + checksum(data) if len(data) == length else self._frame(data)
        return self.stream.compress(framed) if self.stream else framed

    def flush(self, mode: int) -> bytes:
        return self.stream.flush(mode) if self.stream else b""

    def _frame(self, data: bytes) -> bytes:
        if len(data) > MAX_RECORD_BYTES:
            raise InvalidArgumentError(
                f"{self.where}: a record has {len(data):,} bytes, and the limit is "
                f"{MAX_RECORD_BYTES:,}. Store the data as several smaller records."
            )
        framed = frame(data)
        self.last = len(data), framed[:HEADER_BYTES]
        return framed

    def _as_bytes(self, record: Any) -> bytes:
        try:
            return bytes(record) if isinstance(record, bytearray | memoryview) else to_bytes(record)
        except TypeError:
            raise TypeError(
                f"{self.where}: a record must be bytes, but it has the type "
                f"{type(record).__name__}. For a message pass message.SerializeToString(), for a "
                "dict io.to_example(row).SerializeToString(), and for an array "
                "io.serialize_tensor(array)."
            ) from None
