"""Preprocess once, as TF Transform does: analyse all the data, then treat every row alike.

A statistic is computed from all the values of a column together. With `reduce_instance_dims=False`
or `elementwise=True`, each position of a dense vector gets its own statistic.

`mean`, `var` and `scale_to_z_score` keep a float dtype, and give float32 for integers. `min` and
`max` keep the dtype. Indices are int64, and other results are float32.

>>> def preprocess(batch):
...     return {"age": dp.transform.scale_to_z_score(batch["age"])}
>>> layer = dp.transform.analyze(preprocess, [{"age": [20.0, 40.0]}])
>>> layer({"age": 50.0})
{'age': np.float32(2.0)}
"""

from datapipe_lib.transform.analysis import analyze
from datapipe_lib.transform.analyzers import (
    bucketize,
    compute_and_apply_vocabulary,
    max,
    mean,
    min,
    quantiles,
    scale_by_min_max,
    scale_to_0_1,
    scale_to_z_score,
    tfidf,
    var,
)
from datapipe_lib.transform.layer import Transform
from datapipe_lib.transform.records import read, write

__all__ = [
    "Transform",
    "analyze",
    "bucketize",
    "compute_and_apply_vocabulary",
    "max",
    "mean",
    "min",
    "quantiles",
    "read",
    "scale_by_min_max",
    "scale_to_0_1",
    "scale_to_z_score",
    "tfidf",
    "var",
    "write",
]
