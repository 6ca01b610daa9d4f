"""Read a file that is compressed as a whole, a piece at a time."""

import io
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, cast

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.files import open_file

WINDOW_BITS = {"GZIP": 31, "ZLIB": 15}  # how zlib is told which wrapper to use
_CHUNK = 1 << 16
_SAMPLE = 512  # no ordinary file passes for ZLIB data over this many bytes
_SIGNATURES = {
    "GZIP": rb"\x1f\x8b\x08[\x00-\x1f]",
    "ZIP": rb"PK\x03\x04",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
}


def compression_name(compression_type: Any, where: str) -> str:
    """Check a `compression_type`. No compression is "".

    >>> compression_name(None, "TextLineDataset"), compression_name(b"GZIP", "TextLineDataset")
    ('', 'GZIP')
    """
    if isinstance(compression_type, bytes):
        compression_type = compression_type.decode()
    return one_of(where, "compression_type", compression_type or "", ["", *WINDOW_BITS])


def first_bytes(file: BinaryIO) -> bytes:
    """Look at the start of a newly opened file, without using it up.

    >>> with open_file(dp.data_path("iris.csv")) as file:
    ...     first_bytes(file)[:5], file.read(5)
    (b'sepal', b'sepal')
    """
    return cast(io.BufferedReader, file).peek(_SAMPLE)[:_SAMPLE]


def compression_of(start: bytes) -> str:
    """Tell from the first bytes of a file how it is compressed.

    >>> compression_of(zlib.compress(b"hello")), compression_of(b"x^2 + 1")
    ('ZLIB', '')
    """
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return name
    # ZLIB's signature is two bytes that text can begin with, so try to decompress the data.
    with suppress(zlib.error):
        stream = zlib.decompressobj()
        stream.decompress(start)
        if stream.eof or len(start) >= _SAMPLE:
            return "ZLIB"
    return ""


def wrong_compression(path: str, found: str, asked: str) -> DataLossError:
    """Build the error for a file that is compressed in another way than the reader was told.

    >>> print(wrong_compression("a.gz", "GZIP", ""))
    a.gz looks GZIP-compressed, but is being read as uncompressed. Pass compression_type="GZIP".
    """
    if found in WINDOW_BITS:
        advice = f'Pass compression_type="{found}".'
    elif found:
        advice = "Only GZIP and ZLIB can be read: unpack the file first."
    else:
        advice = (
            'Leave out compression_type, or pass "". If it is compressed, its start is damaged.'
        )
    looks = f"{found}-compressed" if found else "uncompressed"
    return DataLossError(
        f"{path} looks {looks}, but is being read as {asked or 'uncompressed'}. {advice}"
    )


def open_decompressed(path: str, compression: str) -> io.BufferedReader:
    """Open a file for reading what it held before it was compressed.

    Everything before damage can be read. A `read(n)` that reaches the damage raises and returns
    nothing, so a reader that works in blocks takes them with `read1`.

    >>> dp.io.write_file("a.z", zlib.compress(b"hello"))
    >>> with open_decompressed("a.z", "ZLIB") as file:
    ...     file.read()
    b'hello'
    >>> open_decompressed("a.z", "")
    Traceback (most recent call last):
    datapipe_lib.errors.DataLossError: a.z looks ZLIB-compressed, but ...
    """
    file = cast(io.BufferedReader, open_file(path))
    found = compression_of(first_bytes(file))
    if found and found != compression:
        file.close()
        raise wrong_compression(path, found, compression)
    return io.BufferedReader(_Inflater(file, path, compression), _CHUNK) if compression else file


class _Inflater(io.RawIOBase):
    """Lets `io.BufferedReader` cut the inflated pieces into lines and records."""

    def __init__(self, file: BinaryIO, path: str, compression: str) -> None:
        self.file, self.pieces = file, _inflated(file, path, compression)
        self.piece = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self.piece.readinto(buffer)):
            if (piece := next(self.pieces, None)) is None:
                break
            self.piece = io.BytesIO(piece)
        return count

    def close(self) -> None:
        self.file.close()
        super().close()


def _inflated(file: BinaryIO, path: str, compression: str) -> Iterator[bytes]:
    data = file.read(_CHUNK)
    try:
        zlib.decompressobj(WINDOW_BITS[compression]).decompress(data[:2])
    except zlib.error:
        raise wrong_compression(path, "", compression) from None
    while data:  # `cat a.gz b.gz` puts one stream after another, and some tools pad with zeros
        if data := data.lstrip(b"\0"):
            data = yield from _one_stream(data, file, path, compression)
        data = data or file.read(_CHUNK)


def _one_stream(
    data: bytes, file: BinaryIO, path: str, compression: str
) -> Generator[bytes, None, bytes]:
    """Yield pieces of bounded size, however well they were packed. Return what follows them."""
    stream = zlib.decompressobj(WINDOW_BITS[compression])
    while not stream.eof:
        before = stream.copy()
        try:
            piece = stream.decompress(data, 4 * _CHUNK)
        except zlib.error as error:
            # zlib drops all output of a call that fails, so repeat it a byte at a time.
            with suppress(zlib.error):
                yield from (before.decompress(data[i : i + 1]) for i in range(len(data)))
            raise DataLossError(
                f"{path}: the {compression} data is damaged ({error}). Get a fresh copy."
            ) from None
        if not (piece or data or stream.eof):
            raise DataLossError(
                f"{path}: the file is cut short, inside its {compression} data. "
                "Was its writer left open, or a copy interrupted?"
            )
        yield piece
        if not stream.eof:
            data = stream.unconsumed_tail or file.read(_CHUNK)
    return stream.unused_data
