import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example import fast_parsing
from datapipe_lib.io import FixedLenFeature, FixedLenSequenceFeature, RaggedFeature, VarLenFeature


def record(**row):
    return dp.io.to_example(row).SerializeToString(deterministic=True)


def sequence(**lists):
    return dp.io.to_sequence_example({}, lists).SerializeToString()


@pytest.mark.parametrize(
    ("key", "feature", "message"),
    [
        ("ids", FixedLenFeature([], "int64"), r"'ids' holds 3 .*\[\] takes 1.*VarLenFeature"),
        ("ids", VarLenFeature("float32"), "'ids' is stored as int64, but .* float32"),
        ("id", FixedLenFeature([], "int64"), r"'id' is required, .* only \['ids', 'none'\]"),
        ("none", FixedLenFeature([], "int64"), "'none' is required, but has no list"),
        ("ids", FixedLenSequenceFeature([2], "int64", True), "holds 3 .* 2 for each step"),
    ],
)
def test_a_mismatch_says_what_is_stored_and_what_was_asked(key, feature, message):
    data = record(ids=[4, 5, 6], none=None)
    with pytest.raises(InvalidArgumentError, match=message):
        dp.io.parse_single_example(data, {key: feature})
    with pytest.raises(InvalidArgumentError, match=f"record 0 of the batch.*{message}"):
        dp.io.parse_example([data] * 40, {key: feature})


def test_a_default_replaces_a_feature_with_no_list_but_not_an_empty_list():
    features = {"n": FixedLenFeature([], "int64", 7)}
    assert dp.io.parse_single_example(record(n=None), features) == {"n": 7}
    with pytest.raises(InvalidArgumentError, match="holds 0"):
        dp.io.parse_single_example(record(n=np.array([], np.int64)), features)


def test_the_last_of_two_equal_keys_wins():
    parsed = dp.io.parse_example([record(n=1) + record(n=2)] * 40, {"n": FixedLenFeature([], int)})
    assert parsed["n"].tolist() == [2] * 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], "int32"), "only int64, float32 and string"),
        (([None], "int64"), "VarLenFeature"),
        (([0], "int64"), "at least 1"),
        (([2], "int64", 3), "must hold 2"),
        (([], "int64", 1.5), "is no int64"),
        (([], "float32", "x"), "is no float32"),
        (([], "string", 0), "text"),
    ],
)
def test_a_bad_description_fails_where_it_is_written(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        FixedLenFeature(*arguments)


def test_a_batch_of_no_records():
    features = {"n": FixedLenFeature([2], "int64"), "v": VarLenFeature("string")}
    parsed = dp.io.parse_example([], features)
    assert (parsed["n"].shape, parsed["v"].shape) == ((0, 2), (0, 0))
    lists = {"n": FixedLenSequenceFeature([2], "int64"), "v": VarLenFeature("string")}
    _, parsed, _ = dp.io.parse_sequence_example([], None, lists)
    assert (parsed["n"].shape, parsed["v"].shape) == ((0, 0, 2), (0, 0, 0))


@pytest.mark.parametrize(
    ("partition", "numbers"),
    [
        (RaggedFeature.RowLengths, [2, 0, 1]),
        (RaggedFeature.RowSplits, [0, 2, 2, 3]),
        (RaggedFeature.RowStarts, [0, 2, 2]),
        (RaggedFeature.RowLimits, [2, 2, 3]),
        (RaggedFeature.ValueRowIds, [0, 0, 2]),
    ],
)
def test_each_partition_cuts_the_same_rows(partition, numbers):
    features, rows = {"r": RaggedFeature("int64", "v", [partition("p")])}, [[4, 5], [], [6]]
    data = record(v=[4, 5, 6], p=numbers)
    assert dp.io.parse_single_example(data, features)["r"].to_list() == rows
    assert dp.io.parse_example([data, b""], features)["r"].to_list() == [rows, []]
    steps = sequence(v=[[4, 5, 6]] * 2, p=[numbers] * 2)
    assert (
        dp.io.parse_single_sequence_example(steps, None, features)[1]["r"].to_list() == [rows] * 2
    )
    with pytest.raises(InvalidArgumentError, match="cannot be cut"):
        dp.io.parse_single_example(record(v=[4, 5, 6], p=[0, 1, 2**60]), features)


def test_a_bad_step_is_placed():
    lists = {"n": FixedLenSequenceFeature([], "int64")}
    with pytest.raises(InvalidArgumentError, match="record 1 of the batch: at step 2"):
        dp.io.parse_sequence_example([sequence(n=[1]), sequence(n=[1, 2, None])], None, lists)


FEATURES = {
    "n": FixedLenFeature([2], "int64"),
    "x": FixedLenFeature([1, 2], "float32"),
    "s": FixedLenFeature([2], "string", ["", ""]),
}


def outcome(records):
    try:
        parsed = dp.io.parse_example(records, FEATURES)
    except InvalidArgumentError as error:
        return str(error)
    return {key: (array.dtype, repr(array.tolist())) for key, array in parsed.items()}


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.sampled_from([2, 200, 2**63]), st.integers(0, 2))
def test_the_fast_path_equals_the_plain_parser(seed, largest, flips):
    rng = np.random.default_rng(seed)
    records = [
        bytearray(
            record(
                n=rng.integers(-largest // 200, largest, 2),
                x=rng.random(2),
                s=[rng.bytes(size := rng.choice([1, 1, 2])), rng.bytes(3 - size)],
                **{rng.choice(["u", "u", "v"]): rng.integers(200)},
            )
        )
        for _ in range(12)
    ]
    for _ in range(flips):
        chosen = records[rng.choice([0, rng.integers(12)])]
        chosen[rng.integers(len(chosen))] ^= 1 << int(rng.integers(8))
    records = list(map(bytes, records))
    with mock.patch.object(fast_parsing, "_FEWEST", 1):
        assert flips or len(fast_parsing.fast_parse_batch(records, FEATURES)[1]) < len(records)
        fast = outcome(records)
    with mock.patch.object(fast_parsing, "_FEWEST", len(records) + 1):
        assert fast == outcome(records)


def test_a_batch_of_large_records_is_not_copied_for_one_small_feature():
    records = [record(n=7, unwanted=bytes(1_000_000))] * 50
    tracemalloc.start()
    parsed = dp.io.parse_example(records, {"n": FixedLenFeature([], "int64")})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert parsed["n"].tolist() == [7] * 50 and peak < 5_000_000


@pytest.mark.parametrize("value", [7, 0.5, b"", b"ends in zero\0"])
def test_single_values_are_alike_on_every_path(value):
    data = record(v=value)
    features = {"v": FixedLenFeature([], {int: "int64", float: "float32", bytes: str}[type(value)])}
    assert dp.io.parse_single_example(data, features)["v"] == value
    for count in 2, 50:
        assert dp.io.parse_example([data] * count, features)["v"].tolist() == [value] * count


@given(st.lists(st.lists(st.sampled_from([0, 7, 300, -1, 2**40]), max_size=4), min_size=1))
def test_a_batch_has_the_lists_of_its_records(lists):
    def stored(ids):
        return {"ids": ids, "sizes": [n / 4 for n in ids], "words": [bytes(n % 3) for n in ids]}

    rows = list(map(stored, lists))
    kinds = {"ids": "int64", "sizes": "float32", "words": "string"}
    features = {key: RaggedFeature(kind) for key, kind in kinds.items()}
    parsed = dp.io.parse_example([record(**row) for row in rows], features)
    for key in kinds:
        assert parsed[key].to_list() == [row[key] for row in rows]
