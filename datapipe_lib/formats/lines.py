"""Read a text file a line at a time, without decoding it."""

import warnings
from collections.abc import Iterator
from itertools import chain

from datapipe_lib.formats.compression import open_decompressed


def read_lines(path: str, compression: str = "") -> Iterator[bytes]:
    """Yield each line without its LF or CRLF. The last line needs no line end.

    >>> dp.io.write_file("a.txt", "one\\r\\n\\ntwo")
    >>> list(read_lines("a.txt"))
    [b'one', b'', b'two']
    """
    with open_decompressed(path, compression) as file:
        first = file.readline()
        if not first.endswith(b"\n") and b"\r" in first[:-1]:
            warnings.warn(
                f"{path} ends its lines with CR alone, so it is read as one line. Save it with LF "
                "line ends, or use CsvDataset or dp.read_csv, which accept all kinds.",
                stacklevel=1,
            )
        for line in chain([first] if first else [], file):
            yield line.removesuffix(b"\n").removesuffix(b"\r")
