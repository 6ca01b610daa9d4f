"""Read a text file a line at a time, without decoding it."""

import warnings
from collections.abc import Iterator
from io import BufferedReader

from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.compression import open_decompressed

LONGEST_LINE = 1 << 28  # in bytes. A small compressed file can hold a line that no memory can.
_BLOCK_BYTES = 1 << 14


def read_lines(path: str, compression: str = "") -> Iterator[bytes]:
    """Yield each line without its LF. As in TensorFlow, every CR is dropped, wherever it is.

    >>> dp.io.write_file("a.txt", "one\\r\\n\\ntwo")
    >>> list(read_lines("a.txt"))
    [b'one', b'', b'two']
    """
    count = 0
    with open_decompressed(path, compression) as file:
        while block := file.read1(_BLOCK_BYTES):
            *lines, start = block.split(b"\n")
            if b"\r" in block:  # looking is much quicker than replacing
                lines = block.replace(b"\r", b"").split(b"\n")[:-1]
            yield from lines
            count += len(lines)
            if start:
                count += 1
                yield from _whole_line(start, file, path, count)


def _whole_line(start: bytes, file: BufferedReader, path: str, number: int) -> Iterator[bytes]:
    """Read on to the end of the line that a block stopped in."""
    ended = start + file.readline(LONGEST_LINE + len(b"\r\n"))
    line = ended.removesuffix(b"\n").removesuffix(b"\r")
    if len(line) > LONGEST_LINE:
        raise DataLossError(
            f"{path}, line {number}: it is longer than the limit of {LONGEST_LINE:,} bytes. "
            "If the file is not made of lines, read it with FixedLengthRecordDataset."
        )
    if number == 1 and b"\r" in line and not ended.endswith(b"\n"):
        warnings.warn(
            f"{path} ends its lines with CR alone, so it is read as one line. Save it with LF "
            "line ends, or use CsvDataset or dp.read_csv, which accept all kinds.",
            stacklevel=1,
        )
    line = line.replace(b"\r", b"")
    if line or ended.endswith(b"\n"):
        yield line
