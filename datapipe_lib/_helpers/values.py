"""Read what a learner passes as text, ids or categories, and work on it value by value."""

import inspect
import warnings
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, dtype_name, to_array
from datapipe_lib.errors import InvalidArgumentError

# While a stage works on one column, this ends each warning with its name.
current_column = ContextVar("current_column", default="")


def on_values(function: Callable[[Any], np.ndarray], values: Any) -> Any:
    """Apply an array function to dense, ragged or sparse values, and keep their layout.

    >>> on_values(np.negative, dp.RaggedTensor.from_rows([[1, 2], [3]]))
    <RaggedTensor [[-1, -2], [-3]]>
    """
    if isinstance(values, RaggedTensor):
        return values.with_flat_values(function(values.flat_values))
    if isinstance(values, SparseTensor):
        return values.with_values(function(values.values))
    result = function(values)
    return result if result.ndim else result[()]


def flat_values(values: Any) -> Any:
    """Give the stored values of something ragged or sparse. Anything else stays as it is.

    >>> flat_values(dp.RaggedTensor.from_rows([[1, 2], [3]])).tolist()
    [1, 2, 3]
    """
    if isinstance(values, RaggedTensor):
        return values.flat_values
    return values.values if isinstance(values, SparseTensor) else values


def shaped_like(array: np.ndarray, items: Iterable[Any], dtype: Any) -> np.ndarray:
    """Collect one item for each value of `array` into an array of its shape.

    >>> shaped_like(np.zeros((1, 2)), iter([7, 8]), "int64").tolist()
    [[7, 8]]
    """
    return np.fromiter(items, dtype, array.size).reshape(array.shape)


def text_array(values: Any, where: str) -> np.ndarray:
    """Read text as an array of `bytes`.

    >>> text_array(["a", None], "lower")
    Traceback (most recent call last):
    TypeError: lower: expected text, but found None. If that is a missing value, fill it in ...
    """
    try:
        return to_array(values, STRING)
    except TypeError as error:
        raise TypeError(f"{where}: {error}") from None


def category_array(values: Any, where: str) -> np.ndarray:
    """Read categories, which are text or integers, as `bytes` or int64.

    >>> category_array([1, 2], "Hashing").dtype, category_array(["a"], "Hashing").dtype
    (dtype('int64'), dtype('O'))
    """
    try:
        array = to_array(values)
    except TypeError as error:
        raise TypeError(f"{where}: {error}") from None
    if array.dtype == STRING:
        return array
    if array.dtype.kind not in "biu" and array.size:
        missing = "It has missing values (NaN): fill them in. " if np.isnan(array).any() else ""
        raise InvalidArgumentError(
            f"{where}: expected text or integers, but got {array.dtype}. {missing}"
            'Convert codes with .astype("int64"); cut measurements into bins with Discretization.'
        )
    return array.astype(np.int64, copy=False)


def id_array(values: Any, where: str) -> np.ndarray:
    """Read indices as int64.

    >>> id_array(["cat"], "one_hot")
    Traceback (most recent call last):
    TypeError: one_hot: expected integers, but got string. Look the text up in a ...
    """
    array = np.asarray(values) if type(values) is int else to_array(values)
    if array.dtype.kind not in "biu" and array.size:
        advice = (
            "Look the text up in a vocabulary first, for instance with StringLookup."
            if array.dtype == STRING
            else 'Convert them with .astype("int64").'
        )
        kind = dtype_name(array.dtype)
        raise TypeError(f"{where}: expected integers, but got {kind}. {advice}")
    return array.astype(np.int64, copy=False)


def readable(token: Any) -> Any:
    """Give `bytes` as `str`, for people to read. Numbers stay as they are.

    >>> readable("café".encode()), readable(7)
    ('café', 7)
    """
    return token.decode(errors="backslashreplace") if isinstance(token, bytes) else token


def warn(message: str) -> None:
    """Warn about the learner's own line, wherever in the library the problem was found.

    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     warn("Look out.")
    >>> print(caught[0].message)
    Look out.
    """
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("datapipe_lib."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message + current_column.get(), stacklevel=level)
