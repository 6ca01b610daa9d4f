"""`decode_csv`: lines of text to typed columns."""

from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, to_array
from datapipe_lib.formats.csv.fields import FieldError, UnclosedQuoteError, shown, split_fields
from datapipe_lib.formats.csv.layout import Layout, encoding_advice
from datapipe_lib.formats.csv.shortcuts import (
    columns_at_once,
    decimals_at_once,
    floats_at_once,
    remembered_layout,
)

_HEADER_ADVICE = (
    "It looks like a header: leave it out with .skip(1). That skips one line in all, so for "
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
    layout = remembered_layout(
        "decode_csv", record_defaults, field_delim, use_quote_delim, na_value, select_cols
    )
    if type(records) is bytes:
        return floats_at_once(records, layout) or decode_line(records, layout)
    array = to_array(records, STRING)
    if array.ndim == 0:
        return decode_line(array.item(), layout)
    lines = array.ravel().tolist()
    columns = (
        decimals_at_once(lines, layout)
        or columns_at_once(lines, layout)
        or columns_line_by_line(lines, layout)
    )
    return columns if array.ndim == 1 else [column.reshape(array.shape) for column in columns]


def decode_line(line: bytes, layout: Layout, place: str = "decode_csv") -> list[Any]:
    """Split a line, and parse its fields.

    >>> decode_line(b"1,oops", remembered_layout("decode_csv", [0, 0]))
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

    >>> columns_line_by_line([b"1", b"2"], remembered_layout("decode_csv", [0]))
    [array([1, 2], dtype=int32)]
    """
    rows = [decode_line(line, layout, f"decode_csv (row {n})") for n, line in enumerate(lines)]
    return [
        np.fromiter((row[index] for row in rows), column.dtype, len(rows))
        for index, column in enumerate(layout.columns)
    ]
