"""A stage that the library has never seen is treated by what it declares."""

from itertools import islice

import pytest

import datapipe_lib as dp
from datapipe_lib.dataset import Stage, batching, effects


def first_five(dataset):
    return dp.Dataset(Stage("first_five", {}, lambda run: islice(run.input(), 5), (dataset.stage,)))


def pairs(dataset):
    def produce(run):
        return batching.batch(run.input(), 2, drop_remainder=False)

    return dp.Dataset(dataset.stage.then("pairs", {}, produce, effects.Batch(size=2)))


def test_an_undeclared_stage_may_end_an_endless_input():
    layer = dp.layers.Normalization(axis=None)
    layer.adapt(first_five(dp.Dataset.range(3).map(float).batch(1).repeat()))
    assert layer.mean == pytest.approx(0.8)


def test_a_stage_is_not_taken_for_the_one_whose_name_it_has():
    source = dp.Dataset.from_tensor_slices([5, 6]).stage
    doubled = Stage("take", {}, lambda run: (2 * x for x in run.input()), (source,))
    assert next(iter(dp.Dataset(doubled).batch(2))).tolist() == [10, 12]


def test_a_declared_batching_stage_is_understood_by_adapt_and_the_player():
    layer = dp.layers.Normalization(axis=None)
    with pytest.raises(ValueError, match="never ends"):
        layer.adapt(pairs(dp.Dataset.range(4).repeat()))
    captions = [step.caption for step in dp.watch(pairs(dp.Dataset.range(2))).trace.steps]
    assert "pairs stacks 2 elements into [0 1]. Your loop receives it." in captions
