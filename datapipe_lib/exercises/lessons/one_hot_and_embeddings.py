"""The exercises of `08_one_hot_and_embeddings`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, task, value
from datapipe_lib.exercises.observers import numpy_only


@value(hints=["The table has a row for every index that the lookup can give."])
def table_size():
    """The 40 cities and the 2 indices for unknown cities make 42 rows, of 8 numbers each."""
    return 336


@table_size.mistake("The indices for unknown cities need rows too.")
def _():
    return 320


@table_size.mistake("This lookup has two indices for unknown cities, not one.")
def _():
    return 328


def _indices_and_depth(rng):
    depth = int(rng.integers(4, 12))
    largest = depth - 1 - rng.integers(2)
    indices = [0, largest, largest, *rng.integers(largest, size=rng.integers(5))]
    return [rng.permutation(indices), depth]


@task(
    inputs=_indices_and_depth,
    observe=numpy_only,
    hints=[
        'Start with `np.zeros((len(indices), depth), dtype="float32")`.',
        "In row `i`, set column `indices[i]` to 1.",
    ],
)
def my_one_hot(indices, depth):
    """NumPy takes a list of rows and a list of columns, and sets one value for each pair."""
    rows = np.zeros((len(indices), depth), dtype="float32")
    rows[np.arange(len(indices)), indices] = 1
    return rows


@my_one_hot.mistake("The width must be `depth`, even if the largest index does not occur.")
def _(indices, depth):
    return np.eye(indices.max() + 1, dtype="float32")[indices]


def _cities(numbers):
    return [f"city {number}" for number in numbers]


def _training_and_new_cities(rng):
    train_size, new_size = rng.integers(20, 60, size=2)
    return [_cities(rng.integers(0, 14, train_size)), _cities(rng.integers(1, 19, new_size))]


@task(
    inputs=_training_and_new_cities,
    observe=lambda answer, *cities: float(answer(*cities)),
    hints=["Adapt a `StringLookup` on the training cities only.", "Unknown cities get index 0."],
)
def unknown_share(train_cities, new_cities):
    """Index 0 means unknown, and the mean of `True` and `False` is the fraction of `True`."""
    lookup = dp.layers.StringLookup()
    lookup.adapt(train_cities)
    return np.mean(lookup(new_cities) == 0)


@unknown_share.mistake("You found no unknown city. Adapt on the training cities only.")
def _(train_cities, new_cities):
    return 0.0


@unknown_share.mistake("Count every example, not each different city once.")
def _(train_cities, new_cities):
    return len(set(new_cities) - set(train_cities)) / len(set(new_cities))


@unknown_share.mistake("That is a percentage. Give the fraction, from 0 to 1.")
def _(train_cities, new_cities):
    return 100 * unknown_share(train_cities, new_cities)


@task(
    inputs=lambda rng: [
        _cities(rng.choice(999, rng.integers(20, 40), replace=False)),
        int(rng.integers(15, 60)),
    ],
    observe=lambda answer, *arguments: float(answer(*arguments)),
    hints=["`np.bincount` counts the categories in each bin.", "Add the counts that are above 1."],
)
def colliding(categories, num_bins):
    """If a bin has two or more categories, all of them collide."""
    counts = np.bincount(dp.layers.Hashing(num_bins)(categories))
    return counts[counts > 1].sum()


@colliding.mistake("If a bin has several categories, count the first one too.")
def _(categories, num_bins):
    return len(categories) - len(set(dp.layers.Hashing(num_bins)(categories)))


@colliding.mistake("That is the number of bins with a collision. Count their categories.")
def _(categories, num_bins):
    return np.sum(np.bincount(dp.layers.Hashing(num_bins)(categories)) > 1)


def _rows_fetched(answer, names, matrix):
    layers = answer(names, matrix)
    if not isinstance(layers, tuple | list) or len(layers) != 2:
        raise Wrong("Return two layers: the lookup and the embedding.", actual=layers)
    lookup, embedding = layers
    return {
        "rows of the names": embedding(lookup(names)),
        "rows of unknown names": embedding(lookup(["Oslo", "Lima", "Pune"])),
        "trainable": embedding.trainable,
    }


def _names_and_matrix(rng):
    count, width = rng.integers([4, 2], [8, 6])
    matrix = rng.normal(size=(count, width)).round(2).astype("float32")
    return [_cities(rng.choice(99, count, replace=False)), matrix]


@task(
    inputs=_names_and_matrix,
    observe=_rows_fetched,
    hints=[
        "`StringLookup(vocabulary=names)` keeps their order, after `[UNK]`.",
        "Put a row of zeros on top of the matrix with `np.vstack`, and pass it as `weights=`.",
    ],
)
def borrowed_table(names, matrix):
    """`[UNK]` has index 0, so the first name has index 1. The matrix needs a new row 0."""
    weights = np.vstack([np.zeros_like(matrix[:1]), matrix])
    embedding = dp.layers.Embedding(*weights.shape, weights=weights, trainable=False)
    return dp.layers.StringLookup(vocabulary=names), embedding


@borrowed_table.mistake("Each name gets the next name's row. Put the row of zeros *first*.")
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
