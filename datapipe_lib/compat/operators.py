"""Where TensorFlow's operators differ from NumPy's, on values that share a dtype."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib.elements import to_array
from datapipe_lib.errors import InvalidArgumentError

Operation: TypeAlias = Callable[[Any, Any], Any]

DIVISIONS = (operator.floordiv, operator.mod)
IF_UNLIKE = {operator.eq: False, operator.ne: True}  # the answer for what cannot be compared


def operate(operation: Operation, left: Any, right: Any) -> Any:
    """Apply an operator, with TensorFlow's errors.

    >>> operate(operator.mod, np.int32(7), 0)
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: Integer division by zero.
    >>> operate(operator.eq, np.zeros(2), np.zeros(3))
    np.False_
    """
    if isinstance(left, bytes) or isinstance(right, bytes):
        left, right = to_array(left), to_array(right)
    if operation in DIVISIONS and np.result_type(left, right).kind in "iu" and not np.all(right):
        raise InvalidArgumentError("Integer division by zero.")
    try:
        return operation(left, right)
    except ValueError as error:
        if operation in IF_UNLIKE and "broadcast" in str(error):
            return np.bool_(IF_UNLIKE[operation])
        raise InvalidArgumentError(str(error)) from None


def true_divide(left: Any, right: Any) -> Any:
    """Divide. Small integers, such as pixels, give float32 and not float64.

    >>> true_divide(np.uint8(51), 255)
    np.float32(0.2)
    """
    dtype = np.result_type(left, right)
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        return np.true_divide(left, right, dtype=np.float32)
    return left / right
