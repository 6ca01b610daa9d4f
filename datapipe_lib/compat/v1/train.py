"""TensorFlow 1's part of `tf.train`: input producers, batching queues and their threads."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from datapipe_lib import queues
from datapipe_lib.compat.conversion import contains_node, on_tensors, unwrap
from datapipe_lib.compat.ops import creation
from datapipe_lib.compat.unknown_names import checks_keywords
from datapipe_lib.compat.v1.graph import (
    STEP,
    Node,
    Resource,
    Step,
    default_session,
    get_default_graph,
)
from datapipe_lib.compat.v1.queues import QueueBase, filled_queue, method_node
from datapipe_lib.compat.v1.session import Session
from datapipe_lib.compat.v1.tensors import local_variable, match_filenames_once, parts
from datapipe_lib.elements import TensorSpec, map_structure
from datapipe_lib.errors import FailedPreconditionError, UnimplementedError
from datapipe_lib.queues import Coordinator


def _producer(make: Callable[..., Any], rows: Any, structure: Any, *settings: Any) -> QueueBase:
    num_epochs, *others = unwrap(settings)
    make(["stand-in"] if contains_node(rows) else unwrap(rows), num_epochs, *others)  # fail here
    epochs = None if num_epochs is None else local_variable("num_epochs", lambda: num_epochs)
    return QueueBase(filled_queue(on_tensors(make), rows, epochs, *others), structure)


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


def _batches(make: Callable[..., Any], tensors: Any, batch_size: Any, **settings: Any) -> Any:
    example = tensors if isinstance(tensors, dict) else tuple(_checked_list(tensors))
    settings = unwrap(settings)
    make(dict, 1 if contains_node(batch_size) else batch_size, **settings)  # fail here

    def create(step: Step) -> Any:
        session = step.session
        return make(lambda: unwrap(Step(session).evaluate(example)), 1, **settings).queue

    method = "dequeue_up_to" if settings["allow_smaller_final_batch"] else "dequeue_many"
    structure = map_structure(lambda _: None, example)
    nodes = parts(method_node(filled_queue(create, STEP), method, batch_size), structure)
    if isinstance(nodes, dict):
        return nodes
    return nodes[0] if len(nodes) == 1 else list(nodes)


def _checked_list(tensors: Any) -> Any:
    if not isinstance(tensors, list | tuple) or not tensors:
        raise TypeError(f"tensors must be a list or a dict, as in [x, y], not {tensors!r:.60}.")
    return tensors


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
    return _batches(
        queues.batch,
        tensors,
        batch_size,
        num_threads=num_threads,
        capacity=capacity,
        enqueue_many=enqueue_many,
        allow_smaller_final_batch=allow_smaller_final_batch,
    )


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
    return _batches(
        queues.shuffle_batch,
        tensors,
        batch_size,
        capacity=capacity,
        min_after_dequeue=min_after_dequeue,
        num_threads=num_threads,
        seed=seed,
        enqueue_many=enqueue_many,
        allow_smaller_final_batch=allow_smaller_final_batch,
    )


__all__ = [
    "Coordinator",
    "QueueRunner",
    "add_queue_runner",
    "batch",
    "input_producer",
    "match_filenames_once",
    "range_input_producer",
    "shuffle_batch",
    "slice_input_producer",
    "start_queue_runners",
    "string_input_producer",
]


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
    sess: Session | None = None, coord: Coordinator | None = None, daemon: bool = True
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
