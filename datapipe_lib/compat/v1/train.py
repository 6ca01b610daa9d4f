"""TensorFlow 1's part of `tf.train`: its names, and the threads that fill the queues."""

import threading
from functools import partial
from typing import Any

from datapipe_lib import queues
from datapipe_lib.compat.mistakes import spellchecked
from datapipe_lib.compat.v1.batching import batch, shuffle_batch
from datapipe_lib.compat.v1.defaults import default_session, get_default_graph
from datapipe_lib.compat.v1.graph import STEP, Node, Resource, Step
from datapipe_lib.compat.v1.producers import (
    input_producer,
    range_input_producer,
    slice_input_producer,
    string_input_producer,
)
from datapipe_lib.compat.v1.queues import QueueBase
from datapipe_lib.compat.v1.session import Session
from datapipe_lib.compat.v1.variables import match_filenames_once
from datapipe_lib.errors import FailedPreconditionError
from datapipe_lib.queues import Coordinator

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


@spellchecked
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
