import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib import transform as t


def applied(step, data, to=None):
    """Learn `step` from one value at a time, and apply it."""
    shard = dp.Dataset.from_tensor_slices({"x": data}).batch(1)
    return t.analyze(lambda b: {"x": step(b["x"])}, shard)({"x": data if to is None else to})["x"]


@settings(max_examples=25)
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=12))
def test_statistics_are_numpys(values):
    values = np.array(values)
    for ours, numpys in [(t.mean, np.mean), (t.var, np.var), (t.min, np.min), (t.max, np.max)]:
        assert applied(ours, values)[0] == pytest.approx(numpys(values), rel=1e-9, abs=1e-6)


def test_vectors_are_pooled_unless_asked():
    data = np.float32([[0, 10], [2, 30]])
    assert applied(lambda x: x - t.mean(x), data).tolist() == [[-10.5, -0.5], [-8.5, 19.5]]
    assert applied(lambda x: x - t.max(x, False), data).tolist() == [[-2, -20], [0, 0]]
    assert applied(lambda x: t.scale_to_z_score(x, True), data).tolist() == [[-1, -1], [1, 1]]
    assert applied(lambda x: t.scale_to_0_1(x, True), data).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize(("given", "z"), [("i8", "f4"), ("u1", "f4"), ("f4", "f4"), ("f8", "f8")])
def test_dtypes_are_tf_transforms(given, z):
    data = np.array([3, 1], given)
    assert applied(t.scale_to_z_score, data).dtype == applied(t.mean, data).dtype == z
    assert applied(t.scale_to_0_1, data).dtype == np.float32
    assert applied(t.min, data).dtype == given


def test_a_constant_column_is_not_divided_by_zero():
    assert applied(t.scale_to_z_score, [0.1] * 3, to=[0.1, 2.1]) == pytest.approx([0, 2])
    assert applied(t.scale_to_0_1, [2.0] * 3) == pytest.approx([1 / (1 + np.exp(-2))] * 3)


def test_large_offsets_lose_no_precision():
    assert applied(t.scale_to_z_score, np.int64([10**12, 10**12 + 2])).tolist() == [-1, 1]


def test_missing_values_are_left_out():
    data = np.float32([np.nan, 1, 3])
    np.testing.assert_equal(applied(t.scale_to_z_score, data), [np.nan, -1, 1])
    np.testing.assert_equal(applied(t.scale_to_0_1, data), [np.nan, 0, 1])
    assert applied(lambda x: t.bucketize(x, 2), data, to=[0, np.nan]).tolist() == [0, 1]


@pytest.mark.parametrize("step", [t.mean, t.max, lambda x: t.bucketize(x, 2)])
@pytest.mark.parametrize("data", [[np.nan, np.nan], [np.inf, np.inf]])
def test_nothing_to_learn_is_an_error(step, data):
    with pytest.raises(dp.errors.InvalidArgumentError, match=r"of x: .* all missing"):
        applied(step, data)


def test_vocabulary_order_and_limits():
    def indices(data, to, **options):
        return applied(lambda x: t.compute_and_apply_vocabulary(x, **options), data, to).tolist()

    words, asked = ["b", "a", "c", "a", "", "", "", "x\ny"], ["a", "c", "b", "", "x\ny"]
    assert indices(words, asked) == [0, 1, 2, -1, -1]
    assert indices(words, asked, top_k=2, default_value=9) == [0, 1, 9, 9, 9]
    assert indices(words, asked, frequency_threshold=2) == [0, -1, -1, -1, -1]
    hashed = 3 + dp.strings.to_hash_bucket_fast(["yak", "emu"], 50)
    assert indices(words, ["yak", "emu"], num_oov_buckets=50) == hashed.tolist()
    assert indices([111, 2, 3, 3], [3, 2, 111]) == [0, 1, 2]  # numbers tie as text


@pytest.mark.parametrize("smooth", [True, False])
def test_tfidf(smooth):
    def weights(text):
        ids, values = t.tfidf(t.compute_and_apply_vocabulary(dp.strings.split(text)), 4, smooth)
        return ids if wants_ids else values

    data, asked = ["a a b", "a c", ""], ["b a a", "", "c"]
    wants_ids = True
    assert applied(weights, data, asked).to_dense(-1).tolist() == [[0, 2], [-1, -1], [1, -1]]
    wants_ids = False
    common, rare = (1 + np.log((3 + smooth) / (n + smooth)) for n in (2, 1))
    assert applied(weights, data, asked).values == pytest.approx([common * 2 / 3, rare / 3, rare])


@pytest.mark.parametrize("shards", [1, 16])
@pytest.mark.parametrize("order", [np.sort, np.random.default_rng(0).permutation])
def test_quantiles_stay_within_epsilon(shards, order):
    count, epsilon = 200_000, 0.01
    parts = np.array_split(order(np.arange(count)), shards)
    data = [dp.Dataset.from_tensor_slices({"x": part}).batch(3000) for part in parts]
    layer = t.analyze(lambda b: {"x": t.bucketize(b["x"], 20, epsilon)}, data)
    [boundaries] = layer.learned.values()
    assert np.abs(boundaries / count - np.arange(1, 20) / 20).max() <= epsilon


@pytest.mark.parametrize(
    ("step", "data", "message"),
    [
        (t.scale_to_z_score, ["a"], "expected numbers, but got text such as 'a'"),
        (t.compute_and_apply_vocabulary, [0.5], "text or integers"),
        (lambda x: t.bucketize(x, 0), [1], "num_buckets must be at least 1"),
        (lambda x: t.tfidf(x, 5), [1], "ragged or sparse"),
        (lambda x: t.scale_by_min_max(x, 1, 1), [1], "must be below"),
    ],
)
def test_bad_arguments(step, data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        applied(step, data)


def test_an_analyzer_outside_analyze_says_where_it_belongs():
    with pytest.raises(dp.errors.FailedPreconditionError, match=r"dp\.transform\.analyze"):
        t.mean([1.0])
