"""`tf.lookup`: the tables of `dp.encoders`, for tensors.

>>> from datapipe_lib.compat import tf
>>> pairs = tf.lookup.KeyValueTensorInitializer(["cat", "dog"], [0, 1])
>>> print(tf.lookup.StaticHashTable(pairs, default_value=-1).lookup(tf.constant(["dog", "yak"])))
tf.Tensor([ 1 -1], shape=(2,), dtype=int32)
"""

from itertools import islice
from typing import Any

from datapipe_lib import encoders, strings
from datapipe_lib.compat.conversion import forwarded, on_tensors, unwrap
from datapipe_lib.compat.tensor import Wrapper
from datapipe_lib.compat.types import DType
from datapipe_lib.elements import STRING, as_dtype, to_array, to_bytes
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.files import local_path
from datapipe_lib.formats.lines import read_lines

__all__ = [
    "KeyValueTensorInitializer",
    "StaticHashTable",
    "StaticVocabularyTable",
    "TextFileIndex",
    "TextFileInitializer",
]

KeyValueTensorInitializer = on_tensors(encoders.KeyValueTensorInitializer)


class TextFileIndex:
    """What a key or a value is, if not a column of its line."""

    WHOLE_LINE, LINE_NUMBER = -2, -1


@on_tensors
def TextFileInitializer(
    filename: Any,
    key_dtype: Any,
    key_index: int,
    value_dtype: Any,
    value_index: int,
    vocab_size: int | None = None,
    delimiter: str = "\t",
    value_index_offset: int = 0,
) -> encoders.KeyValueTensorInitializer:
    r"""Fill a table from the lines of a file, or from the first `vocab_size` of them.

    >>> dp.io.write_file("pets.txt", "cat\ndog\n")
    >>> line, number = TextFileIndex.WHOLE_LINE, TextFileIndex.LINE_NUMBER
    >>> TextFileInitializer("pets.txt", "string", line, "int64", number).entries
    {b'cat': 0, b'dog': 1}
    """
    path = local_path(filename, "TextFileInitializer")
    lines = list(islice(read_lines(path), vocab_size))
    if b"" in lines:  # TensorFlow then silently leaves the table empty
        raise InvalidArgumentError(f"{path}, line {lines.index(b'') + 1} is empty. Delete it.")
    if len(lines) < (vocab_size or 0):
        raise InvalidArgumentError(f"{path} has {len(lines):,} lines, fewer than vocab_size.")

    def column(index: int, dtype: Any) -> Any:
        if index == TextFileIndex.LINE_NUMBER:
            return to_array(range(value_index_offset, value_index_offset + len(lines)), dtype)
        is_whole = index == TextFileIndex.WHOLE_LINE
        fields = to_array(lines if is_whole else _fields(path, lines, index, delimiter), STRING)
        return fields if as_dtype(dtype) == STRING else strings.to_number(fields, dtype)

    keys, values = column(key_index, key_dtype), column(value_index, value_dtype)
    return encoders.KeyValueTensorInitializer(keys, values)


def _fields(path: str, lines: list[bytes], index: int, delimiter: str) -> list[bytes]:
    rows = [line.split(to_bytes(delimiter)) for line in lines]
    for number, row in enumerate(rows, 1):
        if not 0 <= index < len(row):
            raise InvalidArgumentError(
                f"{path}, line {number} has no column {index}. Columns count from 0, and are "
                f"cut at delimiter={delimiter!r}."
            )
    return [row[index] for row in rows]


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
