"""Fast paths for TFRecord files: frame, or cut and check, a whole buffer of records at once.

Reading still compares every checksum. Damage, and a record that ends beyond the buffer, are left
to the plain reader.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from io import BufferedReader
from itertools import pairwise
from typing import cast

import google_crc32c
import numpy as np

from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.tfrecord import (
    FOOTER_BYTES,
    FRAME_BYTES,
    HEADER_BYTES,
    Place,
    checksum,
    is_header,
    masked,
    open_records,
    unframe,
)

_SMALL_BYTES = 1 << 12  # a buffer holds too few larger records to be worth it


def frame_all(records: list[bytes]) -> bytes:
    """Give what `frame` does for each record, joined.

    >>> from datapipe_lib.formats.tfrecord import frame
    >>> frame_all([b"one", b"three"]) == frame(b"one") + frame(b"three")
    True
    """
    parts = [b""] * (3 * len(records))
    parts[0::3] = map(_header_for, map(len, records))
    parts[1::3] = records
    parts[2::3] = _checksums(records).astype("<u4").view(f"V{FOOTER_BYTES}").tolist()
    return b"".join(parts)


def read_in_blocks(
    path: str, compression: str = "", on_error: Callable[[Exception], None] | None = None
) -> Iterator[bytes]:
    """Give what `read_records` does, without the offsets.

    >>> [path] = dp.io.write_shards([b"one", b"two", b"three"], "a", num_shards=1)
    >>> list(read_in_blocks(path))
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
        records, size = sound_records(file.peek())
    except DataLossError as error:  # the compressed data is damaged
        raise place.of(error) from None
    file.read(size)
    place.advance(len(records), size)
    return records


def sound_records(block: bytes) -> tuple[list[bytes], int]:
    """Give the whole and undamaged records that a block starts with, and the bytes they take.

    >>> from datapipe_lib.formats.tfrecord import frame
    >>> sound_records(frame(b"one") + frame(b"three") + frame(b"cut short")[:-1])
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
def _header_for(length: int) -> bytes:
    stored = length.to_bytes(8, "little")
    return stored + checksum(stored)


@lru_cache(_SMALL_BYTES)
def _size_from(header: bytes) -> int:
    """Give the size of a record with its frame, or 0 if its header is damaged or cut short."""
    return int.from_bytes(header[:8], "little") + FRAME_BYTES if is_header(header) else 0
