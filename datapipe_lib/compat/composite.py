"""Sparse and ragged tensors, `tf.sparse`, and the specs of tensors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from datapipe_lib import elements
from datapipe_lib.compat.conversion import (
    forwarded,
    forwarded_attribute,
    on_tensors,
    unwrap,
    wrap,
    wraps,
)
from datapipe_lib.compat.tensor import Operators, Shaped, Tensor, Wrapper
from datapipe_lib.elements import specs
from datapipe_lib.elements.dtypes import filler_for
from datapipe_lib.errors import InvalidArgumentError, UnimplementedError


@wraps(elements.TensorSpec)
class TensorSpec(Shaped):
    """The shape and dtype of a tensor.

    >>> TensorSpec([None], "int64")
    TensorSpec(shape=(None,), dtype=tf.int64, name=None)
    """

    def __init__(self, shape: Any, dtype: Any = "float32", name: str | None = None) -> None:
        self.unwrapped = elements.TensorSpec(unwrap(shape), dtype)

    @property
    def value_type(self) -> type:
        """The class of the tensors that this spec describes."""
        kinds = {specs.SparseTensorSpec: SparseTensor, specs.RaggedTensorSpec: RaggedTensor}
        return kinds.get(type(self.unwrapped), Tensor)

    def __eq__(self, other: object) -> bool:
        return bool(self.unwrapped == unwrap(other))

    def __hash__(self) -> int:
        return hash(self.unwrapped)

    def __repr__(self) -> str:
        kind = type(self.unwrapped).__name__
        return f"{kind}(shape={self.shape}, dtype={self.dtype!r}, name=None)"


@wraps(specs.DatasetSpec)
class DatasetSpec(Wrapper):
    """The spec of a window.

    >>> wrap(dp.Dataset.range(3).window(2).element_spec)
    DatasetSpec(TensorSpec(shape=(), dtype=tf.int64, name=None))
    """

    element_spec = forwarded_attribute("element_spec")

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec})"


@wraps(specs.SparseTensorSpec)
class SparseTensorSpec(TensorSpec):
    """The shape and dtype of a sparse tensor.

    >>> SparseTensorSpec([None], "int64").dtype
    tf.int64
    """

    def __init__(self, shape: Any = None, dtype: Any = "float32") -> None:
        self.unwrapped = specs.SparseTensorSpec(unwrap(shape), dtype)


@wraps(specs.RaggedTensorSpec)
class RaggedTensorSpec(TensorSpec):
    """The shape and dtype of a ragged tensor.

    >>> RaggedTensorSpec([2, None]).shape
    TensorShape([2, None])
    """

    def __init__(self, shape: Any = None, dtype: Any = "float32", ragged_rank: Any = None) -> None:
        self.unwrapped = specs.RaggedTensorSpec(unwrap(shape), dtype)


@wraps(elements.SparseTensor)
class SparseTensor(Shaped):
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


def on_ragged(operation: Callable[..., Any], *operands: Any) -> "RaggedTensor":
    """Apply an operation to the values of ragged tensors whose rows are equally long, and scalars.

    >>> on_ragged(np.add, 10, RaggedTensor.from_row_lengths([1, 2, 3], [1, 2]))
    <tf.RaggedTensor [[11], [12, 13]]>
    """
    first = next(each for each in operands if isinstance(each, RaggedTensor))

    def values_of(operand: Any) -> Any:
        if isinstance(operand, RaggedTensor):
            if not np.array_equal(operand.row_splits, first.row_splits):
                raise InvalidArgumentError("The rows of the two ragged tensors differ in length.")
            return operand.values
        if np.ndim(operand) > first.flat_values.ndim - 1:
            raise UnimplementedError("Combine a ragged tensor with a scalar, or with one like it.")
        return operand

    return first.with_values(operation(*map(values_of, operands)))


@wraps(elements.RaggedTensor)
class RaggedTensor(Shaped, Operators):
    """Rows of different lengths.

    >>> RaggedTensor.from_row_lengths([1, 2, 3], [1, 2])
    <tf.RaggedTensor [[1], [2, 3]]>
    """

    from_row_lengths = staticmethod(on_tensors(elements.RaggedTensor.from_row_lengths))
    from_row_splits = staticmethod(on_tensors(elements.RaggedTensor))
    from_sparse = staticmethod(on_tensors(elements.RaggedTensor.from_sparse))
    values = forwarded_attribute("values")
    flat_values = forwarded_attribute("flat_values")
    row_splits = forwarded_attribute("row_splits")
    row_lengths = forwarded("row_lengths")
    to_sparse = forwarded("to_sparse")
    with_flat_values = forwarded("with_flat_values")
    __getitem__ = forwarded("__getitem__")
    _operate = staticmethod(on_ragged)
    __array_priority__ = Tensor.__array_priority__ + 1  # but below a graph's node

    def with_values(self, new_values: Any) -> "RaggedTensor":
        return self.from_row_splits(new_values, self.row_splits)

    def nrows(self) -> Tensor:
        return Tensor(np.int64(len(self.unwrapped)))

    def bounding_shape(self) -> Tensor:
        return Tensor(np.array(self.unwrapped.to_tensor().shape, np.int64))

    def numpy(self) -> np.ndarray:
        """Give an array of the rows, which is an ordinary array if they are equally long."""
        rows = [row.numpy() for row in self]
        if len({row.shape for row in rows}) == 1:
            return np.stack(rows)
        return np.fromiter(rows, object, len(rows))

    def to_tensor(self, default_value: Any = None, name: Any = None, shape: Any = None) -> Any:
        return on_tensors(self.unwrapped.to_tensor)(default_value, shape)

    def to_list(self) -> list[Any]:
        return self.unwrapped.to_list()

    def __iter__(self) -> Iterator[Any]:
        return map(wrap, self.unwrapped)

    def __repr__(self) -> str:
        return f"<tf.RaggedTensor {self.to_list()}>"


def _sparse(where: str, value: Any) -> elements.SparseTensor:
    if not isinstance(value, elements.SparseTensor):
        raise TypeError(f"{where}: expected a SparseTensor, but got {value!r:.60}.")
    return value


@on_tensors
def to_dense(sp_input: Any, default_value: Any = None, validate_indices: bool = True) -> Any:
    """Fill the empty places with `default_value`: 0 or empty text unless given.

    >>> to_dense(SparseTensor([[1]], [7], [3])).numpy().tolist()
    [0, 7, 0]
    """
    return _sparse("to_dense", sp_input).to_dense(default_value)


@on_tensors
def from_dense(tensor: Any) -> Any:
    """Keep the values that are not 0 or empty text.

    >>> from_dense([0, 7, 0]).indices.numpy().tolist()
    [[1]]
    """
    values = elements.to_array(tensor)
    kept = values != filler_for(values.dtype)
    return elements.SparseTensor(np.argwhere(kept), values[kept], values.shape)


@on_tensors
def reorder(sp_input: Any) -> Any:
    """Sort the values by their indices, row by row.

    >>> reorder(SparseTensor([[2], [0]], [7, 8], [3])).values.numpy().tolist()
    [8, 7]
    """
    sparse = _sparse("reorder", sp_input)
    order = np.lexsort(sparse.indices.T[::-1])
    return elements.SparseTensor(sparse.indices[order], sparse.values[order], sparse.dense_shape)
