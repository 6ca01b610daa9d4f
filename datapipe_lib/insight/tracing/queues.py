"""Run a pipeline of queues on its real threads, and write down what each thread did."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from datapipe_lib.elements import Element
from datapipe_lib.insight.tracing.queue_scene import Event, QueueScene
from datapipe_lib.insight.tracing.trace import Trace
from datapipe_lib.queues import Coordinator, FIFOQueue, start_queue_runners
from datapipe_lib.queues.runners import queue_of


def record_queues(
    pipeline: Sequence[Any], steps: int, read_seconds: float, step_seconds: float
) -> Trace:
    """Start the queues, first to last, read from the last, and give up to `steps` steps.

    Threads pause for `read_seconds` before each piece of work, and the loop for `step_seconds`
    after each, as if the work took that long. The run uses the queues up.

    >>> names = dp.queues.string_input_producer(["a.csv"], num_epochs=1)
    >>> record_queues([names], 50, 0, 0).steps[-1].caption
    'The queue is closed and has too little left, so OutOfRangeError ends your loop.'
    """
    queues = [queue_of(each, "watch_queues") for each in pipeline]
    if any(queue.size() or queue.is_closed() or _is_started(queue) for queue in queues):
        raise ValueError("watch_queues: these queues have been used already. Build them again.")
    events: list[Event] = []

    def note(action: str, queue: FIFOQueue, element: Element) -> None:
        if len(events) < steps:
            events.append(Event(threading.current_thread(), action, queue, element))

    def slowly(work: Callable[[], Any]) -> None:
        time.sleep(read_seconds if len(events) < steps else 0)
        work()

    for queue in queues:
        queue.observer = note
        for runner in queue.runners:
            runner.enqueue_ops = [partial(slowly, op) for op in runner.enqueue_ops]
    failure = None
    try:
        with Coordinator() as coord:
            threads = start_queue_runners(*queues, coord=coord)
            for result in pipeline[-1]:
                note("use", queues[-1], result)
                if len(events) >= steps:
                    break
                time.sleep(step_seconds)
            for queue in queues:  # the run is over: the closing that follows is only tidying up
                queue.observer = None
    except Exception as error:
        failure = error
    scene = QueueScene(queues, threads, Counter(e.queue for e in events if e.action == "put"))
    for event in events:
        getattr(scene, event.action)(event)
    scene.end(failure, is_cut=len(events) >= steps)
    return scene.trace


def _is_started(queue: FIFOQueue) -> bool:
    return any(runner.started for runner in queue.runners)
