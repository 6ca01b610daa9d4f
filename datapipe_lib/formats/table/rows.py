"""Read a CSV file as people and spreadsheets save it: the rows, as text, with their places.

Python's `csv` module does the splitting. Unlike pandas, it tells a short row from one with gaps.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeAlias

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.table.text import Text, open_text

Fields: TypeAlias = tuple[str, ...]
Rows: TypeAlias = tuple[Sequence[int], list[Fields]]  # the line that each starts on, and its fields

_SEPARATORS = (",", ";", "\t", "|")
_BLOCK_CHARACTERS = 1 << 16
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class TableFile:
    """One file, and how it was saved. With no `sep`, the first lines decide.

    >>> dp.io.write_file("a.csv", "x ; y\\r\\n\\r\\n1;2\\r\\n")
    >>> list(TableFile("a.csv").pieces())
    [([1, 3], [('x', 'y'), ('1', '2')])]
    """

    path: str
    sep: str | None = None
    encoding: str = "utf-8"
    skiprows: int = 0

    def separator(self) -> str:
        """Give the separator that splits the first lines best."""
        if self.sep is not None:
            return self.sep
        with open_text(self.path, self.encoding, self.skiprows) as text:
            lines = io.StringIO(text.block(_BLOCK_CHARACTERS))
        sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
        return max(_SEPARATORS, key=lambda sep: _how_well_it_splits(sample, sep))

    def pieces(self) -> Generator[Rows]:
        """Yield the rows that are not empty, some at a time, without spaces round their fields."""
        sep = self.separator()
        with open_text(self.path, self.encoding, self.skiprows) as text:
            line = text.line
            while block := text.block(_BLOCK_CHARACTERS):
                if rows := _split_at_once(block, sep):
                    yield range(line, line + len(rows)), rows
                elif numbered := dict(self._row_by_row(block, line, sep, text)):
                    yield list(numbered), list(numbered.values())
                line = text.line

    def error(self, line: int, problem: str) -> InvalidArgumentError:
        """Make an error that names the file and the line."""
        return InvalidArgumentError(f"{self.path}, line {line}: {problem}")

    def _row_by_row(
        self, block: str, first: int, sep: str, text: Text
    ) -> Iterator[tuple[int, Fields]]:
        """Yield the rows that start in the block. The last may go on in the rest of the text."""
        lines = io.StringIO(block).readlines()
        tight = _tightened(chain(lines, text.rest_of_row(first + len(lines) - 1)), sep)
        reader = csv.reader(tight, delimiter=sep, skipinitialspace=True, strict=True)
        while reader.line_num < len(lines):
            line = first + reader.line_num
            try:
                fields = tuple(map(str.strip, next(reader)))
            except csv.Error as error:
                raise self.error(line, _quoting_problem(str(error))) from None
            if any(fields):
                yield line, fields


def _split_at_once(block: str, sep: str) -> list[Fields] | None:
    """A shortcut for lines that have no quotes and equally many fields, and are not empty."""
    if '"' in block or sep == " " or len(block) > csv.field_size_limit():
        return None
    lines = block.removesuffix("\n").split("\n")
    width, *others = {line.count(sep) + 1 for line in lines}
    fields = map(str.strip, sep.join(lines).split(sep))
    rows = list(zip(*[fields] * width, strict=False))  # each row takes the next `width` fields
    return rows if not others and all(map(any, rows)) else None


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


def _tightened(lines: Iterator[str], sep: str) -> Iterator[str]:
    """Drop the spaces after a closing quote, which the strict reader would refuse."""
    stop, indent = re.escape(sep), "" if sep == " " else " *"
    closing_quote = rf'(?<!")(?:"")*+"|(?:^|(?<={stop})){indent}""'
    padded = re.compile(rf"({closing_quote}) +(?={stop}|$)")
    return (padded.sub(r"\1", line) if '" ' in line else line for line in lines)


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
