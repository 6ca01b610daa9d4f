"""TensorFlow 1's queues in the player: which threads work, and which wait."""

import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import ipywidgets

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import Element
from datapipe_lib.formats.files import write_file
from datapipe_lib.insight.tracing.roles import SHOWN
from datapipe_lib.insight.tracing.trace import Kind, Station, Token, Trace, Tray, brief
from datapipe_lib.queues import (
    Coordinator,
    FIFOQueue,
    TextLineReader,
    shuffle_batch,
    start_queue_runners,
    string_input_producer,
)
from datapipe_lib.queues.runners import queue_of
from datapipe_lib.widgets.explorer import Code, Explorer, growing_slider
from datapipe_lib.widgets.player import MOST_STEPS, Player

_QUICK, _SLOW = 0.001, 0.015  # seconds


def watch_queues(
    *pipeline: Any, steps: int = 300, read_seconds: float = _QUICK, step_seconds: float = _QUICK
) -> Player:
    """Run these new queues, named first to last, and play what their threads did.

    The threads are real, so no two recordings are the same. Each piece of their work is made
    to take `read_seconds` longer, and each turn of your loop `step_seconds`.

    >>> names = dp.queues.string_input_producer(["a.csv", "b.csv"], num_epochs=2)
    >>> player = dp.widgets.watch_queues(names, dp.queues.batch(names.dequeue, batch_size=2))
    >>> player
    Player: filenames → examples → your loop
    >>> player.trace.steps[-1].caption
    'The queue is closed and has too little left, so OutOfRangeError ends your loop.'
    """
    if not pipeline:
        raise TypeError("watch_queues: name the queues, as in watch_queues(filenames, batches).")
    steps = min(integer("watch_queues", "steps", steps, minimum=1), MOST_STEPS)
    return Player(_record(pipeline, steps, read_seconds, step_seconds))


def queue_explorer(num_threads: int = 2, capacity: int = 5, min_after_dequeue: int = 2) -> Explorer:
    """Change a small pipeline of queues, and play a real run of it.

    >>> dp.widgets.queue_explorer(num_threads=1)
    Queue explorer: three files of four lines, read by threads into batches of three
    """
    control = partial(growing_slider, "queue_explorer", continuous_update=False)
    return _QueueExplorer(
        num_threads=control("num_threads", num_threads, 1, 3, "Threads"),
        capacity=control("capacity", capacity, 1, 12, "Capacity"),
        min_after_dequeue=control("min_after_dequeue", min_after_dequeue, 0, 11, "Must stay in"),
        slow=ipywidgets.Dropdown(options=["your loop", "reading"], description="Slow part"),
    )


class _QueueExplorer(Explorer):
    player: Player | None = None

    def describe(self) -> str:
        return "Queue explorer: three files of four lines, read by threads into batches of three"

    def draw(self, num_threads: int, capacity: int, min_after_dequeue: int, slow: str) -> list[Any]:
        with tempfile.TemporaryDirectory() as folder:
            for letter in "abc":
                lines = "".join(f"{letter}{number}\n" for number in range(1, 5))
                write_file(os.path.join(folder, f"{letter}.txt"), lines)
            names = string_input_producer(["a.txt", "b.txt", "c.txt"], 1, False, capacity=2)
            reader = _FolderReader(folder)
            batches = shuffle_batch(
                lambda: reader.read(names).value, 3, capacity, min_after_dequeue, num_threads
            )
            seconds = (_SLOW, _QUICK) if slow == "reading" else (_QUICK, _SLOW)
            trace = _record([names, batches], 300, *seconds)
        if self.player is None:
            self.player = Player(trace)
        else:
            self.player.load(trace)
        code = (
            f"dp.queues.shuffle_batch(read_line, batch_size=3, capacity={capacity}, "
            f"min_after_dequeue={min_after_dequeue}, num_threads={num_threads})"
        )
        return [Code(code), self.player]


class _FolderReader(TextLineReader):
    """Lets the queue hold short names, wherever the files are."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = folder

    def records(self, path: str) -> Any:
        return super().records(os.path.join(self.folder, path))


# From the events of a real run to a trace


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
        self.pools: dict[FIFOQueue, Station] = {}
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
            self.pools[queue] = Station(f"{role} threads", before, lanes)
            before = [Station(f"queue of {queue.name}", [self.pools[queue]])]
            self.boxes[queue] = before[0]
        self.loop = Station("your loop", before)
        self.trace = Trace(" → ".join([*(queue.name for queue in queues), "your loop"]), self.loop)
        self.puts, self.made = puts, Counter[FIFOQueue]()
        self.held: dict[FIFOQueue, list[Token]] = {queue: [] for queue in queues}
        self.closed: set[FIFOQueue] = set()
        self.carried: dict[threading.Thread, Token] = {}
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
        is_new = event.thread not in self.carried
        token = self._token(event)
        if is_new:
            self._add(event, f"has {brief(token.element)} ready", Tray([token]))
        self.held[event.queue].append(self.carried.pop(event.thread))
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
            pool = {self.pools[self.fills[event.thread]]: Tray([token], "working on")}
            self._add(event, what, Tray(), token=token, others=pool)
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
        pool = self.pools[event.queue]
        done = {pool: Tray(), **{lane: Tray(status="done") for lane in pool.lanes}}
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
        if event.thread not in self.carried:
            tint = self.made[event.queue] / max(self.puts[event.queue] - 1, 1)
            self.made[event.queue] += 1
            self.carried[event.thread] = Token(event.element, min(tint, 1))
        return self.carried[event.thread]

    def _own_tray(self, event: Event) -> Tray:
        return _latest([] if event.thread in self.lanes else self.used + self.gathered)

    def _queue_tray(self, queue: FIFOQueue) -> Tray:
        held = self.held[queue]
        slots = [*held, *[None] * SHOWN][: min(queue.capacity, SHOWN)]
        status = f"{len(held)} of {queue.capacity}" + ", closed" * (queue in self.closed)
        return Tray(slots, status, more=max(len(held) - SHOWN, 0))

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
    return Tray(tokens[-SHOWN:], more=min(SHOWN - len(tokens), 0))


def _record(pipeline: Sequence[Any], steps: int, read_seconds: float, step_seconds: float) -> Trace:
    """Start the queues, and read from the last one. The run uses the queues up."""
    queues = [queue_of(each, "watch_queues") for each in pipeline]
    is_started = any(runner.started for queue in queues for runner in queue.runners)
    if is_started or any(queue.size() or queue.is_closed() for queue in queues):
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
            for queue in queues:  # the run is over: the closing that follows is not recorded
                queue.observer = None
    except Exception as error:
        failure = error
    scene = QueueScene(queues, threads, Counter(e.queue for e in events if e.action == "put"))
    for event in events:
        getattr(scene, event.action)(event)
    scene.end(failure, is_cut=len(events) >= steps)
    return scene.trace
