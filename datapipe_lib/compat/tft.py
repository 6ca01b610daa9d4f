"""TF Transform's spelling of `dp.transform`. Run the function with `dp.transform.analyze`.

>>> from datapipe_lib.compat import tft
>>> def preprocessing_fn(inputs):
...     return {"age": inputs["age"] - tft.mean(inputs["age"], name="mean_age")}
>>> dp.transform.analyze(preprocessing_fn, [{"age": [20.0, 40.0]}])({"age": 35.0})
{'age': np.float32(5.0)}
"""

from typing import Any

from datapipe_lib import transform
from datapipe_lib.compat.lifting import lift
from datapipe_lib.compat.mistakes import missing

__all__ = [
    "bucketize",
    "compute_and_apply_vocabulary",
    "max",
    "mean",
    "min",
    "quantiles",
    "scale_by_min_max",
    "scale_to_0_1",
    "scale_to_z_score",
    "tfidf",
    "var",
]

bucketize = lift(transform.bucketize)
max = lift(transform.max)
mean = lift(transform.mean)
min = lift(transform.min)
quantiles = lift(transform.quantiles)
scale_by_min_max = lift(transform.scale_by_min_max)
scale_to_0_1 = lift(transform.scale_to_0_1)
scale_to_z_score = lift(transform.scale_to_z_score)
tfidf = lift(transform.tfidf)
var = lift(transform.var)


def compute_and_apply_vocabulary(x: Any, *, vocab_filename: Any = None, **options: Any) -> Any:
    """Do as `dp.transform`'s does. The vocabulary stays in the layer, so no file is written.

    >>> index = lambda inputs: {"id": compute_and_apply_vocabulary(inputs["pet"])}
    >>> dp.transform.analyze(index, [{"pet": ["cat", "dog"]}])({"pet": "cat"})
    {'id': np.int64(1)}
    """
    return lift(transform.compute_and_apply_vocabulary)(x, **options)


def __getattr__(name: str) -> Any:
    raise missing("tft", name, __all__)
