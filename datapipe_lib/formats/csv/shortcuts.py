"""Fast paths for `decode_csv`. What is unusual or wrong is left to the plain path."""

import marshal
from itertools import repeat
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING
from datapipe_lib.formats.csv.columns import Column
from datapipe_lib.formats.csv.decimals import read_decimals
from datapipe_lib.formats.csv.layout import Layout, layout_for

_PLAIN = {int, float, str, bytes, bool, type(None)}
_MOST_LAYOUTS = 64
_layouts: dict[bytes, Layout] = {}


def remembered_layout(where: str, defaults: Any, *options: Any) -> Layout:
    """Do as `layout_for`, but check each set of arguments once, though `map` passes them often.

    >>> remembered_layout("decode_csv", [0.0]) is remembered_layout("decode_csv", [0.0])
    True
    """
    try:
        # marshal tells 0 from 0.0 and from -0.0, which are equal as keys.
        key = marshal.dumps((_spelt_out(defaults), _spelt_out(options)), 2)
    except ValueError:
        return layout_for(where, defaults, *options)
    if (layout := _layouts.get(key)) is None:
        if len(_layouts) >= _MOST_LAYOUTS:
            _layouts.clear()
        layout = _layouts[key] = layout_for(where, defaults, *options)
    return layout


def _spelt_out(value: Any) -> Any:
    """Write NumPy's values and dtypes as Python's. Anything unforeseen is a `ValueError`."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list or kind is tuple or kind is range:
        return list(value if _PLAIN.issuperset(map(type, value)) else map(_spelt_out, value))
    if kind is np.ndarray or issubclass(kind, np.generic):
        return {value.dtype.char: value.tolist()}
    if kind is type or isinstance(value, np.dtype):
        return {"dtype": repr(value)}
    raise ValueError


def floats_at_once(line: bytes, layout: Layout) -> list[Any] | None:
    """Give the values of a line of float32 columns, or `None` if it is any other kind of line.

    >>> layout = layout_for("decode_csv", [0.0, 0.0])
    >>> floats_at_once(b"1,2.5", layout), floats_at_once(b"1,", layout)
    ([np.float32(1.0), np.float32(2.5)], None)
    """
    fields = line.split(layout.delimiter)
    if not layout.is_all_float32 or len(fields) != len(layout.columns) or layout.na_value in fields:
        return None
    # Without an exponent, and with few digits, no number is too large for a float32.
    if line.translate(None, b"0123456789.-" + layout.delimiter) or max(map(len, fields)) > 38:
        return None
    try:
        return list(map(np.float32, map(float, fields)))
    except ValueError:
        return None


def columns_at_once(lines: list[bytes], layout: Layout) -> list[np.ndarray] | None:
    """Give the columns, or `None` if a line has quotes or a fault and needs the plain path.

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
    try:
        if (
            all(column.dtype.kind == "f" for column in layout.columns)
            and not (layout.na_value and layout.na_value in text)
            and (numbers := read_decimals(text, layout.delimiter)) is not None
        ):
            pairs = zip(layout.places, layout.columns, strict=True)
            return [_filled(numbers[place::width], column) for place, column in pairs]
        fields = text.split(layout.delimiter)
        return [
            _converted(fields[place::width], column, layout.na_value)
            for place, column in zip(layout.places, layout.columns, strict=True)
        ]
    except (ValueError, OverflowError):
        return None


def _filled(numbers: np.ndarray, column: Column) -> np.ndarray:
    values = numbers.astype(column.dtype)
    if (is_gap := np.isnan(values)).any():
        if column.default is None:
            raise ValueError("a required column has a gap")
        values[is_gap] = column.default
    return values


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
