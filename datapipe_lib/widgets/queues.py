"""TensorFlow 1's queues in the player: which threads work, and which wait."""

import os
import tempfile
from typing import Any

import ipywidgets

from datapipe_lib import queues
from datapipe_lib._helpers.arguments import integer
from datapipe_lib.formats.files import write_file
from datapipe_lib.insight.tracing.queues import record_queues
from datapipe_lib.widgets.explorer import Code, Explorer
from datapipe_lib.widgets.player import MOST_STEPS, Player

_QUICK, _SLOW = 0.001, 0.015  # seconds


def watch_queues(
    *pipeline: Any, steps: int = 300, read_seconds: float = _QUICK, step_seconds: float = _QUICK
) -> Player:
    """Run these new queues, named first to last, and play what their threads did.

    The threads are real, so no two recordings are the same. Each piece of their work is made
    to take `read_seconds` longer, and each turn of your loop `step_seconds`.

    >>> names = dp.queues.string_input_producer(["a.csv", "b.csv"], num_epochs=2)
    >>> dp.widgets.watch_queues(names, dp.queues.batch(names.dequeue, batch_size=2))
    Player: filenames → examples → your loop
    """
    if not pipeline:
        raise TypeError("watch_queues: name the queues, as in watch_queues(filenames, batches).")
    steps = min(integer("watch_queues", "steps", steps, minimum=1), MOST_STEPS)
    return Player(record_queues(pipeline, steps, read_seconds, step_seconds))


class _QueueExplorer(Explorer):
    def __init__(self, num_threads: int, capacity: int, min_after_dequeue: int) -> None:
        self.player: Player | None = None

        def slider(value: int, low: int, high: int, label: str) -> ipywidgets.IntSlider:
            return ipywidgets.IntSlider(
                value, min=low, max=high, description=label, continuous_update=False
            )

        super().__init__(
            num_threads=slider(num_threads, 1, 3, "Threads"),
            capacity=slider(capacity, 1, 12, "Capacity"),
            min_after_dequeue=slider(min_after_dequeue, 0, 11, "Must stay in"),
            slow=ipywidgets.Dropdown(options=["your loop", "reading"], description="Slow part"),
        )

    def describe(self) -> str:
        return "Queue explorer: three files of four lines, read by threads into batches of three"

    def draw(self, num_threads: int, capacity: int, min_after_dequeue: int, slow: str) -> list[Any]:
        with tempfile.TemporaryDirectory() as folder:
            for letter in "abc":
                write_file(os.path.join(folder, f"{letter}.txt"), _lines(letter))
            names = queues.string_input_producer(["a.txt", "b.txt", "c.txt"], 1, False, capacity=2)
            reader = _FolderReader(folder)
            batches = queues.shuffle_batch(
                lambda: reader.read(names).value, 3, capacity, min_after_dequeue, num_threads
            )
            seconds = (_SLOW, _QUICK) if slow == "reading" else (_QUICK, _SLOW)
            trace = record_queues([names, batches], 300, *seconds)
        if self.player is None:
            self.player = Player(trace)
        else:
            self.player.load(trace)
        code = (
            f"dp.queues.shuffle_batch(read_line, batch_size=3, capacity={capacity}, "
            f"min_after_dequeue={min_after_dequeue}, num_threads={num_threads})"
        )
        return [Code(code), self.player]


class _FolderReader(queues.TextLineReader):
    """Lets the queue hold short names, wherever the files are."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = folder

    def records(self, path: str) -> Any:
        return super().records(os.path.join(self.folder, path))


def _lines(letter: str) -> str:
    return "".join(f"{letter}{number}\n" for number in range(1, 5))


def queue_explorer(num_threads: int = 2, capacity: int = 5, min_after_dequeue: int = 2) -> Explorer:
    """Change a small pipeline of queues, and play a real run of it.

    >>> dp.widgets.queue_explorer(num_threads=1)
    Queue explorer: three files of four lines, read by threads into batches of three
    """
    return _QueueExplorer(num_threads, capacity, min_after_dequeue)
