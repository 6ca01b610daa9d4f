"""TensorFlow's rules for turning Python values into arrays.

NumPy values keep their dtype. Python's ints become int32, its floats float32, and its text
UTF-8 `bytes`. An array of text has dtype `object`, since NumPy's own `bytes` dtype drops
trailing zero bytes. Dates become `datetime64`. In a column of a table, a missing value becomes
empty text, NaN or NaT.
"""

import os
from datetime import UTC, date, datetime
from itertools import repeat
from operator import countOf
from typing import Any

import numpy as np

STRING = np.dtype(object)
SCALAR_TYPES = frozenset(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")
PLAIN_KINDS = "biufcMm"  # booleans, numbers, dates and durations
_INT32 = np.iinfo(np.int32)
_TEXT = (bytes, str, os.PathLike)


def as_dtype(kind: Any) -> np.dtype:
    """Read any spelling of a dtype. `bytes`, `str` and "string" all mean text.

    >>> as_dtype("uint8"), as_dtype(float), as_dtype(str)
    (dtype('uint8'), dtype('float32'), dtype('O'))
    """
    if isinstance(kind, np.dtype) and kind.kind not in "SUT":
        return kind
    if kind is float:
        return np.dtype(np.float32)
    if isinstance(kind, str) and kind == "string":
        return STRING
    dtype = np.dtype(kind)
    return STRING if dtype.kind in "SUT" else dtype


def dtype_name(dtype: np.dtype) -> str:
    """Give TensorFlow's name for a dtype.

    >>> dtype_name(STRING)
    'string'
    """
    return "string" if dtype == STRING else dtype.name


def filler_for(dtype: np.dtype, value: Any = None) -> Any:
    """Give the padding value for an array of this dtype: `value`, or else 0, b"" or NaT.

    >>> filler_for(STRING), filler_for(np.dtype("int32"), -1)
    (b'', np.int32(-1))
    """
    if value is None:
        return b"" if dtype == STRING else np.array("NaT" if dtype.kind == "M" else 0, dtype)[()]
    filler = to_value(value, dtype)
    if dtype.kind in "iu" and np.any(filler != np.asarray(value)):
        raise TypeError(f"cannot pad {dtype} values with {value}. Convert them to floats first.")
    return filler


def to_bytes(text: Any) -> bytes:
    """Encode one piece of text, or a path, as UTF-8.

    >>> to_bytes("café")
    b'caf\\xc3\\xa9'
    """
    if isinstance(text, bytes):
        return bytes(text)
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, os.PathLike):
        return os.fsencode(text)
    if hasattr(text, "__array__") and isinstance(held := np.asarray(text)[()], bytes | str):
        return to_bytes(held)
    raise TypeError(
        f"expected text, but found {text!r:.60}. If that is a missing value, fill it in first, "
        'for instance with column.fillna("").'
    )


def to_array(value: Any, dtype: Any = None) -> np.ndarray:
    """Make one array from an array, a number, text, a pandas column, or nested lists of them.

    >>> to_array([1, 2]).dtype, to_array([1, 2.5]).dtype, to_array(["a", "b"])
    (dtype('int32'), dtype('float32'), array([b'a', b'b'], dtype=object))
    """
    if dtype is None:
        return _infer(value)
    dtype = as_dtype(dtype)
    if dtype == STRING:
        return _text_array(value)
    if type(value) is np.ndarray and value.dtype == dtype:
        return value
    if isinstance(first := _first_leaf(value), _TEXT) and dtype.kind != "M":
        raise TypeError(f"expected {dtype} numbers, but found the text {first!r:.60}.")
    return _rectangular(value, dtype)


def to_value(value: Any, dtype: Any = None) -> Any:
    """Like `to_array`, but a single value comes back as a NumPy scalar or as `bytes`.

    >>> to_value(3), to_value("a"), to_value([0.5])
    (np.int32(3), b'a', array([0.5], dtype=float32))
    """
    array = to_array(value, dtype)
    return array if array.ndim else array[()]


def _infer(value: Any) -> np.ndarray:
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in PLAIN_KINDS:
            return array
        if array.dtype.kind not in "OSUT":
            raise TypeError(
                f"an element cannot hold the dtype {array.dtype}. Convert it to numbers or text "
                'first, for instance with .astype("int64") or .astype(str).'
            )
        is_text = not array.size or any(map(isinstance, array.flat, repeat(_TEXT)))
        return _text_array(array) if is_text else _from_objects(array, value)
    first = _first_leaf(value)
    if isinstance(first, _TEXT):
        return _text_array(value)
    array = _rectangular(value, None)
    if array.dtype == STRING and (dates := _dates(array)) is not None:
        return dates
    if array.dtype.kind not in PLAIN_KINDS:
        items = np.asarray(value, object).ravel()
        stray = next((item for item in items if not isinstance(item, int | float)), value)
        raise TypeError(
            f"cannot make an array that holds {stray!r:.60}. An array holds only text, or only "
            "numbers of up to 64 bits; put different kinds in a tuple or a dict."
        )
    return array if isinstance(first, np.generic) else _narrowed(array)


def _is_missing(item: Any) -> bool:
    if isinstance(item, float | np.floating):
        return bool(np.isnan(item))
    return item is None or type(item).__name__ in ("NAType", "NaTType")  # pandas's two


def _from_objects(array: np.ndarray, column: Any) -> np.ndarray:
    """Convert an array of Python objects that are not text, as pandas makes for some columns."""
    kind = getattr(getattr(column, "dtype", None), "kind", "O")
    if (dates := _dates(array)) is not None:
        return dates
    missing = np.reshape([_is_missing(item) for item in array.flat], array.shape)
    if missing.all() and kind == "O":
        return np.full(array.shape, b"", STRING)
    if missing.all() and kind == "M":
        return np.full(array.shape, "NaT", "M8[us]")
    return _infer(np.where(missing, np.nan, array).tolist())


def _dates(array: np.ndarray) -> np.ndarray | None:
    """Convert Python's or pandas's dates, if the array holds those. A time zone becomes UTC."""
    items = [None if _is_missing(item) else item for item in array.flat]
    present = [item for item in items if item is not None]
    if not present or not all(isinstance(item, date | np.datetime64) for item in present):
        return None
    for place, item in enumerate(items):
        if isinstance(item, datetime) and item.tzinfo:
            items[place] = item.astimezone(UTC).replace(tzinfo=None)
    return np.array(items, "datetime64").reshape(array.shape)


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    if array.dtype.kind == "i" and array.min() >= _INT32.min and array.max() <= _INT32.max:
        return array.astype(np.int32)
    return array


def _first_leaf(value: Any) -> Any:
    """The value that decides what kind of array nested lists become."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    if not hasattr(value, "__array__"):
        return value
    array = np.asarray(value)
    if array.size:
        return array.flat[0]
    return filler_for(as_dtype(array.dtype))


def _text_array(value: Any) -> np.ndarray:
    array = np.asarray(value, STRING)
    if countOf(map(type, array.flat), bytes) == array.size:
        return array
    convert = _cell_to_bytes if hasattr(value, "__array__") else to_bytes
    try:
        return np.fromiter(map(convert, array.flat), STRING, array.size).reshape(array.shape)
    except TypeError:
        if any(isinstance(item, list | tuple) or getattr(item, "ndim", 0) for item in array.flat):
            raise _uneven(value) from None
        raise


def _cell_to_bytes(item: Any) -> bytes:
    if type(item) is str:
        return item.encode()
    return b"" if _is_missing(item) else to_bytes(item)


def _rectangular(value: Any, dtype: np.dtype | None) -> np.ndarray:
    try:
        return np.asarray(value, dtype)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        raise _uneven(value) from None


def _uneven(rows: Any) -> ValueError:
    shapes = list(dict.fromkeys(np.asarray(row, object).shape for row in rows))
    return ValueError(
        f"a list is one array, so its items need one shape, but they have the shapes "
        f"{', '.join(map(str, shapes[:3]))}. For features and labels pass a tuple, (X, y). "
        "For rows of different lengths use RaggedTensor.from_rows or Dataset.from_generator."
    )
