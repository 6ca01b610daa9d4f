"""Datasets that depend on a placeholder, and the model of their elements."""

from contextlib import closing
from types import SimpleNamespace
from typing import Any, Self

from datapipe_lib.compat import nest
from datapipe_lib.compat.data import Dataset, DatasetIterator
from datapipe_lib.compat.lifting import holds_lazy
from datapipe_lib.compat.v1.graph import Node, Step
from datapipe_lib.compat.v1.models import declared, reshaped
from datapipe_lib.compat.v1.tensors import parts, placeholder
from datapipe_lib.dataset.dry_run import DryRun
from datapipe_lib.elements import UNKNOWN, TensorSpec, flatten, map_structure, spec_of, to_array


class DatasetNode(Node, Dataset):
    """A dataset that is built when an iterator's initializer runs.

    >>> Dataset.range(placeholder("int64")).batch(2).output_shapes
    TensorShape([None])
    """

    model: Any = None

    def holding(self, model: Any) -> Self:
        self.model = model
        return self

    def as_numpy_iterator(self) -> DatasetIterator:
        return Step(None).evaluate(self).as_numpy_iterator()

    def __iter__(self) -> DatasetIterator:
        return iter(Step(None).evaluate(self))

    def __repr__(self) -> str:
        return f"<Dataset {self.name}, built when a session runs it>"

    _repr_html_ = None  # type: ignore[assignment]


def element_model(dataset: Any) -> Any:
    """Describe the elements of a dataset. After a `map`, that takes a look at the first one.

    >>> element_model(Dataset.range(3).map(lambda x: (x, "text")))[0].dtype
    dtype('int64')
    """
    if isinstance(dataset, DatasetNode):
        return dataset.model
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
            model = map_structure(_leaf_model, given.tensors)
            return model if method == "from_tensors" else reshaped(model, lambda sizes: sizes[1:])
        case "from_generator":
            return given.output_signature or declared(given.output_types)
        case "range":
            return TensorSpec((), given.output_type)
        case "zip":
            datasets = given.datasets or (given.args[0] if len(given.args) == 1 else given.args)
            return map_structure(element_model, datasets)
        case "sample_from_datasets":
            return element_model(given.datasets[0])
        case "CsvDataset":
            return (None,) * len(given.record_defaults)
        case "SqlDataset":
            return declared(tuple(given.output_types))
    if hasattr(given, "self"):
        return _after_step(method, given, element_model(given.self))
    return TensorSpec((), bytes)  # file names, lines or records


def _after_step(method: str, given: SimpleNamespace, model: Any) -> Any:
    match method:
        case "map":
            return _as_tuples(_traced(given.map_func, model))
        case "flat_map" | "interleave":
            inner = _traced(given.map_func, model)
            return None if inner is None else element_model(inner)
        case "apply":
            return element_model(given.transformation_func.__wrapped__(given.self))
        case "enumerate":
            return TensorSpec((), "int64"), model
        case "batch" | "padded_batch" | "bucket_by_sequence_length":
            return reshaped(model, lambda sizes: [None, *sizes])
        case "unbatch":
            return reshaped(model, lambda sizes: sizes[1:])
    return model


def _traced(lowered: Any, model: Any) -> Any:
    """Call the user's function on nodes, as TensorFlow does, to see what kind of nest it gives."""
    element = parts(placeholder(bytes), model)
    function = lowered.__wrapped__
    try:
        return function(*element) if type(element) is tuple else function(element)
    except Exception:  # it needs real values. If it is wrong, it will fail again on them.
        return None


def _as_tuples(result: Any) -> Any:
    if not nest.is_nested(result):
        return _leaf_model(result)
    mapped = nest.map_parts(_as_tuples, result)
    return tuple(mapped) if isinstance(mapped, list) else mapped


def _leaf_model(leaf: Any) -> Any:
    if hasattr(leaf, "dtype") and hasattr(leaf, "shape"):
        return leaf
    return None if leaf is None or holds_lazy(leaf) else to_array(leaf)
