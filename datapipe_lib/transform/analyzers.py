"""Numbers that describe a whole data set, for use inside a function given to `analyze`.

Missing values (NaN) are left out. With `reduce_instance_dims=False` each position of a vector
gets a statistic of its own.
"""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import as_dtype
from datapipe_lib.transform import summaries
from datapipe_lib.transform.calls import ask


def mean(x: Any, reduce_instance_dims: bool = True, *, output_dtype: Any = None) -> Any:
    """Give the mean of `x` over the whole data set.

    >>> centre = dp.transform.analyze(lambda b: {"x": b["x"] - mean(b["x"])}, [{"x": [1.0, 3.0]}])
    >>> centre({"x": 10.0})
    {'x': np.float32(8.0)}
    """
    return _moment("mean", x, reduce_instance_dims, output_dtype)


def var(x: Any, reduce_instance_dims: bool = True, *, output_dtype: Any = None) -> Any:
    """Give the mean squared distance of `x` from its mean.

    >>> dp.transform.analyze(lambda b: {"v": var(b["x"])}, [{"x": [1.0, 5.0]}])({"x": 0.0})
    {'v': np.float32(4.0)}
    """
    return _moment("var", x, reduce_instance_dims, output_dtype)


def _moment(name: str, x: Any, pooled: bool, dtype: Any) -> Any:
    def use(values: Any, moments: dict[str, Any]) -> Any:
        return moments[name].astype(as_dtype(dtype or summaries.float_dtype(values)))

    return ask(summaries.moments(name, pooled), x, use)


def min(x: Any, reduce_instance_dims: bool = True) -> Any:
    """Give the smallest value of `x` in the whole data set.

    >>> dp.transform.analyze(lambda b: {"x": b["x"] - min(b["x"])}, [{"x": [7, 9]}])({"x": 10})
    {'x': np.int32(3)}
    """
    return ask(summaries.extremes("min", reduce_instance_dims), x, lambda _, r: r["min"].copy())


def max(x: Any, reduce_instance_dims: bool = True) -> Any:
    """Give the largest value of `x` in the whole data set.

    >>> dp.transform.analyze(lambda b: {"x": max(b["x"]) - b["x"]}, [{"x": [7, 9]}])({"x": 4})
    {'x': np.int32(5)}
    """
    return ask(summaries.extremes("max", reduce_instance_dims), x, lambda _, r: r["max"].copy())


def quantiles(x: Any, num_buckets: int, epsilon: float = 0.001) -> Any:
    """Give the boundaries of equally full buckets, in the shape `[1, num_buckets - 1]`.

    A boundary's rank is off by at most `epsilon` times the number of values.

    >>> median = lambda batch: {"median": quantiles(batch["x"], 2)[0, 0]}
    >>> dp.transform.analyze(median, [{"x": [1.0, 2.0, 90.0]}])({"x": 0.0})
    {'median': np.float32(2.0)}
    """
    count = integer("quantiles", "num_buckets", num_buckets, minimum=1)
    analyzer = summaries.boundaries("quantiles", count, epsilon)
    return ask(analyzer, x, lambda _, boundaries: np.array([boundaries], np.float32))
