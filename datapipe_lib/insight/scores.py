"""A score and a very quick model, for experiments on how a table is split."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def auc(labels: Any, scores: Any) -> float:
    """Give the chance that a positive example scores higher than a negative one. A tie counts half.

    >>> auc([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.9]), auc([0, 1], [7, 7])
    (0.75, 0.5)
    """
    labels, scores = np.asarray(labels), np.asarray(scores, float)
    if labels.shape != scores.shape or np.isnan(scores).any():
        raise ValueError(
            f"auc: each label needs one score that is not NaN, but the shapes are {labels.shape} "
            f"and {scores.shape}, and {np.isnan(scores).sum()} scores are NaN. Of a classifier's "
            "probabilities, pass [:, 1]."
        )
    if set(found := np.unique(labels).tolist()) != {0, 1}:
        raise ValueError(f"auc: the labels must be both 0 and 1, but they are {found!r:.60}.")
    negatives, positives = np.sort(scores[labels == 0]), scores[labels == 1]
    lower = negatives.searchsorted(positives, "left")
    lower_or_equal = negatives.searchsorted(positives, "right")
    return float((lower + lower_or_equal).mean() / 2 / len(negatives))


def rate_model(train: Any, columns: Sequence[str], label: str) -> Callable[[Any], np.ndarray]:
    """Learn how much each value of each column changes the label's rate. Give a scoring function.

    >>> import pandas as pd
    >>> train = pd.DataFrame({"hour": [6] * 20 + [18] * 20, "late": [0] * 20 + [1] * 20})
    >>> rate_model(train, ["hour"], "late")(pd.DataFrame({"hour": [6, 18, 12]})).tolist()
    [0.25, 0.75, 0.5]
    """
    overall = train[label].mean()
    effects = {}
    for column in columns:
        groups = (train[label] - overall).groupby(train[column])
        # The 20 makes the effect of a rare value small.
        effects[column] = groups.sum() / (groups.size() + 20)

    def predict(rows: Any) -> np.ndarray:
        # A value that is missing, or was not in the training set, has no effect.
        changes = [rows[column].map(effects[column]).fillna(0) for column in columns]
        return overall + np.sum(changes, axis=0)

    return predict
