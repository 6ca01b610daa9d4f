"""Random values, as in `tf.random`. In a `map`, they depend only on the seed, pass and element."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datapipe_lib.elements import as_dtype, to_array, to_value
from datapipe_lib.random.seeds import generator, set_seed

__all__ = ["generator", "normal", "set_seed", "shuffle", "uniform"]


def uniform(
    shape: Sequence[int] = (),
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = np.float32,
    seed: int | None = None,
) -> Any:
    """Draw uniformly from `minval` up to, but not including, `maxval` (1 for floats unless given).

    >>> dice = dp.random.uniform([100], 1, 7, dtype="int32", seed=0)
    >>> np.unique(dice).tolist()
    [1, 2, 3, 4, 5, 6]
    """
    dtype = as_dtype(dtype)
    if dtype.kind in "iu":
        if maxval is None:
            raise ValueError(f"uniform: integers ({dtype}) need a maxval. Pass one.")
        return to_value(generator(seed).integers(minval, maxval, shape), dtype)
    low, high = to_array(minval, dtype), to_array(1 if maxval is None else maxval, dtype)
    values = to_array(low + (high - low) * generator(seed).random(shape), dtype)
    return to_value(np.where(values == high, low, values))  # rounding can reach the upper limit


def normal(
    shape: Sequence[int] = (),
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = np.float32,
    seed: int | None = None,
) -> Any:
    """Draw from a normal distribution.

    >>> round(float(dp.random.normal([10_000], mean=5, seed=0).mean()))
    5
    """
    return to_value(generator(seed).normal(mean, stddev, shape), dtype)


def shuffle(value: Any, seed: int | None = None) -> np.ndarray:
    """Give the rows of an array in a random order.

    >>> sorted(dp.random.shuffle([3, 1, 2]).tolist())
    [1, 2, 3]
    """
    rows = to_array(value)
    return generator(seed).permutation(rows) if rows.ndim else rows
