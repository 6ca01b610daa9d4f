"""Split a CSV file, as people and spreadsheets save it, into a header and columns of text.

Arrow splits each block of lines. It does not report lines or misplaced quotes, so a block that is
not regular goes through Python's `csv` module, which accepts it or names the line that is wrong.
"""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.fields import MOST_FIELDS, shown
from datapipe_lib.formats.csv.writing import unguarded
from datapipe_lib.formats.table.columns import MISSING, Piece, Survey
from datapipe_lib.formats.table.text_files import Block, Text, open_text

Fields: TypeAlias = tuple[str, ...]
Columns: TypeAlias = list[pa.Array]
Types: TypeAlias = dict[int, pa.DataType]  # by the place of the column
Row: TypeAlias = tuple[int, Fields]  # the line that it starts on, and its fields

_SEPARATORS = (",", ";", "\t", "|")
_BLOCK_CHARACTERS = 1 << 21  # and as many again for every 128 columns, up to 1,024
_SAMPLE_CHARACTERS, _SAMPLE_LINES, _SAMPLE_ROWS = 1 << 16, 50, 20
_TEXTS = pa.dictionary(pa.int32(), pa.string())  # each different text is stored and judged once
_JSON = re.compile(r'[\s\[]*\{\s*"[^"]*"\s*:')
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_YEAR = re.compile(r"(1[89]|20)\d\d")
_NO_QUOTES = "If quotes are ordinary characters in this file, pass use_quote_delim=False."


@dataclass(frozen=True)
class CsvFile:
    """One file, and how it was saved. `inspected` fills in what its first lines show.

    >>> dp.io.write_file("a.csv", "X ; y;\\r\\n\\r\\n1;2;\\r\\n")
    >>> file = CsvFile("a.csv").inspected()
    >>> [piece] = file.pieces({})
    >>> file.sep, file.names, piece.place(0), piece.columns[1].tolist()
    (';', ('X', 'y'), 'a.csv, line 3', ['2'])
    """

    path: str
    sep: str = ""
    encoding: str = "utf-8"
    skiprows: int | None = None  # any number also confirms that the next line is the header
    use_quote_delim: bool | None = None  # `True` also confirms that the quotes are right
    names: Fields = ()
    header: Fields | None = None  # as it is written; `None` when the names were given
    most_fields: int = 0  # more than there are names, if the rows end with a separator
    skips_empty_lines: bool = True

    def inspected(self) -> "CsvFile":
        """Find the separator and the names, unless they were given."""
        with self._open() as text:
            start = text.block(_SAMPLE_CHARACTERS)
        if _JSON.match(start):
            raise InvalidArgumentError(f"{self.path} looks like JSON, not CSV. Use dp.read_jsonl.")
        file = replace(self, sep=self.sep or self._best_separator(start))
        with self._open() as text:
            sample = list(islice(file._filled_rows(text, _SAMPLE_CHARACTERS), _SAMPLE_ROWS))
        if not self.names:
            file = replace(file, names=_names_in(file, sample), header=sample[0][1])
        # Empty fields at the end are trailing separators only if the file starts that way.
        # Otherwise a stray separator has pushed the values of a row to the right.
        first_rows = [fields for _, fields in sample[: 1 if self.names else 2]]
        is_double_spaced = bool(re.fullmatch(r"(.+\n\n){2,}+.+\n*", start.rstrip()))
        return replace(
            file,
            most_fields=max(map(len, [file.names, *first_rows])),
            skips_empty_lines=len(file.names) > 1 or is_double_spaced,
        )

    def pieces(
        self, surveys: Mapping[int, Survey], map_ahead: Callable[..., Iterator[Any]] = map
    ) -> Generator[Piece]:
        """Yield the rows under the header, some at a time, with a column for every name.

        A column is text. But if its survey has found only numbers, it may arrive as numbers.
        `map_ahead` is like `map`, and may split the next blocks on other threads.
        """
        size, piece = _BLOCK_CHARACTERS * min(1 + len(self.names) // 128, 8), None
        empty_lines: list[int] = []
        with self._open() as text:
            if self.header and next(self._filled_rows(text, 0), (0, ()))[1] != self.header:
                raise InvalidArgumentError(
                    f"{self.path} has a new header since read_csv was called. Call it again."
                )
            for block, columns in self._split_blocks(text.blocks(size), surveys, map_ahead):
                if columns and not empty_lines:
                    yield (piece := Piece(columns[: len(self.names)], block.lines, self.path))
                elif rows := list(self._checked(self._rows(block, text), empty_lines)):
                    numbers, fields = zip(*rows, strict=True)
                    texts = islice(zip(*fields, strict=False), len(self.names))
                    columns = [pa.array(each, pa.string()).dictionary_encode() for each in texts]
                    yield (piece := Piece(columns, numbers, self.path))
        if piece and len(self.names) > 1:
            _warn_of_totals(piece)

    def error(self, line: int, problem: str) -> InvalidArgumentError:
        """Make an error that names the file and the line."""
        return InvalidArgumentError(f"{self.path}, line {line}: {problem}")

    def _open(self) -> AbstractContextManager[Text]:
        return open_text(self.path, self.encoding, self.skiprows or 0)

    @property
    def _has_quotes(self) -> bool:
        return self.use_quote_delim is not False

    def _reader(self, lines: Iterable[str], sep: str, strict: bool) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self._has_quotes else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=sep, skipinitialspace=True, strict=strict, quoting=quoting
        )

    def _best_separator(self, start: str) -> str:
        sample = list(islice(filter(str.strip, io.StringIO(start)), _SAMPLE_LINES))

        def score(sep: str) -> tuple[int, ...]:
            widths: list[int] = []
            with suppress(csv.Error):  # reading the rows will report it, with its line
                widths.extend(map(len, self._reader(sample, sep, strict=False)))
            split = Counter(width for width in widths if width > 1)
            if not split or (widths[0] == 1 and 2 * split.total() < len(widths)):
                return ()
            [(width, agreeing)] = split.most_common(1)
            # Commas are common in names and numbers, so they lose if another splits as evenly.
            return split.total(), agreeing, sep != ",", width

        return max(_SEPARATORS, key=score)

    def _split_blocks(
        self, blocks: Iterator[Block], surveys: Mapping[int, Survey], map_ahead: Callable[..., Any]
    ) -> Iterator[tuple[Block, Columns | None]]:
        """Give each block with its columns, if each of its lines is one complete, correct row."""
        is_new = not all(each.is_complete for each in surveys.values())

        def with_types(block: Block) -> tuple[Block, Types]:
            return block, {place: t for place, each in surveys.items() if (t := each.number_type())}

        def split(task: tuple[Block, Types]) -> tuple[Block, Columns | None]:
            block, types = task
            data, count = block.text.encode(), len(block.lines)
            columns = self._fast_split(data, count, types, is_new)
            return block, columns or self._columns(data, count, {})

        for is_simple, group in groupby(blocks, lambda block: self._is_simple(block.text)):
            if is_simple:
                tasks = map(with_types, group)
                first, types = next(tasks)
                is_last = len(first.text) < _BLOCK_CHARACTERS  # a thread would only cost time
                yield from (map if is_last else map_ahead)(split, chain([(first, types)], tasks))
            else:  # its last row may go on, so the next block must not be read yet
                yield from ((block, None) for block in group)

    def _fast_split(self, data: bytes, count: int, types: Types, is_new: bool) -> Columns | None:
        """Let Arrow convert the numbers as it splits, if it would read them as a survey does."""
        code = rf'(?:^|[\n\x{ord(self.sep):02x}])[ \t"]*(?:0[0-9]|[+-]?(?:0[xX]|[0-9]{{16}}))'
        if not types or (is_new and pc.match_substring_regex(data, code).as_py()):
            return None
        columns = self._columns(data, count, types)
        if columns is None or any(pc.is_finite(columns[place]).false_count for place in types):
            return None
        return columns

    def _columns(self, data: bytes, count: int, types: Types) -> Columns | None:
        names = {str(place): types.get(place, _TEXTS) for place in range(self.most_fields)}
        # With Arrow's own threads, a program that ends right after the read sometimes aborts.
        as_one_chunk = pyarrow.csv.ReadOptions(
            column_names=list(names), block_size=len(data) + 1, use_threads=False
        )
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                as_one_chunk,
                pyarrow.csv.ParseOptions(delimiter=self.sep, quote_char=self._has_quotes and '"'),
                pyarrow.csv.ConvertOptions(column_types=names, null_values=list(MISSING)),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != count:
            return None
        columns = [_trimmed(each.combine_chunks()) for each in table.columns]
        is_irregular = (
            any(set(each.dictionary.tolist()) != {""} for each in columns[len(self.names) :])
            or _may_have_row(columns, [""] * len(columns))
            or (self.header and _may_have_row(columns, self.header))
        )
        return None if is_irregular else columns

    def _is_simple(self, block: str) -> bool:
        """Say whether Arrow and the `csv` module would find the same fields."""
        step = csv.field_size_limit() // 2
        has_long_line = any(
            block.find("\n", i - step, i) < 0 for i in range(step, len(block), step)
        )
        if has_long_line or self.sep == " " or not self.sep.isascii() or block[0] == "\ufeff":
            return False
        if not (self._has_quotes and '"' in block):
            return True
        sep = f"\\x{ord(self.sep):02x}"
        field = rf'(?:"(?:[^"\n]|"")*"| *(?:[^ "\n{sep}][^\n{sep}]*)?)'
        return pc.match_substring_regex(block, rf"^{field}(?:[\n{sep}]{field})*$").as_py()

    def _filled_rows(self, text: Text, size: int) -> Iterator[Row]:
        return (
            row for block in text.blocks(size) for row in self._rows(block, text) if any(row[1])
        )

    def _rows(self, block: Block, text: Text) -> Iterator[Row]:
        """Yield the rows that start in the block. The last may go on in the rest of the text."""
        lines, of_row = io.StringIO(block.text).readlines(), list[str]()

        def source() -> Iterator[str]:
            for each in chain(lines, text.rest_of_row(block.lines[-1])):
                of_row.append(each)
                yield _tightened(each, self.sep) if '" ' in each and self._has_quotes else each

        reader = self._reader(source(), self.sep, strict=True)
        while reader.line_num < len(lines):
            line = block.lines[reader.line_num]
            of_row.clear()
            try:
                fields = tuple(map(str.strip, next(reader)))
            except csv.Error as error:
                raise self.error(line, _quoting_problem(str(error))) from None
            if len(of_row) > 1 and self.use_quote_delim is None:
                self._check_joined(line, of_row)
            yield line, () if fields == ("",) and '"' not in of_row[0] else fields

    def _check_joined(self, line: int, lines: list[str]) -> None:
        """Two stray quotes make one field of all that is between them, whole rows included."""
        widths = {each.count(self.sep) + 1 for each in lines if each.strip()}
        if self.most_fields > 1 and widths == {self.most_fields}:
            error = self.error(
                line,
                f"a quote joins {len(lines)} lines into one row, but each of them looks like a "
                f"whole row. {_NO_QUOTES} If it is one row, pass use_quote_delim=True.",
            )
            if self.sep not in ",;":  # which correctly quoted text often holds
                raise error
            warnings.warn(str(error), stacklevel=1)

    def _checked(self, rows: Iterator[Row], empty_lines: list[int]) -> Iterator[Row]:
        """Hold each row to the header. `empty_lines` count only once a row follows them."""
        width = len(self.names)
        for line, fields in rows:
            if not fields and not self.skips_empty_lines:
                empty_lines.append(line)  # in a file with one column, this is a missing value
            if not fields or (width > 1 and not any(fields)):
                continue
            if not width <= len(fields) <= self.most_fields or any(fields[width:]):
                raise self._wrong_width(line, fields)
            if fields == self.header and width > 1:
                raise self.error(
                    line, "the header appears again. Remove it: each file has just one."
                )
            yield from ((each, ("",)) for each in empty_lines)
            empty_lines.clear()
            yield line, fields

    def _wrong_width(self, line: int, fields: Fields) -> InvalidArgumentError:
        if len(fields) < len(self.names):
            advice = "A missing value still needs its separator. Remove notes and totals."
        else:
            advice = (
                "A value that holds the separator needs quotes. If the separator is another "
                'character, as it is with decimal commas, pass it: sep=";".'
            )
        text = self.sep.join(fields)
        return self.error(
            line, f"{shown(text)} has {len(fields)} fields for {len(self.names)} columns. {advice}"
        )


def _trimmed(column: pa.Array) -> pa.Array:
    if column.type != _TEXTS:
        return column
    texts = pc.utf8_trim_whitespace(column.dictionary)
    return pa.DictionaryArray.from_arrays(column.indices, texts, safe=False)


def _may_have_row(columns: Columns, fields: Sequence[str]) -> bool:
    rows = None
    for column, text in zip(columns, fields, strict=False):
        if column.type == _TEXTS:
            same = pc.equal(column.dictionary, text).take(column.indices)
        else:
            same = column.is_valid() if _NUMBER.fullmatch(text) else column.is_null()
        rows = same if rows is None else pc.and_(rows, same)
        if not rows.true_count:
            return False
    return True


def _tightened(line: str, sep: str) -> str:
    """Drop the spaces after a closing quote, which the strict reader would refuse."""
    stop, indent = re.escape(sep), "" if sep == " " else " *"
    closing_quote = rf'(?<!")(?:"")*+"|(?:^|(?<={stop})){indent}""'
    return re.sub(rf"({closing_quote}) +(?={stop}|$)", r"\1", line)


def _quoting_problem(complaint: str) -> str:
    if "field limit" in complaint:
        return (
            f"a field is longer than {csv.field_size_limit():,} characters, so a quote probably "
            f"never closes. {_NO_QUOTES} If it really is that long, raise csv.field_size_limit."
        )
    return (
        f"a quote in this row never closes, or text follows it ({complaint}). Quotes must enclose "
        f'the whole field, and a quote inside them is written twice: "5"" nail". {_NO_QUOTES}'
    )


def _warn_of_totals(last: Piece) -> None:
    texts = (str(column[-1].as_py()) for column in last.columns if column[-1].is_valid)
    start = next(filter(None, texts), "")
    if _TOTAL.fullmatch(start):
        warnings.warn(
            f"{last.place(-1)}: the last row starts with {shown(start)}, and "
            "is read like any other. If it sums the rows above, remove it.",
            stacklevel=1,
        )


def _names_in(file: CsvFile, sample: list[Row]) -> Fields:
    """Read the names in the first row, which must look like a header."""
    if not sample:
        raise InvalidArgumentError(f"{file.path} is empty, so it has no header.")
    line, fields = sample[0]
    if len(fields) > MOST_FIELDS:
        raise file.error(line, f"the header has more than the limit of {MOST_FIELDS:,} columns.")
    width = max(_filled_width(row) for _, row in sample)
    _refuse_title(file, sample, width)
    if file.skiprows is None:
        _refuse_values(file, line, fields)
    first, *others = map(unguarded, fields[:width])
    return first or "index", *others  # pandas and R leave the name of the row labels empty


def _filled_width(fields: Fields) -> int:
    return max(place for place, field in enumerate(fields, 1) if field)


def _refuse_title(file: CsvFile, sample: list[Row], width: int) -> None:
    """A title is narrower than the table, and further down a row of names spans the table."""
    line, fields = sample[0]
    if _filled_width(fields) == width and sum(map(bool, fields)) > min(1, width - 2):
        return
    for start, row in sample[1:]:
        if _filled_width(row) == width:
            if _filled_width(fields) == 1 or not any(map(_is_value, row)):
                title = file.sep.join(filter(None, fields))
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


def _refuse_values(file: CsvFile, line: int, fields: Fields) -> None:
    values = list(filter(_is_value, fields))
    is_numbered = len(values) > 1 and values == list(map(str, range(len(values))))
    if values and not is_numbered:
        raise file.error(
            line,
            f"{shown(values[0])} looks like a value, not the name of a column. If the file has no "
            f"header, pass names=[...]. If this line is the header, pass skiprows={line - 1}.",
        )
