"""Give any category a bucket, with no vocabulary, by TensorFlow's hash function.

Python's own `hash` of a text changes with each process, so a model trained on its buckets would
be useless the next day. A fingerprint never changes.
"""

from struct import unpack_from
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import category_array, on_values
from datapipe_lib.elements import STRING

_CROSS_START = 0xDECAFCAFFE
_LONGEST_REMEMBERED = 64  # bytes
_MOST_REMEMBERED = 2**16


class _Fingerprints(dict[bytes | int, int]):
    """Remembers the hashes of short categories, because the same ones come again and again."""

    def __missing__(self, category: bytes | int) -> int:
        data = category if isinstance(category, bytes) else b"%d" % category
        fingerprint = fingerprint64(data)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(data) <= _LONGEST_REMEMBERED:
            self[category] = fingerprint
        return fingerprint


_remembered = _Fingerprints()


def fingerprint_of(category: bytes | int) -> int:
    """Hash one category. A number is hashed as its decimal text.

    >>> fingerprint_of(42) == fingerprint_of(b"42")
    True
    """
    return _remembered[category]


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
    return np.fromiter(map(_remembered.__getitem__, array.ravel().tolist()), np.uint64, array.size)


# FarmHash's Fingerprint64, by Geoff Pike. Its steps have no meaning beyond mixing the bits well,
# with one formula for each range of lengths.

_WORD = 2**64 - 1  # Python's integers grow, so `& _WORD` imitates a 64-bit overflow.
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_JOIN = 0xC6A4A7935BD1E995


def fingerprint64(data: bytes) -> int:
    """Turn bytes into a number below 2**64 that looks random, and is the same everywhere.

    >>> fingerprint64(b"INLAND") % 1000, fingerprint64(b"ISLAND") % 1000
    (983, 461)
    """
    if len(data) <= 16:
        return _short(data)
    return _medium(data) if len(data) <= 64 else _long(data)


def join_fingerprints(first: Any, second: Any) -> Any:
    """Make one fingerprint out of two. Their order matters.

    >>> join_fingerprints(1, 2) == join_fingerprints(2, 1)
    False
    """
    mixed = _mix(second * _JOIN) * _JOIN
    return _mix(_mix((first ^ _JOIN ^ mixed) * _JOIN) * _JOIN)


def _mix(word: int) -> int:
    word &= _WORD
    return word ^ (word >> 47)


def _rotate(word: int, bits: int) -> int:
    word &= _WORD
    return (word >> bits | word << (64 - bits)) & _WORD


def _fold(u: int, v: int, factor: int) -> int:
    """Mix two words into one."""
    return _mix((v ^ _mix((u ^ v) * factor)) * factor) * factor & _WORD


def _short(data: bytes) -> int:
    size = len(data)
    factor = _K2 + 2 * size
    if size >= 8:
        a = int.from_bytes(data[:8], "little") + _K2
        b = int.from_bytes(data[-8:], "little")
        return _fold(_rotate(b, 37) * factor + a, (_rotate(a, 25) + b) * factor, factor)
    if size >= 4:
        a, b = int.from_bytes(data[:4], "little"), int.from_bytes(data[-4:], "little")
        return _fold(size + (a << 3), b, factor)
    if size:
        a, b = data[0] + (data[size // 2] << 8), size + (data[-1] << 2)
        return _mix(a * _K2 ^ b * _K0) * _K2 & _WORD
    return _K2


def _medium(data: bytes) -> int:
    size = len(data)
    factor = _K2 + 2 * size
    a, b = unpack_from("<2Q", data)
    d, c = unpack_from("<2Q", data, size - 16)
    a, c, d = a * (_K1 if size <= 32 else _K2), c * factor, d * _K2
    y = _rotate(a + b, 43) + _rotate(c, 30) + d
    z = _fold(y, a + _rotate(b + _K2, 18) + c, factor)
    if size <= 32:
        return z
    e, f = unpack_from("<2Q", data, 16)
    g, h = unpack_from("<2Q", data, size - 32)
    e, g, h = e * factor, (y + g) * factor, (z + h) * factor
    return _fold(_rotate(e + f, 43) + _rotate(g, 30) + h, e + _rotate(f + a, 18) + g, factor)


def _absorb(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    """Mix four words of input into two of state."""
    a += words[0]
    b = _rotate(b + a + words[3], 21)
    total = a + words[1] + words[2]
    return (total + words[3]) & _WORD, (b + _rotate(total, 44) + a) & _WORD


def _long(data: bytes) -> int:
    """Go through blocks of 64 bytes. The last one ends with the data, so it may overlap."""
    size = len(data)
    y = 81 * _K1 + 113
    x, z = 81 * _K2 + unpack_from("<Q", data)[0], _mix(y * _K2 + 113) * _K2
    v = w = (0, 0)
    for start in range(0, size, 64):
        factor, weight = _K1, 1
        if start + 64 >= size:
            start, factor, weight = size - 64, _K1 + ((z & 0xFF) << 1), 9
            w = (w[0] + ((size - 1) & 63), w[1])
            v = (v[0] + w[0], v[1])
            w = (w[0] + v[0], w[1])
        words = unpack_from("<8Q", data, start)
        x = _rotate(x + y + v[0] + words[1], 37) * factor ^ w[1] * weight
        y = _rotate(y + v[1] + words[6], 42) * factor + v[0] * weight + words[5]
        z = _rotate(z + w[0], 33) * factor
        v = _absorb(words[:4], v[1] * factor, x + w[0])
        w = _absorb(words[4:], z + w[1], y + words[2])
        x, z = z, x
    first = _fold(v[0], w[0], factor) + _mix(y) * _K0 + z
    return _fold(first, _fold(v[1], w[1], factor) + x, factor)
