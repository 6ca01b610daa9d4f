"""However data is split and merged, the summaries say the same."""

import numpy as np
import pytest

from datapipe_lib.layers.statistics import Counts, Extremes, Moments, Quantiles, TokenCounts


def merged_at_random(make, values, seed):
    random = np.random.default_rng(seed)
    cuts = np.sort(random.integers(len(values), size=random.integers(1, 200)))
    summaries = [make().update(part) for part in np.split(values, cuts)]
    while len(summaries) > 1:
        taken = summaries.pop(random.integers(len(summaries)))
        summaries[random.integers(len(summaries))].merge(taken)
    return summaries[0]


@pytest.mark.parametrize("seed", range(5))
def test_moments_and_extremes_of_large_numbers_with_gaps(seed):
    values = 1e9 + np.random.default_rng(seed).normal(size=(1000, 2))
    values[::7, 1] = np.nan
    moments, extremes = (merged_at_random(make, values, seed) for make in (Moments, Extremes))
    assert moments.mean == pytest.approx(np.nanmean(values, axis=0), rel=1e-14)
    assert moments.variance == pytest.approx(np.nanvar(values, axis=0), rel=1e-6)
    assert moments.missing.tolist() == extremes.missing.tolist() == [0, 143]
    assert np.array_equal(extremes.min, np.nanmin(values, axis=0))
    assert np.array_equal(extremes.max, np.nanmax(values, axis=0))


def test_a_constant_has_a_variance_of_exactly_zero():
    assert merged_at_random(Moments, np.full(999, 0.1), 0).variance == 0


@pytest.mark.parametrize("seed", range(3))
def test_counts(seed):
    values = np.random.default_rng(0).zipf(1.5, (500, 2))
    tokens, counts = np.unique(values, return_counts=True)
    expected = tokens[np.lexsort((tokens, counts))[::-1]].tolist()
    assert merged_at_random(Counts, values, seed).most_common() == expected
    by_row = merged_at_random(lambda: TokenCounts(by_document=True), values, seed)
    assert (by_row.documents, by_row.in_documents[1]) == (500, (values == 1).any(axis=1).sum())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("order", [np.sort, np.flip, np.random.default_rng(0).permutation])
def test_quantiles_keep_their_bound_and_stay_small(order, seed):
    ranks, fractions = order(np.arange(1, 200_001)), np.linspace(0, 1, 101)
    sketch = merged_at_random(lambda: Quantiles(epsilon=0.1), ranks, seed)
    proven = len(sketch.levels) / sketch.capacity
    assert abs(sketch.quantiles(fractions) / len(ranks) - fractions).max() <= proven <= 0.1
    assert sum(map(len, sketch.levels)) < 4000


def test_quantiles_of_little_data_are_exact():
    values, fractions = np.random.default_rng(0).normal(size=1001), [0, 0.1, 0.5, 0.9, 1]
    sketch = merged_at_random(Quantiles, np.append(values, np.nan), 0)
    expected = np.quantile(values, fractions, method="inverted_cdf")
    assert (sketch.quantiles(fractions).tolist(), sketch.missing) == (expected.tolist(), 1)
