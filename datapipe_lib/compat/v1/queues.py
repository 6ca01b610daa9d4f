"""`dp.queues`'s queues and readers as nodes. Each session gets its own."""

from collections.abc import Callable
from typing import Any

from datapipe_lib import queues
from datapipe_lib.compat.conversion import on_tensors, unwrap
from datapipe_lib.compat.tensor import convert
from datapipe_lib.compat.types import DType
from datapipe_lib.compat.unknown_names import checks_keywords
from datapipe_lib.compat.v1.graph import Node, Resource, get_default_graph
from datapipe_lib.compat.v1.tensors import parts
from datapipe_lib.elements import TensorSpec, map_structure, to_value
from datapipe_lib.queues.readers import Record


def method_node(resource: Node, method: str, *arguments: Any) -> Node:
    """Make a node that calls a method of a session's queue or reader.

    >>> method_node(Resource("queue", list), "pop")
    <tf.Operation 'pop'>
    """

    def call(target: Any, *values: Any) -> Any:
        return getattr(target, method)(*values)

    return Node(method, on_tensors(call), resource, *arguments)


def filled_queue(make: Callable[..., Any], *inputs: Any) -> Resource:
    """Make a resource whose threads `start_queue_runners` will start."""
    resource = Resource("queue", make, *inputs)
    get_default_graph().queues[resource] = None
    return resource


def _checked(name: str, make: Callable[..., Any], *arguments: Any) -> Resource:
    """Make one now as well, so that a bad argument fails on the line where it is written."""
    make(*unwrap(arguments))
    return Resource(name, make, *unwrap(arguments))


class QueueBase:
    """Makes the nodes that put into and take from a queue. `structure` is a nest like an element.

    >>> FIFOQueue(3, "int32").dequeue()
    <tf.Tensor 'dequeue:0' shape=<unknown> dtype=int32>
    """

    def __init__(self, resource: Resource, structure: Any) -> None:
        self.resource, self._structure = resource, structure

    def enqueue(self, vals: Any, name: str | None = None) -> Node:
        """Make an operation that puts in one element: a list, with a value for each dtype."""
        return method_node(self.resource, "enqueue", self._element(vals))

    def enqueue_many(self, vals: Any, name: str | None = None) -> Node:
        """Make an operation that puts in the rows of a list of arrays."""
        return method_node(self.resource, "enqueue_many", self._element(vals))

    def dequeue(self, name: str | None = None) -> Any:
        """Make nodes for the next element."""
        return self._taken("dequeue")

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """Make nodes for the next `n` elements, stacked."""
        return self._taken("dequeue_many", n)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Like `dequeue_many`, but a closed queue gives what it has left."""
        return self._taken("dequeue_up_to", n)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Node:
        """Make an operation that says that nothing more will come."""
        return method_node(self.resource, "close", cancel_pending_enqueues)

    def size(self, name: str | None = None) -> Any:
        """Make a node for the number of elements."""
        return parts(Node("size", on_tensors(to_value), method_node(self.resource, "size")), None)

    def is_closed(self, name: str | None = None) -> Any:
        """Make a node that says whether the queue is closed."""
        return parts(
            Node("is_closed", on_tensors(to_value), method_node(self.resource, "is_closed")), None
        )

    def _taken(self, method: str, *arguments: Any) -> Any:
        nodes = parts(method_node(self.resource, method, *arguments), self._structure)
        return list(nodes) if isinstance(nodes, tuple) else nodes

    def _element(self, vals: Any) -> Node:
        if isinstance(self._structure, tuple | dict):
            vals = tuple(vals) if isinstance(vals, list) else vals
        elif isinstance(vals, list | tuple):
            if len(vals) != 1:
                raise ValueError(
                    f"The queue has one dtype, so it takes a list of one value, not {len(vals)}. "
                    "To put in several elements, write enqueue_many([values])."
                )
            (vals,) = vals

        def converted(spec: Any, value: Any) -> Node:
            return Node("convert", convert, value, getattr(spec, "dtype", None))

        return map_structure(converted, self._structure, vals)


def _structure(dtypes: Any, names: Any) -> Any:
    specs = [TensorSpec(None, DType(each)) for each in _listed(dtypes)]
    if names is not None:
        return dict(zip(_listed(names), specs, strict=True))
    return specs[0] if len(specs) == 1 else tuple(specs)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class FIFOQueue(QueueBase):
    """First in, first out.

    >>> FIFOQueue(3, ["string", "int32"], names=["path", "label"]).dequeue()["label"].dtype
    tf.int32
    """

    @checks_keywords
    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: Any = None,
        name: str = "fifo_queue",
    ) -> None:
        super().__init__(
            _checked("queue", queues.FIFOQueue, capacity, name), _structure(dtypes, names)
        )


class RandomShuffleQueue(QueueBase):
    """Gives out a random element, but only if `min_after_dequeue` stay in, or it is closed.

    >>> len(RandomShuffleQueue(10, 2, ["string", "int32"]).dequeue())
    2
    """

    @checks_keywords
    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: Any = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        settings = (capacity, min_after_dequeue, seed, name)
        queue = _checked("queue", queues.RandomShuffleQueue, *settings)
        super().__init__(queue, _structure(dtypes, names))


class ReaderBase:
    """Makes the nodes that read records from the files that a queue names.

    >>> key, line = TextLineReader().read(FIFOQueue(3, "string"))
    >>> line
    <tf.Tensor 'read:0' shape=() dtype=string>
    """

    def __init__(self, kind: type[queues.ReaderBase], *settings: Any) -> None:
        self.resource = _checked("reader", kind, *settings)

    @checks_keywords
    def read(self, queue: QueueBase, name: str | None = None) -> Record:
        """Make nodes for the key and the value of the next record."""
        return self._read("read", (), queue)

    @checks_keywords
    def read_up_to(self, queue: QueueBase, num_records: Any, name: str | None = None) -> Record:
        """Make nodes for up to `num_records` keys and values."""
        return self._read("read_up_to", (None,), queue, num_records)

    def _read(self, method: str, shape: Any, queue: QueueBase, *arguments: Any) -> Record:
        if not isinstance(queue, QueueBase):
            raise TypeError(
                f"{method}: expected a queue, but got {queue!r:.60}. "
                "tf.train.string_input_producer(names) makes a queue of file names."
            )
        text = TensorSpec(shape, bytes)
        return parts(
            method_node(self.resource, method, queue.resource, *arguments), Record(text, text)
        )


class TextLineReader(ReaderBase):
    """Reads lines, as `dp.queues.TextLineReader` does."""

    @checks_keywords
    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(queues.TextLineReader, skip_header_lines)


class TFRecordReader(ReaderBase):
    """Reads TFRecord files, as `dp.queues.TFRecordReader` does."""

    @checks_keywords
    def __init__(self, name: str | None = None, options: Any = None) -> None:
        super().__init__(queues.TFRecordReader, getattr(options, "compression_type", options))


class FixedLengthRecordReader(ReaderBase):
    """Reads records of one size, as `dp.queues.FixedLengthRecordReader` does."""

    @checks_keywords
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        settings = (record_bytes, header_bytes, footer_bytes, hop_bytes, encoding)
        super().__init__(queues.FixedLengthRecordReader, *settings)


class WholeFileReader(ReaderBase):
    """Reads each file as one record, as `dp.queues.WholeFileReader` does."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(queues.WholeFileReader)
