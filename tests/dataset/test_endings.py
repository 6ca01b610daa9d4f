"""However a pass ends, and wherever its threads are, it leaves nothing running or open."""

import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.dataset import Stage

STEPS = {
    "prefetch": lambda d: d.prefetch(2),
    "no prefetch": lambda d: d.prefetch(0),
    "map": lambda d: d.map(lambda x: x),
    "parallel map": lambda d: d.map(lambda x: x, num_parallel_calls=2),
    "shuffle": lambda d: d.shuffle(3),
    "repeat": lambda d: d.repeat(2),
    "take": lambda d: d.take(5),
    "skip": lambda d: d.skip(1),
    "batch": lambda d: d.batch(2).unbatch(),
    "zip": lambda d: dp.Dataset.zip(d, dp.Dataset.range(6)).map(lambda x, _: x),
    "flat_map": lambda d: dp.Dataset.range(2).flat_map(lambda _: d),
    "interleave": lambda d: dp.Dataset.range(2).interleave(lambda _: d, 2, num_parallel_calls=2),
}


def pool_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("datapipe-")}


@settings(max_examples=300)
@given(st.lists(st.sampled_from(list(STEPS)), max_size=4), st.sampled_from(["end", "drop", "fail"]))
def test_no_thread_or_source_outlives_a_pass(steps, ending):
    open_sources, before = [], pool_threads()

    def source(run):
        open_sources.append(run)
        try:
            yield from dp.Dataset.range(20)
        finally:
            open_sources.remove(run)

    dataset = dp.Dataset(Stage("source", {}, source))
    for step in steps:
        dataset = STEPS[step](dataset)
    if ending == "end":
        assert list(finished := iter(dataset)) and next(finished, None) is None
    elif ending == "drop":
        next(iter(dataset))
    else:
        with pytest.raises(ZeroDivisionError) as caught:  # its traceback keeps every frame alive
            list(dataset.map(lambda _: 1 / 0))
        assert caught.tb
    assert not open_sources and pool_threads() <= before
