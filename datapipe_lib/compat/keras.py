"""`tf.keras`: its preprocessing layers, data sets and downloads.

>>> from datapipe_lib.compat import tf
>>> print(tf.keras.layers.Discretization(bin_boundaries=[18, 50])([10, 93]))
tf.Tensor([0 2], shape=(2,), dtype=int32)
>>> tf.keras.layers.Dense
Traceback (most recent call last):
AttributeError: tf.keras.layers has no 'Dense' here. Only preprocessing runs here. Train with ...
"""

from typing import Any

import datapipe_lib as dp
from datapipe_lib.compat.conversion import on_tensors
from datapipe_lib.compat.keras_layers import Layer, wrapper_for
from datapipe_lib.compat.keras_models import (
    Input,
    InputLayer,
    Model,
    Pipeline,
    Reshape,
    Sequential,
    concatenate,
)
from datapipe_lib.compat.keras_utils import (
    Constant,
    ImageDataGenerator,
    get_file,
    pad_sequences,
    to_categorical,
)
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.unknown_names import missing
from datapipe_lib.layers.normalization import EPSILON

__all__ = [
    "Input",
    "Layer",
    "Model",
    "Sequential",
    "backend",
    "datasets",
    "initializers",
    "layers",
    "models",
    "preprocessing",
    "utils",
]

_IN_KERAS = (
    "CategoryEncoding CenterCrop Concatenate Discretization Embedding Flatten HashedCrossing "
    "Hashing IntegerLookup Lambda Normalization RandomBrightness RandomContrast RandomCrop "
    "RandomFlip RandomRotation RandomTranslation RandomZoom Rescaling Resizing StringLookup "
    "TextVectorization"
)
_PREPROCESSING: dict[str, Any] = {
    name: wrapper_for(getattr(dp.layers, name)) for name in _IN_KERAS.split()
} | {"Pipeline": Pipeline, "PreprocessingStage": Pipeline}
_FROM_DIRECTORY: dict[str, Any] = {
    function.__name__: on_tensors(function)
    for function in (dp.image_dataset_from_directory, dp.text_dataset_from_directory)
}

backend = Namespace(
    "tf.keras.backend",
    epsilon=lambda: EPSILON,
    floatx=lambda: "float32",
    clear_session=lambda: None,
)
datasets = Namespace("tf.keras.datasets", "compat.keras_datasets")
initializers = Namespace("tf.keras.initializers", Constant=Constant)
layers = Namespace(
    "tf.keras.layers",
    Input=Input,
    InputLayer=InputLayer,
    Layer=Layer,
    Reshape=Reshape,
    concatenate=concatenate,
    experimental=Namespace(
        "tf.keras.layers.experimental",
        preprocessing=Namespace("tf.keras.layers.experimental.preprocessing", **_PREPROCESSING),
    ),
    **_PREPROCESSING,
)
models = Namespace("tf.keras.models", Model=Model, Sequential=Sequential)
preprocessing = Namespace(
    "tf.keras.preprocessing",
    image=Namespace("tf.keras.preprocessing.image", ImageDataGenerator=ImageDataGenerator),
    sequence=Namespace("tf.keras.preprocessing.sequence", pad_sequences=pad_sequences),
    **_FROM_DIRECTORY,
)
utils = Namespace(
    "tf.keras.utils",
    get_file=get_file,
    pad_sequences=pad_sequences,
    set_random_seed=dp.set_seed,
    to_categorical=to_categorical,
    **_FROM_DIRECTORY,
)


def __getattr__(name: str) -> Any:
    raise missing("tf.keras", name, __all__)
