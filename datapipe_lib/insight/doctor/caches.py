"""Caches that store too much, nothing at all, old data or random results."""

import os
from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.effects import Cache, Expand, ReadFiles, Repeat, Slice
from datapipe_lib.insight.doctor.examination import (
    Examination,
    Place,
    Sampler,
    batches,
    expands,
    matches,
    nothing,
    only,
    repeats,
    reshuffles,
    shuffles,
    stops_early,
    until,
)
from datapipe_lib.insight.doctor.report import Finding, as_code


def cached_randomness(exam: Examination) -> Iterator[Finding]:
    """A cache gives the random choices of the first epoch in every epoch."""
    for place in (each for each in exam.all_places if matches(each.stage, Cache)):
        for index, stage in enumerate(place.before):
            between = place.before[index + 1 :]
            if only(between, Cache):
                continue  # the earlier cache is reported
            if exam.reorders(stage):
                if _is_shuffled_again(between, place.after) or _is_split(exam, place, stage):
                    continue
                harm = f"the order that {stage.name} chose in the first"
            elif exam.is_random(stage):
                harm = f"the random results that {stage.name} gave in the first"
            else:
                continue
            yield Finding.at(
                place.stage,
                "cached-randomness",
                f"Every epoch repeats {harm}, because nothing before a cache runs again. "
                "Cache what never changes, and do the random work after it.",
                _cache_first(place, stage),
            )
            break


def _is_split(exam: Examination, cache: Place, shuffle: Stage) -> bool:
    """A split needs a fixed order. The checks of splits say whether it has one."""
    users = sum(shuffle in root.walk() for root in exam.roots)
    return bool(only(cache.path if users > 1 else cache.after, Slice))


def _is_shuffled_again(between: tuple[Stage, ...], after: tuple[Stage, ...]) -> bool:
    """Say whether single elements, and not only whole batches, are reshuffled later."""
    batched = False
    for stage in (*between, *after):
        batched = batches(stage) or (batched and not expands(stage))
        if stage in after and reshuffles(stage) and not batched:
            return True
    return False


def _cache_first(cache: Place, random: Stage) -> str:
    if not random.inputs:
        return as_code([*cache.before, *cache.after])
    between = cache.before[cache.before.index(random) + 1 :]
    if shuffles(random) and only(between, ReadFiles, Expand):  # caching file names saves nothing
        if later := only(between, reshuffles):
            return as_code(cache.moved(later[0]))
    elif len(random.inputs) == 1 and not (shuffles(random) and only(between, Slice)):
        return as_code(cache.moved(random))
    return as_code([*cache.before, cache.stage]) + ".shuffle(...)  # and batch after this"


def cache_after_repeat(exam: Examination) -> Iterator[Finding]:
    """A cache stores every epoch, and if those never end it fills the memory."""
    for place in exam.places(Cache):
        earlier = until(place.before[::-1], stops_early)
        found = only(earlier, repeats)
        if place.before[-1].is_endless or any(map(exam.builds_endless, earlier)):
            code = "endless-cache"
            harm = "Its input never ends, so it grows until the memory is full, and is never used"
        elif found and not any(map(exam.is_random, until(place.before[::-1], Repeat))):
            code = "cached-copies"
            harm = f"It stores every epoch of {label(found[0])}, and computes each of them"
        else:
            continue
        fix = as_code(place.moved(found[-1]) if found else [*place.before, *place.after])
        yield Finding.at(place.stage, code, f"{harm}. Cache one epoch, then repeat.", fix)


def cache_never_fills(exam: Examination) -> Iterator[Finding]:
    """No pass reads the cache's input to its end, so nothing is ever stored."""
    places = exam.places(Cache)
    for cache in dict.fromkeys(place.stage for place in places):
        its_uses = [place for place in places if place.stage is cache]
        if cache.is_endless or _has_file(its_uses[0]):
            continue
        stoppers = [_early_stop(exam, place) for place in its_uses]
        if all(stoppers) and (stopper := stoppers[0]):
            yield Finding.at(
                cache,
                "cache-never-fills",
                f"{label(stopper)} stops reading before the end, and an unfinished cache is thrown "
                "away. Every epoch does all the work again. Cache after the stage that stops.",
                as_code(its_uses[0].moved(stopper, behind=True)),
            )


def _has_file(cache: Place) -> bool:
    return bool(cache.effect.path) and os.path.exists(cache.effect.path)


def _early_stop(exam: Examination, cache: Place) -> Stage | None:
    """Find the stage after whose pass this cache is still empty."""
    for stopper in only(cache.after, stops_early):
        if only(cache.after, Cache) or only(cache.after[: cache.after.index(stopper)], repeats):
            return None  # a later cache is used, or the stopper only counts steps
        sampler = Sampler()
        sample = exam.sample(stopper, keep=nothing, sampler=sampler)
        if sampler.dry_run.memory_of(cache.stage).cached is not None:
            return None
        is_shorter = 0 <= stopper.cardinality < stopper.inputs[0].cardinality
        if sample.complete or (is_shorter and not expands(stopper)):
            return stopper
    return None


def cache_inside_function(exam: Examination) -> Iterator[Finding]:
    """A function builds a cache, so each call starts with an empty one."""
    for place in exam.places(Expand):
        built = exam.built_by(place.stage)
        caches = [each for each in built if each.effect == Cache(path=None)]
        if not caches or only(built, repeats) or only(place.after, Cache):
            continue
        again = exam.sample(place.stage, 1, nothing)
        if again.items and again.inner.keys().isdisjoint(caches):
            yield Finding.at(
                caches[0],
                "cache-never-fills",
                f"The function of {place.stage.name} makes a new, empty cache on every call, so "
                "every epoch does all the work again. Take the cache out of the function.",
                as_code([*place.before, place.stage]) + ".cache()",
            )


def stale_cache(exam: Examination) -> Iterator[Finding]:
    """A cache file that another pipeline wrote is read in place of this pipeline's data."""
    for place in filter(_has_file, exam.places(Cache)):
        source = place.before[-1]
        if only(source.walk(), shuffles, exam.reorders, exam.is_random):
            continue
        stored, fresh = exam.sample(place.stage), exam.sample(source)
        if differing := sum(a != b for a, b in zip(stored.items, fresh.items, strict=False)):
            harm = f"{differing:,} of the elements that were compared differ"
        elif stored.complete and fresh.complete and len(stored.items) != len(fresh.items):
            harm = f"it holds {len(stored.items):,} elements, and they give {len(fresh.items):,}"
        else:
            continue
        yield Finding.at(
            place.stage,
            "stale-cache",
            f"The cache file does not hold what the stages before it give: {harm}. A finished "
            "file is read whatever comes before it. Delete it, and it is written again.",
            f"os.remove({place.effect.path!r})",
        )
