"""`tf.keras`: its preprocessing layers, data sets and downloads.

>>> from datapipe_lib.compat import tf
>>> print(tf.keras.layers.Discretization(bin_boundaries=[18, 50])([10, 93]))
tf.Tensor([0 2], shape=(2,), dtype=int32)
>>> tf.keras.layers.Dense
Traceback (most recent call last):
AttributeError: tf.keras.layers has no 'Dense' here. Only preprocessing runs here. Train with ...
"""

from importlib import import_module
from typing import Any

import datapipe_lib as dp
from datapipe_lib.compat.keras_files import get_file
from datapipe_lib.compat.keras_layers import Layer, wrapper_for
from datapipe_lib.compat.keras_models import (
    TRAINING,
    Input,
    InputLayer,
    Model,
    Sequential,
    concatenate,
)
from datapipe_lib.compat.mistakes import REPLACEMENTS, missing
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.layers.normalization import EPSILON

__all__ = ["Input", "Layer", "Model", "Sequential", "backend", "layers", "models", "utils"]

_IN_KERAS = (
    "CategoryEncoding CenterCrop Concatenate Discretization Embedding Flatten HashedCrossing "
    "Hashing IntegerLookup Lambda Normalization RandomFlip RandomRotation Rescaling Resizing "
    "StringLookup TextVectorization"
)
_PREPROCESSING: dict[str, Any] = {
    name: wrapper_for(getattr(dp.layers, name)) for name in _IN_KERAS.split()
} | {"Pipeline": Sequential, "PreprocessingStage": Sequential}

REPLACEMENTS.update(
    {
        **dict.fromkeys(["tf.keras", "tf.keras.layers", "tf.keras.models"], TRAINING),
        "tf.keras.layers.Dense": TRAINING,
        "tf.keras.layers.DenseFeatures": "Keras 3 has dropped it too. Send each column to a "
        "layer with dp.layers.PreprocessingStage([{column: layer}, dp.layers.Concatenate()]).",
        "tf.keras.models.load_model": "Read saved preprocessing with dp.layers.load.",
        "tf.keras.preprocessing": "Use tf.keras.layers.TextVectorization, or the image layers.",
        "tf.keras.utils.to_categorical": "Use tf.one_hot.",
    }
)

backend = Namespace(
    "tf.keras.backend",
    epsilon=lambda: EPSILON,
    floatx=lambda: "float32",
    clear_session=lambda: None,
)
layers = Namespace(
    "tf.keras.layers",
    Input=Input,
    InputLayer=InputLayer,
    Layer=Layer,
    concatenate=concatenate,
    experimental=Namespace(
        "tf.keras.layers.experimental",
        preprocessing=Namespace("tf.keras.layers.experimental.preprocessing", **_PREPROCESSING),
    ),
    **_PREPROCESSING,
)
models = Namespace("tf.keras.models", Model=Model, Sequential=Sequential)
utils = Namespace("tf.keras.utils", get_file=get_file, set_random_seed=dp.set_seed)


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("datapipe_lib.compat.keras_datasets")
    raise missing("tf.keras", name, [*__all__, "datasets"])
