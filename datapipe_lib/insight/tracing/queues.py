"""Run a pipeline of queues on its real threads, and turn what each thread did into a trace."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from datapipe_lib.elements import Element
from datapipe_lib.insight.tracing.trace import Kind, Station, Token, Trace, Tray, brief
from datapipe_lib.queues import Coordinator, FIFOQueue, start_queue_runners
from datapipe_lib.queues.runners import queue_of

MOST_SHOWN = 16


class Event(NamedTuple):
    """One thing that a thread did at a queue."""

    thread: threading.Thread
    action: str
    queue: FIFOQueue
    element: Element


class QueueScene:
    """Has a method for the `action` of each event, which adds its steps to `trace`."""

    def __init__(
        self, queues: list[FIFOQueue], threads: list[threading.Thread], puts: Counter[FIFOQueue]
    ) -> None:
        self.boxes: dict[FIFOQueue, Station] = {}
        self.crews: dict[FIFOQueue, Station] = {}
        self.lanes: dict[threading.Thread, Station] = {}
        self.fills: dict[threading.Thread, FIFOQueue] = {}
        before: list[Station] = []
        remaining = iter(threads)
        for queue in queues:
            role = ["producer", "reader", "worker"][min(len(self.boxes), 2)]
            for number in range(sum(len(runner.enqueue_ops) for runner in queue.runners)):
                thread = next(remaining)
                self.lanes[thread], self.fills[thread] = Station(f"{role} {number + 1}"), queue
            lanes = [self.lanes[thread] for thread, fills in self.fills.items() if fills is queue]
            self.crews[queue] = Station(f"{role} threads", before, lanes)
            before = [Station(f"queue of {queue.name}", [self.crews[queue]])]
            self.boxes[queue] = before[0]
        self.loop = Station("your loop", before)
        self.trace = Trace(" → ".join([*(queue.name for queue in queues), "your loop"]), self.loop)
        self.puts, self.made = puts, Counter[FIFOQueue]()
        self.held: dict[FIFOQueue, list[Token]] = {queue: [] for queue in queues}
        self.closed: set[FIFOQueue] = set()
        self.in_hand: dict[threading.Thread, Token] = {}
        self.gathered: list[Token] = []
        self.used: list[Token] = []
        caption = "The queues are empty. start_queue_runners starts the threads that fill them."
        self.trace.add(caption, {self.boxes[queue]: self._queue_tray(queue) for queue in queues})

    def full(self, event: Event) -> None:
        token = self._token(event)
        tray = Tray([token], "waits for room", waiting=True)
        self._add(
            event, f"has {brief(token.element)}, but must wait: the queue is full", tray, "wait"
        )

    def put(self, event: Event) -> None:
        is_new = event.thread not in self.in_hand
        token = self._token(event)
        if is_new:
            self._add(event, f"has {brief(token.element)} ready", Tray([token]))
        self.held[event.queue].append(self.in_hand.pop(event.thread))
        self._add(event, f"puts {brief(token.element)} into the queue", Tray(), token=token)

    def empty(self, event: Event) -> None:
        least = event.queue.min_after_dequeue
        reason = f"must keep at least {least}" if self.held[event.queue] else "is empty"
        tray = self._own_tray(event)._replace(status=f"waits for {event.queue.name}", waiting=True)
        self._add(event, f"waits: the queue of {event.queue.name} {reason}", tray, "wait")

    def take(self, event: Event) -> None:
        held = self.held[event.queue]
        token = next(each for each in held if each.element is event.element)
        held.remove(token)
        what = f"takes {brief(token.element)} from the queue of {event.queue.name}"
        if event.thread in self.lanes:
            crew = {self.crews[self.fills[event.thread]]: Tray([token], "working on")}
            self._add(event, what, Tray(), token=token, others=crew)
        else:
            self.gathered.append(token)
            self._add(event, what, self._own_tray(event), token=token)

    def put_back(self, event: Event) -> None:
        if self.gathered:
            self.held[event.queue].insert(0, token := self.gathered.pop())
            what = f"cannot complete a batch, so {brief(token.element)} stays in the queue"
            self._add(event, what, self._own_tray(event), token=token)

    def use(self, event: Event) -> None:
        rows, self.gathered = tuple(self.gathered), []
        is_batch = rows[0].element is not event.element
        tints = tuple(row.tint for row in rows)
        token = Token(event.element, None, rows, tints) if is_batch else rows[0]
        self.used.append(token)
        self._add(
            event, f"gets to work on {brief(token.element)}", self._own_tray(event), token=token
        )

    def close(self, event: Event) -> None:
        self.closed.add(event.queue)
        crew = self.crews[event.queue]
        done = {crew: Tray(), **{lane: Tray(status="done") for lane in crew.lanes}}
        what = f"closes the queue of {event.queue.name}: nothing more will come"
        self._add(event, what, Tray(status="done"), others=done)

    def end(self, failure: Exception | None, is_cut: bool) -> None:
        caption = "The queue is closed and has too little left, so OutOfRangeError ends your loop."
        if failure:
            caption = f"The coordinator stops all threads. {type(failure).__name__}: {failure}"
        elif is_cut:
            caption = "The recording ends here. Ask for more steps to see the rest."
        trays = {self.loop: _latest(self.used)}
        self.trace.add(caption, trays, self.loop, kind="error" if failure else "end")

    def _token(self, event: Event) -> Token:
        if event.thread not in self.in_hand:
            tint = self.made[event.queue] / max(self.puts[event.queue] - 1, 1)
            self.made[event.queue] += 1
            self.in_hand[event.thread] = Token(event.element, min(tint, 1))
        return self.in_hand[event.thread]

    def _own_tray(self, event: Event) -> Tray:
        return _latest([] if event.thread in self.lanes else self.used + self.gathered)

    def _queue_tray(self, queue: FIFOQueue) -> Tray:
        held = self.held[queue]
        slots = [*held, *[None] * MOST_SHOWN][: min(queue.capacity, MOST_SHOWN)]
        status = f"{len(held)} of {queue.capacity}" + ", closed" * (queue in self.closed)
        return Tray(slots, status, more=max(len(held) - MOST_SHOWN, 0))

    def _add(
        self,
        event: Event,
        what: str,
        tray: Tray,
        kind: Kind = "move",
        token: Token | None = None,
        others: dict[Station, Tray] | None = None,
    ) -> None:
        station = self.lanes.get(event.thread, self.loop)
        who = station.label.capitalize()
        box = {self.boxes[event.queue]: self._queue_tray(event.queue)}
        trays = {**box, **(others or {}), station: tray}
        self.trace.add(f"{who} {what}.", trays, station, [token] if token else [], kind)


def _latest(tokens: list[Token]) -> Tray:
    return Tray(tokens[-MOST_SHOWN:], more=min(MOST_SHOWN - len(tokens), 0))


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
