"""The `tf` namespace. It has TensorFlow 1's names too, so that old tutorials run as written."""

import functools
import sys
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import datapipe_lib as dp
from datapipe_lib.compat import composite, tensor, types
from datapipe_lib.compat.conversion import on_tensors
from datapipe_lib.compat.data import EXPERIMENTAL, Dataset, DatasetIterator, Options
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.types import DTYPES, DType
from datapipe_lib.elements import to_bytes

__version__ = "2.22.0"  # the release whose results these are

_CONSTANTS = {
    "AUTOTUNE": dp.AUTOTUNE,
    "INFINITE_CARDINALITY": dp.INFINITE_CARDINALITY,
    "UNKNOWN_CARDINALITY": dp.UNKNOWN_CARDINALITY,
}
_MESSAGES = "Example Feature FeatureList FeatureLists Features FloatList SequenceExample"
_READERS = "FixedLengthRecordDataset TextLineDataset TFRecordDataset"
_OPS = "compat.ops.creation compat.ops.arrays compat.ops.math compat.ops.functions"

_IN_IO = (
    "FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_csv decode_raw parse_example "
    "parse_single_example parse_single_sequence_example parse_tensor read_file serialize_tensor "
    "write_file"
)
# Names at the top of TensorFlow 1, and where they are today.
_MOVED = {
    **{name: f"io.{name}" for name in _IN_IO.split()},
    "as_string": "strings.as_string",
    "random_crop": "image.random_crop",
    "regex_replace": "strings.regex_replace",
    "set_random_seed": "random.set_seed",
    "string_join": "strings.join",
    "string_to_hash_bucket_fast": "strings.to_hash_bucket_fast",
    "string_to_number": "strings.to_number",
    "substr": "strings.substr",
}


def _random_op(function: Callable[..., Any]) -> Callable[..., Any]:
    """Draw at once, or in a TensorFlow 1 graph each time that a session runs the result."""
    draw = on_tensors(function)

    @functools.wraps(function)
    def random_op(*args: Any, **kwargs: Any) -> Any:
        v1 = sys.modules.get("datapipe_lib.compat.v1")  # without it there is no graph
        if v1 and not v1.graph.executing_eagerly():
            return v1.for_each_run(draw, is_random=True)(*args, **kwargs)
        return draw(*args, **kwargs)

    return random_op


data = Namespace(
    "tf.data",
    mirrors=". compat.v1.iterators",
    only=_READERS,
    Dataset=Dataset,
    Iterator=DatasetIterator,
    Options=Options,
    experimental=Namespace(
        "tf.data.experimental",
        mirrors=".",
        only="CsvDataset SqlDataset make_csv_dataset",
        **EXPERIMENTAL,
        **_CONSTANTS,
    ),
    **_CONSTANTS,
)
contrib = Namespace("tf.contrib", data=data.experimental)
errors = Namespace("tf.errors", "errors")
feature_column = Namespace("tf.feature_column")
image = Namespace("tf.image", "image compat.v1:image")
io = Namespace("tf.io", "io", gfile=Namespace("tf.io.gfile", "compat.gfile"))
keras = Namespace("tf.keras", "compat.keras")
lookup = Namespace("tf.lookup", "compat.lookup")
math = Namespace("tf.math", "compat.ops.math")
nest = Namespace("tf.nest", "compat.nest")
nn = Namespace("tf.nn", "encoders", only="embedding_lookup")
ragged = Namespace(
    "tf.ragged",
    constant=on_tensors(lambda pylist, dtype=None: dp.RaggedTensor.from_rows(pylist, dtype)),
)
random = Namespace(
    "tf.random",
    "random",
    only="set_seed",
    **{name: _random_op(getattr(dp.random, name)) for name in ("normal", "shuffle", "uniform")},
)
sparse = Namespace(
    "tf.sparse",
    SparseTensor=composite.SparseTensor,
    from_dense=composite.from_dense,
    reorder=composite.reorder,
    to_dense=composite.to_dense,
)
strings = Namespace("tf.strings", "strings")
train = Namespace("tf.train", "io compat.train compat.v1:train", only=_MESSAGES)
compat = Namespace(
    "tf.compat",
    as_bytes=to_bytes,
    as_str=lambda text: to_bytes(text).decode(),
    as_text=lambda text: to_bytes(text).decode(),
    v1=Namespace(
        "tf.compat.v1",
        mirrors="compat.tf",
        __version__=__version__,
        data=Namespace("tf.compat.v1.data", "compat.v1.iterators compat.tf:data"),
    ),
    v2=Namespace("tf.compat.v2", mirrors="compat.tf", __version__=__version__),
)

_top = Namespace(
    "tf",
    mirrors=f"{_OPS} encoders compat.v1:top",
    only="one_hot",
    DType=DType,
    RaggedTensor=composite.RaggedTensor,
    RaggedTensorSpec=composite.RaggedTensorSpec,
    SparseTensor=composite.SparseTensor,
    SparseTensorSpec=composite.SparseTensorSpec,
    Tensor=tensor.Tensor,
    TensorShape=types.TensorShape,
    TensorSpec=composite.TensorSpec,
    Variable=tensor.Variable,
    as_dtype=DType,
    dtypes=Namespace("tf.dtypes", mirrors="", only="", DType=DType, as_dtype=DType, **DTYPES),
    newaxis=None,
    version=Namespace("tf.version", VERSION=__version__),
    **DTYPES,
    **{name: value for name, value in globals().items() if isinstance(value, Namespace)},
    **dict.fromkeys(_MOVED),  # listed here, so that they are suggested
)

# These serve only `from ...tf.keras.layers import X`, which must work before Keras has loaded.
for _part in ("backend", "datasets", "layers", "models", "preprocessing", "utils"):
    Namespace(f"tf.keras.{_part}", f"compat.keras:{_part}")


def _from_v1(path: str) -> Callable[..., Any]:
    """Give a function of TensorFlow 1's iterators, which are imported only when it is called."""

    def call(*args: Any, **kwargs: Any) -> Any:
        from datapipe_lib.compat.v1 import iterators

        return attrgetter(path)(iterators)(*args, **kwargs)

    call.__doc__ = f"Call `tf.compat.v1.data.{path}`."
    return call


# TensorFlow 1 had these on the classes themselves.
for _name in ("make_initializable_iterator", "make_one_shot_iterator"):
    setattr(Dataset, _name, _from_v1(_name))
for _name in ("output_shapes", "output_types"):
    setattr(Dataset, _name, property(_from_v1(f"get_{_name}")))
for _name in ("from_string_handle", "from_structure"):
    setattr(DatasetIterator, _name, staticmethod(_from_v1(f"Iterator.{_name}")))


def __getattr__(name: str) -> Any:
    globals()[name] = attrgetter(_MOVED.get(name, name))(_top)
    return globals()[name]


def __dir__() -> list[str]:
    return dir(_top)
