"""Open a CSV file as text, however it was compressed, and read it in blocks of whole lines."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.compression import (
    WINDOW_BITS,
    compression_of,
    first_bytes,
    open_decompressed,
)
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.files import open_file

LONGEST_ROW = 1 << 24  # in characters


class Text:
    """An open file. `line` is the number of the next line to be read.

    >>> dp.io.write_file("a.csv", "\\ufeffone\\r\\ntwo\\rthree")
    >>> with open_text("a.csv", "utf-8") as text:
    ...     text.block(5), text.line, text.block(), text.block()
    ('one\\ntwo\\n', 3, 'three', '')
    """

    def __init__(self, file: io.TextIOBase, path: str) -> None:
        self.file, self.path, self.line = file, path, 1

    def block(self, size: int = 0) -> str:
        """Read `size` characters, and on to the end of a line."""
        start, rest = self.file.read(size), self.file.readline(LONGEST_ROW + 2)
        if len(rest.removesuffix("\n")) > LONGEST_ROW:
            raise self.too_long(self.line + start.count("\n"))
        block = start + rest
        if self.line == 1:
            block = block.removeprefix("\ufeff")
            if "\0" in block.partition("\n")[0]:
                raise UnicodeError("it holds zero bytes")
        self.line += block.count("\n")
        return block

    def rest_of_row(self, line: int) -> Iterator[str]:
        """Yield further lines, for as long as the row that is being read may grow."""
        size = 0
        while text := self.block():
            if (size := size + len(text)) > LONGEST_ROW:
                raise self.too_long(line)
            yield text

    def too_long(self, line: int) -> InvalidArgumentError:
        """Make the error for a row that is past the limit."""
        return InvalidArgumentError(
            f"{self.path}, line {line}: the row is longer than the limit of {LONGEST_ROW:,} "
            "characters. Probably a quote in it never closes, or this is no CSV file."
        )


@contextmanager
def open_text(path: str, encoding: str, skiprows: int = 0) -> Iterator[Text]:
    """Open a file past its first lines. Bytes of another encoding raise an error with advice.

    >>> dp.io.write_file("a.csv", "café".encode("cp1252"))
    >>> with open_text("a.csv", "utf-8") as text:
    ...     text.block()
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: a.csv is not utf-8 text: it holds ...
    """
    with io.TextIOWrapper(open_decompressed(path, _compression(path)), encoding) as file:
        text = Text(file, path)
        try:
            while text.line <= skiprows and text.block():
                pass
            yield text
        except UnicodeError as error:
            raise InvalidArgumentError(
                f"{path} is not {encoding} text: {_bad_bytes(error)}. Pass its encoding: most "
                'likely encoding="cp1252" for a Windows CSV file, or encoding="utf-16" for '
                'Excel\'s "Unicode text".'
            ) from None


def _compression(path: str) -> str:
    with open_file(path) as file:
        compression = compression_of(first_bytes(file))
    if compression not in ("", *WINDOW_BITS):
        raise InvalidArgumentError(
            f"{path} is a {compression} archive, not CSV text. Unpack it first, or if it is a "
            "workbook, save the sheet as CSV."
        )
    return compression


def _bad_bytes(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"it holds {shown(error.object[max(0, error.start - 20) : error.end + 10])}"
