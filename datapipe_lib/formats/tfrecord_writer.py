"""Write records to one TFRecord file, or to a set of shards."""

import os
import re
import signal
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any, Self

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.elements import to_bytes
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.formats.compression import WINDOW_BITS, compression_name
from datapipe_lib.formats.files import drafts_of, local_path, open_file, other_shards
from datapipe_lib.formats.tfrecord import FRAME_BYTES, MAX_RECORD_BYTES, frame

_BLOCK_BYTES = 1 << 18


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


class _RecordStream:
    """Frames and compresses records, and gives the bytes to `output` a block at a time."""

    def __init__(
        self, output: Callable[[bytes], None], options: TFRecordOptions | None, where: str
    ) -> None:
        self._output, self._where, self._is_finished = output, where, False
        self._waiting: list[bytes] = []
        self._room, self._writing = _BLOCK_BYTES, threading.RLock()
        self._compressor = None
        if options and (compression := compression_name(options.compression_type, where)):
            self._compressor = zlib.compressobj(
                -1 if options.compression_level is None else options.compression_level,
                wbits=WINDOW_BITS[compression],
                memLevel=options.mem_level or 9,
                strategy=options.compression_strategy or zlib.Z_DEFAULT_STRATEGY,
            )

    def write(self, record: Any) -> None:
        """Add one record: bytes, or text, which is stored as UTF-8."""
        if self._is_finished:
            raise self._closed()
        data = record if type(record) is bytes else self._as_bytes(record)
        if (size := len(data)) > MAX_RECORD_BYTES:
            raise InvalidArgumentError(
                f"{self._where}: a record has {size:,} bytes, and the limit is "
                f"{MAX_RECORD_BYTES:,}. Store the data as several smaller records."
            )
        self._waiting.append(frame(data))
        self._room -= size + FRAME_BYTES
        if self._room < 0:
            self._write_waiting(zlib.Z_NO_FLUSH)

    def flush(self) -> None:
        """Hand the records written so far to the system, so that a reader can see them."""
        if self._is_finished:
            raise self._closed()
        self._write_waiting(zlib.Z_SYNC_FLUSH)

    def close(self) -> None:
        """Write the last records, and the end of the compressed data."""
        if not self._is_finished:
            self._write_waiting(zlib.Z_FINISH)

    def _write_waiting(self, flush_mode: int) -> None:
        # If compressed bytes were lost before they are written, the rest could not be read.
        with self._writing, _delaying_ctrl_c():
            self._is_finished |= flush_mode == zlib.Z_FINISH
            count = len(self._waiting)  # another thread may add a record meanwhile
            block = b"".join(self._waiting[:count])
            del self._waiting[:count]
            self._room = _BLOCK_BYTES
            if self._compressor:
                block = self._compressor.compress(block) + self._compressor.flush(flush_mode)
            self._output(block)

    def _closed(self) -> FailedPreconditionError:
        return FailedPreconditionError(
            f"{self._where}: the writer is closed. Write inside the `with` block."
        )

    def _as_bytes(self, record: Any) -> bytes:
        try:
            return bytes(record) if isinstance(record, bytearray | memoryview) else to_bytes(record)
        except TypeError:
            raise TypeError(
                f"{self._where}: a record must be bytes, but it has the type "
                f"{type(record).__name__}. For a message pass message.SerializeToString(), for a "
                "dict io.to_example(row).SerializeToString(), and for an array "
                "io.serialize_tensor(array)."
            ) from None


_SUFFIXES = {"": ".tfrecord", "GZIP": ".tfrecord.gz", "ZLIB": ".tfrecord.zlib"}


class TFRecordWriter(_RecordStream):
    """Writes records to a new file. `options` is "GZIP", "ZLIB" or a `TFRecordOptions`.

    The file is complete only once the writer is closed, so use it in a `with` block. A killed
    process can leave a shorter file that looks complete. `write_shards` never does.

    >>> with dp.io.TFRecordWriter("a.tfrecord") as writer:
    ...     writer.write(b"any bytes")
    >>> list(dp.TFRecordDataset("a.tfrecord"))
    [b'any bytes']
    """

    _is_finished = True  # for `__del__`, if the file could not be opened

    def __init__(self, path: Any, options: TFRecordOptions | str | None = None) -> None:
        where = "TFRecordWriter"
        path, options = local_path(path, where), _checked_options(options, where)
        self._file = file = open_file(path, "wb")

        def output(block: bytes) -> None:
            file.write(block)
            file.flush()

        super().__init__(output, options, path)

    def close(self) -> None:
        """Finish the file. Closing it again does nothing."""
        if not self._is_finished:
            with self._file:
                super().close()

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
    """Write the records to `num_shards` files in turn, and return the paths.

    No shard appears until every record is written. The new set then replaces an earlier one with
    the same prefix and compression, even if that had another number of shards.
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
    total = integer(where, "num_shards", num_shards, minimum=1)
    options, prefix = _checked_options(options, where), local_path(prefix, where)
    suffix = _SUFFIXES[compression_name(options.compression_type, where)]
    paths = shard_paths(prefix, total, suffix)
    os.makedirs(os.path.dirname(prefix) or os.curdir, exist_ok=True)
    write_records(records, paths, options, where)
    for path in other_shards(prefix, rf"-\d{{5,}}-of-\d{{5,}}{re.escape(suffix)}", paths):
        os.remove(path)
    return paths


def shard_paths(prefix: Any, total: int, suffix: str = ".tfrecord") -> list[str]:
    """Name the files of a set of shards.

    >>> shard_paths("train", 2)
    ['train-00000-of-00002.tfrecord', 'train-00001-of-00002.tfrecord']
    """
    return [f"{prefix}-{shard:05}-of-{total:05}{suffix}" for shard in range(total)]


def write_records(
    records: Iterable[Any],
    paths: Sequence[str],
    options: TFRecordOptions | None = None,
    where: str = "write_records",
) -> None:
    """Write the records to the files in turn. The files appear only when all are complete."""
    with drafts_of(paths) as drafts:
        streams = [_RecordStream(partial(_append, draft), options, where) for draft in drafts]
        for record, stream in zip(records, cycle(streams)):
            stream.write(record)
        for stream in streams:
            stream.close()


def _append(path: str, data: bytes) -> None:
    # Opened for each block, because macOS allows a process only 256 open files.
    with open_file(path, "ab") as file:
        file.write(data)


@contextmanager
def _delaying_ctrl_c() -> Iterator[None]:
    """Let the block finish before a `KeyboardInterrupt` is raised."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: received.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])


def _checked_options(options: TFRecordOptions | str | None, where: str) -> TFRecordOptions:
    if isinstance(options, TFRecordOptions):
        return options
    return TFRecordOptions(compression_name(options, where))
