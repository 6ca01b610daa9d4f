"""TensorFlow 1's queues, readers and `tf.train` pipeline, as nodes. Each session gets its own."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from datapipe_lib import queues
from datapipe_lib.compat.conversion import contains_node, on_tensors, unwrap
from datapipe_lib.compat.ops import creation
from datapipe_lib.compat.tensor import convert
from datapipe_lib.compat.types import DType
from datapipe_lib.compat.unknown_names import checks_keywords
from datapipe_lib.compat.v1.graph import (
    STEP,
    Node,
    Resource,
    Step,
    TensorNode,
    default_session,
    get_default_graph,
    local_variable,
    parts,
)
from datapipe_lib.compat.v1.session import Session
from datapipe_lib.elements import TensorSpec, map_structure, to_value
from datapipe_lib.errors import FailedPreconditionError, UnimplementedError
from datapipe_lib.queues.pipeline import Record


def _method_node(resource: Node, method: str, *arguments: Any) -> Node:
    """Make a node that calls a method of a session's queue or reader."""

    def call(target: Any, *values: Any) -> Any:
        return getattr(target, method)(*values)

    return Node(method, on_tensors(call), resource, *arguments)


def _filled_queue(make: Callable[..., Any], *inputs: Any) -> Resource:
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
        return _method_node(self.resource, "enqueue", self._element(vals))

    def enqueue_many(self, vals: Any, name: str | None = None) -> Node:
        """Make an operation that puts in the rows of a list of arrays."""
        return _method_node(self.resource, "enqueue_many", self._element(vals))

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
        return _method_node(self.resource, "close", cancel_pending_enqueues)

    def size(self, name: str | None = None) -> Any:
        """Make a node for the number of elements."""
        return self._state("size")

    def is_closed(self, name: str | None = None) -> Any:
        """Make a node that says whether the queue is closed."""
        return self._state("is_closed")

    def _state(self, method: str) -> TensorNode:
        return TensorNode(method, on_tensors(to_value), _method_node(self.resource, method))

    def _taken(self, method: str, *arguments: Any) -> Any:
        nodes = parts(_method_node(self.resource, method, *arguments), self._structure)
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
            _method_node(self.resource, method, queue.resource, *arguments), Record(text, text)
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


def _producer(make: Callable[..., Any], rows: Any, structure: Any, *settings: Any) -> QueueBase:
    num_epochs, *others = unwrap(settings)
    # Make one now as well, so that a bad argument fails on the line where it is written.
    make(["example"] if contains_node(rows) else unwrap(rows), num_epochs, *others)
    epochs = None if num_epochs is None else local_variable("num_epochs", lambda: num_epochs)
    return QueueBase(_filled_queue(on_tensors(make), rows, epochs, *others), structure)


@checks_keywords
def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Any = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> QueueBase:
    """Make a queue of file names. `num_epochs` needs `local_variables_initializer()`.

    >>> string_input_producer(["a.csv"]).dequeue()
    <tf.Tensor 'dequeue:0' shape=<unknown> dtype=string>
    """
    settings = (num_epochs, shuffle, seed, capacity)
    return _producer(queues.string_input_producer, string_tensor, TensorSpec(None, str), *settings)


@checks_keywords
def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    name: str | None = None,
) -> QueueBase:
    """Make a queue of the rows of a tensor.

    >>> input_producer([[1, 2], [3, 4]]).dequeue().name
    'dequeue'
    """
    structure = map_structure(lambda _: None, input_tensor)
    settings = (num_epochs, shuffle, seed, capacity)
    return _producer(queues.input_producer, input_tensor, structure, *settings)


def range_input_producer(limit: Any, *settings: Any, **keywords: Any) -> QueueBase:
    """Make a queue of the numbers below `limit`. Other arguments are `input_producer`'s.

    >>> range_input_producer(5, num_epochs=1).dequeue().name
    'dequeue'
    """
    return input_producer(creation.range(limit), None, *settings, **keywords)


def slice_input_producer(tensor_list: Any, *settings: Any, **keywords: Any) -> list[Any]:
    """Make nodes for one row of each tensor. Other arguments are `input_producer`'s.

    >>> path, label = slice_input_producer([["a.png", "b.png"], [0, 1]], shuffle=False)
    """
    return input_producer(tuple(tensor_list), None, *settings, **keywords).dequeue()


def _batches(
    make: Callable[..., Any], tensors: Any, size: Any, smaller: bool, *settings: Any
) -> Any:
    if not isinstance(tensors, dict) and (not isinstance(tensors, list | tuple) or not tensors):
        raise TypeError(f"tensors must be a list or a dict, as in [x, y], not {tensors!r:.60}.")
    example, settings = tensors if isinstance(tensors, dict) else tuple(tensors), unwrap(settings)
    make(dict, 1 if contains_node(size) else size, *settings)  # only to check the arguments now

    def create(step: Step) -> Any:
        session = step.session
        return make(lambda: unwrap(Step(session).evaluate(example)), 1, *settings).queue

    queue = QueueBase(_filled_queue(create, STEP), map_structure(lambda _: None, example))
    nodes = queue.dequeue_up_to(size) if smaller else queue.dequeue_many(size)
    return nodes[0] if isinstance(nodes, list) and len(nodes) == 1 else nodes


@checks_keywords
def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Any = None,
    name: str | None = None,
) -> Any:
    """Have threads compute `tensors` again and again, and make nodes for batches of the results.

    >>> features, labels = batch([1.5, 0], batch_size=4)
    """
    if dynamic_pad:
        raise UnimplementedError("batch: dynamic_pad is left out. Use Dataset.padded_batch.")
    settings = (num_threads, capacity, enqueue_many)
    return _batches(queues.batch, tensors, batch_size, allow_smaller_final_batch, *settings)


@checks_keywords
def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Any = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, but each example is picked at random from more than `min_after_dequeue`.

    >>> features, labels = shuffle_batch([1.5, 0], 4, capacity=20, min_after_dequeue=8)
    """
    settings = (capacity, min_after_dequeue, num_threads, seed, enqueue_many)
    return _batches(queues.shuffle_batch, tensors, batch_size, allow_smaller_final_batch, *settings)


class QueueRunner:
    """Gives each of `enqueue_ops` a thread, which runs it again and again.

    >>> queue = input_producer([1])
    >>> runner = QueueRunner(queue, [queue.enqueue(2)])
    """

    def __init__(self, queue: QueueBase, enqueue_ops: list[Node]) -> None:
        def create(step: Step, target: queues.FIFOQueue) -> queues.QueueRunner:
            def run(op: Node) -> None:
                Step(step.session).evaluate(op)

            return queues.QueueRunner(target, [partial(run, op) for op in enqueue_ops])

        self.resource = Resource("queue runner", create, STEP, queue.resource)

    def create_threads(
        self, sess: Session, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """Make this runner's threads for `sess`."""
        threads = Step(sess).evaluate(self.resource).create_threads(sess.coordinator(coord), start)
        sess.threads += threads
        return threads


def add_queue_runner(qr: QueueRunner) -> None:
    """Have `start_queue_runners` start this runner too.

    >>> queue = input_producer([1])
    >>> from datapipe_lib.compat.tf import Graph
    >>> with Graph().as_default():
    ...     add_queue_runner(QueueRunner(queue, [queue.enqueue(2)]))
    """
    get_default_graph().runners.append(qr.resource)


@checks_keywords
def start_queue_runners(
    sess: Session | None = None, coord: queues.Coordinator | None = None, daemon: bool = True
) -> list[threading.Thread]:
    """Start the threads that fill the graph's queues. They end with `coord`, or with `sess`.

    >>> from datapipe_lib.compat.tf import Graph
    >>> with Session(graph=Graph()) as sess:
    ...     name = string_input_producer(["a.csv"]).dequeue()
    ...     threads = start_queue_runners()
    ...     sess.run(name)
    b'a.csv'
    """
    sess = sess or default_session()
    if not isinstance(sess, Session):
        raise TypeError(
            f"start_queue_runners: sess must be a Session, but it is {sess!r:.60}. "
            "Write start_queue_runners(sess, coord)."
        )
    coord, filled = sess.coordinator(coord), []
    for resource in [*sess.graph.queues, *sess.graph.runners]:
        try:
            filled.append(Step(sess).evaluate(resource))
        except FailedPreconditionError as error:  # as in TensorFlow, the first read reports it
            coord.request_stop(error)
    threads = queues.start_queue_runners(*filled, coord=coord) if filled else []
    sess.threads += threads
    return threads
