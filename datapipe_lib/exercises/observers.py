"""Ways to observe an answer that several lessons share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from datapipe_lib.exercises.preview import Stream
from datapipe_lib.exercises.results import settle


def any_integer_dtype(answer: Callable[..., Any], *arguments: Any) -> Any:
    """Observe an answer whose single whole numbers may be int32, int64 or any other width.

    >>> any_integer_dtype(lambda: (np.float32(1), np.int32(2)))
    (np.float32(1.0), np.int64(2))
    """
    return _widened(settle(answer(*arguments)))


def _widened(value: Any) -> Any:
    if isinstance(value, Stream):
        return replace(value, elements=_widened(value.elements))
    if isinstance(value, list | tuple):
        return type(value)(map(_widened, value))
    return np.int64(value) if isinstance(value, np.integer) else value
