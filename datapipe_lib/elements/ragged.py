"""Rows of different lengths, stored end to end."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from datapipe_lib.elements.dtypes import filler_for, to_array
from datapipe_lib.elements.sparse import SparseTensor


class RaggedTensor:
    """Rows of different lengths: row `i` is `values[row_splits[i] : row_splits[i + 1]]`.

    `values` may be ragged itself, for lists of lists of lists.

    >>> RaggedTensor([1, 2, 3], row_splits=[0, 2, 2, 3])
    <RaggedTensor [[1, 2], [], [3]]>
    """

    def __init__(self, values: Any, row_splits: Any) -> None:
        self.values: Any = values if isinstance(values, RaggedTensor) else to_array(values)
        self.row_splits = splits = to_array(row_splits, np.int64)
        ends = splits[:1].tolist() + splits[-1:].tolist()
        if ends != [0, len(self.values)] or (self.row_lengths() < 0).any():
            raise ValueError(
                f"RaggedTensor: row_splits must climb from 0 to the number of values, "
                f"{len(self.values)}, but it is {splits}."
            )

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any) -> "RaggedTensor":
        """Cut `values` into rows of the given lengths.

        >>> RaggedTensor.from_row_lengths([1, 2, 3], [1, 2])
        <RaggedTensor [[1], [2, 3]]>
        """
        return cls(values, np.concatenate([[0], np.cumsum(row_lengths)]))

    @classmethod
    def from_rows(cls, rows: Iterable[Any], dtype: Any = None) -> "RaggedTensor":
        """Join lists, arrays or ragged values, one for each row.

        >>> RaggedTensor.from_rows([["a"], [], ["b", "c"]])
        <RaggedTensor [[b'a'], [], [b'b', b'c']]>
        """
        rows = list(rows)
        lengths = [len(row) for row in rows]
        if rows and all(isinstance(row, np.ndarray) for row in rows):
            return cls.from_row_lengths(to_array(np.concatenate(rows), dtype), lengths)
        items = [item for row in rows for item in row]
        nested = any(isinstance(row, RaggedTensor) for row in rows) or any(
            isinstance(item, list | tuple) for item in items
        )
        values = cls.from_rows(items, dtype) if nested else to_array(items, dtype)
        return cls.from_row_lengths(values, lengths)

    @classmethod
    def from_sparse(cls, st_input: SparseTensor) -> "RaggedTensor":
        """Read a two-dimensional sparse value whose rows are filled from the left.

        >>> RaggedTensor.from_sparse(SparseTensor([[0, 0], [0, 1], [2, 0]], [1, 2, 3], [3, 2]))
        <RaggedTensor [[1, 2], [], [3]]>
        """
        if len(st_input.shape) != 2:
            raise ValueError(f"from_sparse: needs 2 dimensions, but got {st_input.shape}.")
        lengths = np.bincount(st_input.indices[:, 0], minlength=len(st_input))
        ragged = cls.from_row_lengths(st_input.values, lengths)
        if not np.array_equal(ragged._places(), st_input.indices.T):
            raise ValueError("from_sparse: a row has gaps, which a ragged row cannot keep.")
        return ragged

    @property
    def flat_values(self) -> np.ndarray:
        """The innermost values, end to end."""
        return getattr(self.values, "flat_values", self.values)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The number of rows, then `None` for each ragged axis."""
        return (len(self), None, *self.values.shape[1:])

    @property
    def dtype(self) -> np.dtype:
        """The dtype of the values."""
        return self.values.dtype

    def row_lengths(self) -> np.ndarray:
        """Count the values in each row.

        >>> RaggedTensor.from_rows([[1, 2], []]).row_lengths()
        array([2, 0])
        """
        return self.row_splits[1:] - self.row_splits[:-1]

    def with_flat_values(self, new_values: Any) -> "RaggedTensor":
        """Put other values into the same rows.

        >>> rows = RaggedTensor.from_rows([[1, 2], [3]])
        >>> rows.with_flat_values(rows.flat_values * 10)
        <RaggedTensor [[10, 20], [30]]>
        """
        if isinstance(self.values, RaggedTensor):
            new_values = self.values.with_flat_values(new_values)
        return RaggedTensor(new_values, self.row_splits)

    def to_list(self) -> list[Any]:
        """Give the rows as Python lists.

        >>> RaggedTensor([1, 2, 3], [0, 1, 3]).to_list()
        [[1], [2, 3]]
        """
        items = self.values.to_list() if hasattr(self.values, "to_list") else self.values.tolist()
        return [items[start:stop] for start, stop in pairwise(self.row_splits.tolist())]

    def to_tensor(
        self, default_value: Any = None, shape: Sequence[int | None] | None = None
    ) -> np.ndarray:
        """Pad the rows to the longest, or pad and cut them to `shape`.

        >>> RaggedTensor.from_rows([[1, 2, 3], [4]]).to_tensor(-1, shape=[None, 2]).tolist()
        [[1, 2], [4, -1]]
        """
        values = self.values
        if isinstance(values, RaggedTensor):
            values = values.to_tensor(default_value)
        natural = (len(self), self.row_lengths().max(initial=0), *values.shape[1:])
        wanted = natural if shape is None else shape
        if len(wanted) != len(natural):
            raise ValueError(f"to_tensor: shape needs {len(natural)} sizes, but it is {shape}.")
        sizes = [n if w is None or w == -1 else w for n, w in zip(natural, wanted, strict=True)]
        dense = np.empty(sizes, self.dtype)
        dense.fill(filler_for(self.dtype, default_value))
        rows, columns = self._places()
        kept = (rows < sizes[0]) & (columns < sizes[1])
        inner = [slice(min(pair)) for pair in zip(natural[2:], sizes[2:], strict=True)]
        places: tuple[Any, ...] = (rows[kept], columns[kept], *inner)
        dense[places] = values[kept, *inner]
        return dense

    def to_sparse(self) -> SparseTensor:
        """Give the same rows as a sparse value.

        >>> RaggedTensor.from_rows([[7], [8, 9]]).to_sparse().indices.tolist()
        [[0, 0], [1, 0], [1, 1]]
        """
        if len(self.shape) != 2:
            raise ValueError(f"to_sparse: needs 2 dimensions, but the shape is {self.shape}.")
        dense_shape = [len(self), self.row_lengths().max(initial=0)]
        return SparseTensor(np.column_stack(self._places()), self.values, dense_shape)

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of every value."""
        lengths = self.row_lengths()
        starts = self.row_splits[:-1].repeat(lengths)
        return np.arange(len(self)).repeat(lengths), np.arange(len(starts)) - starts

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __iter__(self) -> Iterator[Any]:
        return (self.values[start:stop] for start, stop in pairwise(self.row_splits.tolist()))

    def __getitem__(self, index: Any) -> Any:
        first, *rest = index if isinstance(index, tuple) else (index,)
        if not isinstance(first, slice):
            row = range(len(self))[first]
            values = self.values[self.row_splits[row] : self.row_splits[row + 1]]
            return values[tuple(rest)] if rest else values
        if rest and not isinstance(rest[0], slice):
            raise ValueError("Rows differ in length, so take a slice of each, as in rows[:, :1].")
        rows = [self[row, *rest] for row in range(len(self))[first]]
        return RaggedTensor.from_rows(rows, self.dtype)

    def __repr__(self) -> str:
        return f"<RaggedTensor {self.to_list()}>"
