"""Splits whose parts are cut from differently ordered passes, so that they overlap."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from datapipe_lib.dataset import Stage, batching
from datapipe_lib.dataset.display import label
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient, Probe
from datapipe_lib.insight.doctor.spots import (
    BATCHING,
    EXPANDING,
    SELECTING,
    Spot,
    named,
    repeats,
    until,
    written,
)

_EPOCHS = 3


def leaking_split(patient: Patient) -> Iterator[Finding]:
    """One part of a split holds elements of another."""
    cuts = [spot for spot in patient.spots(*SELECTING, "filter") if _is_unsteady(patient, spot)]
    # A run such as skip(10).take(5) is one cut, which ends at its last stage.
    cuts = [cut for cut in cuts if cut.stage.name != "skip" or not _narrowed(cut)]
    cuts = list({cut.stage: cut for cut in cuts}.values())
    judged: set[Stage] = set()
    for one, other in combinations(cuts, 2):
        if _are_parts_of_one_split(patient, one, other):
            finding = None if {one.stage, other.stage} <= judged else _overlap(patient, one, other)
            judged |= {one.stage, other.stage}
            if finding:
                yield finding
    for cut in cuts:
        if cut.stage not in judged and _is_half_a_split(patient, cut):
            yield _finding(patient, cut, cut, "It leaves out other elements in every epoch")


def _narrowed(skip: Spot) -> bool:
    return bool(named(until(skip.after, BATCHING | EXPANDING | {"repeat", "shuffle"}), "take"))


def _causes(patient: Patient, cut: Spot) -> list[Stage]:
    """The stages before a cut that change what stands at each position."""
    return [
        stage
        for stage in cut.before
        if patient.reorders(stage) or (stage.name == "filter" and patient.is_random(stage))
    ]


def _is_unsteady(patient: Patient, cut: Spot) -> bool:
    if cut.stage.name == "filter":  # a cut only if it goes by chance, or by position
        numbered = [stage for stage in cut.before if stage.name == "enumerate"]
        return patient.is_random(cut.stage) or any(
            patient.reorders(stage) for each in numbered for stage in each.walk()
        )
    arguments = cut.stage.arguments
    if arguments.get("num_shards") == 1 or arguments.get("count", 1) <= 0:
        return False
    if any(map(repeats, cut.before)) or cut.before[-1].name == "TextLineDataset":
        return False  # it counts steps, or skips a header
    return bool(_causes(patient, cut))


def _position(cut: Spot) -> tuple[object, ...]:
    """What tells this part from another. Two `take`s from the start are samples, not a split."""
    return tuple(
        stage if stage.name == "filter" else label(stage)
        for stage in named((*cut.before, cut.stage), "skip", "shard", "filter")
    )


def _are_parts_of_one_split(patient: Patient, one: Spot, other: Spot) -> bool:
    if one.stage in other.before or other.stage in one.before or _position(one) == _position(other):
        return False
    if one.before[0] is not other.before[0]:
        (first,), (second,) = (patient.sample(cut.before[0], limit=50) for cut in (one, other))
        if not first.items or first.items != second.items:
            return False
    # Parts of a steady split may each be shuffled and cut further.
    shared = [stage for stage in one.before if stage in other.before]
    own = [cut.before[len(shared) :] for cut in (one, other)]
    steady_parts = [named(until(stages, {"shuffle"}), *SELECTING, "filter") for stages in own]
    return any(map(patient.reorders, shared)) or not all(steady_parts)


def _is_half_a_split(patient: Patient, cut: Spot) -> bool:
    """Say whether a cut is wrong even without its other part: `take` alone is a fair sample."""
    causes = _causes(patient, cut)
    if not causes or named(cut.before[cut.before.index(causes[-1]) :], "cache"):
        return False
    if cut.stage.name == "shard":  # workers that share a seed do agree
        return any(stage.arguments.get("seed") is None for stage in causes)
    return cut.stage.name == "skip"


def _overlap(patient: Patient, one: Spot, other: Spot) -> Finding | None:
    probe, epochs = Probe(), []
    for _ in range(_EPOCHS):
        epochs.append([patient.sample(_rows(cut), probe=probe)[0] for cut in (one, other)])
    small = min(0, 1, key=lambda part: len(epochs[0][part].items))
    test, train = (one, other) if small == 0 else (other, one)
    (source,) = patient.sample(_rows(test, test.before[-1]))
    twins = {item for item, count in Counter(source.items).items() if count > 1}
    tested = epochs[0][small].items
    distinct = set(tested) - twins  # equal elements would look like leaks
    leaked = [distinct.intersection(epoch[1 - small].items) for epoch in epochs]
    if ever := set.union(*leaked):
        harm = (
            f"{len(leaked[0]):,} of the {len(tested):,} elements of {label(test.stage)} are also "
            f"in {label(train.stage)} in its first epoch, and {len(ever):,} within {_EPOCHS}"
        )
    elif named(test.before, "cache") and epochs[0][small].items == epochs[-1][small].items:
        return None  # a cache that was filled in time holds the order still
    else:
        harm = f"Elements of {label(test.stage)} also turn up in {label(train.stage)}"
    return _finding(patient, test, train, harm)


def _rows(cut: Spot, stage: Stage | None = None) -> Stage:
    """Give the single examples of a cut, even if it cuts batches."""
    stage = stage or cut.stage
    if named(until(cut.before[::-1], EXPANDING), *BATCHING):
        return Stage("rows", {}, lambda run: batching.unbatch(run.input()), (stage,))
    return stage


def _finding(patient: Patient, test: Spot, train: Spot, harm: str) -> Finding:
    causes = _causes(patient, test)
    if causes and all(stage.name == "shuffle" for stage in causes):
        why = "shuffle gives each pass another order, with or without a seed"
        steady = [
            Spot((), stage, ()).with_arguments(reshuffle_each_iteration=False).stage
            if stage in causes
            else stage
            for stage in test.before
        ]
        start = f"fixed = {written(steady)}"
    else:
        why = f"{(causes or [test.stage])[0].name} chooses anew on each pass"
        start = f"fixed = {written(test.before)}  # but with nothing random in it"
    parts = dict.fromkeys(written([cut.stage], "fixed") for cut in (test, train))
    return Finding.at(
        test.stage,
        "leaking-split",
        f"{harm}, because {why}. A model is then tested on what it was trained on. "
        "Cut the parts from one fixed order, and shuffle the training part afterwards.",
        f"{start}\n{', '.join(parts)}",
    )
