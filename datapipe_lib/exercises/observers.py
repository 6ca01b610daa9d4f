"""Ways to observe an answer that several lessons share."""

import gc
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from datapipe_lib.dataset import Dataset, DryRun, Observer, Run, Stage, effects
from datapipe_lib.elements import Element, flatten
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.exercises.results import Stream, difference, kind_of, settle
from datapipe_lib.exercises.trial import elements
from datapipe_lib.exercises.verdict import Wrong
from datapipe_lib.insight.shuffle_quality import order_correlation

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


# How an answer splits, shuffles and works ahead

Facts = dict[str, bool]


def first_unmet(cases: Iterable[Facts]) -> Facts:
    """Return the facts of the first case that fails a requirement, or else of the last case.

    >>> first_unmet({"is small": n < 2} for n in range(5))
    {'is small': False}
    """
    for facts in cases:
        if not all(facts.values()):
            break
    return facts


def read_parts(parts: Any, order: Sequence[int]) -> list[list[Any]]:
    """Read the datasets of a split in this order. Some splits leak in only one order.

    >>> [len(part) for part in read_parts([dp.Dataset.range(3), dp.Dataset.range(1)], [1, 0])]
    [3, 1]
    """
    if not isinstance(parts, tuple | list) or len(parts) != len(order):
        raise Wrong(f"Return {len(order)} datasets, in the order that the task gives.")
    found = {index: elements(parts[index]) for index in order}
    return [found[index] for index in sorted(found)]


def positions(order: Iterable[Any], reference: Iterable[Any]) -> np.ndarray:
    """Give the position that each item of `order` has in `reference`.

    >>> positions("cab", "abc").tolist()
    [2, 0, 1]
    """
    position_of = {item: position for position, item in enumerate(reference)}
    return np.array([position_of[item] for item in order])


def separates_neighbours(moved: np.ndarray) -> bool:
    """Tell from `positions` whether single items have moved, and not only whole batches.

    >>> separates_neighbours(np.array([3, 4, 5, 0, 1, 2]))
    False
    """
    return bool(np.mean(abs(np.diff(moved)) == 1) < 0.5)


def is_fully_shuffled(*orders: Sequence[Any]) -> bool:
    """Tell whether each order of the same items is unrelated to the order before it.

    >>> numbers = dp.Dataset.range(2000)
    >>> [is_fully_shuffled(range(2000), list(numbers.shuffle(n, seed=1))) for n in [1000, 2000]]
    [False, True]
    """
    for before, after in pairwise(orders):
        moved = positions(after, before)
        # A true shuffle is this many standard deviations from 0 less than once in a million tries.
        is_related = abs(order_correlation(moved)) > 5 / np.sqrt(len(moved))
        if is_related or not separates_neighbours(moved):
            return False
    return True


def is_made_ahead(batches: Any) -> bool:
    """Tell whether another thread makes the finished batches, as it does after a `prefetch`.

    >>> numbers = dp.Dataset.range(8)
    >>> is_made_ahead(numbers.batch(4).prefetch(1)), is_made_ahead(numbers.prefetch(1).batch(4))
    (True, False)
    """
    made: list[np.ndarray] = []

    def note(frame: Any, event: str, result: Any) -> None:
        if event == "return":
            parts = result if type(result) is tuple else (result,)
            made.extend(part for part in parts if isinstance(part, np.ndarray))

    previous = threading.getprofile()
    threading.setprofile(note)  # It sees what functions return, on new threads only.
    try:
        first = np.asarray(flatten(next(iter(batches)))[0])
    finally:
        threading.setprofile(previous)
    return any(np.array_equal(first, each) for each in list(made))
