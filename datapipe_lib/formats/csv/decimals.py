"""Read many short decimal numbers at once, with the same results as `float` gives for each."""

import numpy as np

DECIMAL_BYTES = b"0123456789.-"
_MOST_DIGITS = 15
_POWERS_OF_TEN = np.array([10**n for n in range(_MOST_DIGITS + 1)], np.float64)


def read_decimals(lines: list[bytes], delimiter: bytes) -> np.ndarray | None:
    """Give a table of float64, with NaN in the gaps, or `None` if the lines hold anything else.

    -12.5 is read as the integer 125 and divided by 10. With up to 15 digits both are exact in
    a float64, so the one division rounds correctly.

    >>> read_decimals([b"-12.5,", b"3,.25"], b",").tolist(), read_decimals([b"1e3"], b",")
    ([[-12.5, nan], [3.0, 0.25]], None)
    """
    if delimiter in DECIMAL_BYTES:
        return None
    text = b"\n".join([*lines, b""])
    codes = np.frombuffer(text, np.uint8)

    # A mark is any byte but a digit. A field may have three: a minus, a point, and its end.
    places = np.flatnonzero((codes < ord("0")) | (codes > ord("9")))
    marks = codes[places]
    line_ends = delimiter * lines[0].count(delimiter) + b"\n"
    if marks.tobytes().translate(None, b".-") != line_ends * len(lines):
        return None
    ends = np.flatnonzero((marks != ord(".")) & (marks != ord("-")))
    has_point = marks[ends - 1] == ord(".")
    has_minus = marks[ends - 1 - has_point] == ord("-")
    if len(marks) != len(ends) + np.count_nonzero(has_point) + np.count_nonzero(has_minus):
        return None

    digits_before = places - np.concatenate([[0], places[:-1] + 1])
    last_digits = digits_before[ends]
    digits = last_digits + digits_before[ends - 1] * has_point
    is_gap = digits == 0
    is_wrong = (digits > _MOST_DIGITS) | (is_gap & (has_point | has_minus))
    if is_wrong.any() or is_gap.all() or digits_before[marks == ord("-")].any():
        return None

    numbers = np.full(len(ends), np.nan)
    wholes = text.translate(bytes.maketrans(delimiter, b" "), b".-")
    numbers[~is_gap] = np.fromstring(wholes, np.int64, sep=" ")
    numbers /= _POWERS_OF_TEN[last_digits * has_point]
    numbers[has_minus] *= -1
    return numbers.reshape(len(lines), -1)
