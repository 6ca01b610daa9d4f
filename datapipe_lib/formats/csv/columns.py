"""The columns of a CSV record: how each field becomes a value, and which fields are wanted."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import STRING, as_dtype, dtype_name, to_array, to_bytes
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.fields import BYTE_ORDER_MARK, MARK_ADVICE, FieldError, shown

INT32, INT64, FLOAT32, FLOAT64 = map(np.dtype, ["int32", "int64", "float32", "float64"])

_UNDERSCORE = ord("_")  # Python reads 1_000 as a number, and TensorFlow does not
_HEXADECIMAL = re.compile(rb"\s*[+-]?0[xX]")
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


def _integer(text: bytes) -> int:
    if _UNDERSCORE in text:
        raise ValueError(text)
    return int(text)


def _real(text: bytes) -> float:
    if _UNDERSCORE in text:
        raise ValueError(text)
    try:
        return float(text)
    except ValueError:
        if not _HEXADECIMAL.match(text):
            raise
        return float.fromhex(text.decode())


def _float32(text: bytes) -> np.float32:
    number = _real(text)
    return np.float32(
        number if -_FLOAT32_OVERFLOW < number < _FLOAT32_OVERFLOW else number * math.inf
    )


PARSERS: dict[np.dtype, Callable[[bytes], Any]] = {
    INT32: lambda text: np.int32(_integer(text)),
    INT64: lambda text: np.int64(_integer(text)),
    FLOAT32: _float32,
    FLOAT64: lambda text: np.float64(_real(text)),
    STRING: bytes,
}


class Column(NamedTuple):
    """A dtype, and the default for a missing value. With no default, the column is required.

    >>> column = Column(FLOAT32, default=np.float32(-1))
    >>> column.parse(b" 2.5"), column.parse(b"")
    (np.float32(2.5), np.float32(-1.0))
    """

    dtype: np.dtype
    default: Any = None

    def parse(self, text: bytes, na_value: bytes = b"") -> Any:
        """Give the value that a field stands for."""
        if not text or text == na_value:
            if self.default is None:
                raise _missing(text)
            return self.default
        try:
            return PARSERS[self.dtype](text)
        except (ValueError, OverflowError):
            raise _not_a_number(text, self.dtype) from None

    def accepts(self, text: bytes) -> bool:
        """Say whether the text is a value of this column's dtype."""
        try:
            PARSERS[self.dtype](text)
        except (ValueError, OverflowError):
            return False
        return True

    def __repr__(self) -> str:
        if self.default is None:
            return dtype_name(self.dtype)
        return repr(self.default) if self.dtype == STRING else str(self.default)


def column_for(default: Any) -> Column:
    """Read one entry of `record_defaults`: a value, a list of one value or none, or a dtype.

    >>> [column_for(each).dtype.name for each in [0, [0.5], np.int64]]
    ['int32', 'float32', 'int64']
    """
    if isinstance(default, Column):
        return default
    if type(default) is float and abs(default) < _FLOAT32_OVERFLOW:
        return Column(FLOAT32, np.float32(default))  # usual, and asked for each line
    if isinstance(default, type | np.dtype) or hasattr(default, "as_numpy_dtype"):
        column = Column(INT32 if default is int else as_dtype(default))
    else:
        values = to_array(default)
        if values.size > 1 or values.ndim > 1:
            raise ValueError(f"a default is one value or a list of one, not {default!r:.60}.")
        column = Column(values.dtype, *values.ravel())
    if column.dtype not in PARSERS:
        raise TypeError(
            f"a column is int32, int64, float32, float64 or text, not {column.dtype}. "
            "Read it as one of those, and convert it afterwards."
        )
    return column


def _missing(text: bytes) -> FieldError:
    return FieldError(
        f"the field is {shown(text) if text else 'empty'}, but the column is required.",
        advice="A bare dtype or an empty list in the defaults means required: "
        "give a value instead, such as np.nan, to use for missing values.",
    )


def _not_a_number(text: bytes, dtype: np.dtype) -> FieldError:
    if re.fullmatch(rb"\s*[+-]?\d+\s*", text):
        wider = 'np.int64(0), or "" to keep the text' if dtype == INT32 else '"" to keep the text'
        return FieldError(
            f"{shown(text)} does not fit in {dtype}.", advice=f"Make the column's default {wider}."
        )
    if Column(FLOAT64).accepts(text):
        return FieldError(
            f"{shown(text)} is not written as an integer.",
            advice=f"A default such as 0 makes the column {dtype}: write 0.0 for decimals.",
        )
    if re.fullmatch(rb"\s*[+-]?\d+([,.' _]\d+)+\s*", text):
        advice = "For decimal commas or thousands separators, use dp.read_csv."
    elif re.search(rb"\d", text):  # such as (310.75), which na_value would treat as missing
        advice = 'Make the column\'s default "" to keep the text, and convert it yourself.'
    else:
        advice = (
            f"If it marks a missing value, pass na_value={shown(text)}. "
            'If the column holds text, make its default "".'
        )
    return FieldError(f"{shown(text)} is not a number.", advice=advice)


_OTHER_DELIMITERS = (b",", b";", b"\t", b"|")
_MISSING_WORDS = (b"na", b"n/a", b"nan", b"null", b"none")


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

    @cached_property
    def placed_columns(self) -> list[tuple[int, Column]]:
        """The place of each wanted field in a record, with its column."""
        return list(zip(self.selected or range(len(self.columns)), self.columns, strict=True))

    def fits(self, count: int) -> bool:
        """Say whether a record may have this many fields."""
        return count > self.selected[-1] if self.selected else count == len(self.columns)

    def parse(self, fields: list[bytes]) -> list[Any]:
        """Give one value for each column."""
        if not self.fits(len(fields)):
            raise self._wrong_count(fields)
        values, na_value = [], self.na_value
        for place, column in self.placed_columns:
            try:
                values.append(column.parse(fields[place], na_value))
            except FieldError as error:
                error.column = place
                raise
        return values

    def is_header(self, fields: list[bytes]) -> bool:
        """Say whether there is a word, and no number, wherever a number is expected."""
        if not self.fits(len(fields)):
            return False
        texts = [fields[place] for place, column in self.placed_columns if column.dtype != STRING]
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
        is_missing = text == self.na_value or word.lower() in _MISSING_WORDS
        return not is_missing and word.decode(errors="replace")[:1].isalpha()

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
            advice = "An empty field still needs its delimiter. If this line is a title, skip it."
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
    """Check a list of column numbers, which count from 0 and must increase.

    >>> column_places("CsvDataset", "select_cols", [0, 2])
    (0, 2)
    """
    places = tuple(integer(where, f"each of {name}", each, minimum=0) for each in numbers)
    if any(first >= second for first, second in pairwise(places)):
        raise InvalidArgumentError(f"{where}: {name} must increase, but it is {list(places)}.")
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
