"""Give any category a bucket, with no vocabulary."""

from functools import lru_cache
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import category_array, on_values
from datapipe_lib.elements import STRING
from datapipe_lib.encoders.farmhash import fingerprint64, join_fingerprints

_CROSS_START = 0xDECAFCAFFE
_LONGEST_REMEMBERED = 64  # bytes
_remembered = lru_cache(maxsize=2**15)(fingerprint64)  # the same categories come again and again


def fingerprint_of(category: bytes | int) -> int:
    """Hash one category. A number is hashed as its decimal text.

    >>> fingerprint_of(42) == fingerprint_of(b"42")
    True
    """
    data = category if isinstance(category, bytes) else b"%d" % category
    return _remembered(data) if len(data) <= _LONGEST_REMEMBERED else fingerprint64(data)


def hash_bucket(values: Any, num_buckets: int) -> Any:
    """Give each category the remainder of its fingerprint. Different ones may share a bucket.

    >>> dp.encoders.hash_bucket(["Paris", "Tokyo", "Montreal"], 10)
    array([0, 1, 1])
    """
    num_buckets = integer("hash_bucket", "num_buckets", num_buckets, minimum=1)

    def buckets(values: Any) -> np.ndarray:
        array = category_array(values, "hash_bucket")
        remainders = _fingerprints(array) % np.uint64(num_buckets)
        return remainders.astype(np.int64).reshape(array.shape)

    return on_values(buckets, values)


def hash_cross(features: Any, num_buckets: int) -> Any:
    """Give a bucket to each combination of categories, one from each feature.

    >>> dp.encoders.hash_cross([["A", "B", "A"], [1, 1, 1]], 100)
    array([15, 70, 15])
    """
    num_buckets = integer("hash_cross", "num_buckets", num_buckets, minimum=1)
    arrays = [category_array(feature, "hash_cross") for feature in features]
    if len(shapes := [array.shape for array in arrays]) < 2 or len(set(shapes)) > 1:
        raise ValueError(
            f"hash_cross: needs two or more features of one shape, but got the shapes {shapes}."
        )
    # Joining is plain arithmetic, so it works on whole arrays of 64-bit words.
    crossed: Any = np.array([_CROSS_START], np.uint64)
    for array in arrays:
        crossed = join_fingerprints(crossed, _words(array))
    return (crossed % np.uint64(num_buckets)).astype(np.int64).reshape(shapes[0])[()]


def _words(array: np.ndarray) -> np.ndarray:
    """Text is hashed first. Integers are used as they are."""
    return _fingerprints(array) if array.dtype == STRING else array.ravel().astype(np.uint64)


def _fingerprints(array: np.ndarray) -> np.ndarray:
    items = array.ravel().tolist()
    are_short = array.dtype == STRING and max(map(len, items), default=0) <= _LONGEST_REMEMBERED
    return np.fromiter(
        map(_remembered if are_short else fingerprint_of, items), np.uint64, len(items)
    )
