"""TensorFlow's names, for code pasted from a tutorial. Only the import changes.

>>> from datapipe_lib.compat import tf
>>> for x in tf.data.Dataset.range(4).batch(4):
...     print(x)
tf.Tensor([0 1 2 3], shape=(4,), dtype=int64)

`tf1` stands for `tensorflow.compat.v1`, `tfds` for TensorFlow Datasets and `tft` for TF Transform.
"""

from importlib import import_module
from typing import Any

__all__ = ["hub", "keras", "tf", "tf1", "tfds", "tft"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"datapipe_lib.compat has {', '.join(__all__)}, but no {name!r}")
    tf = import_module(f"{__name__}.tf")  # always, because it completes the `Dataset` class
    if name == "tf1":
        return tf.compat.v1
    if name == "hub":  # it is empty, and says what to use instead
        return import_module(f"{__name__}.namespace").Namespace("hub")
    return import_module(f"{__name__}.{name}")
