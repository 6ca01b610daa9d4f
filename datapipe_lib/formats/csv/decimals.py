"""Read many short decimal numbers at once, with the same results as `float` gives for each."""

import numpy as np

_CHARACTERS = b"0123456789.-"
_MOST_DIGITS = 15
_POWERS_OF_TEN = np.array([10**n for n in range(_MOST_DIGITS + 1)], np.float64)


def read_decimals(text: bytes, delimiter: bytes) -> np.ndarray | None:
    """Give a float64 for each field, NaN for an empty one, or `None` if one is no short decimal.

    -12.5 is read as the whole number 125 and divided by 10. With up to 15 digits both are exact in
    a float64, so the one division rounds correctly.

    >>> read_decimals(b"-12.5,,3", b","), read_decimals(b"1e3", b",")
    (array([-12.5,   nan,   3. ]), None)
    """
    if delimiter in _CHARACTERS or text.translate(None, _CHARACTERS + delimiter):
        return None
    codes = np.frombuffer(text + delimiter, np.uint8)
    ends = np.flatnonzero(codes == ord(delimiter))
    lengths = np.diff(ends, prepend=-1) - 1
    is_negative = codes[ends - lengths] == ord("-")
    points = np.flatnonzero(codes == ord("."))
    owners = np.searchsorted(ends, points)  # the field that each point is in
    point_counts = np.bincount(owners, minlength=len(ends))
    digits = lengths - is_negative - point_counts
    is_wrong = (point_counts > 1) | (digits > _MOST_DIGITS) | ((digits == 0) & (lengths > 0))
    if is_wrong.any() or is_negative.sum() != text.count(b"-"):
        return None
    wholes = b"0" + text.translate(None, b".-").replace(delimiter, b",0")  # so none is empty
    numbers = np.fromstring(wholes, np.int64, sep=",").astype(np.float64)
    numbers[owners] /= _POWERS_OF_TEN[ends[owners] - points - 1]
    numbers[is_negative] *= -1
    numbers[lengths == 0] = np.nan
    return numbers
