from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp

FRACTIONS = st.sampled_from([[0.8, 0.2], [0.5, 0.25, 0.25], [0.7, 0.15, 0.15], [1 / 3] * 3])


def table(count, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"id": np.arange(count), "user": rng.integers(count // 4, size=count)}
    return dp.Dataset.from_tensor_slices(
        columns | {"label": rng.choice(3, count, p=[0.7, 0.2, 0.1])}
    )


def column(dataset, name):
    return [int(row[name]) for row in dataset]


@given(st.integers(60, 150), FRACTIONS, st.integers(0, 9))
def test_parts_are_the_same_in_every_epoch_after_a_reshuffle(count, fractions, seed):
    parts = dp.split(table(count).shuffle(count), fractions, seed=seed)
    first, second = ([sorted(column(part, "id")) for part in parts] for _ in range(2))
    assert first == second and sorted(np.concatenate(first)) == list(range(count))
    assert [len(part) for part in parts] == list(map(len, first))
    assert np.abs(np.multiply(fractions, count) - list(map(len, first))).max() < 1


@given(st.integers(60, 150), FRACTIONS, st.integers(0, 9))
def test_stratified_parts_hold_each_class_to_the_nearest_example(count, fractions, seed):
    rows = table(count, seed)
    classes = Counter(column(rows, "label"))
    for part, fraction in zip(dp.split(rows, fractions, stratify="label"), fractions, strict=True):
        found = Counter(column(part, "label"))
        assert all(abs(found[label] - fraction * n) < 0.7 for label, n in classes.items())


@pytest.mark.parametrize("stratify", [None, "label"])
@pytest.mark.parametrize("group", ["user", lambda row: row["user"]])
def test_a_group_stays_together(group, stratify):
    train, valid = dp.split(table(400).shuffle(400), [0.8, 0.2], group=group, stratify=stratify)
    assert not set(column(train, "user")) & set(column(valid, "user"))
    assert abs(len(valid) - 80) <= 4


def test_the_seed_chooses_the_split_and_the_order_of_the_input_does_not():
    def valid(rows, seed):
        return set(column(dp.split(rows, [0.5, 0.5], seed=seed)[1], "id"))

    assert valid(table(40), 0) == valid(table(40).shuffle(40), 0) != valid(table(40), 1)


def test_equal_rows_are_different_examples_but_repeated_ones_are_not():
    labels = dp.Dataset.from_tensor_slices([0] * 90 + [1] * 10)
    assert [sum(part) for part in dp.split(labels, [0.8, 0.2], stratify=lambda y: y)] == [8, 2]
    train, valid = dp.split(dp.Dataset.range(21).repeat(3), [0.5, 0.5])
    assert not set(train) & set(valid)


def test_a_changing_subset_never_leaks():
    parts = dp.split(dp.Dataset.range(100).shuffle(100).take(50), [0.5, 0.5])
    train, valid = (set(part.repeat(9)) for part in parts)
    assert len(train | valid) > 50 and not train & valid


def test_examples_that_change_are_refused_unless_they_have_an_id():
    noisy = table(40).map(lambda row: row | {"x": dp.random.uniform()})
    with pytest.raises(ValueError, match="before any random map"):
        list(dp.split(noisy, [0.5, 0.5])[0].repeat(2))
    assert len(list(dp.split(noisy, [0.5, 0.5], group="id")[0].repeat(2))) == 40


def test_windows_text_and_sparse_values_are_told_apart():
    windows = dp.Dataset.range(40).window(2).shuffle(20)
    text = dp.Dataset.range(20).map(lambda n: np.array([b"a", b"%d" % n], object)).shuffle(20)
    sparse = dp.Dataset.range(20).map(lambda n: dp.SparseTensor([[n]], [1], [20])).shuffle(20)
    for dataset, name in [(windows, sum), (text, tuple), (sparse, lambda s: s.indices.item())]:
        train, valid = (set(map(name, p.repeat(3))) for p in dp.split(dataset, [0.5, 0.5]))
        assert len(train) == len(valid) == 10 and not train & valid


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dp.split(table(40), [80, 20]), "adds up to 1"),
        (lambda: dp.split(table(40), 0.2), "adds up to 1"),
        (lambda: dp.split(table(40).repeat(), [0.5, 0.5]), "never ends"),
        (lambda: dp.split(table(40), [0.5, 0.5], group="users"), "not among the columns"),
        (lambda: dp.split(table(40), [0.5, 0.5], group=lambda row: 1), "only 1 groups"),
    ],
)
def test_mistakes_are_explained(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_windows_are_told_apart_by_all_of_their_elements():
    values = [value for last in range(10) for value in [0] * 99 + [last]]
    windows = dp.Dataset.from_tensor_slices(values).window(100).shuffle(10, seed=0)
    part = dp.split(windows, [0.5, 0.5])[0]
    epochs = [sorted(int(max(window)) for window in part) for _ in range(3)]
    assert len(epochs[0]) == 5 and epochs[0] == epochs[1] == epochs[2]


def test_elements_that_are_endless_datasets_can_be_split():
    counters = dp.Dataset.range(4).map(dp.Dataset.counter)
    assert [len(list(part)) for part in dp.split(counters, [0.5, 0.5])] == [2, 2]
