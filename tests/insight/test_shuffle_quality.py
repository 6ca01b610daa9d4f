"""The measures of a shuffle."""

from itertools import permutations

import pytest

import datapipe_lib as dp
from datapipe_lib.insight import shuffle_quality as quality


def test_a_larger_buffer_mixes_more():
    sizes = (1, 30, 300, 1000)
    orders = [list(dp.Dataset.range(1000).shuffle(size, seed=1)) for size in sizes]
    correlations = [quality.order_correlation(order) for order in orders]
    assert correlations == sorted(correlations, reverse=True)
    assert (correlations[0], correlations[-1]) == (1, pytest.approx(0, abs=0.1))
    assert [quality.most_places_early(order) for order in orders[:2]] == [0, 29]


@pytest.mark.parametrize("batch_size", [1, 2, 4, 9])
def test_the_ideal_is_the_mean_over_every_order(batch_size):
    labels = [0, 0, 0, 1, 1, 2]
    first_batches = [order[:batch_size] for order in permutations(labels)]
    expected = quality.classes_per_batch(first_batches)
    assert quality.ideal_classes_per_batch(labels, batch_size) == pytest.approx(expected)


def test_nothing_to_measure():
    assert quality.order_correlation([]) == 1
    assert quality.most_places_early([]) == 0
    assert quality.classes_per_batch([]) == quality.ideal_classes_per_batch([], 4) == 0
