"""Frame, compress and write records to a file that is open already."""

import threading
import zlib
from dataclasses import dataclass
from typing import Any, BinaryIO

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.elements import to_bytes
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.formats.compression import WINDOW_BITS, compression_name
from datapipe_lib.formats.record_blocks import frame_all
from datapipe_lib.formats.tfrecord import FRAME_BYTES, MAX_RECORD_BYTES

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


class RecordStream:
    """Collects records, and writes them a block at a time. `where` begins each error message.

    >>> import io
    >>> stream = RecordStream(file := io.BytesIO(), TFRecordOptions(), "here")
    >>> stream.write(b"one")
    >>> stream.flush()
    >>> len(file.getvalue())
    19
    """

    def __init__(self, file: BinaryIO, options: TFRecordOptions, where: str) -> None:
        self._file, self._where, self._is_finished = file, where, False
        self._waiting: list[bytes] = []
        self._room, self._writing = _BLOCK_BYTES, threading.RLock()
        self._compressor = None
        if compression := compression_name(options.compression_type, where):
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
        self._waiting.append(data)
        self._room -= size + FRAME_BYTES
        if self._room < 0:
            self._write_waiting(zlib.Z_NO_FLUSH)

    def flush(self) -> None:
        """Hand the records written so far to the system, so that a reader can see them."""
        if self._is_finished:
            raise self._closed()
        self._write_waiting(zlib.Z_SYNC_FLUSH)

    def close(self) -> None:
        """Write the last records, and the end of the compressed data. The file stays open."""
        if not self._is_finished:
            self._is_finished = True
            self._write_waiting(zlib.Z_FINISH)

    def _write_waiting(self, flush_mode: int) -> None:
        with self._writing:
            records = self._waiting.copy()
            block = frame_all(records)
            del self._waiting[: len(records)]  # another thread may have added one meanwhile
            self._room = _BLOCK_BYTES
            if self._compressor:
                block = self._compressor.compress(block) + self._compressor.flush(flush_mode)
            self._file.write(block)
            self._file.flush()

    def _closed(self) -> FailedPreconditionError:
        name = getattr(self._file, "name", self._where)
        return FailedPreconditionError(
            f"{name}: the writer is closed. Write inside the `with` block."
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
