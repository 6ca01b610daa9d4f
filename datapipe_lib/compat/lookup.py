"""`tf.lookup`: the tables of `dp.encoders`, for tensors.

>>> from datapipe_lib.compat import tf
>>> pairs = tf.lookup.KeyValueTensorInitializer(["cat", "dog"], [0, 1])
>>> print(tf.lookup.StaticHashTable(pairs, default_value=-1).lookup(tf.constant(["dog", "yak"])))
tf.Tensor([ 1 -1], shape=(2,), dtype=int32)
"""

from typing import Any

from datapipe_lib import encoders
from datapipe_lib.compat.dtypes import DType
from datapipe_lib.compat.lifting import forwarded, lift, unwrap
from datapipe_lib.compat.mistakes import missing
from datapipe_lib.compat.tensor import Wrapper

__all__ = ["KeyValueTensorInitializer", "StaticHashTable", "StaticVocabularyTable"]

KeyValueTensorInitializer = lift(encoders.KeyValueTensorInitializer)


class _Table(Wrapper):
    lookup = __getitem__ = forwarded("lookup")
    size = forwarded("size")
    key_dtype = property(lambda self: DType(self.unwrapped.key_dtype))
    value_dtype = property(lambda self: DType(self.unwrapped.value_dtype))

    def __repr__(self) -> str:
        return repr(self.unwrapped)


class StaticHashTable(_Table):
    """A table that answers `default_value` for every key that it lacks."""

    def __init__(self, initializer: Any, default_value: Any, name: str | None = None) -> None:
        self.unwrapped = encoders.StaticHashTable(initializer, unwrap(default_value))


class StaticVocabularyTable(_Table):
    """A vocabulary, followed by buckets that unknown keys are hashed into."""

    def __init__(
        self,
        initializer: Any,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        self.unwrapped = encoders.StaticVocabularyTable(initializer, unwrap(num_oov_buckets))


def __getattr__(name: str) -> Any:
    raise missing("tf.lookup", name, __all__)
