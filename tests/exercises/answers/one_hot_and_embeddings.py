from collections import Counter

import numpy as np

import datapipe_lib as dp


def by_counter(categories, num_bins):
    counts = Counter(dp.layers.Hashing(num_bins)(categories).tolist())
    return len(categories) - list(counts.values()).count(1)


def by_pairs(categories, num_bins):
    bins = dp.layers.Hashing(num_bins)(categories)
    return ((bins[:, None] == bins).sum(axis=1) > 1).sum()


def frozen(weights):
    return dp.layers.Embedding(*weights.shape, weights=weights, trainable=False)


def two_unknown_rows(names, matrix):
    lookup = dp.layers.StringLookup(vocabulary=names, num_oov_indices=2)
    return lookup, frozen(np.pad(matrix, [(2, 0), (0, 0)]))


def rows_in_the_adapted_order(names, matrix):
    lookup = dp.layers.StringLookup()
    lookup.adapt(names)
    weights = np.zeros((lookup.vocabulary_size(), matrix.shape[1]))
    weights[lookup(names)] = matrix
    return lookup, frozen(weights)


def two_columns_only(names, matrix):
    return dp.layers.StringLookup(vocabulary=names), frozen(np.vstack([[0, 0], matrix]))


def no_unknown_row(names, matrix):
    return dp.layers.StringLookup(vocabulary=names), frozen(matrix)


RIGHT = {
    "my_one_hot": [
        lambda indices, depth: np.eye(depth, dtype="float32")[indices],
        lambda indices, depth: (indices[:, None] == np.arange(depth)).astype("float32"),
    ],
    "unknown_share": [
        lambda train, new: sum(city not in train for city in new) / len(new),
        lambda train, new: 1 - np.isin(new, train).mean(),
    ],
    "colliding": [by_counter, by_pairs],
    "borrowed_table": [two_unknown_rows, rows_in_the_adapted_order],
}
WRONG = {
    "my_one_hot": [
        (lambda indices, depth: dp.encoders.one_hot(indices, depth), "only NumPy"),
        (lambda i, depth: dp.layers.CategoryEncoding(depth, "one_hot")(i), "only NumPy"),
        (dp.encoders.one_hot, "only NumPy"),
        lambda indices, depth: np.eye(depth)[indices],
        lambda indices, depth: np.eye(depth, dtype="float32")[indices - 1],
    ],
    "unknown_share": [
        lambda train, new: sum(city not in train for city in new) / len(train),
        lambda train, new: np.isin(new, train).mean(),
    ],
    "colliding": [lambda categories, num_bins: by_counter(categories, num_bins) / len(categories)],
    "borrowed_table": [two_columns_only, no_unknown_row],
}
