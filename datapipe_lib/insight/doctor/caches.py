"""Caches that store too much, nothing at all, or the wrong thing."""

import os
from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.caching import SUFFIX
from datapipe_lib.dataset.display import label
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.keeping import forget
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.probe import Probe
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import mixes, named, repeats, until
from datapipe_lib.insight.doctor.writing import written

_STOPPING = ("take", "take_while", "zip")  # each may leave its input unfinished


def cache_after_repeat(patient: Patient) -> Iterator[Finding]:
    """A cache stores every epoch, and if those never end it fills the memory."""
    for spot in patient.spots("cache"):
        way = until(spot.before[::-1], _STOPPING)
        found = list(filter(repeats, way))
        if spot.before[-1].is_endless or any(map(patient.makes_endless, way)):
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
        if cache.is_endless or (name and os.path.exists(name + SUFFIX)):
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
        if probe.dry_run.memory_of(spot.stage).cached is not None:
            return None
        if sample.whole or 0 <= stopper.cardinality < stopper.inputs[0].cardinality:
            return stopper
    return None


def cache_made_anew(patient: Patient) -> Iterator[Finding]:
    """A cache is built inside a function, so each call starts with an empty one."""
    for spot in patient.spots("flat_map", "interleave"):
        made = patient.made_by(spot.stage)
        caches = [each for each in named(made, "cache") if not each.arguments["filename"]]
        if not caches or any(map(repeats, made)) or named(spot.after, "cache"):
            continue
        again = Probe()
        (sample,) = patient.sample(spot.stage, limit=1, keep=forget, probe=again)
        if sample.items and again.inner.keys().isdisjoint(caches):
            yield Finding.at(
                caches[0],
                "cache-never-fills",
                f"The function of {spot.stage.name} makes a new, empty cache on every call, so "
                "every epoch does all the work again. Take the cache out of the function.",
                written([*spot.before, spot.stage]) + ".cache()",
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
