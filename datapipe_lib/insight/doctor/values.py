"""Values that the functions of a pipeline have made implausible, or have not changed."""

import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from datapipe_lib.dataset.effects import Map
from datapipe_lib.elements import Element
from datapipe_lib.insight.doctor.examination import Examination
from datapipe_lib.insight.doctor.report import Finding
from datapipe_lib.insight.doctor.stages import Place, source_of
from datapipe_lib.layers import Layer, Normalization
from datapipe_lib.random.seeds import temporary_seed

_LARGEST_Z_SCORE = 1e4


@dataclass(frozen=True)
class _Call:
    """One call of a layer, made by the function of a `map`."""

    arguments: dict[str, Any]
    result: Any


def library_calls(exam: Examination) -> Iterator[Finding]:
    """Run each `map` on a few elements, and check what the layers in it took and gave."""
    for place in exam.places(Map):
        calls = _calls_in(exam, place)
        yield from _constant_column(place, calls)


def _calls_in(exam: Examination, place: Place) -> list[_Call]:
    """Record the calls with Python's profiling hook, which sees them however deep they are."""
    watched, calls = {Layer.__call__.__code__}, []

    def record(frame: FrameType, event: str, result: Any) -> None:
        if event == "return" and frame.f_code in watched and result is not None:
            calls.append(_Call(dict(inspect.getargvalues(frame).locals), result))

    def call(element: Element) -> None:
        sys.setprofile(record)
        try:
            place.effect.function(*element if type(element) is tuple else [element])
        finally:
            sys.setprofile(None)

    if sys.getprofile() is None:  # a profiler that is running keeps the hook
        with temporary_seed(0):
            exam.sample(source_of(exam.some_elements(place.before[-1])), keep=call)
    return calls


def _layer_calls(calls: list[_Call], kind: type) -> list[tuple[Any, _Call]]:
    return [
        (layer, each) for each in calls if isinstance(layer := each.arguments.get("self"), kind)
    ]


def _constant_column(place: Place, calls: list[_Call]) -> Iterator[Finding]:
    """A `Normalization` learned a variance of 0, and now gets another value in that column."""
    for layer, call in _layer_calls(calls, Normalization):
        constant, largest = (
            np.count_nonzero(layer.variance == 0),
            np.abs(call.result).max(initial=0),
        )
        if constant and largest > _LARGEST_Z_SCORE:
            yield Finding.at(
                place.stage,
                "constant-column",
                f"Its Normalization was adapted on data in which {constant:,} of the columns never "
                "varied, so any other value there is multiplied by ten million: here one becomes "
                f"{largest:,.0f}. Drop what is constant, or adapt on more data.",
                "normalization.adapt(all_training_data)  # for pixels: Normalization(axis=None)",
            )
            return
