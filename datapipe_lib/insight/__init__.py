"""Turn a pipeline into plain data: a trace, a profile, findings, the quality of a shuffle."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def global_generators_restored() -> Iterator[None]:
    """A user's function may draw from `random` or `np.random`. Leave those where they were.

    >>> with global_generators_restored():
    ...     drawn = np.random.random()
    >>> drawn == np.random.random()
    True
    """
    python, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
