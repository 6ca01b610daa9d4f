"""Elements as other libraries like them."""

from typing import Any

import numpy as np

from datapipe_lib.elements import Element, RaggedTensor, SparseTensor, map_structure


def plain(element: Element) -> Element:
    """Make sparse and ragged values dense, padded with zeros, and every array writable.

    >>> plain(dp.RaggedTensor.from_rows([[1, 2], [3]])).tolist()
    [[1, 2], [3, 0]]
    """
    return map_structure(_plain_leaf, element)


def _plain_leaf(leaf: Any) -> Any:
    if isinstance(leaf, SparseTensor):
        return leaf.to_dense()
    if isinstance(leaf, RaggedTensor):
        return leaf.to_tensor()
    # PyTorch refuses the negative strides of a flipped image, and warns of read-only memory.
    return np.array(leaf, order="C") if isinstance(leaf, np.ndarray) else leaf
