"""Look categories up in a fixed table, as `tf.lookup` does."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import category_array, on_values, readable, shaped_like
from datapipe_lib.elements import STRING, dtype_name, to_array, to_value
from datapipe_lib.encoders.hashing import fingerprint_of
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError


class KeyValueTensorInitializer:
    """The contents of a table: keys, which are text or integers, and a value for each.

    >>> dp.encoders.KeyValueTensorInitializer(["cat", "dog"], [0, 1]).entries
    {b'cat': 0, b'dog': 1}
    """

    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None
    ) -> None:
        keys, values = to_array(keys, key_dtype), to_array(values, value_dtype)
        if keys.ndim != 1 or keys.shape != values.shape:
            raise InvalidArgumentError(
                "KeyValueTensorInitializer: keys and values must be two lists of one length, but "
                f"their shapes are {keys.shape} and {values.shape}."
            )
        self.key_dtype, self.value_dtype = keys.dtype, values.dtype
        self.entries: dict[Any, Any] = {}
        keys = category_array(keys, "KeyValueTensorInitializer")
        for key, value in zip(keys.tolist(), values.tolist(), strict=True):
            if key in self.entries and self.entries[key] != value:
                raise FailedPreconditionError(
                    f"KeyValueTensorInitializer: the key {readable(key)!r:.60} has two values, "
                    f"{self.entries[key]!r:.60} and {value!r:.60}. List each key once."
                )
            self.entries[key] = value


class _Table:
    def __init__(self, initializer: KeyValueTensorInitializer) -> None:
        if not isinstance(initializer, KeyValueTensorInitializer):
            raise TypeError(
                f"{type(self).__name__}: expected KeyValueTensorInitializer(keys, values), but "
                f"got {initializer!r:.60}."
            )
        self._entries = initializer.entries
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype

    def lookup(self, keys: Any) -> Any:
        """Give the value for each key, in the layout of `keys`. `table[keys]` does the same."""
        return on_values(self._look_up, keys)

    __getitem__ = lookup

    def size(self) -> np.int64:
        """Count the entries."""
        return np.int64(len(self._entries))

    def _where(self) -> str:
        return f"{type(self).__name__}.lookup"

    def _look_up(self, keys: Any) -> np.ndarray:
        where = self._where()
        array = category_array(keys, where)
        if array.size and (array.dtype == STRING) != (self.key_dtype == STRING):
            raise TypeError(
                f"{where}: the table's keys are {dtype_name(self.key_dtype)}, but it was asked "
                f"for {readable(array.item(0))!r:.60}."
            )
        known = self._entries
        found = (known[k] if k in known else self._unknown(k) for k in array.ravel().tolist())
        return shaped_like(array, found, self.value_dtype)

    def _unknown(self, key: Any) -> Any:
        raise NotImplementedError


class StaticHashTable(_Table):
    """A table that answers `default_value` for every key that it lacks.

    >>> ages = dp.encoders.KeyValueTensorInitializer(["cat", "dog"], [15, 12])
    >>> dp.encoders.StaticHashTable(ages, default_value=-1).lookup(["dog", "yak"]).tolist()
    [12, -1]
    """

    def __init__(self, initializer: KeyValueTensorInitializer, default_value: Any) -> None:
        super().__init__(initializer)
        self.default_value = to_value(default_value, self.value_dtype)

    def _unknown(self, key: Any) -> Any:
        return self.default_value

    def __repr__(self) -> str:
        return f"<StaticHashTable of {self.size()} keys, default {readable(self.default_value)}>"


class StaticVocabularyTable(_Table):
    """A vocabulary, followed by out-of-vocabulary buckets that unknown keys are hashed into.

    >>> indices = dp.encoders.KeyValueTensorInitializer(["cat", "dog"], [0, 1])
    >>> table = dp.encoders.StaticVocabularyTable(indices, num_oov_buckets=3)
    >>> table.lookup(["dog", "yak", "emu"])
    array([1, 3, 2])
    """

    def __init__(self, initializer: KeyValueTensorInitializer, num_oov_buckets: int) -> None:
        super().__init__(initializer)
        where = "StaticVocabularyTable"
        self.num_oov_buckets = integer(where, "num_oov_buckets", num_oov_buckets, minimum=1)
        if self._entries and self.value_dtype.kind not in "iu":
            raise TypeError(
                f"{where}: the values must be indices, but they are "
                f"{dtype_name(self.value_dtype)}. For other values use StaticHashTable."
            )
        self.value_dtype = np.dtype(np.int64)

    def size(self) -> np.int64:
        """Count the known keys and the buckets: the `depth` that `one_hot` needs."""
        return super().size() + self.num_oov_buckets

    def _unknown(self, key: Any) -> int:
        return len(self._entries) + fingerprint_of(key) % self.num_oov_buckets

    def __repr__(self) -> str:
        keys, buckets = len(self._entries), self.num_oov_buckets
        return f"<StaticVocabularyTable of {keys} keys and {buckets} buckets>"


def ordinal(values: Any, categories: Any) -> Any:
    """Replace each value by its place in `categories`. One that is not listed is an error.

    >>> dp.encoders.ordinal(["good", "bad", "good"], ["bad", "average", "good"])
    array([2, 0, 2])
    """
    listed = category_array(categories, "ordinal")
    places = KeyValueTensorInitializer(listed, np.arange(listed.size))
    return _StrictTable(places).lookup(values)


class _StrictTable(_Table):
    def _where(self) -> str:
        return "ordinal"

    def _unknown(self, key: Any) -> Any:
        raise InvalidArgumentError(
            f"ordinal: {readable(key)!r:.60} is not among the {self.size()} categories. Add it, "
            "or use StringLookup or StaticVocabularyTable, which keep room for unknown ones."
        )
