"""Tiny NumPy models that show what a pipeline does to learning, and adapters for real ones."""

from datapipe_lib.training.adapters import for_keras, for_torch
from datapipe_lib.training.history import History
from datapipe_lib.training.models import LinearRegression, Model, NeuralNetwork, SoftmaxRegression

__all__ = [
    "History",
    "LinearRegression",
    "Model",
    "NeuralNetwork",
    "SoftmaxRegression",
    "for_keras",
    "for_torch",
]
