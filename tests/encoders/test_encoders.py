import random

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib import encoders


def test_farmhash_agrees_with_the_reference_at_every_length():
    farmhash = pytest.importorskip("farmhash")  # from the package cityhash
    draw = random.Random(0)
    for size in [*range(300), 1000, 4096]:
        for data in (draw.randbytes(size), b"\xff" * size, bytes(size)):
            assert encoders.fingerprint64(data) == farmhash.Fingerprint64(data)


def test_an_embedding_is_a_one_hot_times_a_matrix():
    table, ids = np.arange(12, dtype="float32").reshape(4, 3), [[3, 0], [1, 1]]
    assert np.array_equal(encoders.embedding_lookup(table, ids), encoders.one_hot(ids, 4) @ table)


def test_counts_are_sums_of_one_hots_in_every_layout():
    rows = dp.RaggedTensor.from_rows([[0, 2, 2], [], [1]])
    expected = [[1, 0, 2], [0, 0, 0], [0, 1, 0]]
    for form in (rows, rows.to_sparse(), rows.to_tensor(-1)):
        assert encoders.count(form, 3).tolist() == expected
        assert encoders.multi_hot(form, 3).tolist() == np.minimum(expected, 1).tolist()


@pytest.mark.parametrize("encode", [encoders.one_hot, encoders.multi_hot, encoders.count])
def test_an_index_past_the_depth_warns_at_the_callers_line(encode):
    with pytest.warns(UserWarning, match=r"vocabulary_size\(\)") as caught:
        assert not encode([2], 2).any()
    assert caught[0].filename == __file__


def test_ordinal_names_a_category_that_is_not_listed():
    with pytest.raises(dp.errors.InvalidArgumentError, match="'so-so' is not among the 2"):
        encoders.ordinal(["good", "so-so"], ["bad", "good"])


def test_ordinal_names_itself_when_the_values_are_of_another_kind():
    with pytest.raises(TypeError, match=r"^ordinal: .* asked for 1"):
        encoders.ordinal([1, 2], ["bad", "good"])


def test_a_key_with_two_values_is_refused():
    with pytest.raises(dp.errors.FailedPreconditionError, match="'a' has two values"):
        encoders.KeyValueTensorInitializer(["a", "a"], [0, 1])


def test_hashing_a_column_with_gaps_names_them():
    with pytest.raises(dp.errors.InvalidArgumentError, match="missing values"):
        encoders.hash_bucket(np.array([1, np.nan]), 5)


def test_neighbours_by_index_vector_and_token():
    table = [[0, 0], [1, 0], [5, 1], [0, 1]]
    assert [row for row, _ in encoders.nearest_neighbours(table, 1, k=2)] == [2, 0]
    assert encoders.nearest_neighbours(table, [0, 9], k=1) == [(3, 1.0)]
    with pytest.raises(dp.errors.InvalidArgumentError, match="Try 'cat'"):
        encoders.nearest_neighbours(table, "Cat", vocabulary=["", "cat", "tiger", "bus"])


def test_buckets_are_right_for_more_categories_than_are_remembered():
    texts = [b"%d" % number for number in range(70_000)] + [b"long" * 50]
    expected = [encoders.fingerprint64(text) % 1000 for text in texts]
    assert encoders.hash_bucket(texts, 1000).tolist() == expected
    assert encoders.hash_bucket([0, 69_999], 1000).tolist() == [expected[0], expected[69_999]]
