"""Preprocessing that learns from data and can be saved, as in `keras.layers`."""

from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.saving import load

__all__ = ["Layer", "load"]
