"""Zips whose sides no longer line up."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from datapipe_lib.dataset import Run, Stage
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element
from datapipe_lib.insight.doctor.copies import rebuilt
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.stages import mixes, named, until
from datapipe_lib.insight.doctor.writing import call

_DROPPING = ("filter", "ignore_errors")
_REARRANGING = ("shuffle", "repeat", "batch", "unbatch")


def unpaired_zip(patient: Patient) -> Iterator[Finding]:
    """Features are paired with the labels of other examples."""
    for zipped in dict.fromkeys(spot.stage for spot in patient.spots("zip")):
        for one, other in combinations(map(straight_line, zipped.inputs), 2):
            if harm := _misalignment(patient, one, other):
                moved = named((*one, *other), "shuffle", *_DROPPING)
                after_zip = call(moved[0]) if moved else "map(augment_both)"
                yield Finding.at(
                    zipped,
                    "unpaired-zip",
                    f"{harm}. Zip first, while the sides are still in step, and then shuffle, "
                    "filter or augment the pairs.",
                    f"Dataset.zip(features, labels).{after_zip}",
                )
                break


def _misalignment(patient: Patient, one: list[Stage], other: list[Stage]) -> str | None:
    if not _are_equally_long(patient, one, other):
        return None  # unrelated datasets
    if _is_whole_example(patient, one) and _is_whole_example(patient, other):
        return None  # examples that are mixed on purpose
    if any(map(mixes, (*one, *other))) and (harm := _different_orders(patient, one, other)):
        return harm
    if not named((*one, *other), "cache"):
        for stage in filter(patient.is_random, (*one, *other)):
            if (stage in one and stage in other) or patient.reorders(stage):
                return f"Each side gets its own random results from {stage.name}"
    if dropping := named((*one, *other), *_DROPPING):
        kept = [patient.length(_up_to_last_filter(line)) for line in (one, other)]
        if None not in kept and kept[0] != kept[1]:
            cause = "A filter" if dropping[0].name == "filter" else "ignore_errors"
            return (
                f"{cause} leaves one side {kept[0]:,} elements and the other {kept[1]:,}, so "
                "every pair after the first gap is wrong"
            )
    return None


def _are_equally_long(patient: Patient, one: list[Stage], other: list[Stage]) -> bool:
    """Say whether two sides match at their sources, or once a header or the like is gone."""
    return any(
        patient.length(a) == patient.length(b)
        for a, b in [(one[0], other[0]), (_in_order(one)[-1], _in_order(other)[-1])]
    )


def _in_order(line: list[Stage]) -> list[Stage]:
    """Give the start of a line, up to the first stage that rearranges its rows."""
    return [line[0], *until(line[1:], _REARRANGING)]


def _up_to_last_filter(line: list[Stage]) -> Stage:
    return [line[0], *named(line, *_DROPPING)][-1]


def _is_whole_example(patient: Patient, line: list[Stage]) -> bool:
    (sample,) = patient.sample(line[-1], limit=1, keep=lambda each: isinstance(each, tuple))
    return sample.items == [True]


def _different_orders(patient: Patient, one: list[Stage], other: list[Stage]) -> str | None:
    """Send row numbers through each side's shuffles, and see whether they come out alike."""
    sides = tuple(map(_as_numbers, (one, other)))
    pairs = Stage("pairs", {}, lambda run: zip(run.input(0), run.input(1), strict=False), sides)
    epochs = patient.sample(pairs, 2, keep=lambda pair: pair[0] != pair[1])
    for which, epoch in zip(("first", "second"), epochs, strict=True):
        if any(epoch.items):
            return (
                f"Its sides are shuffled differently: {sum(epoch.items):,} of "
                f"{len(epoch.items):,} pairs in the {which} epoch join different rows"
            )
    return None


def _as_numbers(line: list[Stage]) -> Stage:
    start = _in_order(line)
    rest = line[len(start) :]
    steps = named(rest, *_REARRANGING)
    if len(named(rest, "unbatch")) > len(named(rest, "batch")):  # a number has no rows to give
        steps = named(rest, "shuffle", "repeat")
    numbers = Stage("numbers", {}, _row_numbers, (start[-1],))
    return Stage("rows", {}, _flattened, (rebuilt(numbers, steps),))


def _row_numbers(run: Run) -> Iterator[Element]:
    return (np.int64(number) for number, _ in enumerate(run.input()))


def _flattened(run: Run) -> Iterator[Element]:
    return (number for numbers in run.input() for number in np.ravel(numbers))
