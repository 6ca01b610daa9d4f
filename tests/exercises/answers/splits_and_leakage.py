import hashlib
import random
import re
import zlib

import numpy as np
import pandas as pd

import datapipe_lib as dp


def sampled_by_pandas(labels, fraction, seed):
    rows = pd.Series(labels)
    return rows.index.isin(rows.groupby(labels).sample(frac=fraction, random_state=seed).index)


def by_quota(labels, fraction, seed, count=round):
    left = {label: count(fraction * (labels == label).sum()) for label in set(labels)}
    mask = [False] * len(labels)
    for row in random.Random(seed).sample(range(len(labels)), len(labels)):
        mask[row] = bool(left[labels[row]] > 0)
        left[labels[row]] -= 1
    return mask


def by_sha(groups, fraction):
    digests = [hashlib.sha256(name.encode()).hexdigest() for name in groups]
    return [int(digest, 16) % 100 < 100 * fraction for digest in digests]


def skips_the_boundary(series, size, cut):
    windows = dp.Dataset.from_tensor_slices(np.lib.stride_tricks.sliding_window_view(series, size))
    return windows.take(max(cut - size + 1, 0)), windows.skip(cut)


def takes_a_negative_count(series, size, cut):
    windows = dp.Dataset.from_tensor_slices(np.lib.stride_tricks.sliding_window_view(series, size))
    return windows.take(cut - size + 1), windows.skip(cut)


def from_slices(series, size, cut):
    starts = range(cut - size + 1), range(cut, len(series) - size + 1)
    return [dp.Dataset.from_tensor_slices([series[n : n + size] for n in part]) for part in starts]


def by_running_totals(days, late):
    totals = pd.Series(late).groupby(days).agg(["sum", "size"]).cumsum().shift()
    return pd.Series(days).map(totals["sum"] / totals["size"]).fillna(0)


def first_of_each_form(train, validation, form=lambda text: tuple(text.casefold().split())):
    first = {}
    for position, text in enumerate(train + validation):
        first.setdefault(form(text), position)
    return [validation[n - len(train)] for n in first.values() if n >= len(train)]


def by_regex(train, validation):
    forms = [re.sub(r"\s+", " ", text).strip().upper() for text in train + validation]
    return [t for n, t in enumerate(validation, len(train)) if forms[n] not in forms[:n]]


def by_means(labels, scores, threshold):
    warned, positive = scores >= threshold, labels == 1
    return (
        positive[warned].mean() if warned.any() else 0,
        warned[positive].mean() if positive.any() else 0,
    )


def by_sets(labels, scores, threshold):
    warned, positive = set(np.flatnonzero(scores >= threshold)), set(np.flatnonzero(labels))
    return [len(warned & positive) / len(part) if part else 0.0 for part in (warned, positive)]


RIGHT = {
    "stratified_mask": [sampled_by_pandas, by_quota],
    "stable_group_mask": [
        by_sha,
        lambda groups, fraction: [random.Random(name).random() < fraction for name in groups],
        lambda groups, f: [zlib.crc32(name.encode()) % 100 < 100 * f for name in groups],
    ],
    "separate_windows": [skips_the_boundary, from_slices],
    "earlier_rate": [
        by_running_totals,
        lambda days, late: [sum(late[days < day]) / max(1, sum(days < day)) for day in days],
    ],
    "unseen_texts": [first_of_each_form, by_regex],
    "precision_and_recall": [by_means, by_sets],
}
WRONG = {
    "stratified_mask": [
        lambda labels, fraction, seed: np.random.default_rng(seed).random(len(labels)) < fraction,
        lambda labels, fraction, seed: by_quota(labels, fraction, seed, count=int),
        (lambda labels, fraction, seed: by_quota(labels, fraction, None), "same seed"),
        (lambda *arguments: np.flatnonzero(by_quota(*arguments)), "booleans"),
    ],
    "stable_group_mask": [
        (lambda groups, fraction: [hash(g) % 100 < 100 * fraction for g in groups], "restart"),
        (lambda groups, fraction: np.random.random(len(groups)) < fraction, "on one side"),
        lambda groups, fraction: by_sha(groups, 1 - fraction),
        lambda groups, f: [zlib.crc32(name.encode()) % 10 < 10 * f for name in groups],
    ],
    "separate_windows": [
        lambda series, size, cut: from_slices(series, size, cut + 1),
        (takes_a_negative_count, "before the cut"),
    ],
    "earlier_rate": [
        lambda days, late: [late[:n].mean() if n else 0 for n in range(len(days))],
        lambda days, late: [late[days != day].mean() for day in days],
    ],
    "unseen_texts": [
        lambda train, texts: first_of_each_form(train, texts, lambda t: "".join(t.lower().split())),
        lambda train, texts: first_of_each_form(train, texts, lambda t: t.lower().strip()),
        lambda train, texts: [text.lower() for text in by_regex(train, texts)],
    ],
    "precision_and_recall": [
        lambda labels, scores, t: (by_sets(labels, scores, t)[0], ((scores >= t) == labels).mean()),
        lambda labels, scores, t: [part or np.nan for part in by_sets(labels, scores, t)],
    ],
}
EQUIVALENT = {
    "stable_group_mask": {
        "drop array": "A list of booleans selects the same rows.",
        "zlib.crc32(name.enco.../ 2 ** 32 < fraction -> zlib.crc32(name.enco... 2 ** 32 <= fraction": (  # noqa: E501
            "That moves one hash value of four billion."
        ),
    },
    "earlier_rate": {"drop array": "A list holds the same fractions."},
}
