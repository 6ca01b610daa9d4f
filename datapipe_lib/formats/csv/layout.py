"""What a CSV record should look like: its delimiter, its columns, and which of them are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import STRING, to_bytes
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.columns import FLOAT32, Column, column_for
from datapipe_lib.formats.csv.fields import BYTE_ORDER_MARK, MARK_ADVICE, FieldError, shown

_OTHER_DELIMITERS = (b",", b";", b"\t", b"|")


@dataclass(frozen=True)
class Layout:
    """The checked arguments of a CSV reader. `selected` is `None` when every column is wanted.

    >>> layout_for("decode_csv", [0, ""], select_cols=[0, 2]).parse([b"7", b"unused", b"Ada"])
    [np.int32(7), b'Ada']
    """

    columns: tuple[Column, ...]
    delimiter: bytes
    quotes: bool
    na_value: bytes
    selected: tuple[int, ...] | None

    @property
    def places(self) -> Sequence[int]:
        """Where in a record each column's field is."""
        return self.selected or range(len(self.columns))

    @cached_property
    def is_all_float32(self) -> bool:
        """Whether every field is wanted, as a float32."""
        return not self.selected and all(column.dtype == FLOAT32 for column in self.columns)

    def fits(self, count: int) -> bool:
        """Say whether a record may have this many fields."""
        return count > self.selected[-1] if self.selected else count == len(self.columns)

    def parse(self, fields: list[bytes]) -> list[Any]:
        """Give one value for each column."""
        if not self.fits(len(fields)):
            raise self._wrong_count(fields)
        values = []
        for place, column in zip(self.places, self.columns, strict=True):
            try:
                values.append(column.parse(fields[place], self.na_value))
            except FieldError as error:
                error.column = place
                raise
        return values

    def is_header(self, fields: list[bytes]) -> bool:
        """Say whether there is a word, and no number, wherever a number is expected."""
        if not self.fits(len(fields)):
            return False
        pairs = zip(self.places, self.columns, strict=True)
        texts = [fields[place] for place, column in pairs if column.dtype != STRING]
        return bool(texts) and all(self._is_name(text) for text in texts)

    def delimiter_advice(self, fields: list[bytes]) -> str:
        """Name another delimiter that would give the right number of fields, if there is one."""
        record = self.delimiter.join(fields)
        for other in _OTHER_DELIMITERS:
            if other in record and other != self.delimiter and self.fits(record.count(other) + 1):
                return f"It looks as if it needs field_delim={shown(other)}."
        return ""

    def _is_name(self, text: bytes) -> bool:
        word = text.removeprefix(BYTE_ORDER_MARK).strip()
        is_gap = text == self.na_value or word.lower() in (b"na", b"n/a", b"nan", b"null", b"none")
        return not is_gap and word.decode(errors="replace")[:1].isalpha()

    def _wrong_count(self, fields: list[bytes]) -> FieldError:
        count = len(fields)
        expected = f"at least {self.selected[-1] + 1}" if self.selected else len(self.columns)
        if not any(field.strip() for field in fields):
            advice = "The line is empty: remove it, or use dp.read_csv, which skips empty lines."
        elif other := self.delimiter_advice(fields):
            advice = other
        elif self.fits(count - 1) and not fields[-1]:
            advice = "The line ends in a delimiter, which adds an empty field."
        elif count > len(self.columns) and not self.selected:
            advice = (
                "Give one default for each column, or choose some with select_cols. "
                "A field that holds the delimiter needs quotes."
            )
        else:
            advice = "A gap still needs its delimiter, and a title is no record."
        return FieldError(f"expected {expected} fields, but found {count}.", advice=advice)


def layout_for(
    where: str,
    record_defaults: Any,
    field_delim: Any = ",",
    use_quote_delim: bool = True,
    na_value: Any = "",
    select_cols: Any = None,
) -> Layout:
    """Check the arguments that all the strict CSV readers share.

    >>> layout_for("decode_csv", [0.0], field_delim=", ")
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: decode_csv: field_delim must be one ASCII ...
    """
    if isinstance(record_defaults, str | bytes | dict) or not hasattr(record_defaults, "__iter__"):
        raise TypeError(
            f"{where}: the defaults are a list with one entry for each column, such as "
            f'[0.0, 0, ""], but they are {record_defaults!r:.60}.'
        )
    try:
        columns = tuple(map(column_for, record_defaults))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{where}: in the defaults, {error}") from None
    if not columns:
        raise InvalidArgumentError(f"{where}: the defaults are empty. Give one for each column.")
    selected = None if select_cols is None else column_places(where, "select_cols", select_cols)
    if selected is not None and len(selected) != len(columns):
        raise InvalidArgumentError(
            f"{where}: {len(selected)} columns are selected, but there are {len(columns)} "
            "defaults. Give one default for each selected column."
        )
    delimiter = delimiter_for(where, field_delim)
    return Layout(columns, delimiter, bool(use_quote_delim), to_bytes(na_value), selected)


def delimiter_for(where: str, field_delim: Any) -> bytes:
    """Check a `field_delim`.

    >>> delimiter_for("decode_csv", ";")
    b';'
    """
    delimiter = to_bytes(field_delim)
    if len(delimiter) != 1 or delimiter in b'"\r\n':
        raise InvalidArgumentError(
            f"{where}: field_delim must be one ASCII character other than a quote or a line "
            f"end, but it is {field_delim!r:.60}."
        )
    return delimiter


def column_places(where: str, name: str, numbers: Any) -> tuple[int, ...]:
    """Check a list of column numbers, which count from 0 and must rise.

    >>> column_places("CsvDataset", "select_cols", [0, 2])
    (0, 2)
    """
    places = tuple(integer(where, f"each of {name}", each, minimum=0) for each in numbers)
    if any(first >= second for first, second in pairwise(places)):
        raise InvalidArgumentError(f"{where}: {name} must rise, but it is {list(places)}.")
    return places


def encoding_advice(record: bytes) -> str:
    """Name the cause when a record fails for the way its file was saved, and else give "".

    >>> encoding_advice(b"\\xef\\xbb\\xbf1,2")
    'The file starts with a UTF-8 byte-order mark, ...'
    """
    if record.startswith(BYTE_ORDER_MARK):
        return MARK_ADVICE
    if b"\0" in record:
        return 'The file looks like UTF-16: use dp.read_csv(path, encoding="utf-16").'
    return ""
