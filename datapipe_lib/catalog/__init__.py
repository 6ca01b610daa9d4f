"""Named data sets, as in TensorFlow Datasets. Samples load offline; `full=True` downloads.

>>> digits = dp.catalog.load("mnist", split="train[:90%]", as_supervised=True)
>>> digits.element_spec
(TensorSpec(shape=(28, 28, 1), dtype=uint8), TensorSpec(shape=(), dtype=int64))
"""

from datapipe_lib.catalog.builders import Builder, DatasetInfo
from datapipe_lib.catalog.definition import Download
from datapipe_lib.catalog.features import ClassLabel, FeaturesDict, Image, Tensor, Text
from datapipe_lib.catalog.registry import (
    builder,
    list_builders,
    load,
    load_arrays,
    register,
    register_image_folder,
)
from datapipe_lib.catalog.showing import as_dataframe, show_examples
from datapipe_lib.catalog.splits import Split

__all__ = [
    "Builder",
    "ClassLabel",
    "DatasetInfo",
    "Download",
    "FeaturesDict",
    "Image",
    "Split",
    "Tensor",
    "Text",
    "as_dataframe",
    "builder",
    "list_builders",
    "load",
    "load_arrays",
    "register",
    "register_image_folder",
    "show_examples",
]
