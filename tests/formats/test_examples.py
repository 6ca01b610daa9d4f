import pickle
import warnings

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp

vectors = st.one_of(
    st.none(),
    st.lists(st.integers(-(2**63), 2**63 - 1)).map(lambda values: np.array(values, np.int64)),
    st.lists(st.floats(width=32)).map(lambda values: np.array(values, np.float32)),
    st.lists(st.binary()).map(lambda values: np.array(values, object)),
)
rows = st.dictionaries(st.text(max_size=5), vectors, max_size=4)


def assert_same(got, wanted):
    assert getattr(got, "dtype", None) == getattr(wanted, "dtype", None)
    np.testing.assert_array_equal(got, wanted)


@given(rows)
def test_any_example_round_trips(row):
    record = dp.io.to_example(row).SerializeToString()
    back = dp.io.from_example(record)
    assert back.keys() == row.keys()
    for key, values in row.items():
        assert_same(back[key], values)
        if values is not None:
            parsed = dp.io.parse_single_example(record, {key: dp.io.VarLenFeature(values.dtype)})
            assert_same(parsed[key].values, values)


@given(rows, st.dictionaries(st.text(max_size=5), st.lists(vectors, max_size=3), max_size=3))
def test_any_sequence_example_round_trips(context, lists):
    record = dp.io.to_sequence_example(context, lists).SerializeToString()
    context_back, lists_back = dp.io.from_sequence_example(record)
    assert (context_back.keys(), lists_back.keys()) == (context.keys(), lists.keys())
    for key in context:
        assert_same(context_back[key], context[key])
    for key in lists:
        for got, wanted in zip(lists_back[key], lists[key], strict=True):
            assert_same(got, wanted)


@pytest.mark.parametrize(
    ("value", "kind", "stored"),
    [
        (True, "int64_list", [1]),
        (2**40, "int64_list", [2**40]),
        (np.arange(4, dtype=np.uint8).reshape(2, 2), "int64_list", [0, 1, 2, 3]),
        (range(2), "int64_list", [0, 1]),
        ([1, 2.5], "float_list", [1, 2.5]),
        (np.float16(0.5), "float_list", [0.5]),
        ("café", "bytes_list", ["café".encode()]),
        ([b"a\0"], "bytes_list", [b"a\0"]),
        (bytearray(b"ab"), "bytes_list", [b"ab"]),
        (np.array(["a", "b"]), "bytes_list", [b"a", b"b"]),
    ],
)
def test_the_list_follows_the_type_of_the_value(value, kind, stored):
    feature = dp.io.to_example({"x": value}).features.feature["x"]
    assert feature.WhichOneof("kind") == kind and getattr(feature, kind).value == stored


@pytest.mark.parametrize("value", [2**63, 2**70, 1j, [[1], [2, 3]], {"a": 1}, [1, "a"], [1, None]])
def test_a_value_that_fits_no_list_names_its_feature(value):
    with pytest.raises((TypeError, ValueError), match="feature 'x'"):
        dp.io.to_example({"x": value})


@pytest.mark.parametrize("value", [1700000001.0, [0.5, 1700000001], np.array([1700000001.0])])
def test_a_whole_number_that_changes_gives_a_warning(value):
    with pytest.warns(
        UserWarning, match="'time'.*1700000001 becomes 1700000000.*Int64List"
    ) as seen:
        dp.io.to_example({"time": value})
    assert seen[0].filename == __file__


def test_ordinary_rounding_is_silent():
    with warnings.catch_warnings(action="error"):
        example = dp.io.to_example({"x": [0.1, 3.0, np.nan, np.inf, 2.0**40]})
    assert example.features.feature["x"].float_list.value[0] == 0.10000000149011612


def test_messages_and_their_classes_can_go_to_a_worker():
    example, kind = dp.io.to_example({"n": 1}), dp.io.Example
    assert pickle.loads(pickle.dumps(example)) == example
    assert pickle.loads(cloudpickle.dumps(lambda: kind))() is kind
