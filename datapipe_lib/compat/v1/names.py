"""The names at the top of `tf` that only TensorFlow 1 had there."""

import functools
import re
from collections.abc import Callable
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from datapipe_lib.compat import gfile as _gfile
from datapipe_lib.compat import sparse, tf
from datapipe_lib.compat.lifting import holds_lazy, lift
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.ops import calling, creating
from datapipe_lib.compat.v1 import graph, queues, session, tensors, variables
from datapipe_lib.compat.v1.deferring import deferred
from datapipe_lib.elements import RaggedTensor, to_array, to_bytes
from datapipe_lib.random.seeds import current_element


def _for_each_run(function: Callable[..., Any], *, harmless: bool) -> Any:
    """Defer a function whose every call differs. Inside `map`, call it at once."""

    @functools.wraps(function)
    def lazy(*args: Any, **kwargs: Any) -> Any:
        if current_element.get() or holds_lazy((args, kwargs)):
            return function(*args, **kwargs)
        if not harmless:
            return deferred(function, args, kwargs)
        example = function(*args, **kwargs)
        node = deferred(function, args, kwargs).like(example)
        node.eager_value = example if graph.executing_eagerly() else None
        return node

    return lazy


def _cast_to(dtype: str) -> Callable[..., Any]:
    return lambda x, name=None: creating.cast(x, dtype)


def _config(**settings: Any) -> SimpleNamespace:
    return SimpleNamespace(**{"gpu_options": SimpleNamespace(), **settings})


def _div(x: Any, y: Any, name: str | None = None) -> Any:
    """Divide as Python 2 did: whole numbers give whole numbers."""
    if holds_lazy((x, y)):
        return tensors.TensorNode("div", _div, x, y)
    return (tf.math.floordiv if tf.add(x, y).dtype.is_integer else tf.divide)(x, y)


def _record_iterator(path: Any, options: Any = None) -> Any:
    """Loop over the records of a TFRecord file."""
    compression = getattr(options, "compression_type", options)
    return tf.data.TFRecordDataset(path, compression).as_numpy_iterator()


@lift
def _string_split(
    source: Any, sep: Any = None, skip_empty: bool = True, delimiter: Any = " "
) -> Any:
    """Split a vector of strings at any of the characters in `sep`, into a sparse tensor."""
    marks = to_bytes(delimiter if sep is None else sep)
    pattern = re.compile(b"[%s]" % re.escape(marks) if marks else b"")
    rows = [pattern.split(text) if text else [] for text in to_array(source, bytes)]
    kept = [[word for word in row if word or (marks and not skip_empty)] for row in rows]
    return RaggedTensor.from_rows(kept, bytes).to_sparse()


def _from(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def _in_io(names: str) -> dict[str, str]:
    return {name: f"io.{name}" for name in names.split()}


_HERE = {
    **_from(graph, "Graph executing_eagerly get_default_graph reset_default_graph"),
    **_from(graph, "disable_eager_execution enable_eager_execution"),
    **_from(queues, "FIFOQueue QueueBase RandomShuffleQueue ReaderBase"),
    **_from(queues, "FixedLengthRecordReader TextLineReader TFRecordReader WholeFileReader"),
    **_from(session, "InteractiveSession Session SparseTensorValue"),
    **_from(tensors, "placeholder placeholder_with_default"),
    **_from(variables, "global_variables_initializer group local_variables_initializer"),
    "ConfigProto": _config,
    "Operation": graph.Node,
    "disable_v2_behavior": graph.disable_eager_execution,
    "div": _div,
    "enable_v2_behavior": graph.enable_eager_execution,
    "get_default_session": lambda: next(reversed(graph.defaults.sessions), None),
    "initialize_all_variables": variables.global_variables_initializer,
    "initialize_local_variables": variables.local_variables_initializer,
    "no_op": variables.group,
    "py_func": _for_each_run(calling.numpy_function, harmless=False),
    "random_normal": _for_each_run(tf.random.normal, harmless=True),
    "random_shuffle": _for_each_run(tf.random.shuffle, harmless=True),
    "random_uniform": _for_each_run(tf.random.uniform, harmless=True),
    "sparse_tensor_to_dense": sparse.to_dense,
    "string_split": _string_split,
    "tables_initializer": variables.global_variables_initializer,
    "to_float": _cast_to("float32"),
    "to_int32": _cast_to("int32"),
    "to_int64": _cast_to("int64"),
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
        tf_record_iterator=_record_iterator,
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
