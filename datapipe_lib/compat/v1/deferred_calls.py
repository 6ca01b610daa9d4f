"""Turn a call that was given a node into a node, with as many parts as its result will have.

`x, y = iterator.get_next()` must know that there are two parts. A *structure* says so: it is a nest
like the result, whose leaves have a `dtype` and a `shape`, or are `None`.
"""

import inspect
from collections.abc import Callable
from contextlib import closing
from types import SimpleNamespace
from typing import Any

import numpy as np

from datapipe_lib import dataset
from datapipe_lib.compat import nest
from datapipe_lib.compat.conversion import contains_node
from datapipe_lib.compat.data import Dataset, DatasetIterator
from datapipe_lib.compat.tensor import Lazy
from datapipe_lib.compat.types import DType, TensorShape, plain_shape
from datapipe_lib.compat.v1.graph import STEP, Node, Step, parts, placeholder
from datapipe_lib.dataset.run import DryRun
from datapipe_lib.elements import UNKNOWN, TensorSpec, flatten, map_structure, spec_of, to_array
from datapipe_lib.elements.stacking import spread_over


def _dtype(leaf: Any) -> DType | None:
    dtype = getattr(leaf, "dtype", None)
    return None if dtype is None else DType(dtype)


def dtypes_of(structure: Any) -> Any:
    """Give the dtype of each leaf, or `None` where it is not known.

    >>> dtypes_of((np.int32(1), None))
    (tf.int32, None)
    """
    return map_structure(_dtype, structure)


def shapes_of(structure: Any) -> Any:
    """Give the shape of each leaf, as far as it is known.

    >>> shapes_of((np.zeros(3), None))
    (TensorShape([3]), TensorShape(None))
    """
    return map_structure(lambda leaf: TensorShape(getattr(leaf, "shape", None)), structure)


def declared(dtypes: Any, shapes: Any = None) -> Any:
    """Make a structure out of `output_types` and `output_shapes`.

    >>> declared(["int32", None], ([3], None))
    (TensorSpec(shape=(3,), dtype=int32), None)
    """

    def spec(dtype: Any, shape: Any) -> Any:
        return None if dtype is None else TensorSpec(plain_shape(shape), dtype)

    dtypes = tuple(dtypes) if isinstance(dtypes, list) else dtypes
    return map_structure(spec, dtypes, spread_over(dtypes, shapes))


def _with_sizes(structure: Any, change: Callable[[list[Any]], list[Any]]) -> Any:
    """Change the sizes of each leaf whose rank is known."""

    def leaf(part: Any) -> Any:
        shape = shapes_of(part)
        sizes = None if shape.rank is None else change(shape.as_list())
        return _known(_dtype(part), sizes)

    return map_structure(leaf, structure)


class DatasetNode(Node, Dataset):
    """A dataset that is built when an iterator's initializer runs.

    >>> from datapipe_lib.compat import tf
    >>> tf.data.Dataset.range(placeholder("int64")).batch(2).output_shapes
    TensorShape([None])
    """

    structure: Any = None

    def as_numpy_iterator(self) -> DatasetIterator:
        return Step(None).evaluate(self).as_numpy_iterator()

    def __iter__(self) -> DatasetIterator:
        return iter(Step(None).evaluate(self))

    def __repr__(self) -> str:
        return f"<Dataset {self.name}, built when a session runs it>"

    _repr_html_ = None  # type: ignore[assignment]


def element_structure(dataset: Any) -> Any:
    """Describe the elements of a dataset. After a `map`, that means reading the first one.

    >>> element_structure(Dataset.range(3).map(lambda x: (x, "text")))[0].dtype
    tf.int64
    """
    if isinstance(dataset, DatasetNode):
        return dataset.structure
    stage = dataset.stage
    if all(leaf is not UNKNOWN for leaf in flatten(stage.spec)):
        return stage.spec
    with closing(DryRun().at(stage)) as elements:
        for first in elements:
            return _with_sizes(spec_of(first), lambda sizes: [None] * len(sizes))
    return None


def _element_after(method: str, given: SimpleNamespace) -> Any:
    """Describe the elements of the dataset that a deferred call will make."""
    match method:
        case "from_tensors":
            return map_structure(_leaf_spec, given.tensors)
        case "from_tensor_slices":
            return _with_sizes(map_structure(_leaf_spec, given.tensors), lambda sizes: sizes[1:])
        case "from_generator":
            return given.output_signature or declared(given.output_types)
        case "range":
            return TensorSpec((), given.output_type)
        case "counter":
            return TensorSpec((), given.dtype)
        case "load":
            return given.element_spec
        case "zip":
            datasets = given.datasets or (given.args[0] if len(given.args) == 1 else given.args)
            return map_structure(element_structure, datasets)
        case "choose_from_datasets" | "sample_from_datasets":
            return element_structure(given.datasets[0])
        case "CsvDataset":
            return (None,) * len(given.record_defaults)
        case "SqlDataset":
            return declared(tuple(given.output_types))
    if hasattr(given, "self"):
        return _after_step(method, given, element_structure(given.self))
    return TensorSpec((), bytes)  # file names, lines or records


def _after_step(method: str, given: SimpleNamespace, structure: Any) -> Any:
    match method:
        case "map":
            return _as_tuples(_traced(given.map_func, structure))
        case "flat_map" | "interleave":
            inner = _traced(given.map_func, structure)
            return None if inner is None else element_structure(inner)
        case "apply":
            return element_structure(given.transformation_func.__wrapped__(given.self))
        case "enumerate":
            return TensorSpec((), "int64"), structure
        case "rejection_resample":
            return None, structure
        case "group_by_window" | "scan" | "window":
            return None
        case "rebatch":
            return _with_sizes(structure, lambda sizes: [None, *sizes[1:]])
        case "batch" | "padded_batch" | "ragged_batch" | "bucket_by_sequence_length":
            return _with_sizes(structure, lambda sizes: [None, *sizes])
        case "unbatch":
            return _with_sizes(structure, lambda sizes: sizes[1:])
    return structure


def _traced(array_function: Any, structure: Any) -> Any:
    """Call the user's function on nodes, as TensorFlow does, to see what kind of nest it gives."""
    element = parts(placeholder(bytes), structure)
    function = array_function.__wrapped__
    try:
        return function(*element) if type(element) is tuple else function(element)
    except Exception:  # it needs real values. If it is wrong, it will fail again on them.
        return None


def _as_tuples(result: Any) -> Any:
    if not nest.is_nested(result):
        return _leaf_spec(result)
    mapped = nest.map_parts(_as_tuples, result)
    return tuple(mapped) if isinstance(mapped, list) else mapped


def _leaf_spec(leaf: Any) -> Any:
    if hasattr(leaf, "dtype") and hasattr(leaf, "shape"):
        return leaf
    return None if leaf is None or contains_node(leaf) else to_array(leaf)


def _known(dtype: Any, shape: Any = None) -> SimpleNamespace:
    return SimpleNamespace(dtype=dtype, shape=shape)


def _length(value: Any, axis: int) -> int | None:
    if isinstance(value, list | tuple):  # of nodes, which will be stacked
        return len(value) if axis == 0 else None
    return value.shape[axis]


def _result_of(function: str, given: SimpleNamespace) -> Any:
    """Describe the result of a deferred call that makes no dataset. Most give one tensor."""
    match function:
        case "cast":
            return _known(given.dtype, getattr(given.x, "shape", None))
        case "decode_raw":
            return _known(given.out_type)
        case "reshape":
            is_plain = isinstance(given.shape, list | tuple) and not contains_node(given.shape)
            sizes = [None if size == -1 else size for size in given.shape] if is_plain else None
            return _known(_dtype(given.tensor), sizes)
        case "split" if getattr(given, "num_or_size_splits", None) is not None:  # not strings.split
            splits = given.num_or_size_splits
            count = splits if isinstance(splits, int | np.integer) else given.num or len(splits)
            return [_known(_dtype(given.value))] * count
        case "unstack":
            count = given.num or _length(given.value, given.axis)
            return None if count is None else [_known(_dtype(given.value))] * count
        case "unique":
            return None, None
        case "decode_csv":
            return [None] * len(given.record_defaults)
        case "numpy_function" | "py_function" if isinstance(given.Tout, list | tuple):
            return [None] * len(given.Tout)
        case "parse_example" | "parse_single_example":
            return dict.fromkeys(given.features)
        case "parse_sequence_example" | "parse_single_sequence_example":
            context = dict.fromkeys(given.context_features or {})
            lists = dict.fromkeys(given.sequence_features or {})
            has_lengths = function == "parse_sequence_example"
            return (context, lists, None) if has_lengths else (context, lists)
    return None


def deferred(tensor_function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Defer `tensor_function(*args, **kwargs)` until a session runs it.

    >>> from datapipe_lib.compat import tf
    >>> day, rain = tf.io.decode_csv(tf.placeholder(tf.string), [[0], [0.0]])
    >>> rain
    <tf.Tensor 'decode_csv:0' shape=<unknown> dtype=<unknown>>
    """
    function = inspect.unwrap(tensor_function)
    name = getattr(function, "__name__", type(function).__name__)
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    given = SimpleNamespace(**bound.arguments)

    def call(step: Step, args: Any, kwargs: Any) -> Any:
        return step.evaluate(tensor_function(*args, **kwargs))  # the branches of `cond` give nodes

    if _makes_dataset(function, name):
        node = DatasetNode(name, call, STEP, args, kwargs)
        node.structure = _element_after(name, given)
        return node
    return parts(Node(name, call, STEP, args, kwargs), _result_of(name, given))


Lazy.defer = deferred


def _makes_dataset(function: Any, name: str) -> bool:
    if isinstance(function, type):
        return issubclass(function, dataset.Dataset)
    is_method = function is getattr(dataset.Dataset, name, None)
    return is_method and name not in ("cardinality", "reduce")
