"""Things that should change from epoch to epoch, or with the source, and don't."""

import os
from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.caching import SUFFIX
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import (
    BATCHING,
    EXPANDING,
    SELECTING,
    Spot,
    mixes,
    named,
    repeats,
    reshuffles,
    until,
    written,
)


def cached_randomness(patient: Patient) -> Iterator[Finding]:
    """A cache replays the random choices of the first epoch for ever."""
    for spot in patient.spots("cache"):
        for index, stage in enumerate(spot.before):
            between = spot.before[index + 1 :]
            if named(between, "cache"):
                continue  # an earlier cache is the one to blame
            if patient.reorders(stage):
                if _is_mixed_again(between, spot.after) or named(spot.after, *SELECTING):
                    continue  # a split needs its order frozen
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
    if random.inputs[0].name == "list_files" or len(random.inputs) > 1:
        return written([*spot.before, spot.stage]) + ".shuffle(...)  # and batch after this"
    return spot.moved_before(random)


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


def stale_cache(patient: Patient) -> Iterator[Finding]:
    """A cache file left by another pipeline overrides this one."""
    for spot in patient.spots("cache"):
        name, source = spot.stage.arguments["filename"], spot.before[-1]
        if not name or not os.path.exists(name + SUFFIX):
            continue
        if any(
            mixes(each) or patient.reorders(each) or patient.is_random(each)
            for each in source.walk()
        ):
            continue
        (stored,), (fresh,) = patient.sample(spot.stage), patient.sample(source)
        differing = sum(a != b for a, b in zip(stored.items, fresh.items, strict=False))
        if differing:
            harm = f"{differing:,} of the elements that were compared differ"
        elif stored.whole and fresh.whole and len(stored.items) != len(fresh.items):
            harm = f"it holds {len(stored.items):,} elements, and they give {len(fresh.items):,}"
        else:
            continue
        yield Finding.at(
            spot.stage,
            "stale-cache",
            f"The cache file does not hold what the stages before it give: {harm}. A finished "
            "file is read whatever comes before it. Delete it, and it is written again.",
            f"os.remove({name + SUFFIX!r})",
        )
