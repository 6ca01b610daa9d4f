"""Make a pipeline's threads take turns, so that a recording is the same every time."""

import threading
from collections.abc import Callable
from typing import Any

from datapipe_lib.dataset.run import Run


class Turns(threading.local):
    """A thread that hands out a task waits for it, before it next does anything that is recorded.

    This is how the threads would run anyway if the loop that reads the pipeline were slow.

    >>> turns, order = Turns(), []
    >>> threading.Thread(target=turns.task(None, lambda: order.append("task"))).start()
    >>> turns.wait()
    >>> order
    ['task']
    """

    working_for: Run | None = None  # the stage that this thread belongs to
    _handed_out: tuple[Run, threading.Event] | None = None

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a task that `run` is about to give to one of its threads."""
        self.wait()
        done = threading.Event()
        self._handed_out = (run, done)

        def in_turn(*arguments: Any) -> Any:
            self.working_for = run
            try:
                return task(*arguments)
            finally:
                self.wait()
                done.set()

        return in_turn

    def wait(self, ended: Run | None = None) -> None:
        """Let this thread's last task finish. That of a stage which has `ended` may never start."""
        if self._handed_out:
            (run, done), self._handed_out = self._handed_out, None
            if run is not ended:
                done.wait()
