"""TensorFlow 1: a small lazy graph, with iterators and queues on top. It runs input code only.

This file lists the names that only TensorFlow 1 had, and defines the small ones.
"""

import functools
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from datapipe_lib import random
from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.compat import composite, gfile
from datapipe_lib.compat.conversion import contains_node, on_tensors, unwrap
from datapipe_lib.compat.data import DatasetIterator
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.ops import creation, functions
from datapipe_lib.compat.tensor import Tensor, same_dtype
from datapipe_lib.compat.v1 import graph, queues, session
from datapipe_lib.compat.v1.deferred_calls import deferred
from datapipe_lib.elements import RaggedTensor, to_array, to_bytes
from datapipe_lib.image.geometry import as_images, checked_size, resize_with_crop_or_pad
from datapipe_lib.image.resizing import interpolate
from datapipe_lib.queues import Coordinator
from datapipe_lib.random.seeds import current_element
from datapipe_lib.sources.files import TFRecordDataset


def for_each_run(function: Callable[..., Any], *, is_random: bool) -> Any:
    """Defer a function whose every call differs. Inside `map`, call it at once."""

    @functools.wraps(function)
    def lazy(*args: Any, **kwargs: Any) -> Any:
        if current_element.get() or contains_node((args, kwargs)):
            return function(*args, **kwargs)
        if not is_random:
            return deferred(function, args, kwargs)
        example = function(*args, **kwargs)
        node = deferred(function, args, kwargs).like(example)
        node.eager_value = example if graph.executing_eagerly() else None
        return node

    return lazy


def _cast_to(dtype: str) -> Callable[..., Any]:
    return lambda x, name=None: creation.cast(x, dtype)


def config(**settings: Any) -> SimpleNamespace:
    """Accept a session's settings, which change nothing here."""
    return SimpleNamespace(**{"gpu_options": SimpleNamespace(), **settings})


def div(x: Any, y: Any, name: str | None = None) -> Any:
    """Divide as Python 2 did: integers give integers."""
    if contains_node((x, y)):
        return graph.TensorNode("div", div, x, y)
    dividend, divisor = map(Tensor, same_dtype([x, y]))
    return dividend // divisor if dividend.dtype.is_integer else dividend / divisor


def record_iterator(path: Any, options: Any = None) -> Any:
    """Loop over the records of a TFRecord file."""
    compression = getattr(options, "compression_type", options)
    return DatasetIterator(iter(TFRecordDataset(unwrap(path), compression)))


@on_tensors
def string_split(
    source: Any, sep: Any = None, skip_empty: bool = True, delimiter: Any = " "
) -> Any:
    """Split a vector of strings at any of the characters in `sep`, into a sparse tensor."""
    marks = to_bytes(delimiter if sep is None else sep)
    pattern = re.compile(b"[%s]" % re.escape(marks) if marks else b"")
    rows = [pattern.split(text) if text else [] for text in to_array(source, bytes)]
    kept = [[word for word in row if word or (marks and not skip_empty)] for row in rows]
    return RaggedTensor.from_rows(kept, bytes).to_sparse()


@on_tensors
def resize_images(
    images: Any, size: Any, method: Any = "bilinear", align_corners: bool = False
) -> Any:
    """Resize as TensorFlow 1 did: positions are measured from the corners of pixels.

    >>> resize_images(np.zeros((4, 4, 1)), [2, 2]).shape
    TensorShape([2, 2, 1])
    """
    images, ends = as_images(images, "resize_images"), int(align_corners)
    one_of("resize_images", "method", method, ["bilinear", "nearest", 0, 1])
    rows, columns = (
        np.arange(new, dtype=np.float32) * np.float32((old - ends) / max(new - ends, 1))
        for old, new in zip(images.shape[-3:-1], checked_size("resize_images", *size), strict=True)
    )
    if method in ("bilinear", 0):
        return interpolate(images, rows[:, None], columns)
    rows, columns = ((each + ends / 2).astype(int) for each in (rows, columns))
    return images[..., rows[:, None], columns, :]


def _from(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


# What TensorFlow 1 adds to `tf`, `tf.image` and `tf.train`.
top = SimpleNamespace(
    **_from(graph, "Graph get_default_graph get_default_session reset_default_graph"),
    **_from(graph, "disable_eager_execution enable_eager_execution executing_eagerly"),
    **_from(queues, "FIFOQueue QueueBase RandomShuffleQueue ReaderBase"),
    **_from(queues, "FixedLengthRecordReader TextLineReader TFRecordReader WholeFileReader"),
    **_from(session, "InteractiveSession Session SparseTensorValue"),
    **_from(graph, "placeholder placeholder_with_default"),
    **_from(graph, "global_variables_initializer group local_variables_initializer"),
    ConfigProto=config,
    Operation=graph.Node,
    disable_v2_behavior=graph.disable_eager_execution,
    div=div,
    enable_v2_behavior=graph.enable_eager_execution,
    initialize_all_variables=graph.global_variables_initializer,
    initialize_local_variables=graph.local_variables_initializer,
    no_op=graph.group,
    py_func=for_each_run(functions.numpy_function, is_random=False),
    random_normal=for_each_run(on_tensors(random.normal), is_random=True),
    random_shuffle=for_each_run(on_tensors(random.shuffle), is_random=True),
    random_uniform=for_each_run(on_tensors(random.uniform), is_random=True),
    sparse_tensor_to_dense=composite.to_dense,
    string_split=string_split,
    tables_initializer=graph.global_variables_initializer,
    to_float=_cast_to("float32"),
    to_int32=_cast_to("int32"),
    to_int64=_cast_to("int64"),
    gfile=Namespace(
        "tf.gfile",
        DeleteRecursively=gfile.rmtree,
        Exists=gfile.exists,
        FastGFile=gfile.GFile,
        GFile=gfile.GFile,
        Glob=gfile.glob,
        IsDirectory=gfile.isdir,
        ListDirectory=gfile.listdir,
        MakeDirs=gfile.makedirs,
        Open=gfile.GFile,
        Remove=gfile.remove,
    ),
    python_io=Namespace(
        "tf.python_io",
        "io",
        only="TFRecordOptions TFRecordWriter",
        tf_record_iterator=record_iterator,
    ),
)
image = SimpleNamespace(
    resize_image_with_crop_or_pad=on_tensors(resize_with_crop_or_pad),
    resize_images=resize_images,
)
train = SimpleNamespace(
    Coordinator=Coordinator,
    match_filenames_once=graph.match_filenames_once,
    **_from(queues, "QueueRunner add_queue_runner start_queue_runners batch shuffle_batch"),
    **_from(queues, "input_producer range_input_producer slice_input_producer"),
    string_input_producer=queues.string_input_producer,
)
