"""TF Transform's spelling of `dp.transform`. Run the function with `dp.transform.analyze`.

>>> from datapipe_lib.compat import tft
>>> def preprocessing_fn(inputs):
...     return {"age": inputs["age"] - tft.mean(inputs["age"], name="mean_age")}
>>> dp.transform.analyze(preprocessing_fn, [{"age": [20.0, 40.0]}])({"age": 35.0})
{'age': np.float32(5.0)}
"""

from typing import Any

from datapipe_lib import transform
from datapipe_lib.compat.conversion import on_tensors
from datapipe_lib.compat.unknown_names import missing

_SAME = "bucketize max mean min quantiles scale_by_min_max scale_to_0_1 scale_to_z_score tfidf var"
globals().update({name: on_tensors(getattr(transform, name)) for name in _SAME.split()})

__all__ = ["compute_and_apply_vocabulary", *_SAME.split()]


def compute_and_apply_vocabulary(x: Any, *, vocab_filename: Any = None, **options: Any) -> Any:
    """Do as `dp.transform`'s does. The vocabulary stays in the layer, so no file is written.

    >>> index = lambda inputs: {"id": compute_and_apply_vocabulary(inputs["pet"])}
    >>> dp.transform.analyze(index, [{"pet": ["cat", "dog"]}])({"pet": "cat"})
    {'id': np.int64(1)}
    """
    return on_tensors(transform.compute_and_apply_vocabulary)(x, **options)


def __getattr__(name: str) -> Any:
    raise missing("tft", name, __all__)
