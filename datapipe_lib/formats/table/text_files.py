"""Open a table that is saved as text, however it is compressed, and read blocks of whole lines."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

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
_EXCEL = "an Excel workbook. Use pandas.read_excel, or save the sheet as CSV"
_OTHER_FORMATS = {
    b"PAR1\x15": "a Parquet file. Use dp.read_parquet",
    b"\xd0\xcf\x11\xe0": _EXCEL,
    b"ARROW1\0": "an Arrow (Feather) file. Use pandas.read_feather",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ENCODINGS = (
    'Save it as UTF-8 (in Excel: Save As, "CSV UTF-8"), or pass the encoding that it has. Windows '
    'uses encoding="cp1252" for Western European languages, "cp1250" for Central European ones, '
    '"cp1251" for Russian, "cp1253" for Greek, "cp1254" for Turkish, "cp1255" for Hebrew, "cp1256" '
    'for Arabic, "gb18030" (or "gbk") for simplified Chinese, "big5" for traditional Chinese, '
    '"cp932" for Japanese and "cp949" for Korean. Excel\'s "Unicode text" is encoding="utf-16". '
    "A wrong choice can give wrong letters without an error, so look at the result."
)


class Block(NamedTuple):
    """Whole lines of a file."""

    text: str
    lines: range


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

    def blocks(self, size: int) -> Iterator[Block]:
        """Yield the rest of the file as blocks, each with the numbers of its lines."""
        first = self.line
        while text := self.block(size):
            yield Block(text, range(first, self.line + (not text.endswith("\n"))))
            first = self.line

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
            "characters. Probably a quote in it never closes, or the file has another format."
        )


@contextmanager
def open_text(path: str, encoding: str, skiprows: int = 0) -> Iterator[Text]:
    """Open a file past its first lines. Bytes of another encoding raise an error with advice.

    >>> dp.io.write_file("a.csv", "café".encode("cp1252"))
    >>> with open_text("a.csv", "utf-8") as text:
    ...     text.block()
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: a.csv is not UTF-8 text: it holds ...
    """
    refuse_other_format(path)
    with _unpacked(path) as data, io.TextIOWrapper(data, encoding) as file:
        text = Text(file, path)
        try:
            while text.line <= skiprows and text.block():
                pass
            yield text
        except UnicodeError as error:
            raise InvalidArgumentError(
                f"{path} is not {encoding.upper()} text: {_bad_bytes(error)}. {_ENCODINGS}"
            ) from None


def refuse_other_format(path: str) -> None:
    """Raise an error that names the format, if the file is a kind of table that is not text."""
    with open_file(path) as file:
        start = first_bytes(file)
        found = [name for signature, name in _OTHER_FORMATS.items() if start.startswith(signature)]
        if compression_of(start) == "ZIP":
            with _archive(file, path) as archive:
                found = [_EXCEL] if _WORKBOOK_PARTS & set(archive.namelist()) else []
    if found:
        raise InvalidArgumentError(f"{path} is {found[0]}.")


@contextmanager
def _archive(file: IO[bytes], path: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InvalidArgumentError(
            f"{path} is a ZIP archive that cannot be read ({error}). Unpack it first, or if it "
            "is a workbook, save the sheet as CSV."
        ) from None


@contextmanager
def _unpacked(path: str) -> Iterator[IO[bytes]]:
    with open_file(path) as file:
        compression = compression_of(first_bytes(file))
        if compression == "ZIP":
            with _archive(file, path) as archive:
                yield archive.open(_only_file(archive, path))
            return
    if compression not in ("", *WINDOW_BITS):
        raise InvalidArgumentError(f"{path} is a {compression} archive. Unpack it first.")
    yield open_decompressed(path, compression)


def _only_file(archive: zipfile.ZipFile, path: str) -> zipfile.ZipInfo:
    # macOS adds hidden files to each archive that it makes.
    files = [f for f in archive.infolist() if not f.is_dir() and "/." not in f"/{f.filename}"]
    tables = [f for f in files if f.filename.lower().endswith((".csv", ".tsv", ".jsonl"))] or files
    if len(tables) != 1:
        raise InvalidArgumentError(
            f"{path} must hold one table, but it holds {[f.filename for f in files]!r:.200}. "
            "Unpack it first."
        )
    if tables[0].flag_bits & 1:
        raise InvalidArgumentError(f"{path} has a password. Unpack it first.")
    return tables[0]


def _bad_bytes(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"it holds {shown(error.object[max(0, error.start - 20) : error.end + 10])}"
