"""How wrong a batch of outputs is: its scores, and the gradient of the loss by each output."""

from typing import TypeAlias

import numpy as np

from datapipe_lib.errors import InvalidArgumentError

Scores: TypeAlias = dict[str, float]


def squared_error(outputs: np.ndarray, labels: np.ndarray) -> tuple[Scores, np.ndarray]:
    """The mean squared error, for labels that are quantities.

    >>> squared_error(np.array([[1.0], [5.0]]), np.array([1, 3]))[0]
    {'loss': 2.0}
    """
    errors = outputs - labels[:, None]
    return {"loss": float(np.mean(errors**2))}, 2 * errors / len(labels)


def cross_entropy(outputs: np.ndarray, labels: np.ndarray) -> tuple[Scores, np.ndarray]:
    """The mean surprise at the right class, for labels that number a class.

    >>> cross_entropy(np.array([[0.0, 0.0]]), np.array([0]))[0]
    {'loss': 0.693..., 'accuracy': 1.0}
    """
    classes = np.arange(outputs.shape[1])
    right = labels[:, None] == classes
    if not right.any(axis=1).all():
        raise InvalidArgumentError(
            f"The model's classes are 0 to {classes[-1]}, but a label is "
            f"{labels[~right.any(axis=1)][0]}. Number the classes from 0, and check num_classes."
        )
    logs = log_softmax(outputs)
    accuracy = np.mean(outputs.argmax(axis=1) == labels)
    scores = {"loss": float(-logs[right].mean()), "accuracy": float(accuracy)}
    return scores, (np.exp(logs) - right) / len(labels)


def log_softmax(outputs: np.ndarray) -> np.ndarray:
    """The logarithm of each class's probability.

    >>> np.exp(log_softmax(np.array([[1000.0, 1000.0]]))).tolist()
    [[0.5, 0.5]]
    """
    shifted = outputs - outputs.max(axis=1, keepdims=True)  # so that exp cannot overflow
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
