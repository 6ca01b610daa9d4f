"""The `tf` namespace. It has TensorFlow 1's names too, so that old tutorials run as written."""

from importlib import import_module
from typing import Any

import datapipe_lib as dp
from datapipe_lib.compat import composite, shapes, tensor, variable
from datapipe_lib.compat.data import Dataset, DatasetIterator, Options
from datapipe_lib.compat.dtypes import DTYPES, DType
from datapipe_lib.compat.lifting import lift
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.elements import to_bytes

__version__ = "2.22.0"  # the release whose results these are

_CONSTANTS = {
    "AUTOTUNE": dp.AUTOTUNE,
    "INFINITE_CARDINALITY": dp.INFINITE_CARDINALITY,
    "UNKNOWN_CARDINALITY": dp.UNKNOWN_CARDINALITY,
}
_MESSAGES = (
    "BytesList Example Feature FeatureList FeatureLists Features FloatList Int64List "
    "SequenceExample"
)
_READERS = "FixedLengthRecordDataset TextLineDataset TFRecordDataset"
_LOADED_LATE = ("keras", "lookup")
_OPS = " ".join(
    f"compat.ops.{name}" for name in ["creating", "shaping", "math", "picking", "calling"]
)

data = Namespace(
    "tf.data",
    mirrors=". compat.v1.iterators",
    only=_READERS,
    Dataset=Dataset,
    Iterator=DatasetIterator,
    Options=Options,
    experimental=Namespace(
        "tf.data.experimental",
        mirrors=". compat.experimental",
        only="CsvDataset SqlDataset make_csv_dataset",
        **_CONSTANTS,
    ),
    **_CONSTANTS,
)
errors = Namespace("tf.errors", "errors")
feature_column = Namespace("tf.feature_column")
image = Namespace("tf.image", "image compat.v1.image")
io = Namespace("tf.io", "io", gfile=Namespace("tf.io.gfile", "compat.gfile"))
math = Namespace("tf.math", "compat.ops.math")
nest = Namespace("tf.nest", "compat.nest")
nn = Namespace("tf.nn", "encoders", only="embedding_lookup")
ragged = Namespace(
    "tf.ragged",
    constant=lift(lambda pylist, dtype=None: dp.RaggedTensor.from_rows(pylist, dtype)),
)
random = Namespace("tf.random", "random", only="normal set_seed shuffle uniform")
sparse = Namespace("tf.sparse", "compat.sparse")
strings = Namespace("tf.strings", "strings")
train = Namespace("tf.train", "io compat.v1.train", only=_MESSAGES)
compat = Namespace(
    "tf.compat",
    as_bytes=to_bytes,
    as_str=lambda text: to_bytes(text).decode(),
    as_text=lambda text: to_bytes(text).decode(),
    v1=Namespace(
        "tf.compat.v1",
        mirrors="compat.tf",
        __version__=__version__,
        data=Namespace(
            "tf.compat.v1.data",
            mirrors=". compat.v1.iterators",
            only=_READERS,
            **{
                name: vars(data)[name]
                for name in ("Dataset", "Options", "experimental", "AUTOTUNE")
            },
        ),
    ),
    v2=Namespace("tf.compat.v2", mirrors="compat.tf", __version__=__version__),
)

_top = Namespace(
    "tf",
    mirrors=f"{_OPS} encoders compat.v1.names",
    only="one_hot",
    DType=DType,
    RaggedTensor=composite.RaggedTensor,
    RaggedTensorSpec=composite.RaggedTensorSpec,
    SparseTensor=composite.SparseTensor,
    SparseTensorSpec=composite.SparseTensorSpec,
    Tensor=tensor.Tensor,
    TensorShape=shapes.TensorShape,
    TensorSpec=composite.TensorSpec,
    Variable=variable.Variable,
    as_dtype=DType,
    dtypes=Namespace("tf.dtypes", None, "", DType=DType, as_dtype=DType, **DTYPES),
    newaxis=None,
    version=Namespace("tf.version", VERSION=__version__),
    **DTYPES,
    **{name: value for name, value in globals().items() if isinstance(value, Namespace)},
    **dict.fromkeys(_LOADED_LATE),  # listed here, so that they are suggested
)

# These serve only `from ...tf.keras.layers import X`, which must work before Keras has loaded.
Namespace("tf.keras", "compat.keras")
for _part in ("backend", "datasets", "layers", "models", "utils"):
    Namespace(f"tf.keras.{_part}", f"compat.keras:{_part}")


def __getattr__(name: str) -> Any:
    if name in _LOADED_LATE:
        globals()[name] = import_module(f"datapipe_lib.compat.{name}")
    elif name.startswith("_"):
        raise AttributeError(name)
    else:
        globals()[name] = getattr(_top, name)
    return globals()[name]


def __dir__() -> list[str]:
    return dir(_top)
