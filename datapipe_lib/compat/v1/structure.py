"""The structure of an element before it exists, and datasets that depend on a placeholder.

`x, y = iterator.get_next()` must know that there are two parts. A *structure* says so: it is a nest
like the element, whose leaves have a `dtype` and a `shape`, or are `None`.
"""

from collections.abc import Callable
from contextlib import closing
from types import SimpleNamespace
from typing import Any, Self

from datapipe_lib.compat import nest
from datapipe_lib.compat.conversion import contains_node
from datapipe_lib.compat.data import Dataset, DatasetIterator
from datapipe_lib.compat.types import DType, TensorShape, plain_shape
from datapipe_lib.compat.v1.graph import Node, Step
from datapipe_lib.compat.v1.tensors import parts, placeholder
from datapipe_lib.dataset.run import DryRun
from datapipe_lib.elements import (
    UNKNOWN,
    TensorSpec,
    flatten,
    map_structure,
    named_leaves,
    spec_of,
    to_array,
)
from datapipe_lib.elements.stacking import spread_over


def dtypes_of(structure: Any) -> Any:
    """Give the dtype of each leaf, or `None` where it is not known.

    >>> dtypes_of((np.int32(1), None))
    (tf.int32, None)
    """
    dtypes = map_structure(lambda leaf: getattr(leaf, "dtype", None), structure)
    return map_structure(lambda dtype: None if dtype is None else DType(dtype), dtypes)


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


def reshaped(structure: Any, change: Callable[[list[Any]], list[Any]]) -> Any:
    """Change the sizes of each leaf whose rank is known.

    >>> reshaped(np.zeros(3), lambda sizes: [None, *sizes]).shape
    [None, 3]
    """

    def leaf(part: Any) -> Any:
        shape = shapes_of(part)
        sizes = None if shape.rank is None else change(shape.as_list())
        return SimpleNamespace(dtype=getattr(part, "dtype", None), shape=sizes)

    return map_structure(leaf, structure)


def agree(one: Any, other: Any) -> bool:
    """Say whether two structures have the same parts and dtypes, as far as both know them.

    >>> agree((np.int32(1), None), (np.int32(2), np.zeros(3))), agree(np.int32(1), np.int64(1))
    (True, False)
    """
    if one is None or other is None:
        return True
    mine, its = dict(named_leaves(dtypes_of(one))), dict(named_leaves(dtypes_of(other)))
    return mine.keys() == its.keys() and all(
        mine[part] is None or its[part] is None or mine[part] == its[part] for part in mine
    )


class DatasetNode(Node, Dataset):
    """A dataset that is built when an iterator's initializer runs.

    >>> Dataset.range(placeholder("int64")).batch(2).output_shapes
    TensorShape([None])
    """

    structure: Any = None

    def with_structure(self, structure: Any) -> Self:
        self.structure = structure
        return self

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
    dtype('int64')
    """
    if isinstance(dataset, DatasetNode):
        return dataset.structure
    stage = dataset.stage
    if all(leaf is not UNKNOWN for leaf in flatten(stage.spec)):
        return stage.spec
    with closing(DryRun().at(stage)) as elements:
        for first in elements:
            return reshaped(spec_of(first), lambda sizes: [None] * len(sizes))
    return None


def element_after(method: str, given: SimpleNamespace) -> Any:
    """Describe the elements of the dataset that a deferred call will make.

    >>> element_after("range", SimpleNamespace(output_type="int32"))
    TensorSpec(shape=(), dtype=int32)
    """
    match method:
        case "from_tensors" | "from_tensor_slices":
            structure = map_structure(_leaf_spec, given.tensors)
            return (
                structure
                if method == "from_tensors"
                else reshaped(structure, lambda sizes: sizes[1:])
            )
        case "from_generator":
            return given.output_signature or declared(given.output_types)
        case "range":
            return TensorSpec((), given.output_type)
        case "zip":
            datasets = given.datasets or (given.args[0] if len(given.args) == 1 else given.args)
            return map_structure(element_structure, datasets)
        case "sample_from_datasets":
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
        case "batch" | "padded_batch" | "bucket_by_sequence_length":
            return reshaped(structure, lambda sizes: [None, *sizes])
        case "unbatch":
            return reshaped(structure, lambda sizes: sizes[1:])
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
