import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.elements import stack, unstack

tables = st.lists(st.lists(st.integers(1, 9), max_size=5), min_size=1, max_size=6)


@given(tables)
def test_ragged_sparse_and_dense_forms_agree(rows):
    ragged = dp.RaggedTensor.from_rows(rows, "int32")
    longest = max(map(len, rows))
    padded = [row + [0] * (longest - len(row)) for row in rows]
    assert ragged.to_tensor().tolist() == ragged.to_sparse().to_dense().tolist() == padded
    assert dp.RaggedTensor.from_sparse(ragged.to_sparse()).to_list() == rows
    assert ragged[1:, :2].to_list() == [row[:2] for row in rows[1:]]


@given(st.lists(tables, min_size=1, max_size=4))
def test_ragged_values_stack_and_unstack(documents):
    batch = stack([dp.RaggedTensor.from_rows(rows, "int32") for rows in documents])
    assert batch.to_list() == [each.to_list() for each in unstack(batch)] == documents
    assert batch.to_tensor().sum() == batch.flat_values.sum()


def test_padding_text_keeps_zero_bytes():
    assert dp.RaggedTensor.from_rows([["a"], []]).to_tensor(b"\0").tolist() == [[b"a"], [b"\0"]]


def test_inconsistent_parts_are_refused():
    with pytest.raises(ValueError, match="row_splits must climb"):
        dp.RaggedTensor([1, 2], [0, 3])
    with pytest.raises(ValueError, match="has gaps"):
        dp.RaggedTensor.from_sparse(dp.SparseTensor([[0, 1]], [1], [1, 2]))
    with pytest.raises(dp.errors.InvalidArgumentError, match="lies outside"):
        dp.SparseTensor([[-1]], np.ones(1), [2]).to_dense()
