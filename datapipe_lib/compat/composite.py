"""Sparse and ragged tensors, and the specs of tensors."""

from collections.abc import Iterator
from typing import Any

from datapipe_lib import elements
from datapipe_lib.compat.dtypes import DType
from datapipe_lib.compat.lifting import forwarded, forwarded_attribute, lift, unwrap, wrap, wraps
from datapipe_lib.compat.shapes import TensorShape
from datapipe_lib.compat.tensor import Wrapper


class _Shaped(Wrapper):
    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.unwrapped.shape)

    @property
    def dtype(self) -> DType:
        return DType(self.unwrapped.dtype)


@wraps(elements.TensorSpec)
class TensorSpec(_Shaped):
    """The shape and dtype of a tensor.

    >>> TensorSpec([None], "int64")
    TensorSpec(shape=(None,), dtype=tf.int64, name=None)
    """

    def __init__(self, shape: Any, dtype: Any = "float32", name: str | None = None) -> None:
        self.unwrapped = elements.TensorSpec(unwrap(shape), dtype)

    def __eq__(self, other: object) -> bool:
        return bool(self.unwrapped == unwrap(other))

    def __hash__(self) -> int:
        return hash(self.unwrapped)

    def __repr__(self) -> str:
        kind = type(self.unwrapped).__name__
        return f"{kind}(shape={self.shape}, dtype={self.dtype!r}, name=None)"


@wraps(elements.SparseTensor)
class SparseTensor(_Shaped):
    """A mostly empty tensor.

    >>> print(SparseTensor([[1]], [7], [3]).values)
    tf.Tensor([7], shape=(1,), dtype=int32)
    """

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self.unwrapped = elements.SparseTensor(*unwrap((indices, values, dense_shape)))

    indices = forwarded_attribute("indices")
    values = forwarded_attribute("values")
    dense_shape = forwarded_attribute("dense_shape")
    with_values = forwarded("with_values")

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices!s}, values={self.values!s}, "
            f"dense_shape={self.dense_shape!s})"
        )


@wraps(elements.RaggedTensor)
class RaggedTensor(_Shaped):
    """Rows of different lengths.

    >>> RaggedTensor.from_row_lengths([1, 2, 3], [1, 2])
    <tf.RaggedTensor [[1], [2, 3]]>
    """

    from_row_lengths = staticmethod(lift(elements.RaggedTensor.from_row_lengths))
    from_row_splits = staticmethod(lift(elements.RaggedTensor))
    from_sparse = staticmethod(lift(elements.RaggedTensor.from_sparse))
    values = forwarded_attribute("values")
    flat_values = forwarded_attribute("flat_values")
    row_splits = forwarded_attribute("row_splits")
    row_lengths = forwarded("row_lengths")
    to_sparse = forwarded("to_sparse")
    with_flat_values = forwarded("with_flat_values")
    __getitem__ = forwarded("__getitem__")

    def to_tensor(self, default_value: Any = None, name: Any = None, shape: Any = None) -> Any:
        return lift(self.unwrapped.to_tensor)(default_value, shape)

    def to_list(self) -> list[Any]:
        return self.unwrapped.to_list()

    def __iter__(self) -> Iterator[Any]:
        return map(wrap, self.unwrapped)

    def __repr__(self) -> str:
        return f"<tf.RaggedTensor {self.to_list()}>"
