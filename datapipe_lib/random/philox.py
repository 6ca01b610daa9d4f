"""Philox4x32-10, the random number generator behind TensorFlow's shuffle.

It scrambles a counter with a key, so any block of its stream can be computed directly.
Salmon, Moraes, Dror and Shaw describe it in "Parallel random numbers: as easy as 1, 2, 3" (2011).
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

_LOW = 0xFFFFFFFF
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


def block(seed: int, seed2: int, number: Any) -> tuple[Any, Any, Any, Any]:
    """Compute the four 32-bit words of one block, or of a uint64 array of blocks at once.

    >>> [f"{word:08x}" for word in block(0, 0, 0)]
    ['6627e8d5', 'e169c58d', 'bc57ac4c', '9b00dbd8']
    """
    key0, key1 = seed & _LOW, seed >> 32 & _LOW
    a, b, c, d = number & _LOW, number >> 32, seed2 & _LOW, seed2 >> 32 & _LOW
    for _ in range(10):
        first, second = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
        a, b, c, d = second >> 32 ^ b ^ key0, second & _LOW, first >> 32 ^ d ^ key1, first & _LOW
        key0, key1 = key0 + _KEY_STEPS[0] & _LOW, key1 + _KEY_STEPS[1] & _LOW
    return a, b, c, d


def random_words(seed: int, seed2: int) -> Iterator[int]:
    """Yield the endless stream of 32-bit words that two seeds give.

    >>> hex(next(random_words(0, 0)))
    '0x6627e8d5'
    """
    return chain.from_iterable(_chunks(seed, seed2))


def _chunks(seed: int, seed2: int) -> Iterator[list[int]]:
    # Chunks grow, so that a short shuffle starts at once and a long one is computed in bulk.
    start, size = 0, 16
    while True:
        numbers = np.arange(start, start + size, dtype=np.uint64)
        yield np.column_stack(block(seed, seed2, numbers)).ravel().tolist()
        start, size = start + size, min(size * 4, 4096)
