"""TensorFlow 1's four iterators. They differ only in what starts a pass."""

import dataclasses
import threading
from collections import abc
from typing import Any

from datapipe_lib import dataset as core
from datapipe_lib.compat import nest
from datapipe_lib.compat.conversion import wrap
from datapipe_lib.compat.data import DatasetIterator
from datapipe_lib.compat.tensor import Tensor
from datapipe_lib.compat.unknown_names import checks_keywords
from datapipe_lib.compat.v1.deferred_calls import (
    DatasetNode,
    declared,
    dtypes_of,
    element_structure,
    shapes_of,
)
from datapipe_lib.compat.v1.graph import (
    STEP,
    Node,
    Resource,
    Step,
    TensorNode,
    executing_eagerly,
    needs_feeding,
    parts,
)
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.stage import Memory, Stage, stage_of
from datapipe_lib.elements import named_leaves, to_bytes
from datapipe_lib.errors import FailedPreconditionError, NotFoundError


class _Position:
    """The position of one iterator in one session."""

    def __init__(self, dataset: Any = None) -> None:
        self._elements: abc.Iterator[Any] | None = None
        self._lock = threading.Lock()
        if dataset is not None:
            self.start(dataset)

    def start(self, dataset: Any) -> None:
        self._elements = iter(core.Dataset(_with_seeds_reset(dataset.stage)))

    def next(self) -> Any:
        if self._elements is None:
            raise FailedPreconditionError(
                "This iterator has not been initialised in this session. First run its "
                "initializer, as in sess.run(iterator.initializer)."
            )
        with self._lock:
            return wrap(DatasetIterator(self._elements).get_next())

    def close(self) -> None:
        self._elements = None  # dropping a pass stops its threads and closes its files


def _with_seeds_reset(stage: Stage) -> Stage:
    """In a graph, a shuffle with a seed begins from that seed at every initialisation."""
    is_seeded = isinstance(stage.effect, effects.Shuffle) and stage.effect.seed is not None
    inputs = tuple(map(_with_seeds_reset, stage.inputs))
    return dataclasses.replace(stage, inputs=inputs, memory=Memory() if is_seeded else stage.memory)


class Iterator:
    """Gives a dataset's elements to a session, one for each run of `get_next()`.

    >>> from datapipe_lib.compat import tf1
    >>> iterator = Iterator.from_structure(tf1.int64)
    >>> with tf1.Session() as sess:
    ...     sess.run(iterator.make_initializer(tf1.data.Dataset.range(7, 9)))
    ...     sess.run(iterator.get_next())
    np.int64(7)
    """

    def __init__(self, position: Node, structure: Any) -> None:
        self._position, self._structure = position, structure
        self._initializer: Node | None = None

    @staticmethod
    @checks_keywords
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: Any = None,
        output_classes: Any = None,
    ) -> "Iterator":
        """Make a reinitializable iterator: `make_initializer` points it at any such dataset."""
        return Iterator(Resource("iterator", _Position), declared(output_types, output_shapes))

    @staticmethod
    @checks_keywords
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> "Iterator":
        """Make a feedable iterator: it reads from whichever iterator's handle is fed."""
        position = Node("iterator", _position_with_handle, STEP, string_handle)
        return Iterator(position, declared(output_types, output_shapes))

    @property
    def initializer(self) -> Node:
        """The operation that starts a pass."""
        if self._initializer is None:
            raise ValueError(
                "This iterator has no initializer. Use make_initializable_iterator(dataset), "
                "or iterator.make_initializer(dataset)."
            )
        return self._initializer

    @property
    def output_types(self) -> Any:
        return dtypes_of(self._structure)

    @property
    def output_shapes(self) -> Any:
        return shapes_of(self._structure)

    def make_initializer(self, dataset: Any, name: str | None = None) -> Node:
        """Make an operation that starts a pass over `dataset`."""
        found = element_structure(_checked_dataset(dataset, "make_initializer"))
        if not _agree(self._structure, found):
            raise TypeError(
                f"make_initializer: the iterator gives {self.output_types!r}, but the dataset has "
                f"{dtypes_of(found)!r}."
            )
        return Node("MakeIterator", _Position.start, self._position, dataset)

    def get_next(self, name: str | None = None) -> Any:
        """Make nodes for the next element. Those of one call belong to the same element."""
        return parts(Node("IteratorGetNext", _Position.next, self._position), self._structure)

    def string_handle(self, name: str | None = None) -> TensorNode:
        """Make a node for the text that a feedable iterator knows this one by."""
        return TensorNode("IteratorToStringHandle", _handle_of, STEP, self._position)


class _EagerIterator(Iterator):
    """Outside a graph, TensorFlow 2's `get_next` gives values. These nodes hold those values."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(Resource("iterator", _Position, dataset), None)
        self._dataset, self._elements = dataset, iter(dataset)

    output_types = property(lambda self: get_output_types(self._dataset))
    output_shapes = property(lambda self: get_output_shapes(self._dataset))

    def get_next(self, name: str | None = None) -> Any:
        element = self._elements.get_next() if executing_eagerly() else None
        self._structure = (
            element_structure(self._dataset) if element is None else declared(dtypes_of(element))
        )
        nodes = super().get_next()
        if element is not None:
            for node, value in zip(nest.flatten(nodes), nest.flatten(element), strict=True):
                node.eager_value = value
        return nodes

    def __iter__(self) -> DatasetIterator:
        return self._elements

    def __next__(self) -> Any:
        return next(self._elements)

    next = __next__


def make_one_shot_iterator(dataset: Any) -> Iterator:
    """Make an iterator that makes one pass in each session, with no initializer.

    >>> from datapipe_lib.compat import tf1
    >>> with tf1.Session() as sess:
    ...     item = make_one_shot_iterator(tf1.data.Dataset.range(5)).get_next()
    ...     sess.run(item), sess.run(item)
    (np.int64(0), np.int64(1))
    """
    if needs_feeding(_checked_dataset(dataset, "make_one_shot_iterator")):
        raise ValueError(
            "make_one_shot_iterator: this dataset depends on a placeholder, and a one-shot "
            "iterator cannot be fed. Use make_initializable_iterator."
        )
    if executing_eagerly():
        return _EagerIterator(dataset)
    return Iterator(Resource("iterator", _Position, dataset), element_structure(dataset))


def make_initializable_iterator(dataset: Any, shared_name: Any = None) -> Iterator:
    """Make an iterator that starts a pass whenever its `initializer` is run, and may be fed then.

    >>> from datapipe_lib.compat import tf1
    >>> start = tf1.placeholder(tf1.int64)
    >>> iterator = make_initializable_iterator(tf1.data.Dataset.range(start, 10))
    >>> with tf1.Session() as sess:
    ...     sess.run(iterator.initializer, feed_dict={start: 4})
    ...     sess.run(iterator.get_next())
    np.int64(4)
    """
    position = Resource("iterator", _Position)
    iterator = Iterator(
        position, element_structure(_checked_dataset(dataset, "make_initializable_iterator"))
    )
    iterator._initializer = Node("MakeIterator", _Position.start, position, dataset)
    return iterator


def get_output_types(dataset_or_iterator: Any) -> Any:
    """Give the dtype of each part of an element, or `None` where it is not known.

    >>> get_output_types(dp.Dataset.range(3).map(lambda x: (x, "text")))
    (tf.int64, tf.string)
    """
    if isinstance(dataset_or_iterator, Iterator):
        return dataset_or_iterator.output_types
    return dtypes_of(element_structure(dataset_or_iterator))


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """Give the shape of each part of an element, as far as it is known.

    >>> get_output_shapes(dp.Dataset.range(3).batch(2))
    TensorShape([None])
    """
    if isinstance(dataset_or_iterator, Iterator):
        return dataset_or_iterator.output_shapes
    return shapes_of(element_structure(dataset_or_iterator))


def _agree(one: Any, other: Any) -> bool:
    """Say whether two structures have the same parts and dtypes, as far as both know them."""
    if one is None or other is None:
        return True
    mine, its = dict(named_leaves(dtypes_of(one))), dict(named_leaves(dtypes_of(other)))
    return mine.keys() == its.keys() and all(
        mine[part] is None or its[part] is None or mine[part] == its[part] for part in mine
    )


def _checked_dataset(dataset: Any, where: str) -> Any:
    if not isinstance(dataset, DatasetNode):
        stage_of(dataset, where)
    return dataset


def _handle_of(step: Step, position: _Position) -> Tensor:
    handle = f"iterator/{id(position)}".encode()
    step.resources[handle] = position
    return Tensor(handle)


def _position_with_handle(step: Step, handle: Any) -> _Position:
    if position := step.resources.get(to_bytes(handle)):
        return position
    raise NotFoundError(
        "No iterator has this handle in this session. Feed sess.run(iterator.string_handle())."
    )
