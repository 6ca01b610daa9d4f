"""The exercises of `extras/pretrained_embeddings`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import task


def _long_and_short_rows(rng):
    """The lengths differ a lot, so that distances and dot products choose the wrong row."""
    count, width = rng.integers([4, 3], [9, 6])
    return [rng.normal(0.3, 1, (count, width)) * rng.choice([0.1, 1, 10], (count, 1))]


@task(
    inputs=_long_and_short_rows,
    observe=lambda answer, vectors: float(answer(vectors)),
    hints=["`dp.encoders.cosine_similarity(vectors, row)` compares one row with all of them."],
    trials=12,
)
def odd_one_out(vectors):
    """Each row's similarity to itself is 1, so counting it does not change which is lowest."""
    return np.argmin([dp.encoders.cosine_similarity(vectors, row).mean() for row in vectors])


@odd_one_out.mistake(
    "This is the row that is farthest from the others. Compare directions, not distances."
)
def _(vectors):
    return np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).argmax()


@odd_one_out.mistake("A dot product depends on the lengths of the rows. Use the cosine.")
def _(vectors):
    return (vectors @ vectors.T).mean(axis=1).argmin()


def _vectors_and_direction(rng):
    count, width = rng.integers(2, 7, size=2)
    return [rng.normal(size=(count, width)), rng.normal(size=width) * 3]


@task(
    inputs=_vectors_and_direction,
    observe=lambda answer, *arguments: np.asarray(answer(*arguments), float),
    hints=[
        "Scale the direction to length 1. `vectors @ unit` is how far each row goes along it.",
        "From each row, subtract `unit` times that number. `np.outer` does all rows at once.",
    ],
)
def without_direction(vectors, direction):
    """What remains of each row is at a right angle to the direction."""
    unit = direction / np.linalg.norm(direction)
    return vectors - np.outer(vectors @ unit, unit)


@without_direction.mistake("This removes the wrong amount. Scale the direction to length 1 first.")
def _(vectors, direction):
    return vectors - np.outer(vectors @ direction, direction)


@without_direction.mistake("This moves every row equally. Each row needs its own amount.")
def _(vectors, direction):
    return vectors - direction
