"""Ways to observe an answer that several lessons share."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from datapipe_lib.dataset import Dataset, DryRun, Observer, Run, Stage, effects
from datapipe_lib.elements import Element
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.exercises.preview import Stream, kind_of
from datapipe_lib.exercises.results import difference, elements, settle
from datapipe_lib.exercises.verdict import Wrong

_ENCODING_PACKAGES = ("datapipe_lib.encoders", "datapipe_lib.layers", "datapipe_lib.compat")
_LOADING_PACKAGES = tuple(
    f"datapipe_lib.{name}" for name in ["dataset", "elements", "formats", "io", "sources"]
)
_HIDES_TYPOS = (
    "In a file with a mistyped number, such as `1O` for `10`, that line is lost without a "
    "message. Skip exactly the first line of each file, and do not hide other errors."
)


def any_integer_dtype(answer: Callable[..., Any], *arguments: Any) -> Any:
    """Observe an answer whose single integers may be int32, int64 or any other width.

    >>> any_integer_dtype(lambda: (np.float32(1), np.int32(2)))
    (np.float32(1.0), np.int64(2))
    """
    return _widened(settle(answer(*arguments)))


def stopping_at_a_typo(header: str, good: str, bad: str) -> Callable[..., Any]:
    """Observe a reader of a list of files. Given these lines, it must not just drop the bad one.

    >>> observe = stopping_at_a_typo("visitors", "5", "1O")
    >>> observe(lambda paths: [int(Path(path).read_text()) for path in paths], [])
    []
    """

    def observe(answer: Callable[..., Any], paths: list[str]) -> Any:
        Path("typo.csv").write_text(f"{header}\n{good}\n{bad}\n", encoding="utf-8")
        with suppress(ValueError, InvalidArgumentError):
            with_typo = settle(answer(["typo.csv"]))
            if isinstance(with_typo, Stream) and len(with_typo.elements) == 1:
                raise Wrong(_HIDES_TYPOS)
        return any_integer_dtype(answer, paths)

    return observe


def numpy_only(answer: Callable[..., Any], *arguments: Any) -> Any:
    """Observe an answer that must not call the library's encoders or layers.

    >>> numpy_only(lambda index: dp.encoders.one_hot(index, 3), 1)
    Traceback (most recent call last):
    datapipe_lib.exercises.verdict.Wrong: Your answer calls the library. ...
    """
    with _refusing(_ENCODING_PACKAGES, "In this exercise, use only NumPy."):
        return answer(*arguments)


def without_library(answer: Callable[..., Any], *arguments: Any) -> list[Any]:
    """List what an answer yields. It must not call the library's datasets or file formats.

    >>> without_library(range, 2)
    [0, 1]
    >>> without_library(dp.Dataset.range, 2)
    Traceback (most recent call last):
    datapipe_lib.exercises.verdict.Wrong: Your answer calls the library. ...
    """
    with _refusing(_LOADING_PACKAGES, "In this exercise, use only Python and NumPy."):
        return list(islice(answer(*arguments), 10_000))


def compare_with_ours(yours: Any, ours: Any) -> None:
    """Refuse a result that differs from the library's.

    >>> compare_with_ours([0, 1], list(dp.Dataset.range(2)))
    """
    if found := difference(yours, ours):
        raise Wrong(f"Our library gives another result. {found}", expected=ours, actual=yours)


@contextmanager
def _refusing(packages: tuple[str, ...], advice: str) -> Iterator[None]:
    """Raise `Wrong` if this thread, or one that it starts, calls code in these packages."""
    calls = []

    def note_call(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_globals.get("__name__", "").startswith(packages):
            calls.append(frame.f_code.co_name)

    previous = sys.getprofile(), threading.getprofile()
    gc.disable()  # The collector may close some other dataset, which would count as a call.
    sys.setprofile(note_call)
    threading.setprofile(note_call)
    try:
        yield
    finally:
        sys.setprofile(previous[0])
        threading.setprofile(previous[1])
        gc.enable()
        if calls:
            raise Wrong(f"Your answer calls the library. {advice}")


def read_watching_files(dataset: Any, on_record: Callable[[str], object]) -> list[Any]:
    """Return one pass over a dataset. Each line or record from a file goes to its reader only
    after a call of `on_record` with the file's path, on the thread that reads it.

    >>> dp.io.write_file("note.txt", "hello")
    >>> read_watching_files(dp.TextLineDataset("note.txt"), print)
    note.txt
    [b'hello']
    """
    if not isinstance(stage := getattr(dataset, "stage", None), Stage):
        raise Wrong(f"I expected a dataset of this library, but got {kind_of(dataset)}.")
    dry_run = DryRun(_FileWatcher(on_record))
    return elements(Dataset(Stage("watched", {}, lambda run: dry_run.at(stage))))


class _FileWatcher(Observer):
    def __init__(self, on_record: Callable[[str], object]) -> None:
        self.on_record = on_record

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        effect = run.stage.effect
        for element in elements:
            # A reader of several files runs an inner stage for each one.
            if isinstance(effect, effects.ReadFiles) and effect.paths and len(effect.paths) == 1:
                self.on_record(effect.paths[0])
            yield element


def _widened(value: Any) -> Any:
    if isinstance(value, Stream):
        return replace(value, elements=_widened(value.elements))
    if isinstance(value, list | tuple):
        return type(value)(map(_widened, value))
    return np.int64(value) if isinstance(value, np.integer) else value
