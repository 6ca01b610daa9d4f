import threading
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.widgets.speed import simulate

SHAPES = [(0, 0), (0, 1), (0, 3), (2, 0), (3, 2)]  # workers, depth


def jobs(threads, activity):
    found = [job for thread in threads for job in thread.jobs if job.activity == activity]
    return sorted(found, key=lambda job: job.batch)


@settings(max_examples=50)
@given(st.tuples(*[st.integers(1, 60)] * 3), st.integers(0, 6), st.integers(0, 4))
def test_each_batch_is_read_mapped_and_trained_in_order_one_job_at_a_time(costs, workers, depth):
    threads = simulate(*costs, workers, depth, batches=8)
    stages = [jobs(threads, activity) for activity in ("read", "map", "train")]
    assert [[job.batch for job in stage] for stage in stages] == [list(range(1, 9))] * 3
    for sequence in [*zip(*stages, strict=True), *(thread.jobs for thread in threads), stages[2]]:
        assert all(one.end <= other.start for one, other in pairwise(sequence))


@pytest.mark.parametrize(("workers", "depth"), SHAPES)
def test_real_threads_are_never_faster(workers, depth):
    def sleep(ms):
        return lambda x: time.sleep(ms / 1000) or x

    dataset = dp.Dataset.range(8).map(sleep(2)).map(sleep(6), workers or None).prefetch(depth)
    real = dp.profile(dataset, step=sleep(4), seconds=600).seconds
    assert 1000 * real >= 0.95 * simulate(2, 6, 4, workers, depth, batches=8)[0].now


@pytest.mark.parametrize(("workers", "depth"), SHAPES)
def test_real_threads_get_exactly_as_far_ahead_during_a_long_step(workers, depth):
    threads = simulate(1, 1, 1000, workers, depth, batches=20)
    ahead = sum(job.end <= 1000 for job in jobs(threads, "map"))
    mapped, each_call = [], threading.Semaphore(0)

    def note(x):
        mapped.append(x)
        each_call.release()
        return x

    batches = iter(dp.Dataset.range(20).map(note, workers or None).prefetch(depth))
    next(batches)
    assert all(each_call.acquire(timeout=60) for _ in range(ahead))
    batches.close()
    assert len(mapped) == ahead == 1 + workers + depth
