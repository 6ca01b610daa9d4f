"""The exercises of `08_one_hot_and_embeddings`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, task, value


@value(hints=["The table has a row for every index that the lookup can give."])
def table_size():
    """The 40 cities and the 2 unknown slots make 42 rows, of 8 numbers each."""
    return 336


@table_size.mistake("The unknown slots need rows too.")
def _():
    return 320


@table_size.mistake("This lookup has two unknown slots, not one.")
def _():
    return 328


@task(
    inputs=lambda rng: [rng.integers(0, 5, size=4), int(rng.integers(6, 9))],
    hints=["Row `i` of `np.eye(depth)` is the one-hot vector of `i`.", "Index it with `indices`."],
)
def my_one_hot(indices, depth):
    """One-hot is itself a lookup, in a table that has ones on its diagonal."""
    return np.eye(depth, dtype="float32")[indices]


@my_one_hot.mistake("The width must be `depth`, even if this batch lacks the largest index.")
def _(indices, depth):
    return np.eye(indices.max() + 1, dtype="float32")[indices]


def _cities(numbers):
    return [f"city {number}" for number in numbers]


@task(
    inputs=lambda rng: [_cities(rng.integers(0, 12, 40)), _cities(rng.integers(0, 17, 53))],
    observe=lambda answer, *cities: float(answer(*cities)),
    hints=["Adapt a `StringLookup` on the training cities only.", "Unknown cities get index 0."],
)
def unknown_share(train_cities, new_cities):
    """Index 0 means unknown, and the mean of true and false values is the share that is true."""
    lookup = dp.layers.StringLookup()
    lookup.adapt(train_cities)
    return np.mean(lookup(new_cities) == 0)


@unknown_share.mistake("Nothing is unknown to a lookup that was adapted on the new cities.")
def _(train_cities, new_cities):
    return 0.0


@unknown_share.mistake("Count every example, not each different city once.")
def _(train_cities, new_cities):
    return len(set(new_cities) - set(train_cities)) / len(set(new_cities))


@unknown_share.mistake("That is a percentage. Give the share, from 0 to 1.")
def _(train_cities, new_cities):
    return 100 * unknown_share(train_cities, new_cities)


@task(
    inputs=lambda rng: [_cities(rng.choice(999, 20, replace=False)), int(rng.integers(15, 30))],
    observe=lambda answer, *arguments: int(answer(*arguments)),
    hints=["`np.bincount` counts how many fell in each bin.", "Add up the counts above 1."],
)
def colliding(categories, num_bins):
    """Every category in a bin of two or more has lost its identity."""
    counts = np.bincount(dp.layers.Hashing(num_bins)(categories))
    return counts[counts > 1].sum()


@colliding.mistake("The first category in a crowded bin shares it too.")
def _(categories, num_bins):
    return len(categories) - len(set(dp.layers.Hashing(num_bins)(categories)))


@colliding.mistake("That is the number of crowded bins. Count the categories in them.")
def _(categories, num_bins):
    return np.sum(np.bincount(dp.layers.Hashing(num_bins)(categories)) > 1)


def _rows_fetched(answer, names, matrix):
    layers = answer(names, matrix)
    if not isinstance(layers, tuple | list) or len(layers) != 2:
        raise Wrong("Return two layers: the lookup and the embedding.", actual=layers)
    lookup, embedding = layers
    return {
        "rows of the names": embedding(lookup(names)),
        "row of an unknown name": embedding(lookup(["Atlantis"])),
        "trainable": embedding.trainable,
    }


@task(
    inputs=lambda rng: [_cities(rng.permutation(4)), rng.integers(1, 9, (4, 2)).astype("float32")],
    observe=_rows_fetched,
    hints=[
        "`StringLookup(vocabulary=names)` keeps their order, after `[UNK]`.",
        "Put a row of zeros on top of the matrix with `np.vstack`, and pass it as `weights=`.",
    ],
)
def borrowed_table(names, matrix):
    """`[UNK]` takes index 0 and moves each name up by one, so the rows must move with them."""
    weights = np.vstack([np.zeros_like(matrix[:1]), matrix])
    embedding = dp.layers.Embedding(*weights.shape, weights=weights, trainable=False)
    return dp.layers.StringLookup(vocabulary=names), embedding


@borrowed_table.mistake("Each name gets its neighbour's row. The unknown row comes *first*.")
def _(names, matrix):
    weights = np.vstack([matrix, np.zeros_like(matrix[:1])])
    embedding = dp.layers.Embedding(*weights.shape, weights=weights, trainable=False)
    return dp.layers.StringLookup(vocabulary=names), embedding


@borrowed_table.mistake("The rows are right. Now freeze them, with `trainable=False`.")
def _(names, matrix):
    weights = np.vstack([np.zeros_like(matrix[:1]), matrix])
    embedding = dp.layers.Embedding(*weights.shape, weights=weights)
    return dp.layers.StringLookup(vocabulary=names), embedding


@borrowed_table.mistake("`adapt` puts the names in its own order. Pass `vocabulary=names` instead.")
def _(names, matrix):
    lookup = dp.layers.StringLookup()
    lookup.adapt(names)
    return lookup, borrowed_table(names, matrix)[1]
