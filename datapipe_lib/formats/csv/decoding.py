"""`decode_csv`: lines of text to typed columns."""

import struct
from itertools import chain, repeat
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, to_array
from datapipe_lib.formats.csv.columns import FLOAT32, Column, Layout, encoding_advice, layout_for
from datapipe_lib.formats.csv.fields import (
    MOST_FIELDS,
    FieldError,
    UnclosedQuoteError,
    shown,
    split_fields,
)

_HEADER_ADVICE = (
    "It looks like a header: leave it out with .skip(1). That skips one line in total, so for "
    "several files use files.interleave(lambda path: TextLineDataset(path).skip(1))."
)
_SPANNING_ADVICE = (
    "The record probably spans lines, and was cut at a line end inside its quotes. "
    "CsvDataset reads such records whole."
)


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
) -> list[Any]:
    """Parse a line into a list of values, or a batch of lines into a list of columns.

    Each default sets its column's dtype, and fills a field that is empty or equals `na_value`.
    A bare dtype or an empty array in its place makes the column required.

    >>> dp.io.decode_csv("Ada,36,", ["", 0, np.nan])
    [b'Ada', np.int32(36), np.float32(nan)]
    >>> dp.io.decode_csv(["1,a", ",b"], [-1, ""])
    [array([ 1, -1], dtype=int32), array([b'a', b'b'], dtype=object)]
    """
    options = field_delim, use_quote_delim, na_value, select_cols
    is_usual = select_cols is None and options == (",", True, "", None)
    if is_usual and (values := fast_floats(records, record_defaults)):
        return values
    layout = layout_for("decode_csv", record_defaults, *options)
    array = to_array(records, STRING)
    if array.ndim == 0:
        return decode_line(array.item(), layout)
    lines = array.ravel().tolist()
    columns = fast_columns(lines, layout) or columns_line_by_line(lines, layout)
    return columns if array.ndim == 1 else [column.reshape(array.shape) for column in columns]


def decode_line(line: bytes, layout: Layout, place: str = "decode_csv") -> list[Any]:
    """Split a line, and parse its fields.

    >>> decode_line(b"1,oops", layout_for("decode_csv", [0, 0]))
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: decode_csv of "1,oops", column 2: "oops" is not a ...
    """
    fields: list[bytes] = []
    try:
        most = layout.selected[-1] + 1 if layout.selected else None
        fields = split_fields(line, layout.delimiter, layout.quotes, most)
        return layout.parse(fields)
    except FieldError as error:
        if isinstance(error, UnclosedQuoteError):
            advice = _SPANNING_ADVICE
        else:
            advice = _HEADER_ADVICE if layout.is_header(fields) else encoding_advice(line)
        raise error.at(f"{place} of {shown(line)}", advice) from None


def columns_line_by_line(lines: list[bytes], layout: Layout) -> list[np.ndarray]:
    """Parse each line, and gather the values by column.

    >>> columns_line_by_line([b"1", b"2"], layout_for("decode_csv", [0]))
    [array([1, 2], dtype=int32)]
    """
    rows = [decode_line(line, layout, f"decode_csv (row {n})") for n, line in enumerate(lines)]
    return [
        np.fromiter((row[index] for row in rows), column.dtype, len(rows))
        for index, column in enumerate(layout.columns)
    ]


# The fast paths. They give `None` for anything unusual or wrong, which the code above then handles.


def fast_floats(line: Any, defaults: Any) -> list[Any] | None:
    """Parse one line of plain decimal numbers, if all defaults are floats.

    >>> fast_floats(b"1,2.5", [0.0, 0.0]), fast_floats(b"1,", [0.0, 0.0])
    ([np.float32(1.0), np.float32(2.5)], None)
    """
    if type(line) is not bytes or type(defaults) is not list or set(map(type, defaults)) != {float}:
        return None
    if line.translate(None, b"0123456789.-,"):
        return None
    try:
        packed = struct.pack(f"={len(defaults)}f", *map(float, line.split(b",")))
    except (ValueError, OverflowError, struct.error):
        return None
    return list(np.frombuffer(packed, FLOAT32).flat)


def fast_columns(lines: list[bytes], layout: Layout) -> list[np.ndarray] | None:
    """Parse a batch of lines one column at a time.

    >>> layout = layout_for("decode_csv", [0.0])
    >>> fast_columns([b"1", b'"2.5"'], layout), fast_columns([b"0x1"], layout)
    ([array([1. , 2.5], dtype=float32)], None)
    """
    try:
        fields, widths = _all_fields(lines, layout)
        if len(widths) != 1 or not layout.fits(width := widths.pop()):
            return None
        return [
            _converted(fields[place::width], column, layout.na_value)
            for place, column in layout.placed_columns
        ]
    except (FieldError, ValueError, OverflowError):
        return None


def _all_fields(lines: list[bytes], layout: Layout) -> tuple[list[bytes], set[int]]:
    """Give the fields of all lines in one list, and the numbers of fields that the lines have."""
    text = layout.delimiter.join(lines)
    if b"" in lines or b"\r" in text or b"\n" in text or (layout.quotes and b'"' in text):
        rows = [split_fields(line, layout.delimiter, layout.quotes) for line in lines]
        return list(chain.from_iterable(rows)), set(map(len, rows))
    widths = {count + 1 for count in set(map(bytes.count, lines, repeat(layout.delimiter)))}
    if max(widths, default=0) > MOST_FIELDS:
        raise ValueError("a line has too many fields")
    return text.split(layout.delimiter), widths


def _converted(texts: list[bytes], column: Column, na_value: bytes) -> np.ndarray:
    if not all(texts) or (na_value and na_value in texts):
        if column.default is None:
            raise ValueError("a required column has a missing value")
        is_given = [text != b"" and text != na_value for text in texts]
        values = np.empty(len(texts), column.dtype)
        values.fill(column.default)
        given = [text for text, keep in zip(texts, is_given, strict=True) if keep]
        values[is_given] = _converted(given, column, na_value)
        return values
    if column.dtype == STRING:
        return np.fromiter(texts, STRING, len(texts))
    if b"_" in b"".join(texts):
        raise ValueError("a number holds an underscore")
    convert = float if column.dtype.kind == "f" else int
    with np.errstate(over="ignore"):
        return np.fromiter(map(convert, texts), column.dtype, len(texts))
