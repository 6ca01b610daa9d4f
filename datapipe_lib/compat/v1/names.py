"""The names at the top of `tf` that only TensorFlow 1 had there."""

from operator import attrgetter
from typing import Any

from datapipe_lib.compat import gfile as _gfile  # the plain name is TensorFlow 1's, below
from datapipe_lib.compat import sparse, tf
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.ops import calling
from datapipe_lib.compat.v1 import (
    defaults,
    graph,
    old_functions,
    queues,
    session,
    tensors,
    variables,
)


def _from(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def _in_io(names: str) -> dict[str, str]:
    return {name: f"io.{name}" for name in names.split()}


_HERE = {
    **_from(defaults, "Graph get_default_graph get_default_session reset_default_graph"),
    **_from(defaults, "disable_eager_execution enable_eager_execution executing_eagerly"),
    **_from(queues, "FIFOQueue QueueBase RandomShuffleQueue ReaderBase"),
    **_from(queues, "FixedLengthRecordReader TextLineReader TFRecordReader WholeFileReader"),
    **_from(session, "InteractiveSession Session SparseTensorValue"),
    **_from(tensors, "placeholder placeholder_with_default"),
    **_from(variables, "global_variables_initializer group local_variables_initializer"),
    "ConfigProto": old_functions.config,
    "Operation": graph.Node,
    "disable_v2_behavior": defaults.disable_eager_execution,
    "div": old_functions.div,
    "enable_v2_behavior": defaults.enable_eager_execution,
    "initialize_all_variables": variables.global_variables_initializer,
    "initialize_local_variables": variables.local_variables_initializer,
    "no_op": variables.group,
    "py_func": old_functions.for_each_run(calling.numpy_function, harmless=False),
    "random_normal": old_functions.for_each_run(tf.random.normal, harmless=True),
    "random_shuffle": old_functions.for_each_run(tf.random.shuffle, harmless=True),
    "random_uniform": old_functions.for_each_run(tf.random.uniform, harmless=True),
    "sparse_tensor_to_dense": sparse.to_dense,
    "string_split": old_functions.string_split,
    "tables_initializer": variables.global_variables_initializer,
    "to_float": old_functions.cast_to("float32"),
    "to_int32": old_functions.cast_to("int32"),
    "to_int64": old_functions.cast_to("int64"),
    "contrib": Namespace("tf.contrib", data=tf.data.experimental),
    "gfile": Namespace(
        "tf.gfile",
        DeleteRecursively=_gfile.rmtree,
        Exists=_gfile.exists,
        FastGFile=_gfile.GFile,
        GFile=_gfile.GFile,
        Glob=_gfile.glob,
        IsDirectory=_gfile.isdir,
        ListDirectory=_gfile.listdir,
        MakeDirs=_gfile.makedirs,
        Open=_gfile.GFile,
        Remove=_gfile.remove,
    ),
    "python_io": Namespace(
        "tf.python_io",
        "io",
        only="TFRecordOptions TFRecordWriter",
        tf_record_iterator=old_functions.record_iterator,
    ),
}

# Each of these has moved into a namespace, where it is found when it is first used.
_MOVED = {
    **_in_io("FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_csv decode_raw"),
    **_in_io("parse_example parse_single_example parse_single_sequence_example parse_tensor"),
    **_in_io("read_file serialize_tensor write_file"),
    "random_crop": "image.random_crop",
    "regex_replace": "strings.regex_replace",
    "set_random_seed": "random.set_seed",
    "string_join": "strings.join",
    "string_to_hash_bucket_fast": "strings.to_hash_bucket_fast",
    "string_to_number": "strings.to_number",
    "substr": "strings.substr",
}

__all__ = [*_HERE, *_MOVED]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return _HERE[name] if name in _HERE else attrgetter(_MOVED[name])(tf)
