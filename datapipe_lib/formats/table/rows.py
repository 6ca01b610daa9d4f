"""Read a CSV file as people and spreadsheets save it: the rows, as text, with their places.

Python's `csv` module does the splitting. Unlike pandas, it tells a short row from one with gaps.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeAlias

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.compression import (
    WINDOW_BITS,
    compression_of,
    first_bytes,
    open_decompressed,
)
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.files import open_file

Row: TypeAlias = tuple[int, list[str]]  # the number of its first line, and its fields

SEPARATORS = (",", ";", "\t", "|")
_SAMPLE_LINES = 50
_ENCODING_ADVICE = (
    'Pass its encoding: most likely encoding="cp1252" for a Windows CSV file, or '
    'encoding="utf-16" for Excel\'s "Unicode text".'
)


@dataclass(frozen=True)
class TableFile:
    """One file, and how it was saved. With no `sep`, the first lines decide.

    >>> dp.io.write_file("a.csv", "x ; y\\r\\n\\r\\n1;2\\r\\n")
    >>> list(TableFile("a.csv").rows())
    [(1, ['x', 'y']), (3, ['1', '2'])]
    """

    path: str
    sep: str | None = None
    encoding: str = "utf-8"
    skiprows: int = 0

    def separator(self) -> str:
        """Give the separator that splits the first lines best."""
        if self.sep is not None:
            return self.sep
        with closing(self._lines()) as lines:
            sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
        return max(SEPARATORS, key=lambda sep: _how_well_it_splits(sample, sep))

    def rows(self) -> Generator[Row]:
        """Yield each row that is not empty, without the spaces round its fields."""
        sep, line = self.separator(), self.skiprows + 1
        with closing(self._lines()) as lines:
            reader = csv.reader(
                _tightened(lines, sep), delimiter=sep, skipinitialspace=True, strict=True
            )
            try:
                for fields in reader:
                    if any(fields := list(map(str.strip, fields))):
                        yield line, fields
                    line = self.skiprows + reader.line_num + 1
            except csv.Error as error:
                raise self.error(line, _quoting_problem(str(error))) from None

    def error(self, line: int, problem: str) -> InvalidArgumentError:
        """Make an error that names the file and the line."""
        return InvalidArgumentError(f"{self.path}, line {line}: {problem}")

    def _lines(self) -> Generator[str]:
        with open_file(self.path) as raw:
            compression = compression_of(first_bytes(raw))
        if compression not in ("", *WINDOW_BITS):
            raise InvalidArgumentError(
                f"{self.path} is a {compression} archive, not CSV text. Unpack it first, or if it "
                "is a workbook, save the sheet as CSV."
            )
        with io.TextIOWrapper(open_decompressed(self.path, compression), self.encoding) as file:
            try:
                first = file.readline().removeprefix("\ufeff")
                if "\0" in first:
                    raise UnicodeError("it holds zero bytes")
                yield from islice(chain([first], file), self.skiprows, None)
            except UnicodeError as error:
                raise InvalidArgumentError(
                    f"{self.path} is not {self.encoding} text: {_bad_bytes(error)}. "
                    + _ENCODING_ADVICE
                ) from None


def _how_well_it_splits(sample: list[str], sep: str) -> tuple[int, int, int]:
    """More is better: the rows that split at all, those that agree, and their width."""
    widths: list[int] = []
    with suppress(csv.Error):  # reading the rows will report it, with its line
        widths.extend(map(len, csv.reader(sample, delimiter=sep, skipinitialspace=True)))
    split = Counter(width for width in widths if width > 1)
    if not split or (widths[0] == 1 and 2 * split.total() < len(widths)):
        return 0, 0, 0
    [(width, agreeing)] = split.most_common(1)
    return split.total(), agreeing, width


def _tightened(lines: Iterable[str], sep: str) -> Iterator[str]:
    """Drop the spaces after a closing quote, which the strict reader would refuse."""
    stop = re.escape(sep)
    closing_quote = rf'(?<!")(?:"")*"|(?:^|(?<={stop})) *""'
    padded = re.compile(rf"({closing_quote}) +(?={stop}|$)")
    return (padded.sub(r"\1", line) if '" ' in line else line for line in lines)


def _bad_bytes(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"it holds {shown(error.object[max(0, error.start - 20) : error.end + 10])}"


def _quoting_problem(complaint: str) -> str:
    if "field limit" in complaint:
        return (
            f"a field is longer than {csv.field_size_limit():,} characters, so a quote probably "
            "never closes. If it really is that long, raise Python's csv.field_size_limit."
        )
    return (
        f"a quote in this row never closes, or text follows it ({complaint}). Quotes must "
        'enclose the whole field, and a quote inside them is written twice: "5"" nail".'
    )
