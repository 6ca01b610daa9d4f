"""Read a text file a line at a time, without decoding it."""

from collections.abc import Iterator

from datapipe_lib.formats.compression import open_decompressed


def read_lines(path: str, compression: str = "") -> Iterator[bytes]:
    """Yield each line without its LF or CRLF. The last line needs no line end.

    >>> dp.io.write_file("a.txt", "one\\r\\n\\ntwo")
    >>> list(read_lines("a.txt"))
    [b'one', b'', b'two']
    """
    with open_decompressed(path, compression) as file:
        for line in file:
            yield line.removesuffix(b"\n").removesuffix(b"\r")
