"""What is known about an element before it arrives: its structure, shapes and dtypes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from datapipe_lib.elements.dtypes import STRING, as_dtype, dtype_name
from datapipe_lib.elements.nest import Element, check_same_parts, map_structure, tuple_like
from datapipe_lib.elements.ragged import RaggedTensor
from datapipe_lib.elements.sparse import SparseTensor


class _Unknown(Enum):  # an enum stays one object through pickling
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return "unknown"

    __str__ = __repr__


UNKNOWN = _Unknown.UNKNOWN  # the spec of whatever a user's function returns


@dataclass(frozen=True, init=False, repr=False)
class TensorSpec:
    """The shape and dtype of one array. `None` stands for any size, or for any shape at all.

    >>> TensorSpec([None, 3], "float32")
    TensorSpec(shape=(None, 3), dtype=float32)
    """

    shape: tuple[int | None, ...] | None
    dtype: np.dtype

    def __init__(self, shape: Iterable[Any] | int | None, dtype: Any = np.float32) -> None:
        if isinstance(shape, int):
            shape = [shape]
        sizes = None if shape is None else tuple(None if n is None else int(n) for n in shape)
        object.__setattr__(self, "shape", sizes)
        object.__setattr__(self, "dtype", as_dtype(dtype))

    def allows(self, shape: tuple[int | None, ...]) -> bool:
        """Say whether an array of this shape fits.

        >>> TensorSpec([None, 3]).allows((8, 3))
        True
        """
        if self.shape is None:
            return True
        pairs = zip(self.shape, shape, strict=False)
        return len(self.shape) == len(shape) and all(mine in (None, its) for mine, its in pairs)

    def batched(self, size: int | None) -> "TensorSpec":
        """Add a first axis.

        >>> TensorSpec([3]).batched(None).shape
        (None, 3)
        """
        return type(self)(None if self.shape is None else (size, *self.shape), self.dtype)

    def unbatched(self) -> "TensorSpec":
        """Remove the first axis.

        >>> TensorSpec([8, 3]).unbatched().shape
        (3,)
        """
        return type(self)(None if self.shape is None else self.shape[1:], self.dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={dtype_name(self.dtype)})"


class SparseTensorSpec(TensorSpec):
    """The spec of a `SparseTensor`.

    >>> SparseTensorSpec([None], "int64")
    SparseTensorSpec(shape=(None,), dtype=int64)
    """


class RaggedTensorSpec(TensorSpec):
    """The spec of a `RaggedTensor`.

    >>> RaggedTensorSpec([2, None], "int64").unbatched()
    RaggedRowSpec(shape=(None,), dtype=int64)
    """

    def unbatched(self) -> TensorSpec:
        """Remove the first axis. A single row of values is an ordinary array."""
        row = super().unbatched()
        is_dense = row.shape is not None and None not in row.shape[1:]
        return RaggedRowSpec(row.shape, row.dtype) if is_dense else row


class RaggedRowSpec(TensorSpec):
    """The spec of one row of a `RaggedTensor`: an ordinary array, whose batches are ragged again.

    >>> RaggedRowSpec([None], "int64").batched(2)
    RaggedTensorSpec(shape=(2, None), dtype=int64)
    """

    def batched(self, size: int | None) -> TensorSpec:
        """Add a first axis."""
        return RaggedTensorSpec(self.shape, self.dtype).batched(size)

    def unbatched(self) -> TensorSpec:
        """Remove the first axis."""
        return TensorSpec(self.shape, self.dtype).unbatched()


@dataclass(frozen=True)
class DatasetSpec:
    """The spec of an element that is itself a dataset, as a window is.

    >>> dp.Dataset.range(5).window(2).element_spec
    DatasetSpec(element_spec=TensorSpec(shape=(), dtype=int64))
    """

    element_spec: Element


def spec_of(element: Element) -> Element:
    """Give the exact spec of an element.

    >>> spec_of((np.zeros(3), b"cat"))
    (TensorSpec(shape=(3,), dtype=float64), TensorSpec(shape=(), dtype=string))
    """
    return map_structure(_leaf_spec, element)


def _leaf_spec(leaf: Any) -> Any:
    if leaf is None:
        return UNKNOWN
    if isinstance(leaf, bytes):
        return TensorSpec((), STRING)
    if isinstance(leaf, SparseTensor):
        return SparseTensorSpec(leaf.shape, leaf.dtype)
    if isinstance(leaf, RaggedTensor):
        return RaggedTensorSpec(leaf.shape, leaf.dtype)
    if hasattr(leaf, "element_spec"):
        return DatasetSpec(leaf.element_spec)
    return TensorSpec(leaf.shape, leaf.dtype)


def describe_spec(spec: Element) -> str:
    """Write a spec briefly.

    >>> describe_spec((TensorSpec([None, 28, 28], "uint8"), {"name": TensorSpec([], str)}))
    '(uint8[?, 28, 28], {name: string})'
    """
    if isinstance(spec, dict):
        return "{" + ", ".join(f"{key}: {describe_spec(part)}" for key, part in spec.items()) + "}"
    if isinstance(spec, tuple):
        return "(" + ", ".join(map(describe_spec, spec)) + ")"
    if isinstance(spec, DatasetSpec):
        return f"dataset of {describe_spec(spec.element_spec)}"
    if spec is UNKNOWN:
        return "unknown"
    kind = {SparseTensorSpec: "sparse ", RaggedTensorSpec: "ragged "}.get(type(spec), "")
    sizes = ["..."] if spec.shape is None else ["?" if n is None else str(n) for n in spec.shape]
    return kind + dtype_name(spec.dtype) + (f"[{', '.join(sizes)}]" if sizes else "")


def common_spec(one: Element, other: Element) -> Element:
    """Give a spec that fits the elements of both specs. If none does, raise `TypeError`.

    >>> common_spec(TensorSpec([2], "int64"), TensorSpec([3], "int64"))
    TensorSpec(shape=(None,), dtype=int64)
    """
    if one is UNKNOWN or other is UNKNOWN:
        return UNKNOWN
    check_same_parts(one, other)
    if isinstance(one, dict):
        return {key: common_spec(part, other[key]) for key, part in one.items()}
    if isinstance(one, tuple):
        return tuple_like(one, map(common_spec, one, other))
    if isinstance(one, DatasetSpec) and isinstance(other, DatasetSpec):
        return DatasetSpec(common_spec(one.element_spec, other.element_spec))
    if type(one) is not type(other) or one.dtype != other.dtype:
        raise TypeError
    if one.shape is None or other.shape is None or len(one.shape) != len(other.shape):
        return type(one)(None, one.dtype)
    sizes = [a if a == b else None for a, b in zip(one.shape, other.shape, strict=True)]
    return type(one)(sizes, one.dtype)
