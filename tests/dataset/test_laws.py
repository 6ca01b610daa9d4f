"""Laws that hold for any data and any arguments."""

import itertools

import cloudpickle
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.dataset import DryRun

lengths, sizes, seeds = st.integers(0, 60), st.integers(1, 20), st.integers(-(2**40), 2**40)
reorderings = st.lists(
    st.one_of(
        st.tuples(st.just("shuffle"), sizes, seeds, st.booleans()),
        st.tuples(st.just("repeat"), st.integers(0, 3)),
        st.tuples(st.sampled_from(["take", "skip"]), st.integers(-1, 30)),
        st.tuples(st.just("shard"), st.integers(2, 3), st.integers(0, 1)),
    ),
    max_size=4,
)


def values(dataset):
    return [np.asarray(element).tolist() for element in dataset]


def chained(dataset, steps):
    for name, *arguments in steps:
        dataset = getattr(dataset, name)(*arguments)
    return dataset


@given(lengths, sizes, seeds)
def test_a_shuffle_is_a_permutation_in_which_nothing_comes_too_early(length, buffer, seed):
    shuffled = dp.Dataset.range(length).shuffle(buffer, seed)
    for order in values(shuffled), values(shuffled):
        assert sorted(order) == list(range(length))
        assert all(element - place <= buffer - 1 for place, element in enumerate(order))


@given(lengths, sizes)
def test_unbatch_undoes_batch(length, size):
    words = np.array([b"w\0" * n for n in range(length)], object)
    rows = dp.Dataset.from_tensor_slices((np.arange(length), {"word": words}))
    assert list(rows.batch(size).unbatch()) == list(rows)
    assert list(rows.map(lambda *row: row).batch(size).unbatch()) == list(rows)


@given(st.lists(st.lists(st.integers(0, 9), max_size=4), min_size=1, max_size=9), sizes)
def test_unbatch_undoes_batch_for_sparse_values(rows, size):
    sparse = dp.RaggedTensor.from_rows(rows, "int32").to_sparse()
    again = dp.Dataset.from_tensor_slices(sparse).batch(size).unbatch()
    assert [row.values.tolist() for row in again] == rows


@given(lengths, reorderings, sizes, st.booleans())
def test_gathering_gives_what_plain_batching_gives(length, steps, size, drop):
    rows = dp.Dataset.from_tensor_slices(np.arange(2 * length).reshape(length, 2))
    fast = chained(rows, steps).batch(size, drop)
    plain = chained(rows.map(lambda row: row), steps).batch(size, drop)
    assert [values(fast), values(fast)] == [values(plain), values(plain)]


@given(lengths, reorderings, sizes, sizes, st.integers(1, 3), st.booleans())
def test_a_known_length_is_the_real_one(length, steps, size, shift, stride, drop):
    source = chained(dp.Dataset.range(length), steps)
    for dataset in source, source.batch(size, drop), source.window(size, shift, stride, drop):
        assert len(dataset) == sum(1 for _ in dataset)


@given(st.lists(st.integers(0, 6), max_size=8), st.integers(1, 4), st.integers(1, 3))
def test_threads_keep_the_order(counts, cycle, block):
    def build(calls):
        files = dp.Dataset.from_tensor_slices(np.array(counts, int)).enumerate()
        mixed = files.interleave(
            lambda n, count: dp.Dataset.range(10 * n, 10 * n + count), cycle, block, calls
        )
        return mixed.map(lambda x: x * 2, calls)

    assert values(build(3).prefetch(2)) == values(build(dp.AUTOTUNE)) == values(build(None))


@given(lengths, reorderings)
def test_a_look_shows_the_next_passes_and_changes_nothing(length, steps):
    noisy = dp.Dataset.range(length).map(lambda x: x + dp.random.uniform()).cache()
    dataset, look = chained(noisy, steps), DryRun()
    seen = [values(look.at(dataset.stage)) for _ in range(2)]
    assert all(s.memory.passes == 0 and s.memory.cached is None for s in dataset.stage.walk())
    assert seen == [values(dataset), values(dataset)]


def test_a_budget_ends_a_look_at_a_pipeline_that_never_gives():
    never = dp.Dataset.range(3).repeat().filter(lambda x: x > 5).ignore_errors().prefetch(1)
    look = DryRun(budget=100)
    assert list(look.at(never.stage)) == []
    assert look.cut_short


def test_a_pipeline_reads_only_as_far_as_its_buffers():
    counter = itertools.count()
    endless = dp.Dataset.from_generator(lambda: counter, "int64")
    next(iter(endless.map(lambda x: x).shuffle(10).batch(4)))
    assert next(counter) == 10 + 3


def test_a_recipe_survives_pickling_with_its_place_in_the_passes():
    dataset = dp.Dataset.range(20).map(lambda x: x + 1, 2).cache().shuffle(5).batch(3).prefetch(1)
    values(dataset)
    copy = cloudpickle.loads(cloudpickle.dumps(dataset))
    assert values(copy) == values(dataset)
    assert repr(copy) == repr(dataset)


def test_output_types_and_shapes_make_a_spec():
    rows = dp.Dataset.from_generator(list, ("int32", str), ([3], []))
    assert rows.element_spec == (dp.TensorSpec([3], "int32"), dp.TensorSpec([], str))
