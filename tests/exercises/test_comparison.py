import numpy as np
import pandas as pd
import pytest

from datapipe_lib.elements.ragged import RaggedTensor
from datapipe_lib.elements.sparse import SparseTensor
from datapipe_lib.exercises.results import difference, settle


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (np.float32(0.1), 0.1),
        (np.array(3), 3),
        (np.array([1, 2]), [1, 2]),
        (np.array([np.nan, 1.00001]), np.array([np.nan, 1])),
        (np.array([b"a"]), np.array([b"a"], object)),
        ({"b": 1, "a": 2}, {"a": 2, "b": 1}),
        (pd.DataFrame({"a": [1]}), {"a": np.array([1])}),
        ((x for x in range(2)), [0, 1]),
        (0.1 + 0.2 + 0.7 - 1e-9, 1),
    ],
)
def test_equal(actual, expected):
    assert difference(settle(actual), settle(expected)) is None


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        (np.ones(1), np.ones(3), "shape `(3,)`, but got `(1,)`"),
        (np.ones(2), np.ones(2, "float32"), "dtype `float32`, but got `float64`"),
        (np.eye(2), np.ones((2, 2)), "At position `[0, 1]`: I expected `1.0`, but got `0.0`"),
        ("a", b"a", "expected `bytes`, but got a `str`"),
        (1, True, "`True` or `False`"),
        (100_001, 100_000, "100000"),
        ({"a": 1}, {"b": 1}, "the keys"),
        ([(1, 2)], [(1, 3)], "At item 0, item 1"),
        ([1], [1, 2], "length `2`"),
        ({"a new order": False}, {"a new order": True}, 'requirement is not met: "a new order"'),
        ({"is_fraud": False}, {"is_fraud": True}, "At `'is_fraud'`"),
        (SparseTensor([[0]], [1], [2]), SparseTensor([[1]], [1], [2]), "sparse indices"),
        (
            RaggedTensor([1, 2], [0, 1, 2]),
            RaggedTensor([1, 2], [0, 2, 2]),
            "ragged row_splits",
        ),
    ],
)
def test_different(actual, expected, words):
    assert words in str(difference(settle(actual), settle(expected)))
