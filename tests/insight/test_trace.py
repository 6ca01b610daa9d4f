"""A trace shows what really happens, and changes nothing."""

import random
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.insight.tracing import recorder as trace_recorder
from datapipe_lib.insight.tracing.recorder import record
from datapipe_lib.insight.tracing.trace import brief
from datapipe_lib.widgets.player import as_json

Dataset = dp.Dataset


def noisy(x):
    return x + dp.random.uniform((), 0, 100, "int64")


def copies(x):
    return Dataset.range(x % 3).map(lambda i: x + i).shuffle(2)


STEPS = {
    "batch": lambda ds, n: ds.batch(n).unbatch(),
    "bucket": lambda ds, n: ds.bucket_by_sequence_length(lambda x: x % 2, [1], [n, 2]).unbatch(),
    "cache": lambda ds, n: ds.cache(),
    "concatenate": lambda ds, n: ds.concatenate(ds.take(n)),
    "drop_remainder": lambda ds, n: ds.batch(n, drop_remainder=True).map(np.sum),
    "enumerate": lambda ds, n: ds.enumerate().map(lambda i, x: i + x),
    "filter": lambda ds, n: ds.filter(lambda x: x % (n + 1) > 0),
    "flat_map": lambda ds, n: ds.flat_map(copies),
    "ignore_errors": lambda ds, n: ds.map(lambda x: x + 1 // int(x % 3), n).ignore_errors(),
    "interleave": lambda ds, n: ds.interleave(copies, n, 2),
    "parallel_interleave": lambda ds, n: ds.interleave(copies, 2, n, num_parallel_calls=n),
    "parallel_map": lambda ds, n: ds.map(noisy, num_parallel_calls=n),
    "prefetch": lambda ds, n: ds.prefetch(n - 1),
    "repeat": lambda ds, n: ds.repeat(2),
    "sample": lambda ds, n: Dataset.sample_from_datasets([ds, Dataset.range(n)]),
    "shard": lambda ds, n: ds.shard(n, 0),
    "shuffle": lambda ds, n: ds.shuffle(n * n),
    "skip": lambda ds, n: ds.skip(n),
    "take": lambda ds, n: ds.take(n),
    "take_while": lambda ds, n: ds.take_while(lambda x: x % 7 != n),
    "window": lambda ds, n: ds.window(2, n).flat_map(lambda window: window),
    "zip": lambda ds, n: Dataset.zip(ds, Dataset.range(9).shuffle(n)).map(lambda a, b: a + b),
}
recipes = st.lists(st.tuples(st.sampled_from(sorted(STEPS)), st.integers(1, 3)), max_size=4)


def build(size, recipe):
    dp.set_seed(5)
    dataset = Dataset.range(size)
    for name, number in recipe:
        dataset = STEPS[name](dataset, number)
    return dataset


def received(trace):
    shown = (step.trays[trace.last].tokens for step in trace.steps if trace.last in step.trays)
    return [token.element for token in dict.fromkeys(token for tray in shown for token in tray)]


def captions(dataset, **options):
    return [step.caption for step in record(dataset.stage, **options).steps]


def held(trace, label, step=None):
    station = next(each for each in trace.last.walk() if each.label.startswith(label))
    return [token and brief(token.element) for token in trace.tray(station, step).tokens]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.integers(0, 7), recipes, st.integers(0, 1))
def test_watching_changes_nothing_and_shows_the_next_pass(size, recipe, earlier_passes):
    twin = build(size, recipe)
    expected = [list(twin) for _ in range(earlier_passes + 2)], dp.random.uniform()

    dataset = build(size, recipe)
    passes = [list(dataset) for _ in range(earlier_passes)]
    memories = [(each.memory.passes, each.memory.cached) for each in dataset.stage.walk()]
    trace = record(dataset.stage, steps=5000)
    assert [(each.memory.passes, each.memory.cached) for each in dataset.stage.walk()] == memories
    assert as_json(trace) == as_json(record(dataset.stage, steps=5000))

    passes += [list(dataset), list(dataset)]
    assert (passes, dp.random.uniform()) == expected
    assert trace.steps[-1].caption.startswith("The end")
    assert received(trace) == passes[earlier_passes]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(recipes, st.integers(1, 40))
def test_a_trace_can_stop_anywhere_and_leaves_no_thread(recipe, steps):
    dataset, before = build(6, recipe).repeat(), set(threading.enumerate())
    trace = record(dataset.stage, steps)
    assert trace.steps[-1].kind == "end"
    assert len(trace.steps) <= steps + 2
    assert set(threading.enumerate()) <= before


def test_a_cache_file_is_not_written(tmp_path):
    dataset = Dataset.range(3).cache(tmp_path / "numbers")
    trace = record(dataset.stage, epochs=2)
    assert received(trace) == [0, 1, 2] * 2
    assert not list(tmp_path.iterdir())
    assert sum(step.caption.startswith("range gives") for step in trace.steps) == 3
    assert held(trace, "cache") == ["0", "1", "2"]


def test_the_global_generators_stay_where_they_were():
    dataset = Dataset.range(3).map(lambda _: np.random.rand() + random.random())
    assert received(record(dataset.stage)) == list(dataset)


def test_a_shuffle_refills_the_slot_that_it_emptied():
    trace = record(Dataset.range(6).shuffle(3, seed=42).stage)
    assert [held(trace, "shuffle", step) for step in (0, 3, 5, 6)] == [
        [None, None, None],
        ["0", "1", "2"],
        [None, "1", "2"],
        ["3", "1", "2"],
    ]


def test_prefetch_runs_ahead_but_never_holds_more_than_its_size():
    trace = record(Dataset.range(9).prefetch(2).take(3).stage)
    assert {len(held(trace, "prefetch", step)) for step in range(len(trace.steps))} == {2}
    assert held(trace, "prefetch") == ["3", "4"]


def test_overlapping_windows_keep_what_they_share():
    trace = record(Dataset.range(5).window(3, shift=1).take(1).stage)
    assert held(trace, "window") == ["1", "2"]
    assert held(trace, "your loop") == ["⟨0 1 2⟩"]


def test_what_is_dropped_is_named():
    said = captions(Dataset.range(4).filter(lambda x: x != 1).batch(2, drop_remainder=True))
    assert "filter drops 1: its function said False." in said
    assert "batch drops 3: too few for a full batch." in said


def test_each_open_file_has_a_lane(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        Path(name).write_text(f"{name}1\n{name}2\n")
    dataset = Dataset.from_tensor_slices(list("abc")).interleave(dp.TextLineDataset, 2)
    trace = record(dataset.stage)
    lanes = trace.last.inputs[0].lanes
    labels = [[trace.tray(lane, step).label for lane in lanes] for step in range(len(trace.steps))]
    assert ["TextLineDataset('a')", "TextLineDataset('b')"] in labels
    assert ["TextLineDataset('c')", ""] in labels
    assert received(record(dp.TextLineDataset(list("abc"), num_parallel_reads=2).stage)) == list(
        dataset
    )


@pytest.mark.parametrize("threads", [None, 3])
def test_an_error_is_the_last_step_and_points_at_its_element(threads):
    dataset = Dataset.range(9).map(lambda x: 6 // int(2 - x), threads).prefetch(1)
    trace = record(dataset.stage)
    last = trace.steps[-1]
    assert (last.kind, [token.element for token in last.marked]) == ("error", [2])
    assert last.active.label.startswith("map")
    assert "ZeroDivisionError" in last.caption
    assert received(trace) == [3, 6]


def test_a_missing_file_is_an_error_step(tmp_path):
    assert "gone.txt" in captions(dp.TextLineDataset(tmp_path / "gone.txt"))[-1]


def test_a_huge_buffer_is_fast_forwarded(monkeypatch):
    monkeypatch.setattr(trace_recorder, "SECONDS", 3600)
    dataset = Dataset.range(10**9).shuffle(5000, seed=1).batch(100).take(2)
    trace = record(dataset.stage)
    assert "Fast forward: shuffle takes in 4,983 more." in [step.caption for step in trace.steps]
    np.testing.assert_array_equal(received(trace), list(dataset))


def test_a_filter_that_never_passes_is_named(monkeypatch):
    monkeypatch.setattr(trace_recorder, "BUDGET", 1000)
    said = captions(Dataset.range(5).repeat().filter(lambda x: x > 9))
    assert said[-1].endswith("filter has taken in 500 elements in a row and given none.")


def test_a_slow_pipeline_and_large_elements_end_the_trace(monkeypatch):
    endless = Dataset.range(5).repeat().map(lambda _: np.zeros(1000))
    monkeypatch.setattr(trace_recorder, "MOST_BYTES", 20_000)
    assert "memory" in captions(endless)[-1]
    monkeypatch.setattr(trace_recorder, "SECONDS", -1)
    assert "seconds" in captions(endless)[-1]


def test_an_element_is_shown_as_it_was_before_a_change_in_place():
    def doubled(x):
        x *= 2
        return x

    trace = record(Dataset.range(1).map(lambda _: np.ones(2, int)).map(doubled).stage)
    assert [brief(each) for each in trace.elements.values()] == ["0", "[1 1]", "[2 2]"]
    assert "map turns [1 1] into [2 2]. Your loop receives it." in [s.caption for s in trace.steps]
