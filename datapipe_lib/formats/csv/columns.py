"""Turn the text of a field into a value of its column's dtype, or say why it is none."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib.elements import STRING, as_dtype, dtype_name, to_array
from datapipe_lib.formats.csv.fields import FieldError, shown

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
    return np.float32(number * math.inf if abs(number) >= _FLOAT32_OVERFLOW else number)


PARSERS: dict[np.dtype, Callable[[bytes], Any]] = {
    INT32: lambda text: np.int32(_integer(text)),
    INT64: lambda text: np.int64(_integer(text)),
    FLOAT32: _float32,
    FLOAT64: lambda text: np.float64(_real(text)),
    STRING: bytes,
}


class Column(NamedTuple):
    """A dtype, and the value that fills a gap. With no default, the column is required.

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
        "give a value instead, such as np.nan, to fill the gaps with.",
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
    elif re.search(rb"\d", text):  # such as (310.75), which na_value would turn into a gap
        advice = 'Make the column\'s default "" to keep the text, and convert it yourself.'
    else:
        advice = (
            f"If it marks a gap, pass na_value={shown(text)}. "
            'If the column holds text, make its default "".'
        )
    return FieldError(f"{shown(text)} is not a number.", advice=advice)
