"""Say in words what a profile shows, and what to try next."""

from types import UnionType

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import INNER
from datapipe_lib.insight.timing.profile import STARVED, Profile, StageTime

QUICK_CALL = 0.0005  # seconds; a quicker call gains nothing from a thread
_ONLY_PASS_ON = {
    effects.Prefetch: "No stage is slow: passing an element between threads takes longer than "
    "making it, or the computer is busy. Use larger batches, or leave prefetch out.",
    effects.Cache: "No stage is slow: cache only stores and replays elements. If it is in a file, "
    "keep it in memory or on a quicker disk. Otherwise little is left to gain.",
}


def verdict(profile: Profile) -> str:
    """Name the bottleneck, and say whether the training step is starved.

    >>> verdict(dp.profile(dp.Dataset.range(3)))
    'The bottleneck is range(3).'
    """
    if not profile.elements:
        return "The dataset gave no element."
    if profile.bottleneck is None:
        return "The training step hardly waits for data: it is the bottleneck, not the pipeline."
    cause = f"The bottleneck is {profile.bottleneck.label}."
    if not profile.starved:
        return cause
    share = f"≈{profile.waiting_share:.0%}"
    return f"The training step is starved: it waits for data {share} of the time. {cause}"


def advice(profile: Profile) -> list[str]:
    """List changes that may help, the most promising first.

    >>> advice(dp.profile(dp.Dataset.range(0)))
    ['Look at the counts to see where the elements stop.']
    """
    if not profile.elements:
        more = ", or allow more seconds=" if profile.cut_short else ""
        return [f"Look at the counts to see where the elements stop{more}."]
    slow, tips = profile.bottleneck, []
    if slow:
        later = _readers_of(slow, profile)
        if tip := _ONLY_PASS_ON.get(type(slow.stage.effect)):
            tips.append(tip)
        elif slow.threads and slow.delay > 2 * slow.own and not _has([slow], effects.Map):
            tips.append(
                f"{slow.name} mostly hands elements from thread to thread. Use it without "
                "threads, or on larger elements, such as batches."
            )
        else:
            tips += _for_reading(slow, later) + _for_computing(slow, later)
        working = [e for e in profile.stages if not _has([e], effects.Repeat | effects.Slice)]
        if profile.starved and not _has(working[-1:], effects.Prefetch):
            step_share = 1 - profile.waiting_share
            place = 0 if step_share > 0.5 else len(tips)
            if step_share > STARVED:
                tips.insert(place, "End with .prefetch(1), to prepare data while the step runs.")
        if _has(later, effects.Cache):
            tips.append("A cache follows the slow stage. Profile .repeat(2) to see a later epoch.")
        elif not _has(working, effects.Cache) and not _has([slow], effects.Prefetch):
            tips.append(
                "If the data fits in memory, put .cache() after the slow stage and before any "
                "shuffle or random change: the slow stage then runs only in the first epoch."
            )
    filling = _has(profile.stages, effects.Shuffle)
    if filling and profile.elements > 1 and profile.first_element_seconds > profile.seconds / 2:
        tips.append(
            "Most of the time passed before the first element, as a shuffle buffer must fill "
            "first. A smaller buffer starts sooner; more steps show the usual speed."
        )
    return tips


def _has(stages: list[StageTime], effect: type | UnionType) -> bool:
    return any(isinstance(each.stage.effect, effect) for each in stages)


def _can_use_threads(stage: StageTime, kind: type[effects.ReadFiles | effects.Expand]) -> bool:
    return isinstance(stage.stage.effect, kind) and stage.stage.effect.can_use_threads


def _readers_of(stage: StageTime, profile: Profile) -> list[StageTime]:
    """The stages that this one's elements go through, the nearest first."""
    return [
        each
        for each in profile.stages
        if len(each.place) < len(stage.place) and stage.place[: len(each.place)] == each.place
    ]


def _for_reading(slow: StageTime, later: list[StageTime]) -> list[str]:
    if _can_use_threads(slow, effects.ReadFiles) and INNER not in slow.place:
        return ["Split the data into several files, and read them with num_parallel_reads=4."]
    opener = next((each for each in later if slow.place[len(each.place)] == INNER), None)
    if opener is None:
        return []
    calls_function = _has([opener], effects.Expand)
    if calls_function and not _can_use_threads(opener, effects.Expand):
        return ["Use interleave(..., num_parallel_calls=4) for flat_map, if the order may change."]
    option = "num_parallel_calls" if calls_function else "num_parallel_reads"
    if opener.threads:
        return [f"Read more at once: raise {opener.name}'s {option}, and any cycle_length."]
    return [f"Give {opener.name} {option}=4, so that it waits for several files at once."]


def _for_computing(slow: StageTime, later: list[StageTime]) -> list[str]:
    if _can_use_threads(slow, effects.Expand):
        return [
            "Threads do not run interleave's function. Do the slow part in the dataset it returns."
        ]
    if not _has([slow], effects.Map):
        return []
    if slow.own < QUICK_CALL * slow.elements:
        unbatched = _has(later, effects.Batch)
        change = "Batch first, and map whole batches" if unbatched else "Give it larger batches"
        threads = " Leave out num_parallel_calls: a thread costs more than such a call."
        return [
            f"{slow.label} makes many quick calls. {change}." + (threads if slow.threads else "")
        ]
    threads = "more threads" if slow.threads else "num_parallel_calls=4"
    return [
        f"Give {slow.label} {threads}. That helps code which waits, or runs in NumPy or Pillow."
    ]
