"""The parts of a model, and the losses.

Calling a part goes forwards. `backward(gradient, learning_rate)` receives the gradient of the loss
with respect to the part's last output, updates its weights, and returns the gradient with respect
to its input.
"""

from typing import Any, TypeAlias

import numpy as np

from datapipe_lib.elements import SparseTensor, describe_spec, spec_of
from datapipe_lib.errors import InvalidArgumentError


class Flatten:
    """Turn each example of a batch into one row of floats.

    >>> Flatten()(np.zeros((32, 28, 28))).shape
    (32, 784)
    """

    def __call__(self, features: Any) -> np.ndarray:
        array = features.to_dense() if isinstance(features, SparseTensor) else features
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf" or not array.ndim:
            raise InvalidArgumentError(
                f"The model needs a batch of numbers, but got {describe_spec(spec_of(features))}. "
                "Make one array with map, or give the model a preprocessing layer as front=."
            )
        if not np.isfinite(array).all():
            raise InvalidArgumentError(
                "The features hold NaN or infinity. Fill or drop missing values first, "
                "and look for a division by zero."
            )
        self.shape = array.shape
        return array.reshape(len(array), -1).astype(np.float64)

    def backward(self, gradient: np.ndarray, learning_rate: float) -> np.ndarray:
        return gradient.reshape(self.shape)


class Dense:
    """`inputs @ weights + bias`. The first batch sets the width; `random` draws the first weights.

    >>> Dense(3)(np.ones((1, 5))).tolist()
    [[0.0, 0.0, 0.0]]
    """

    def __init__(self, units: int, random: "np.random.Generator | None" = None) -> None:
        self.random = random
        self.weights = np.zeros((0, units))
        self.bias = np.zeros(units)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        width = inputs.shape[1]
        if not self.weights.size:
            shape, spread = (width, len(self.bias)), (2 / width) ** 0.5
            self.weights = self.random.normal(0, spread, shape) if self.random else np.zeros(shape)
        if width != len(self.weights):
            raise InvalidArgumentError(
                f"The model has {len(self.weights)} inputs, but each example of this batch has "
                f"{width} numbers. Pass a batch, preprocessed as the training data was."
            )
        self.inputs = inputs
        return inputs @ self.weights + self.bias

    def backward(self, gradient: np.ndarray, learning_rate: float) -> np.ndarray:
        by_input = gradient @ self.weights.T
        self.weights -= learning_rate * (self.inputs.T @ gradient)
        self.bias -= learning_rate * gradient.sum(axis=0)
        return by_input


class ReLU:
    """Replace negative numbers with zero.

    >>> ReLU()(np.array([-1.0, 2.0])).tolist()
    [0.0, 2.0]
    """

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        self.passed = inputs > 0
        return np.maximum(inputs, 0)

    def backward(self, gradient: np.ndarray, learning_rate: float) -> np.ndarray:
        return gradient * self.passed


Scores: TypeAlias = dict[str, float]


def squared_error(outputs: np.ndarray, labels: np.ndarray) -> tuple[Scores, np.ndarray]:
    """The mean squared error, for labels that are quantities.

    >>> squared_error(np.array([[1.0], [5.0]]), np.array([1, 3]))[0]
    {'loss': 2.0}
    """
    errors = outputs - labels[:, None]
    return {"loss": float(np.mean(errors**2))}, 2 * errors / len(labels)


def cross_entropy(
    outputs: np.ndarray, labels: np.ndarray, class_weights: np.ndarray | None = None
) -> tuple[Scores, np.ndarray]:
    """The mean negative logarithm of the right class's probability, times that class's weight.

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
    weights = np.ones(len(labels)) if class_weights is None else right @ class_weights
    scores = {"loss": float(-(weights * logs[right]).mean()), "accuracy": float(accuracy)}
    return scores, weights[:, None] * (np.exp(logs) - right) / len(labels)


def log_softmax(outputs: np.ndarray) -> np.ndarray:
    """The logarithm of each class's probability.

    >>> np.exp(log_softmax(np.array([[1000.0, 1000.0]]))).tolist()
    [[0.5, 0.5]]
    """
    shifted = outputs - outputs.max(axis=1, keepdims=True)  # so that exp cannot overflow
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
