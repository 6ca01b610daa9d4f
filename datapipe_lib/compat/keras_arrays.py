"""Keras's helpers that make arrays: one-hot labels, padded rows and a table's first values."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.compat.lifting import unwrap, wrap
from datapipe_lib.compat.tensor import Tensor
from datapipe_lib.encoders import one_hot


def to_categorical(x: Any, num_classes: int | None = None) -> Any:
    """Turn labels into one-hot rows: a float64 array, or for a tensor a float32 tensor.

    >>> to_categorical([[0], [2]]).tolist()
    [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]
    """
    labels = np.asarray(x).astype(np.int64)
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    depth = integer("to_categorical", "num_classes", num_classes or labels.max() + 1)
    if isinstance(x, Tensor):
        return wrap(one_hot(labels, depth))
    if np.any((labels >= depth) | (labels < -depth)):
        raise IndexError(f"to_categorical: a label is not among the classes 0 to {depth - 1}.")
    return one_hot(labels % depth, depth, dtype=np.float64)  # in Keras, -1 is the last class


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> np.ndarray:
    """Bring rows to one length. They are padded and cut at the start, or with "post" at the end.

    >>> pad_sequences([[1], [2, 3, 4]], maxlen=2).tolist()
    [[0, 1], [3, 4]]
    """
    one_of("pad_sequences", "padding", padding, ["pre", "post"])
    one_of("pad_sequences", "truncating", truncating, ["pre", "post"])
    rows = [np.asarray(row, dtype) for row in sequences]
    if any(row.ndim == 0 for row in rows):
        raise ValueError("pad_sequences: expected a list of rows. For one row, pass [row].")
    longest = max(rows, key=len, default=np.zeros(0))
    length = len(longest) if maxlen is None else maxlen
    length = integer("pad_sequences", "maxlen", length, minimum=0)
    padded = np.full((len(rows), length, *longest.shape[1:]), value, dtype)
    for target, row in zip(padded, rows, strict=True):
        if count := min(len(row), length):
            kept = row[-count:] if truncating == "pre" else row[:count]
            target[slice(-count, None) if padding == "pre" else slice(count)] = kept
    return padded


class Constant:
    """Starts an `Embedding` from given values, such as pretrained vectors.

    >>> Constant(7)([1, 2])
    array([[7., 7.]], dtype=float32)
    """

    def __init__(self, value: Any = 0.0) -> None:
        self.value = unwrap(value)

    def __call__(self, shape: Any, dtype: Any = None) -> np.ndarray:
        return np.full(unwrap(shape), self.value, unwrap(dtype) or np.float32)
