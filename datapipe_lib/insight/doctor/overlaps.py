"""A `take` and a `skip` that overlap, whatever the order of the elements."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import named, repeats
from datapipe_lib.insight.doctor.writing import call, steadied, written


def overlapping_split(patient: Patient) -> Iterator[Finding]:
    """One dataset takes more than another skips."""
    for take, skip in _two_parts(patient):
        if any(map(patient.reorders, take.before)):
            continue
        taken, skipped = take.stage.arguments["count"], skip.stage.arguments["count"]
        if 1 < skipped < taken and (patient.length(take.before[-1]) or np.inf) > taken:
            yield Finding.at(
                skip.stage,
                "overlapping-split",
                f"{taken - skipped:,} elements are in both take({taken}) and skip({skipped}). "
                "A model is then tested on what it was trained on. Skip as many as you take.",
                skip.changed(count=taken),
            )


def split_after_repeat(patient: Patient) -> Iterator[Finding]:
    """What `skip` leaves out of the first epoch is there again in the second."""
    for take, skip in _two_parts(patient):
        found = list(filter(repeats, take.before))
        if found and take.stage.arguments == skip.stage.arguments:
            once = steadied(stage for stage in take.before if stage not in found)
            yield Finding.at(
                take.stage,
                "leaking-split",
                f"It comes after repeat, so its elements come round again in {call(skip.stage)}. "
                "A model is then tested on what it was trained on. Split first, then repeat.",
                f"fixed = {written(once)}\nfixed.{call(take.stage)}, fixed.{call(skip.stage)}",
            )


def _two_parts(patient: Patient) -> list[tuple[Spot, Spot]]:
    pairs = product(patient.spots("take"), patient.spots("skip"))
    return [(take, skip) for take, skip in pairs if _are_two_parts(take, skip)]


def _are_two_parts(take: Spot, skip: Spot) -> bool:
    return (
        take.before[-1] is skip.before[-1]
        and take.line[-1] is not skip.line[-1]  # within one dataset, they shift a series
        and not named(take.after, "skip")
        and not named(skip.after, "window")  # its first window needs some history
    )
