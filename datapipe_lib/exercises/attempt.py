"""Run a learner's code so that nothing it does gets out: no exception, no exit, no endless loop."""

import contextlib
import ctypes
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datapipe_lib.exercises.comparison import difference
from datapipe_lib.exercises.verdict import Wrong
from datapipe_lib.random import seeds

# Code that waits, or shares a busy machine, uses little processor time. It gets this much longer.
PATIENCE = 6
TOO_SLOW = (
    "Your code was still running, so I stopped it. Look for a loop that never ends, or an endless "
    "dataset that is read to its end or filtered down to nothing."
)


class Stopped(BaseException):
    """Raised inside code that ran out of time. `except Exception` doesn't catch it."""


@dataclass
class Outcome:
    """What came of one trial: a result or a problem."""

    result: Any = None
    problem: Wrong | None = None

    def is_like(self, other: "Outcome", tolerance: float) -> bool:
        """Tell whether two trials gave the same result, or failed in the same way."""
        if self.problem and other.problem:
            return self.problem.symptoms == other.problem.symptoms
        if self.problem or other.problem:
            return False
        return difference(self.result, other.result, tolerance) is None


def attempt(work: Callable[[], Any], seconds: float, in_new_folder: bool = False) -> Outcome:
    """Call `work` in a thread of its own, and stop it after `seconds` of processor time.

    >>> attempt(lambda: 1 / 0, seconds=5).problem.error
    'ZeroDivisionError: division by zero'
    """
    outcome = Outcome()
    thread = threading.Thread(target=_record, args=(work, outcome), name="check", daemon=True)
    with contextlib.ExitStack() as cleanup:
        if in_new_folder:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            cleanup.enter_context(contextlib.chdir(folder))
        # Every trial starts from one seed, and the notebook's own random numbers go on afterwards.
        cleanup.callback(setattr, seeds, "_global", seeds._global)
        seeds.set_seed(0)
        cleanup.callback(_stop, thread)
        thread.start()
        if _ends_in_time(thread, seconds):
            return outcome
    return Outcome(problem=Wrong(TOO_SLOW))


def _record(work: Callable[[], Any], outcome: Outcome) -> None:
    try:
        outcome.result = work()
    except Wrong as problem:
        outcome.problem = problem
    except BaseException as error:
        lines = traceback.format_exception_only(error)
        outcome.problem = Wrong("Your answer raised an error.", error="".join(lines).strip())


def _ends_in_time(thread: threading.Thread, seconds: float) -> bool:
    started, processor_started = time.monotonic(), time.process_time()
    while thread.is_alive():
        waited, worked = time.monotonic() - started, time.process_time() - processor_started
        if min(waited, worked) > seconds or waited > PATIENCE * seconds:
            return False
        thread.join(0.05)
    return True


def _stop(thread: threading.Thread) -> None:
    # Python has no other way to interrupt a thread. One that won't stop is left behind, a daemon.
    for _ in range(5):
        if thread.ident and thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident), ctypes.py_object(Stopped)
            )
            thread.join(0.2)
