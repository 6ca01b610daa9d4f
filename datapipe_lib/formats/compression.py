"""Read a file that is compressed as a whole, a piece at a time."""

import io
import zlib
from typing import Any, BinaryIO

from datapipe_lib.arguments import one_of
from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.files import open_file

WINDOW_BITS = {"GZIP": 31, "ZLIB": 15}  # how zlib is told which wrapper to use
_CHUNK = 1 << 16


def compression_name(compression_type: Any, where: str) -> str:
    """Check a `compression_type`. No compression is "".

    >>> compression_name(None, "TextLineDataset"), compression_name("GZIP", "TextLineDataset")
    ('', 'GZIP')
    """
    return one_of(where, "compression_type", compression_type or "", ["", *WINDOW_BITS])


def open_decompressed(path: str, compression: str) -> BinaryIO:
    """Open a file for reading what it held before it was compressed.

    >>> dp.io.write_file("a.z", zlib.compress(b"hello"))
    >>> with open_decompressed("a.z", "ZLIB") as file:
    ...     file.read()
    b'hello'
    """
    if not compression:
        return open_file(path)
    return io.BufferedReader(_Inflater(open_file(path), path, compression), _CHUNK)


class _Inflater(io.RawIOBase):
    def __init__(self, file: BinaryIO, path: str, compression: str) -> None:
        self.file, self.path, self.compression = file, path, compression
        self.stream = zlib.decompressobj(WINDOW_BITS[compression])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = self.stream.unconsumed_tail
            if self.stream.eof or self.file.tell() == 0:  # streams may follow one another
                data = self.stream.unused_data or self.file.read(_CHUNK)
                if not data:
                    return 0
                self.stream = zlib.decompressobj(WINDOW_BITS[self.compression])
            data = data or self.file.read(_CHUNK)
            try:
                output = self.stream.decompress(data, len(buffer))
            except zlib.error as error:
                raise DataLossError(
                    f"{self.path} is damaged, or is not {self.compression} data ({error}). "
                    "Check compression_type."
                ) from None
            if output:
                buffer[: len(output)] = output
                return len(output)
            if not data and not self.stream.eof:
                raise DataLossError(f"{self.path} is cut short: its compressed data has no end.")

    def close(self) -> None:
        self.file.close()
        super().close()
