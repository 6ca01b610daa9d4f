import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.training.torch_adapter import share_of


@given(st.integers(0, 40), st.integers(1, 5), st.integers(1, 4), st.booleans())
def test_the_shares_in_turn_are_the_whole_pass(length, size, workers, drop):
    dataset = dp.Dataset.range(length).batch(size, drop).map(np.negative).prefetch(1)
    whole = [batch.tolist() for batch in dataset]
    for worker in range(workers):
        share = dp.Dataset(share_of(dataset.stage, worker, workers, epoch=0))
        assert [batch.tolist() for batch in share] == whole[worker::workers]


def test_a_last_map_runs_once_for_each_element():
    calls = []
    stage = dp.Dataset.range(20).shuffle(20).map(lambda n: calls.append(int(n)) or n).batch(3).stage
    for worker in range(3):
        list(dp.Dataset(share_of(stage, worker, 3, epoch=7)))
    assert sorted(calls) == list(range(20))


def test_an_order_that_workers_cannot_agree_on_is_reported():
    stage = dp.Dataset.from_generator(lambda: np.random.permutation(5)).stage
    with pytest.warns(UserWarning, match=r"dp\.random\.generator"):
        list(dp.Dataset(share_of(stage, 0, 2, epoch=0)))
