"""Splits whose parts are cut from differently ordered passes, so that they overlap."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.display import label
from datapipe_lib.insight.doctor.copies import unbatched
from datapipe_lib.insight.doctor.cuts import (
    Cut,
    are_parts_of_one_split,
    is_half_a_split,
    unsteady_cuts,
)
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.probe import Probe
from datapipe_lib.insight.doctor.stages import BATCHING, EXPANDING, SELECTING, named, until
from datapipe_lib.insight.doctor.writing import steadied, written

_EPOCHS = 3


def leaking_split(patient: Patient) -> Iterator[Finding]:
    """One part of a split holds elements of another."""
    for parts in _splits(patient):
        if len(parts) == 1:
            if is_half_a_split(parts[0]):
                yield _finding(parts[0], parts, "It leaves out other elements in every epoch")
            continue
        parts.sort(key=lambda cut: _size(patient, cut))
        test = parts[0]
        train = next(cut for cut in parts[::-1] if are_parts_of_one_split(patient, test, cut))
        if harm := _overlap(patient, test, train):
            yield _finding(test, parts, harm)


def _splits(patient: Patient) -> list[list[Cut]]:
    splits: list[list[Cut]] = []
    for cut in unsteady_cuts(patient):
        for parts in splits:
            if any(are_parts_of_one_split(patient, cut, part) for part in parts):
                parts.append(cut)
                break
        else:
            splits.append([cut])
    return splits


def _size(patient: Patient, cut: Cut) -> float:
    length = patient.length(cut.spot.stage)
    return np.inf if length is None else length


def _overlap(patient: Patient, test: Cut, train: Cut) -> str | None:
    """Read both parts in turn, as a training loop would, and say what they share."""
    probe, tests, trains = Probe(), [], []
    for _ in range(_EPOCHS):
        tests += patient.sample(_examples(test.stages), probe=probe)
        trains += patient.sample(_examples(train.stages), probe=probe)
    (source,) = patient.sample(_examples(test.spot.before))
    twins = {item for item, count in Counter(source.items).items() if count > 1}
    tested = tests[0].items
    distinct = set(tested) - twins  # equal elements would look like leaks
    leaked = [distinct.intersection(epoch.items) for epoch in trains]
    small, large = label(test.spot.stage), label(train.spot.stage)
    if ever := set.union(*leaked):
        is_exact = not twins.intersection(tested) and all(s.whole for s in (tests[0], *trains))
        some = f"{len(leaked[0]):,}" if is_exact else f"At least {len(leaked[0]):,}"
        total = f"{len(tested):,}" if tests[0].whole else f"first {len(tested):,}"
        later = f"all {len(ever):,}" if len(ever) == len(tested) else f"{len(ever):,}"
        return (
            f"{some} of the {total} elements of {small} are also in {large} in its first epoch, "
            f"and {later} within {_EPOCHS} epochs"
        )
    if named(test.stages, "cache") and tested == tests[-1].items:
        return None  # a cache that was filled in time holds the order still
    return f"Elements of {small} also turn up in {large}"


def _examples(line: tuple[Stage, ...]) -> Stage:
    """Give the bare examples at the end of a line, even if they are numbered or in batches."""
    last, backwards = line[-1], until(line[::-1], EXPANDING)
    if named(until(backwards, {"map", *BATCHING}), "enumerate"):
        last = Stage("unnumbered", {}, lambda run: (each for _, each in run.input()), (last,))
    return unbatched(last) if named(backwards, *BATCHING) else last


def _finding(test: Cut, parts: list[Cut], harm: str) -> Finding:
    fixed = f"fixed = {written(steadied(_divided(test)[0]))}"
    if test.causes and all(stage.name == "shuffle" for stage in test.causes):
        why = "shuffle gives each pass another order, with or without a seed"
    else:
        why = f"{(*test.causes, test.spot.stage)[0].name} chooses anew on each pass"
        fixed += "  # but with nothing random in it or in the cuts"
    cuts = ", ".join(written(_divided(cut)[1], "fixed") for cut in parts)
    return Finding.at(
        test.spot.stage,
        "leaking-split",
        f"{harm}, because {why}. A model is then tested on what it was trained on. "
        "Cut the parts from one fixed order, and shuffle the training part afterwards.",
        f"{fixed}\n{cuts}",
    )


def _divided(cut: Cut) -> tuple[tuple[Stage, ...], tuple[Stage, ...]]:
    """Divide the way to a cut into what all parts have in common, and this part's own cutting."""
    line = cut.stages
    start = line.index(cut.causes[0]) if cut.causes else len(line) - 1
    place = line.index([*named(line[start:], *SELECTING), line[-1]][0])
    return line[:place], line[place:]
