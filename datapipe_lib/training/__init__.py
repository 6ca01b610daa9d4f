"""Tiny NumPy models that show what a pipeline does to learning, and adapters for real ones."""

from datapipe_lib.layers.saving import load
from datapipe_lib.training.keras_adapter import for_keras
from datapipe_lib.training.models import (
    History,
    LinearRegression,
    Model,
    NeuralNetwork,
    SoftmaxRegression,
)
from datapipe_lib.training.torch_adapter import for_torch

__all__ = [
    "History",
    "LinearRegression",
    "Model",
    "NeuralNetwork",
    "SoftmaxRegression",
    "for_keras",
    "for_torch",
    "load",
]
