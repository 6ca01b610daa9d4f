"""The TFRecord format: each record is a length, a checksum, the data, and another checksum."""

import io
import struct
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import lru_cache
from io import BufferedReader
from itertools import pairwise
from typing import Any, BinaryIO, cast

import google_crc32c
import numpy as np

from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.compression import (
    compression_of,
    first_bytes,
    open_decompressed,
    wrong_compression,
)
from datapipe_lib.formats.files import open_file

MAX_RECORD_BYTES = 1 << 30
HEADER_BYTES, FOOTER_BYTES = 12, 4
FRAME_BYTES = HEADER_BYTES + FOOTER_BYTES
_PIECE = 1 << 22
_four_bytes = struct.Struct("<I").pack


def frame(data: bytes) -> bytes:
    """Give the bytes that store one record in a file.

    >>> frame(b"hi").hex(" ")
    '02 00 00 00 00 00 00 00 ... 68 69 ...'
    """
    length = struct.pack("<Q", len(data))  # 8 bytes, the lowest first
    return length + checksum(length) + data + checksum(data)


def checksum(data: bytes) -> bytes:
    """Give the four bytes that detect damage to `data`: its CRC-32C, masked.

    >>> checksum(b"hello").hex(" ")
    'bb 1f 1c 19'
    """
    return _four_bytes(masked(google_crc32c.value(data)))


def masked(crc: Any) -> Any:
    """Mask a CRC, or an array of them: rotate its bits and add a constant.

    TFRecord masks each CRC, because a CRC of data that contains CRCs detects errors poorly.

    >>> hex(masked(0))
    '0xa282ead8'
    """
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_records(
    path: str, compression: str = "", on_error: Callable[[Exception], None] | None = None
) -> Generator[tuple[int, bytes], None, None]:
    """Yield `(offset, data)` for each record of a file. Offsets count uncompressed bytes.

    Damage raises `DataLossError`. If it is confined to one record's data and there is an
    `on_error`, that gets the error instead, and reading goes on.

    >>> dp.io.write_file("a.tfrecord", frame(b"one") + frame(b"two"))
    >>> list(read_records("a.tfrecord"))
    [(0, b'one'), (19, b'two')]
    """
    with open_records(path, compression) as file:
        yield from unframe(file, Place(path), on_error)


def open_records(path: str, compression: str) -> BinaryIO:
    """Open a record file for `unframe`, unless it is compressed in another way than was said.

    >>> [path] = dp.io.write_shards([b"one"], "a", 1, "GZIP")
    >>> open_records(path, "")
    Traceback (most recent call last):
    datapipe_lib.errors.DataLossError: a-00000-of-00001.tfrecord.gz looks GZIP-compressed, ...
    """
    found = record_compression(path)
    if found is not None and found != compression:
        raise wrong_compression(path, found, compression)
    return open_decompressed(path, compression) if compression else open_file(path)


def record_compression(path: str) -> str | None:
    """Recognise how a record file is compressed. `None` means that its start does not tell.

    >>> dp.io.write_file("a.tfrecord", frame(b"one"))
    >>> record_compression("a.tfrecord")
    ''
    """
    with open_file(path) as file:
        start = first_bytes(file)
    # The header comes first, because some lengths look like the signature of a compressed file.
    return "" if is_header(start[:HEADER_BYTES]) else compression_of(start) or None


@dataclass
class Place:
    """The position of a reader in a file. Offsets count uncompressed bytes.

    >>> print(Place("a.tfrecord", 2, 38).of(DataLossError("it is damaged.")))
    a.tfrecord, record 2 at byte 38: it is damaged.
    """

    path: str
    number: int = 0
    offset: int = 0

    def advance(self, records: int, size: int) -> None:
        """Move past some records, which take `size` bytes in all."""
        self.number += records
        self.offset += size

    def of(self, error: DataLossError) -> DataLossError:
        """Give the same error, saying where it is."""
        problem = str(error).removeprefix(f"{self.path}: ")
        return DataLossError(f"{self.path}, record {self.number} at byte {self.offset}: {problem}")


def unframe(
    file: BinaryIO, place: Place, on_error: Callable[[Exception], None] | None = None
) -> Iterator[tuple[int, bytes]]:
    """Like `read_records`, for a file that is already open.

    >>> list(unframe(io.BytesIO(frame(b"one")[:-1]), Place("a")))
    Traceback (most recent call last):
    datapipe_lib.errors.DataLossError: a, record 0 at byte 0: the file is cut short...
    """
    checked = None
    while True:
        try:
            if not (header := file.read(HEADER_BYTES)):
                return
            if header != checked:  # records of one size have the same header
                length, checked = _length_in(header, is_first=not place.number), header
            data = file.read(length) if length < _PIECE else _read_in_pieces(file, length)
            footer = file.read(FOOTER_BYTES)
            if len(footer) < FOOTER_BYTES:
                present = len(header + footer) + len(data)
                raise _cut_short(present, f"{length + FRAME_BYTES:,} bytes")
        except DataLossError as error:
            raise place.of(error) from None
        offset, is_valid = place.offset, footer == checksum(data)
        if not is_valid:
            if on_error is None:
                raise place.of(_bad_data(data, footer))
            on_error(place.of(_bad_data(data, footer)))
        place.advance(1, length + FRAME_BYTES)
        if is_valid:
            yield offset, data


def is_header(header: bytes) -> bool:
    """Say whether these bytes are a length and its checksum.

    >>> is_header(frame(b"one")[:12]), is_header(b"Hello, world")
    (True, False)
    """
    return header[8:] == checksum(header[:8])


def _length_in(header: bytes, is_first: bool) -> int:
    if not is_header(header):
        raise _bad_header(header, is_first)
    length = int.from_bytes(header[:8], "little")
    if length > MAX_RECORD_BYTES:
        raise DataLossError(
            f"it claims {length:,} bytes, and the limit for one record is {MAX_RECORD_BYTES:,}. "
            "Store the data as several smaller records."
        )
    return length


def _read_in_pieces(file: BinaryIO, length: int) -> bytes:
    """Take memory only as data arrives, because a header may claim more than the file holds."""
    data = io.BytesIO()
    while piece := file.read(min(_PIECE, length - data.tell())):
        data.write(piece)
    return data.getvalue()


def _bad_header(header: bytes, is_first: bool) -> DataLossError:
    if is_first and not _resembles_header(header):
        return DataLossError(
            f"this is not a TFRecord file. It begins with {header!r}, which is no length and "
            "checksum. For text use TextLineDataset, and for a whole file io.read_file."
        )
    if len(header) < HEADER_BYTES:
        return _cut_short(len(header), f"{HEADER_BYTES} header bytes")
    return DataLossError(
        "the checksum of its length does not match, so the header is damaged. Without the "
        "length, the records after it cannot be found. Get a fresh copy of the file."
    )


def _resembles_header(header: bytes) -> bool:
    """Tell whether these bytes begin with a length that a record might have."""
    upper_bytes = header[4:8]  # all zero, unless one of them is the damaged byte
    return len(upper_bytes.replace(b"\0", b"")) <= (len(header) == HEADER_BYTES) and (
        any(header) or len(header) < HEADER_BYTES
    )


def _cut_short(present: int, expected: str) -> DataLossError:
    return DataLossError(
        f"the file is cut short, after {present:,} of this record's {expected}. "
        "Was its writer left open, or a copy interrupted?"
    )


def _bad_data(data: bytes, footer: bytes) -> DataLossError:
    return DataLossError(
        f"the checksum of its data does not match (stored {footer.hex()}, computed "
        f"{checksum(data).hex()}), so the record is damaged. Only a fresh copy of the file has "
        "it; with Dataset.ignore_errors(), the records after it are still read."
    )


# The fast path: split and check a whole buffer of small records at once. It compares every
# checksum too. It leaves damage, and a record that ends after the buffer, to `unframe`.

_SMALL_BYTES = 1 << 12  # a buffer holds too few larger records to gain time


def fast_read_records(
    path: str, compression: str = "", on_error: Callable[[Exception], None] | None = None
) -> Iterator[bytes]:
    """Give what `read_records` does, without the offsets.

    >>> [path] = dp.io.write_shards([b"one", b"two", b"three"], "a", num_shards=1)
    >>> list(fast_read_records(path))
    [b'one', b'two', b'three']
    """
    place, given = Place(path), 0
    with cast(BufferedReader, open_records(path, compression)) as file:
        for _, data in unframe(file, place, on_error):
            yield data
            given += 1
            # Once a record has been skipped, more damage is likely, and would waste each block.
            if len(data) < _SMALL_BYTES and given == place.number:
                records = _buffered_records(file, place)
                yield from records
                given += len(records)


def _buffered_records(file: BufferedReader, place: Place) -> list[bytes]:
    try:
        records, size = valid_records(file.peek())
    except DataLossError as error:  # the compressed data is damaged
        raise place.of(error) from None
    file.read(size)
    place.advance(len(records), size)
    return records


def valid_records(block: bytes) -> tuple[list[bytes], int]:
    """Give the complete and valid records that a block starts with, and the bytes they take.

    >>> valid_records(frame(b"one") + frame(b"three") + frame(b"cut short")[:-1])
    ([b'one', b'three'], 40)
    """
    records, ends = _equally_long(block) or _one_after_another(block)
    if not records:
        return [], 0
    words = np.ndarray(len(block) - 3, "<u4", block, strides=1)  # one starts at every byte
    is_damaged = words[ends - FOOTER_BYTES] != _checksums(records)
    count = is_damaged.argmax() if is_damaged.any() else len(records)
    return records[:count], int(ends[count - 1]) if count else 0


def _equally_long(block: bytes) -> tuple[list[bytes], np.ndarray] | None:
    """Cut a block whose records all have one header, as the rows of a table."""
    header = block[:HEADER_BYTES]
    size = _size_from(header)
    if not FRAME_BYTES < size <= len(block):
        return None
    count = len(block) // size
    if np.ndarray(count, f"V{HEADER_BYTES}", block, strides=size).tobytes() != header * count:
        return None
    records = np.ndarray(count, f"V{size - FRAME_BYTES}", block, HEADER_BYTES, size)
    return records.tolist(), np.arange(size, len(block) + 1, size)


def _one_after_another(block: bytes) -> tuple[list[bytes], np.ndarray]:
    """Cut any block: each header says where the next one is."""
    bounds, start, stop = [0], 0, len(block)
    while 0 < (size := _size_from(block[start : start + HEADER_BYTES])) <= stop - start:
        start += size
        bounds.append(start)
    records = [block[a + HEADER_BYTES : b - FOOTER_BYTES] for a, b in pairwise(bounds)]
    return records, np.array(bounds[1:])


def _checksums(records: list[bytes]) -> np.ndarray:
    return masked(np.fromiter(map(google_crc32c.value, records), np.uint32, len(records)))


@lru_cache(_SMALL_BYTES)
def _size_from(header: bytes) -> int:
    """Give the size of a record with its frame, or 0 if its header is damaged or cut short."""
    return int.from_bytes(header[:8], "little") + FRAME_BYTES if is_header(header) else 0
