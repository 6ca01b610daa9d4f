"""Fast paths for `decode_csv`. What is unusual or wrong is left to the plain path."""

import marshal
import struct
from itertools import repeat
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING
from datapipe_lib.formats.csv.columns import FLOAT32, Column
from datapipe_lib.formats.csv.decimals import DECIMAL_BYTES, read_decimals
from datapipe_lib.formats.csv.layout import Layout, layout_for

_PLAIN = {int, float, str, bytes, bool, type(None)}
_MOST_LAYOUTS = 64
_layouts: dict[bytes, Layout] = {}


def remembered_layout(where: str, defaults: Any, *options: Any) -> Layout:
    """Do as `layout_for`, but check each set of arguments once, though `map` passes them often.

    >>> remembered_layout("decode_csv", [0.0]) is remembered_layout("decode_csv", [0.0])
    True
    """
    if type(defaults) is not list and type(defaults) is not tuple:
        return layout_for(where, defaults, *options)
    arguments = [len(options), *options, *defaults]
    try:
        # marshal tells 0 from 0.0 and from -0.0, which are equal as keys.
        key = marshal.dumps(_spelt_out(arguments), 2)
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
    if kind in _PLAIN or (kind is list and _PLAIN.issuperset(map(type, value))):
        return value
    if kind is list or kind is tuple or kind is range:
        return list(map(_spelt_out, value))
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
    if line.translate(None, DECIMAL_BYTES + layout.delimiter):
        return None
    try:
        packed = struct.pack(f"={len(fields)}f", *map(float, fields))
    except (ValueError, OverflowError):
        return None
    return list(np.frombuffer(packed, FLOAT32).flat)


def decimals_at_once(lines: list[bytes], layout: Layout) -> list[np.ndarray] | None:
    """Give the columns, if all are floats and every field is a short decimal or a gap to fill.

    >>> decimals_at_once([b"1,2.5", b",4"], layout_for("decode_csv", [9.0, 9.0]))
    [array([1., 9.], dtype=float32), array([2.5, 4. ], dtype=float32)]
    """
    is_na_a_number = layout.na_value and not layout.na_value.strip(DECIMAL_BYTES)
    if is_na_a_number or any(column.dtype.kind != "f" for column in layout.columns):
        return None
    table = read_decimals(lines, layout.delimiter) if lines and all(lines) else None
    if table is None or not layout.fits(table.shape[1]):
        return None
    gaps, columns = np.isnan(table), []
    has_gaps = gaps.any(axis=0)
    for place, column in zip(layout.places, layout.columns, strict=True):
        columns.append(table[:, place].astype(column.dtype))
        if has_gaps[place]:
            if column.default is None:
                return None
            columns[-1][gaps[:, place]] = column.default
    return columns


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
