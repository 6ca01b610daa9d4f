"""What a sample may keep of each element, in place of the element itself."""

import hashlib
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib.dataset import DryRun
from datapipe_lib.elements import Element, RaggedTensor, SparseTensor, flatten

_FEW = 64  # elements of a nested dataset


def fingerprint(element: Element) -> bytes:
    """Boil an element down to a few bytes that are equal only for equal elements.

    >>> fingerprint((np.arange(3), b"a")) == fingerprint((np.arange(3), b"a"))
    True
    """
    digest = hashlib.blake2b(digest_size=12)
    for leaf in flatten(element):
        if isinstance(leaf, SparseTensor):
            digest.update(fingerprint((leaf.indices, leaf.values)))
        elif isinstance(leaf, RaggedTensor):
            digest.update(fingerprint((leaf.row_splits, leaf.values)))
        elif hasattr(leaf, "stage"):
            digest.update(fingerprint(tuple(islice(DryRun().at(leaf.stage), _FEW))))
        elif isinstance(leaf, np.ndarray) and leaf.dtype != object:
            digest.update(leaf.tobytes())
        else:
            digest.update(repr(leaf.tolist() if isinstance(leaf, np.ndarray) else leaf).encode())
    return digest.digest()


def forget(element: Element) -> None:
    """Keep nothing of an element, for a sample that only counts."""


def is_finite(element: Element) -> bool:
    """Say whether an element is free of NaN and infinity."""
    return all(np.isfinite(leaf).all() for leaf in floats(element))


def floats(element: Element) -> list[Any]:
    """Give the parts of an element that hold floating-point numbers."""
    arrays = [leaf for leaf in flatten(element) if isinstance(leaf, np.ndarray | np.generic)]
    return [array for array in arrays if array.dtype.kind == "f"]
