"""Find the columns of a CSV file by name, and hold every row to its header."""

import re
import unicodedata
import warnings
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.fields import MOST_FIELDS, shown
from datapipe_lib.formats.csv.writing import unguarded
from datapipe_lib.formats.table.rows import Fields, Rows, TableFile

_SAMPLE_ROWS = 20
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_YEAR = re.compile(r"(1[89]|20)\d\d")


@dataclass(frozen=True)
class Table:
    """A file and the names of its columns. `header` is `None` when the names were given.

    >>> dp.io.write_file("a.csv", "X,y,\\n1,2,\\n")
    >>> table = table_in(TableFile("a.csv"))
    >>> table.names, table.place_of("x"), list(table.pieces())
    (('X', 'y'), 0, [(range(2, 3), [('1', '2', '')])])
    """

    file: TableFile
    names: tuple[str, ...]
    header: Fields | None

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(_folded(name), []).append(place)
        return places

    def place_of(self, name: str) -> int:
        """Find a column by its exact name, or else whatever the letter case."""
        alike = self._places.get(_folded(name), [])
        places = [place for place in alike if self.names[place] == name] or alike
        if not places:
            raise InvalidArgumentError(
                f"{self.file.path} has no column {shown(name)}. Its columns are "
                f"{list(self.names)!r:.400}. Choose among them with columns=[...]."
            )
        if len(places) > 1 or not name:
            problem = f"more than one column called {shown(name)}" if name else "a nameless column"
            raise InvalidArgumentError(
                f"{self.file.path} has {problem}, at position {places[-1] + 1}. Choose the others "
                "with columns=[...], or rename them all with names=[...] and skiprows. "
                "If a title stands above the header, skip it with skiprows."
            )
        return places[0]

    def pieces(self) -> Generator[Rows]:
        """Yield the rows under the header, some at a time, each with a field for every name."""
        longest, last = 0, None
        with closing(self.file.pieces()) as pieces:
            for lines, rows in chain([self._under_header(*next(pieces, ([], [])))], pieces):
                if not rows:
                    continue
                # Empty fields at the end are trailing separators only if the file starts that way.
                # Otherwise a stray separator has pushed the values of a row to the right.
                longest = longest or max(len(self.header or ()), len(rows[0]))
                if set(map(len, rows)) != {len(self.names)} or self.header in rows:
                    self._check(lines, rows, longest)
                yield lines, rows
                last = lines[-1], next(filter(None, rows[-1]))
        if last and _TOTAL.fullmatch(last[1]) and len(self.names) > 1:
            warnings.warn(
                f"{self.file.path}, line {last[0]}: the last row starts with {shown(last[1])}, and "
                "is read like any other. If it sums the rows above, remove it.",
                stacklevel=1,
            )

    def _under_header(self, lines: Sequence[int], rows: list[Fields]) -> Rows:
        if self.header is None:
            return lines, rows
        if rows[:1] != [self.header]:
            raise InvalidArgumentError(
                f"{self.file.path} has a new header since read_csv was called. Call it again."
            )
        return lines[1:], rows[1:]

    def _check(self, lines: Sequence[int], rows: list[Fields], longest: int) -> None:
        width = len(self.names)
        for line, fields in zip(lines, rows, strict=True):
            if len(fields) != width and (not width < len(fields) <= longest or any(fields[width:])):
                raise self._ragged(line, fields)
            if fields == self.header and width > 1:
                raise self.file.error(
                    line, "the header appears again. Remove it: each file has just one."
                )

    def _ragged(self, line: int, fields: Fields) -> InvalidArgumentError:
        if len(fields) < len(self.names):
            advice = "A gap still needs its separator, and notes or totals must be removed."
        else:
            advice = (
                "A value that holds the separator needs quotes. If the separator is another "
                'character, as it is with decimal commas, pass it: sep=";".'
            )
        text = self.file.separator().join(fields)
        return self.file.error(
            line, f"{shown(text)} has {len(fields)} fields for {len(self.names)} columns. {advice}"
        )


def table_in(file: TableFile, names: Sequence[str] | None = None, trusted: bool = False) -> Table:
    """Read the header, unless `names` are given. Unless `trusted`, it must look like one.

    >>> dp.io.write_file("a.csv", "Sales in May\\nx,y\\n1,2\\n")
    >>> table_in(TableFile("a.csv"))
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: a.csv, line 1: "Sales in May" looks like a title,
    not a header. To start at line 2, pass skiprows=1.
    """
    if names is not None:
        return Table(file, tuple(names), None)
    with closing(file.pieces()) as pieces:
        sample = list(islice(zip(*next(pieces, ()), strict=True), _SAMPLE_ROWS))
    if not sample:
        raise InvalidArgumentError(f"{file.path} is empty, so it has no header.")
    line, fields = sample[0]
    if len(fields) > MOST_FIELDS:
        raise file.error(line, f"the header has more than the limit of {MOST_FIELDS:,} columns.")
    _refuse_title(file, sample)
    if not trusted:
        _refuse_values(file, line, fields)
    width = max(_filled_width(row) for _, row in sample)
    found = [unguarded(name) for name in fields[:width]]
    if not found[0]:
        found[0] = "index"  # pandas and R leave the name of the row labels empty
    return Table(file, tuple(found), fields)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())


def _filled_width(fields: Fields) -> int:
    return max(place for place, field in enumerate(fields, 1) if field)


def _refuse_title(file: TableFile, sample: list[tuple[int, Fields]]) -> None:
    """A title is narrower than the table, and further down a row of names spans the table."""
    width = max(_filled_width(fields) for _, fields in sample)
    line, fields = sample[0]
    if _filled_width(fields) == width and sum(map(bool, fields)) > min(1, width - 2):
        return
    for start, row in sample[1:]:
        if _filled_width(row) == width:
            if _filled_width(fields) == 1 or not any(map(_is_value, row)):
                title = file.separator().join(filter(None, fields))
                raise file.error(
                    line,
                    f"{shown(title)} looks like a title, not a header. "
                    f"To start at line {start}, pass skiprows={start - 1}."
                    + _single_column_advice(row),
                )
            return


def _single_column_advice(row: Fields) -> str:
    if not any(map(_is_value, row)):
        return ""
    return ' If it is the name of the only column, pass a sep that is not used, such as sep=";".'


def _is_value(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field)) and not _YEAR.fullmatch(field)


def _refuse_values(file: TableFile, line: int, fields: Fields) -> None:
    values = list(filter(_is_value, fields))
    is_numbered = len(values) > 1 and values == list(map(str, range(len(values))))
    if values and not is_numbered:
        raise file.error(
            line,
            f"{shown(values[0])} looks like a value, not the name of a column. If the file has no "
            f"header, pass names=[...]. If this line is the header, pass skiprows={line - 1}.",
        )
