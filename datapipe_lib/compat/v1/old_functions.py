"""Functions of TensorFlow 1 that have no equal under a name of today."""

import functools
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from datapipe_lib.compat import tf
from datapipe_lib.compat.lifting import holds_lazy, lift
from datapipe_lib.compat.ops import creating
from datapipe_lib.compat.v1 import tensors
from datapipe_lib.compat.v1.defaults import executing_eagerly
from datapipe_lib.compat.v1.deferring import deferred
from datapipe_lib.elements import RaggedTensor, to_array, to_bytes
from datapipe_lib.random.seeds import current_element


def for_each_run(function: Callable[..., Any], *, harmless: bool) -> Any:
    """Defer a function whose every call differs. Inside `map`, call it at once."""

    @functools.wraps(function)
    def lazy(*args: Any, **kwargs: Any) -> Any:
        if current_element.get() or holds_lazy((args, kwargs)):
            return function(*args, **kwargs)
        if not harmless:
            return deferred(function, args, kwargs)
        example = function(*args, **kwargs)
        node = deferred(function, args, kwargs).like(example)
        node.eager_value = example if executing_eagerly() else None
        return node

    return lazy


def cast_to(dtype: str) -> Callable[..., Any]:
    """Make `to_float` or one of its kin."""
    return lambda x, name=None: creating.cast(x, dtype)


def config(**settings: Any) -> SimpleNamespace:
    """Accept a session's settings, which change nothing here."""
    return SimpleNamespace(**{"gpu_options": SimpleNamespace(), **settings})


def div(x: Any, y: Any, name: str | None = None) -> Any:
    """Divide as Python 2 did: integers give integers."""
    if holds_lazy((x, y)):
        return tensors.TensorNode("div", div, x, y)
    return (tf.math.floordiv if tf.add(x, y).dtype.is_integer else tf.divide)(x, y)


def record_iterator(path: Any, options: Any = None) -> Any:
    """Loop over the records of a TFRecord file."""
    compression = getattr(options, "compression_type", options)
    return tf.data.TFRecordDataset(path, compression).as_numpy_iterator()


@lift
def string_split(
    source: Any, sep: Any = None, skip_empty: bool = True, delimiter: Any = " "
) -> Any:
    """Split a vector of strings at any of the characters in `sep`, into a sparse tensor."""
    marks = to_bytes(delimiter if sep is None else sep)
    pattern = re.compile(b"[%s]" % re.escape(marks) if marks else b"")
    rows = [pattern.split(text) if text else [] for text in to_array(source, bytes)]
    kept = [[word for word in row if word or (marks and not skip_empty)] for row in rows]
    return RaggedTensor.from_rows(kept, bytes).to_sparse()
