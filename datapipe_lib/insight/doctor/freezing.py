"""Things that should change from epoch to epoch, and don't."""

from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import (
    BATCHING,
    EXPANDING,
    SELECTING,
    mixes,
    named,
    repeats,
    reshuffles,
    until,
)
from datapipe_lib.insight.doctor.writing import written


def cached_randomness(patient: Patient) -> Iterator[Finding]:
    """A cache replays the random choices of the first epoch for ever."""
    for spot in patient.ways("cache"):
        for index, stage in enumerate(spot.before):
            between = spot.before[index + 1 :]
            if named(between, "cache"):
                continue  # an earlier cache is the one to blame
            if patient.reorders(stage):
                if _is_mixed_again(between, spot.after) or _serves_a_split(patient, spot, stage):
                    continue
                harm = f"the order that {stage.name} chose in the first"
            elif patient.is_random(stage):
                harm = f"the random results that {stage.name} gave in the first"
            else:
                continue
            yield Finding.at(
                spot.stage,
                "cached-randomness",
                f"Every epoch repeats {harm}, because nothing before a cache runs again. "
                "Cache what never changes, and do the random work after it.",
                _unfrozen(spot, stage),
            )
            break


def _serves_a_split(patient: Patient, cache: Spot, shuffle: Stage) -> bool:
    """A split needs its order frozen. Whether that works is for `leaking_split` to say."""
    users = sum(shuffle in root.walk() for root in patient.roots)
    return bool(named(cache.line if users > 1 else cache.after, *SELECTING))


def _is_mixed_again(between: tuple[Stage, ...], after: tuple[Stage, ...]) -> bool:
    """Say whether single elements, and not only whole batches, are reshuffled later."""
    batched = False
    for stage in (*between, *after):
        batched = stage.name in BATCHING or (batched and stage.name not in EXPANDING)
        if stage in after and reshuffles(stage) and not batched:
            return True
    return False


def _unfrozen(spot: Spot, random: Stage) -> str:
    if not random.inputs:
        return written([*spot.before, *spot.after])
    between = spot.before[spot.before.index(random) + 1 :]
    reads_files = any("filenames" in stage.arguments for stage in between)
    if mixes(random) and (reads_files or random.inputs[0].name == "list_files"):
        # Caching the names of files saves nothing.
        if later := list(filter(reshuffles, between)):
            return spot.moved_before(later[0])
    elif len(random.inputs) == 1 and not (mixes(random) and named(between, *SELECTING)):
        return spot.moved_before(random)
    return written([*spot.before, spot.stage]) + ".shuffle(...)  # and batch after this"


def frozen_order(patient: Patient) -> Iterator[Finding]:
    """Reshuffling is switched off, though several epochs follow and nothing is split."""
    for spot in patient.spots("shuffle"):
        if (
            mixes(spot.stage)
            and not reshuffles(spot.stage)
            and any(map(repeats, until(spot.after, SELECTING | {"enumerate", "filter"})))
            and not any(map(reshuffles, spot.line))
        ):
            yield Finding.at(
                spot.stage,
                "frozen-order",
                "With reshuffle_each_iteration=False, every epoch of the repeat after it has the "
                "same order, and so the same batches.",
                spot.changed(reshuffle_each_iteration=True),
            )
