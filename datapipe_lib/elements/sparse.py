"""A mostly empty array, stored as the places that hold something."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from datapipe_lib.elements.dtypes import filler_for, to_array
from datapipe_lib.errors import InvalidArgumentError


class SparseTensor:
    """An array of shape `dense_shape` that holds `values[i]` at `indices[i]`, and nothing else.

    >>> SparseTensor([[0, 1], [1, 0]], [7, 8], [2, 3]).to_dense()
    array([[0, 7, 0],
           [8, 0, 0]], dtype=int32)
    """

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self.values = to_array(values)
        self.dense_shape = to_array(dense_shape, np.int64)
        self.indices = to_array(indices, np.int64)
        expected = (len(self.values), len(self.dense_shape))
        if self.indices.shape != expected and (self.indices.size or self.values.size):
            raise ValueError(
                f"SparseTensor: {expected[0]} values in {expected[1]} dimensions need indices "
                f"of shape {expected}, but they have the shape {self.indices.shape}."
            )
        self.indices = self.indices.reshape(expected)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense form."""
        return tuple(self.dense_shape.tolist())

    @property
    def dtype(self) -> np.dtype:
        """The dtype of the values."""
        return self.values.dtype

    def with_values(self, values: Any) -> "SparseTensor":
        """Put other values in the same places.

        >>> SparseTensor([[1]], [7], [3]).with_values([9]).to_dense().tolist()
        [0, 9, 0]
        """
        return SparseTensor(self.indices, values, self.dense_shape)

    def to_dense(self, default_value: Any = None) -> np.ndarray:
        """Fill the empty places with `default_value`: 0 or empty text unless given.

        >>> SparseTensor([[1]], [7], [3]).to_dense(-1).tolist()
        [-1, 7, -1]
        """
        axes = zip(self.indices.T, self.shape, strict=True)
        if self.values.size and any(each.min() < 0 or each.max() >= size for each, size in axes):
            outside = ((self.indices < 0) | (self.indices >= self.dense_shape)).any(axis=1)
            raise InvalidArgumentError(
                f"to_dense: the index {self.indices[outside][0].tolist()} lies outside the "
                f"dense_shape {list(self.shape)}."
            )
        dense = np.empty(self.shape, self.dtype)
        dense.fill(filler_for(self.dtype, default_value))
        dense[tuple(self.indices.T)] = self.values
        return dense

    @classmethod
    def from_rows(cls, rows: Sequence["SparseTensor"]) -> "SparseTensor":
        """Stack sparse values along a new first axis, wide enough for the largest.

        >>> SparseTensor.from_rows([SparseTensor([[0]], [7], [n]) for n in (1, 3)]).shape
        (2, 3)
        """
        row_numbers = np.repeat(np.arange(len(rows)), [len(row.values) for row in rows])
        return cls(
            np.column_stack([row_numbers, np.concatenate([row.indices for row in rows])]),
            np.concatenate([row.values for row in rows]),
            [len(rows), *np.max([row.dense_shape for row in rows], axis=0)],
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator["SparseTensor"]:
        order = np.argsort(self.indices[:, 0], kind="stable")
        starts = np.searchsorted(self.indices[order, 0], np.arange(len(self) + 1))
        for row in range(len(self)):
            chosen = order[starts[row] : starts[row + 1]]
            yield SparseTensor(self.indices[chosen, 1:], self.values[chosen], self.dense_shape[1:])

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices.tolist()}, values={self.values.tolist()}, "
            f"dense_shape={list(self.shape)})"
        )
