"""Run a learner's code once, apart from the notebook: no error, exit or endless loop gets out."""

import contextlib
import copy
import ctypes
import functools
import inspect
import os
import random
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from types import CodeType
from typing import Any

import numpy as np

from datapipe_lib.catalog.registry import DEFINITIONS
from datapipe_lib.elements import map_structure
from datapipe_lib.exercises import source
from datapipe_lib.exercises.results import (
    MOST_ITEMS,
    Stream,
    difference,
    is_dataset,
    kind_of,
    outline,
    settle,
)
from datapipe_lib.exercises.verdict import Call, NotTried, Wrong
from datapipe_lib.insight import global_generators_restored
from datapipe_lib.random.seeds import temporary_seed

# Code that waits, or shares a busy machine, uses little processor time. It gets this much longer.
WAITING_FACTOR = 6
CALLS_SHOWN = 3
TOO_SLOW = (
    "Your code ran for too long, so I stopped it. Look for a loop that never ends. An endless "
    "dataset has the same effect if you read all of it, or if a `filter` keeps no element."
)


class Stopped(BaseException):
    """Raised inside code that ran out of time. `except Exception` doesn't catch it."""


class Unusable(Wrong):
    """The check's own code failed on what the answer returned. `arrived` describes that."""

    def __init__(self, error: str, arrived: str) -> None:
        super().__init__("I could not use your answer in the way that the task says.", error=error)
        self.arrived = arrived

    def compared_with(self, expected: str) -> Wrong:
        """Explain the failure, given a description of what the solution returns."""
        if not expected or not self.arrived or expected == self.arrived:
            return self
        return Wrong(f"I expected {expected}, but got {self.arrived}.")


@dataclass
class Outcome:
    """What came of one trial: a result or a problem, and the last calls of the answer."""

    result: Any = None
    problem: Wrong | None = None
    calls: list[Call] = field(default_factory=list)

    def is_like(self, other: "Outcome", tolerance: float) -> bool:
        """Tell whether two trials gave the same result, or failed in the same way."""
        if self.problem and other.problem:
            return self.problem.symptoms == other.problem.symptoms
        if self.problem or other.problem:
            return False
        return difference(self.result, other.result, tolerance) is None


class Recorder:
    """Calls an answer for a check, and separates the answer's errors from the check's own."""

    def __init__(self, answer: Any, parameters: list[str]) -> None:
        self.answer, self.parameters = answer, parameters
        self.results_count = 0
        self.last_result: Any = ...
        self._calls: dict[tuple[int, ...], Call] = {}

    def recorded(self) -> Callable[..., Any]:
        """Return the answer as a function that notes each call. A class is returned as it is."""
        if inspect.isclass(self.answer):
            return self.answer
        return functools.wraps(self.answer)(lambda *given, **named: self._call(*given, **named))

    def _call(self, /, *given: Any, **named: Any) -> Any:
        self.note(dict(zip(self.parameters, given, strict=False)) | named)
        result = self.answer(*given, **named)
        if source.is_blank(result):
            raise NotTried("Your function returns nothing yet. Does it end with a `return`?")
        self.results_count += 1
        self.last_result = result
        return result

    def note(self, arguments: Call) -> None:
        """Keep the arguments of a call. Some are copied, because the answer may change them."""
        key = tuple(map(id, arguments.values()))
        self._calls.pop(key, None)
        self._calls[key] = {
            name: copy.copy(value) if type(value) in (list, dict, np.ndarray) else value
            for name, value in arguments.items()
        }
        if len(self._calls) > CALLS_SHOWN:
            del self._calls[next(iter(self._calls))]

    def last_calls(self) -> list[Call]:
        """Return the last few calls, with each dataset replaced by its first elements."""
        return [
            {name: _preview(value) for name, value in call.items()} for call in self._calls.values()
        ]

    def judged(self, work: Callable[[], Any]) -> Any:
        """Call `work`. An error that the answer did not raise becomes `Unusable`."""
        try:
            return work()
        except Wrong:
            raise
        except Exception as error:
            answers_code = {Recorder._call.__code__, *_code_in(self.answer)}
            if _is_lazy(self.last_result):  # Its errors appear only when the check reads it.
                answers_code |= {elements.__code__, settle.__code__}
            frames = traceback.walk_tb(error.__traceback__)
            if any(frame.f_code in answers_code for frame, _ in frames):
                raise
            arrived = "" if self.last_result is ... else describe(self.last_result)
            raise Unusable(_text_of(error), arrived) from None


def elements(dataset: Any, limit: int = 10_000) -> list[Any]:
    """Return one pass over a dataset, or tell the learner that it is endless or no dataset.

    >>> elements(dp.Dataset.range(2))
    [np.int64(0), np.int64(1)]
    >>> elements(dp.Dataset.range(2).repeat())
    Traceback (most recent call last):
    datapipe_lib.exercises.verdict.Wrong: Your dataset is still going after 10,000 elements. ...
    """
    if not is_dataset(dataset):
        raise Wrong(f"I expected a dataset, but got {kind_of(dataset)}.")
    found = [map_structure(_unwrap, element) for element in islice(dataset, limit + 1)]
    if len(found) > limit:
        raise Wrong(f"Your dataset is still going after {limit:,} elements. Does it ever end?")
    return found


def _unwrap(leaf: Any) -> Any:
    return leaf.numpy() if hasattr(leaf, "numpy") else leaf


def describe(value: Any) -> str:
    """Describe the type and shape of a value, without its content.

    >>> describe(dp.Dataset.range(9).batch(4))
    'a dataset whose first element is an array of shape `(4,)`'
    """
    return outline(_preview(value, limit=1))


def _is_lazy(value: Any) -> bool:
    parts = value if isinstance(value, list | tuple) else [value]
    return any(is_dataset(part) or isinstance(part, Iterator) for part in parts)


def _preview(value: Any, limit: int = MOST_ITEMS + 1) -> Any:
    if type(value) in (list, tuple) and any(map(is_dataset, value)):
        return type(value)(_preview(item, limit) for item in value)
    if not is_dataset(value):
        return value
    found = Stream([])
    with contextlib.suppress(Exception):  # Some trials give a damaged file on purpose.
        found.elements.extend(map(settle, islice(value, limit)))
    return found


def _code_in(thing: Any) -> Iterator[CodeType]:
    """Give the code of a function or class, and of the functions inside it."""
    if inspect.isclass(thing):
        for _, method in inspect.getmembers_static(thing, inspect.isfunction):  # inherited ones too
            yield from _code_in(method)
    elif inspect.isfunction(thing):
        yield from _code_in(thing.__code__)
    elif isinstance(thing, CodeType):
        yield thing
        for constant in thing.co_consts:
            yield from _code_in(constant)


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Give a trial an empty folder, an empty data folder and a fixed seed, and undo its changes.

    >>> with isolated():
    ...     dp.catalog.register("letters", dict, features={"text": dp.catalog.Text()})
    >>> "letters" in dp.catalog.list_builders()
    False
    """
    with contextlib.ExitStack() as undo:
        work, data = (
            undo.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            for _ in range(2)
        )
        undo.enter_context(contextlib.chdir(work))
        undo.callback(_set_data_folder, os.environ.get("DATAPIPE_DATA_DIR"))
        _set_data_folder(data)
        undo.callback(DEFINITIONS.update, dict(DEFINITIONS))
        undo.callback(DEFINITIONS.clear)
        undo.enter_context(temporary_seed(0))
        undo.enter_context(global_generators_restored())
        random.seed(0)
        np.random.seed(0)
        yield


def _set_data_folder(path: str | None) -> None:
    os.environ.pop("DATAPIPE_DATA_DIR", None)
    if path is not None:
        os.environ["DATAPIPE_DATA_DIR"] = path


def attempt(work: Callable[[], Any], seconds: float) -> Outcome:
    """Call `work` in a thread of its own, and stop it after `seconds` of processor time.

    >>> attempt(lambda: 1 / 0, seconds=5).problem.error
    'ZeroDivisionError: division by zero'
    """
    outcome = Outcome()
    thread = threading.Thread(target=_record, args=(work, outcome), name="check", daemon=True)
    try:
        thread.start()
        return outcome if _ends_in_time(thread, seconds) else Outcome(problem=Wrong(TOO_SLOW))
    finally:
        _stop(thread)


def _record(work: Callable[[], Any], outcome: Outcome) -> None:
    try:
        outcome.result = work()
    except Wrong as problem:
        outcome.problem = problem
    except BaseException as error:
        outcome.problem = Wrong("Your answer raised an error.", error=_text_of(error))


def _text_of(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()


def _ends_in_time(thread: threading.Thread, seconds: float) -> bool:
    started, processor_started = time.monotonic(), time.process_time()
    while thread.is_alive():
        waited, worked = time.monotonic() - started, time.process_time() - processor_started
        if min(waited, worked) > seconds or waited > WAITING_FACTOR * seconds:
            return False
        thread.join(0.05)
    return True


def _stop(thread: threading.Thread) -> None:
    # Python has no other way to interrupt a thread. One that does not stop stays as a daemon.
    for _ in range(5):
        if thread.ident and thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident), ctypes.py_object(Stopped)
            )
            thread.join(0.2)
