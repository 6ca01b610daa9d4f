"""The `tf` namespace."""

from importlib import import_module
from typing import Any

import datapipe_lib as dp
from datapipe_lib import errors
from datapipe_lib.compat import ops
from datapipe_lib.compat.composite import RaggedTensor, SparseTensor, TensorSpec
from datapipe_lib.compat.data import Dataset, DatasetIterator
from datapipe_lib.compat.dtypes import DTYPES, DType
from datapipe_lib.compat.lifting import lift
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.shapes import TensorShape
from datapipe_lib.compat.tensor import Tensor

__all__ = ["DType", "RaggedTensor", "SparseTensor", "Tensor", "TensorShape", "TensorSpec", "errors"]
__version__ = "2.22.0"  # the release whose results these are

_CONSTANTS = {
    "AUTOTUNE": dp.AUTOTUNE,
    "INFINITE_CARDINALITY": dp.INFINITE_CARDINALITY,
    "UNKNOWN_CARDINALITY": dp.UNKNOWN_CARDINALITY,
}


def _glob(pattern: Any) -> list[str]:
    return dp.io.glob(pattern)


data = Namespace(
    "tf.data",
    mirrors="",
    only="FixedLengthRecordDataset TextLineDataset TFRecordDataset",
    Dataset=Dataset,
    Iterator=DatasetIterator,
    experimental=Namespace(
        "tf.data.experimental", "", "CsvDataset SqlDataset make_csv_dataset", **_CONSTANTS
    ),
    **_CONSTANTS,
)
image = Namespace("tf.image", mirrors="image")
io = Namespace("tf.io", mirrors="io", gfile=Namespace("tf.io.gfile", glob=_glob))
nn = Namespace("tf.nn", mirrors="encoders", only="embedding_lookup")
ragged = Namespace("tf.ragged", constant=lift(dp.RaggedTensor.from_rows))
random = Namespace("tf.random", mirrors="random")
sparse = Namespace("tf.sparse", SparseTensor=SparseTensor, to_dense=lift(dp.SparseTensor.to_dense))
strings = Namespace("tf.strings", mirrors="strings")
train = Namespace(
    "tf.train",
    mirrors="io",
    only="BytesList Example Feature FeatureList FeatureLists Features FloatList Int64List "
    "SequenceExample",
)


def __getattr__(name: str) -> Any:
    if name in DTYPES:
        value: Any = DTYPES[name]
    elif name in ("keras", "lookup"):
        value = import_module(f"datapipe_lib.compat.{name}")
    elif name == "one_hot":
        value = lift(dp.encoders.one_hot)
    elif hasattr(getattr(ops, name, None), "__wrapped__"):
        value = getattr(ops, name)
    else:
        raise AttributeError(f"tf has no {name!r} here.")
    globals()[name] = value
    return value
