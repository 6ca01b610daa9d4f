"""Splits of a fixed order whose numbers do not add up."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import named


def overlapping_split(patient: Patient) -> Iterator[Finding]:
    """One dataset takes more than another skips."""
    for one, other in combinations(patient.spots("take", "skip"), 2):
        take, skip = (one, other) if one.stage.name == "take" else (other, one)
        if not _are_two_parts(take, skip) or any(map(patient.reorders, take.before)):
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


def _are_two_parts(take: Spot, skip: Spot) -> bool:
    return (
        (take.stage.name, skip.stage.name) == ("take", "skip")
        and take.before[-1] is skip.before[-1]
        and take.line[-1] is not skip.line[-1]  # within one dataset, they shift a series
        and not named(take.after, "skip")
        and not named(skip.after, "window")  # its first window needs some history
    )
