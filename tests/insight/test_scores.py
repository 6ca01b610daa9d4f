import numpy as np
import pytest

from datapipe_lib.insight.scores import auc


@pytest.mark.parametrize("seed", range(5))
def test_auc_is_the_fraction_of_pairs_in_the_right_order(seed):
    rng = np.random.default_rng(seed)
    labels, scores = rng.random(60) < 0.3, rng.integers(8, size=60)
    signs = np.sign(scores[labels, None] - scores[~labels])
    assert auc(labels, scores) == pytest.approx((signs.mean() + 1) / 2)


@pytest.mark.parametrize(
    ("labels", "scores", "words"),
    [
        ([0, 1], [[0.4, 0.6], [0.3, 0.7]], r"pass \[:, 1\]"),
        ([0, 1], [0.5, np.nan], "1 scores are NaN"),
        ([1, 1], [0.2, 0.3], "both 0 and 1"),
        ([0.2, 0.9], [0, 1], "both 0 and 1"),
    ],
)
def test_auc_refuses_what_it_cannot_score(labels, scores, words):
    with pytest.raises(ValueError, match=words):
        auc(labels, scores)
