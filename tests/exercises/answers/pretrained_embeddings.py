import numpy as np

import datapipe_lib as dp

cosine = dp.encoders.cosine_similarity


def similarities(vectors):
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units @ units.T


def without_itself(vectors):
    means = [cosine(np.delete(vectors, i, axis=0), row).mean() for i, row in enumerate(vectors)]
    return means.index(min(means))


def by_matrix(vectors, direction):
    projection = np.outer(direction, direction) / (direction @ direction)
    return vectors @ (np.eye(len(direction)) - projection)


def rescaled(vectors, direction):
    rest = by_matrix(vectors, direction)
    return rest / np.linalg.norm(rest, axis=1, keepdims=True)


RIGHT = {
    "odd_one_out": [without_itself, lambda vectors: similarities(vectors).sum(axis=0).argmin()],
    "without_direction": [
        by_matrix,
        lambda vectors, d: [row - d * np.dot(row, d) / np.dot(d, d) for row in vectors],
    ],
}
WRONG = {
    "odd_one_out": [
        lambda vectors: cosine(vectors, vectors.mean(axis=0)).argmin(),
        lambda vectors: cosine(vectors, vectors[0]).argmin(),
        lambda vectors: similarities(vectors).min(axis=1).argmin(),
        lambda vectors: np.abs(similarities(vectors)).mean(axis=1).argmin(),
    ],
    "without_direction": [
        rescaled,
        lambda vectors, d: vectors - np.outer(cosine(vectors, d), d / np.linalg.norm(d)),
    ],
}
