"""The exercises of `extras/pretrained_embeddings`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import task


def _three_alike_and_one_not(rng):
    """Two rows are long, so that distances and dot products point at the wrong one."""
    rows = np.array([[1, 0, 0], [1, 0, 0], [9, 0, 0], [0, 5, 0]]) + rng.normal(0, 0.1, (4, 3))
    return [rng.permutation(rows)]


@task(
    inputs=_three_alike_and_one_not,
    observe=lambda answer, vectors: int(answer(vectors)),
    hints=["`dp.encoders.cosine_similarity(vectors, row)` compares one row with all of them."],
    trials=8,
)
def odd_one_out(vectors):
    """Each row's similarity to itself is 1, so counting it does not change which is lowest."""
    return np.argmin([dp.encoders.cosine_similarity(vectors, row).mean() for row in vectors])


@odd_one_out.mistake("This is the row that lies farthest away. Compare directions, not distances.")
def _(vectors):
    return np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).argmax()


@odd_one_out.mistake("A plain dot product favours long rows. The cosine divides by their lengths.")
def _(vectors):
    return (vectors @ vectors.T).mean(axis=1).argmin()


@task(
    inputs=lambda rng: [rng.normal(size=(3, 4)), rng.normal(size=4) * 3],
    hints=[
        "Scale the direction to length 1. `vectors @ unit` is how far each row goes along it.",
        "Subtract that much of `unit` from each row. `np.outer` helps.",
    ],
)
def without_direction(vectors, direction):
    """What remains of each row is at a right angle to the direction."""
    unit = direction / np.linalg.norm(direction)
    return vectors - np.outer(vectors @ unit, unit)


@without_direction.mistake("This removes the wrong amount. Scale the direction to length 1 first.")
def _(vectors, direction):
    return vectors - np.outer(vectors @ direction, direction)


@without_direction.mistake("This moves every row equally. Each has its own amount to lose.")
def _(vectors, direction):
    return vectors - direction
