"""The functions that input code uses: NumPy's, with TensorFlow's names, dtype rules and errors.

This file has what they share: the `op` decorator, and the reading of arguments.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from datapipe_lib.compat.conversion import on_tensors, unwrap
from datapipe_lib.compat.tensor import Tensor, convert
from datapipe_lib.elements import STRING
from datapipe_lib.errors import InvalidArgumentError


def op(
    function: Callable[..., Any], kind: type[Exception] = InvalidArgumentError
) -> Callable[..., Any]:
    """Make a function return tensors, and raise TensorFlow's error in place of NumPy's.

    >>> op(np.reshape)(np.arange(3), [2])
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: tf.reshape: cannot reshape array of size 3 ...
    """

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        try:
            result = function(*args, **kwargs)
        except (ValueError, IndexError) as error:
            raise kind(f"tf.{function.__name__}: {error}") from None
        return result[()] if type(result) is np.ndarray and not result.ndim else result

    return on_tensors(checked, keep_tensors=True)


def array(value: Any) -> np.ndarray:
    """Read a tensor, or anything that could become one.

    >>> array([1.5])
    array([1.5], dtype=float32)
    """
    held = value.unwrapped if type(value) is Tensor else convert(value)
    return np.asarray(held, STRING if isinstance(held, bytes) else None)


def int_tuple(value: Any) -> Any:
    """Read a shape, or one or more axes, as a tuple. `None` stays `None`.

    >>> int_tuple(1), int_tuple(np.array([2, 3]))
    ((1,), (2, 3))
    """
    if value is None:
        return None
    numbers = np.ravel(unwrap(value))
    if numbers.size and numbers.dtype.kind not in "iu":
        raise ValueError(f"sizes and axes are integers, but these are {numbers.tolist()}.")
    return tuple(numbers.tolist())
