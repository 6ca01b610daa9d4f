"""A fast path for `decode_csv`: convert a batch of plain lines a column at a time."""

from itertools import repeat

import numpy as np

from datapipe_lib.elements import STRING
from datapipe_lib.formats.csv_columns import Column
from datapipe_lib.formats.csv_layout import Layout


def columns_at_once(lines: list[bytes], layout: Layout) -> list[np.ndarray] | None:
    """Give the columns, or `None` if a line has quotes or a fault and needs the plain path.

    >>> from datapipe_lib.formats.csv_layout import layout_for
    >>> layout = layout_for("decode_csv", [0.0])
    >>> columns_at_once([b"1", b"2.5"], layout), columns_at_once([b'"1"'], layout)
    ([array([1. , 2.5], dtype=float32)], None)
    """
    text = layout.delimiter.join(lines)
    if b"" in lines or b"\r" in text or b"\n" in text or (layout.quotes and b'"' in text):
        return None
    counts = set(map(bytes.count, lines, repeat(layout.delimiter)))
    if len(counts) != 1 or not layout.fits(width := counts.pop() + 1):
        return None
    fields = text.split(layout.delimiter)
    try:
        return [
            _converted(fields[place::width], column, layout.na_value)
            for place, column in zip(layout.places, layout.columns, strict=True)
        ]
    except (ValueError, OverflowError):
        return None


def _converted(texts: list[bytes], column: Column, na_value: bytes) -> np.ndarray:
    if not all(texts) or (na_value and na_value in texts):
        if column.default is None:
            raise ValueError("a required column has a gap")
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
