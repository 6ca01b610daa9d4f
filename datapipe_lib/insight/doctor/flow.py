"""Elements that never arrive, passes that never end, and work that is thrown away."""

import os
from collections.abc import Iterator
from itertools import takewhile

from datapipe_lib.dataset import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Stage
from datapipe_lib.dataset.caching import SUFFIX
from datapipe_lib.dataset.display import label
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient, Probe, forget
from datapipe_lib.insight.doctor.spots import Spot, named, repeats, until, written

_STOPPING = ("take", "take_while", "zip")  # each may leave its input unfinished


def is_endless(stage: Stage) -> bool:
    """Say whether a stage never ends, even where a filter has made its cardinality unknown.

    >>> is_endless(dp.Dataset.range(3).repeat().filter(lambda x: x > 0).stage)
    True
    """
    if stage.cardinality != UNKNOWN_CARDINALITY or stage.name in ("take", "take_while"):
        return stage.cardinality == INFINITE_CARDINALITY
    return bool(stage.inputs) and all(map(is_endless, stage.inputs))


def used_up_generator(patient: Patient) -> Iterator[Finding]:
    """The function hands out one and the same iterator, so only the first epoch has data."""
    for spot in patient.spots("from_generator"):
        stage = spot.stage
        if _shares_its_iterator(stage):
            harm = "returns the same iterator on every call"
        else:
            first, second = patient.sample(stage, 2, limit=2000, keep=forget)
            if not (first.items and second.whole and not second.items):
                continue
            harm = f"gave {len(first.items):,} elements on one pass and none on the next"
        patient.untouchable.add(stage)
        if not named(until(spot.after, {"repeat", *_STOPPING}), "cache"):
            yield Finding.at(
                stage,
                "used-up-generator",
                f"The function {harm}, so every epoch after the first is empty. "
                "It must create a new generator each time it is called.",
                "Dataset.from_generator(lambda: (... for ... in ...))  # made inside the function",
            )


def _shares_its_iterator(stage: Stage) -> bool:
    generator, args = stage.arguments["generator"], stage.arguments["args"] or ()
    try:
        return iter(generator(*args)) is iter(generator(*args))
    except Exception:
        return False  # the check that reads the pipeline reports it


def cache_after_repeat(patient: Patient) -> Iterator[Finding]:
    """A cache stores every epoch, and if those never end it fills the memory."""
    for spot in patient.spots("cache"):
        found = [stage for stage in until(spot.before[::-1], _STOPPING) if repeats(stage)]
        if is_endless(spot.before[-1]):
            code = "endless-cache"
            harm = "Its input never ends, so it grows until the memory is full, and is never used"
        elif found and not any(map(patient.is_random, until(spot.before[::-1], {"repeat"}))):
            code = "cached-copies"
            harm = (
                f"It stores all {found[0].arguments['count']:,} epochs, and computes each of them"
            )
        else:
            continue
        fix = spot.moved_before(found[-1]) if found else written([*spot.before, *spot.after])
        yield Finding.at(spot.stage, code, f"{harm}. Cache one epoch, then repeat.", fix)


def cache_never_fills(patient: Patient) -> Iterator[Finding]:
    """No pass reads the cache's input to its end, so nothing is ever kept."""
    readers: dict[Stage, list[Spot]] = {}
    for spot in patient.spots("cache"):
        readers.setdefault(spot.stage, []).append(spot)
    for cache, uses in readers.items():
        name = cache.arguments["filename"]
        if is_endless(cache) or (name and os.path.exists(name + SUFFIX)):
            continue
        stoppers = [_early_stop(patient, spot) for spot in uses]
        if all(stoppers) and (stopper := stoppers[0]):
            yield Finding.at(
                cache,
                "cache-never-fills",
                f"{label(stopper)} stops reading before the end, and an unfinished cache is thrown "
                "away. Every epoch does all the work again. Cache after the stage that stops.",
                uses[0].moved_after(stopper),
            )


def _early_stop(patient: Patient, spot: Spot) -> Stage | None:
    """Find the stage after which this cache is still empty."""
    for stopper in named(spot.after, *_STOPPING):
        way = spot.after[: spot.after.index(stopper)]
        if named(spot.after, "cache") or any(map(repeats, way)):
            return None  # a later cache serves, or the stopper only counts steps
        probe = Probe()
        (sample,) = patient.sample(stopper, keep=forget, probe=probe)
        if probe.look.memory_of(spot.stage).cached is not None:
            return None
        if sample.whole or 0 <= stopper.cardinality < stopper.inputs[0].cardinality:
            return stopper
    return None


def never_reached(patient: Patient) -> Iterator[Finding]:
    """Something waits for its turn behind a dataset that never ends."""
    for spot in patient.spots("concatenate"):
        if is_endless(spot.stage.inputs[0]):
            yield Finding.at(
                spot.stage,
                "never-reached",
                "The first dataset never ends, so no element of the second is ever read.",
                "first.concatenate(second).repeat()",
            )
    for spot in patient.spots("flat_map", "interleave"):
        slots = spot.stage.arguments.get("cycle_length", 1)
        if _blocks(patient, spot.stage):
            count = patient.length(spot.before[-1])
            if count is None or count > slots:
                yield Finding.at(
                    spot.stage,
                    "never-reached",
                    f"The datasets that its function returns never end, so only the first {slots} "
                    f"of {count or 'all'} are ever read. Take the repeat out of the function.",
                    written([*spot.before, spot.stage]) + ".repeat()",
                )


def _blocks(patient: Patient, maker: Stage) -> bool:
    """Say whether a dataset that `maker` made is endless as a whole, not only in a part."""
    made = [stage for stage, each in patient.inner_stages.items() if each is maker]
    parts = {part for stage in made for part in stage.inputs}
    return any(is_endless(stage) for stage in made if stage not in parts)


def gives_nothing(patient: Patient) -> Iterator[Finding]:
    """A dataset is empty, or searches for ever without finding an element."""
    for root, beginning in zip(patient.roots, patient.beginnings, strict=True):
        if beginning.items or not (beginning.whole or beginning.out_of_pulls):
            continue
        for stage in root.walk():
            (sample,) = patient.sample(stage, limit=1, keep=forget)
            hangs = sample.out_of_pulls and stage.name == "filter" and is_endless(stage)
            if sample.items or not (hangs or (sample.whole and beginning.whole)):
                continue
            if stage.inputs or stage.name == "from_generator":
                count = patient.length(stage.inputs[0]) if stage.inputs and not hangs else None
                gets = "" if count is None else f" from the {count:,} elements that it gets"
                harm = "A loop over it would hang" if hangs else "A loop over it never runs"
                spot = next(each for each in patient.all_spots if each.stage is stage)
                advice = "check this stage" if stage.inputs else "is its generator used up?"
                fix = f"{written([*spot.before, stage])}  # {advice}"
                if stage.arguments.get("drop_remainder"):
                    fix = spot.changed(drop_remainder=False)
                yield Finding.at(stage, "gives-nothing", f"It gives nothing{gets}. {harm}.", fix)
            break


def discarded_work(patient: Patient) -> Iterator[Finding]:
    """A function is called on elements that a `shard` then throws away."""
    for spot in patient.spots("shard"):
        shards = spot.stage.arguments["num_shards"]
        way = takewhile(lambda stage: stage.name in ("map", "prefetch"), spot.before[::-1])
        if shards > 1 and (maps := named(way, "map")):
            yield Finding.at(
                spot.stage,
                "discarded-work",
                f"It keeps 1 element in {shards}, but the map before it has worked on all of them. "
                "Shard first.",
                spot.moved_before(maps[-1]),
            )


def fails(patient: Patient) -> Iterator[Finding]:
    """Reading the start of a dataset raises an error."""
    for root, beginning in zip(patient.roots, patient.beginnings, strict=True):
        if error := beginning.error:
            notes = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
            yield Finding.at(
                root,
                "fails",
                f"After {len(beginning.items):,} elements it raises {type(error).__name__}: "
                f"{error}{notes}",
                "list(dataset)  # shows the whole traceback",
            )
