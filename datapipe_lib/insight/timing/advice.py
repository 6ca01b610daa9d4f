"""Say in words what a profile shows, and what to try next."""

from datapipe_lib.dataset.run import INNER
from datapipe_lib.insight.timing.profile import STARVED, Profile, StageTime

QUICK_CALL = 0.0005  # seconds; a quicker call gains nothing from a thread
_ONLY_PASS_ON = {
    "prefetch": "No stage is slow: handing an element from thread to thread takes longer than "
    "making it, or the computer is busy. Use larger batches, or leave prefetch out.",
    "cache": "No stage is slow: cache only stores and replays elements. If it is in a file, "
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
        return "The training step is well fed: it is the bottleneck, not the pipeline."
    culprit = f"The bottleneck is {profile.bottleneck.label}."
    if not profile.starved:
        return culprit
    share = f"≈{profile.waiting_share:.0%}"
    return f"The training step is starved: it waits for data {share} of the time. {culprit}"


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
        if slow.name in _ONLY_PASS_ON:
            tips.append(_ONLY_PASS_ON[slow.name])
        elif slow.threads and slow.delay > 2 * slow.own and slow.name != "map":
            tips.append(
                f"{slow.name} mostly hands elements from thread to thread. Use it without "
                "threads, or on larger elements, such as batches."
            )
        else:
            tips += _for_reading(slow, later) + _for_computing(slow, later)
        working = [each.name for each in profile.stages if each.name not in ("repeat", "take")]
        if profile.starved and working[-1] != "prefetch":
            step_share = 1 - profile.waiting_share
            place = 0 if step_share > 0.5 else len(tips)
            if step_share > STARVED:
                tips.insert(place, "End with .prefetch(1), to prepare data while the step runs.")
        if any(each.name == "cache" for each in later):
            tips.append("A cache follows the slow stage. Profile .repeat(2) to see a later epoch.")
        elif "cache" not in working and slow.name != "prefetch":
            tips.append(
                "If the data fits in memory, put .cache() after the slow stage and before any "
                "shuffle or random change: only the first epoch then pays for it."
            )
    filling = any(each.name == "shuffle" for each in profile.stages)
    if filling and profile.elements > 1 and profile.first_element_seconds > profile.seconds / 2:
        tips.append(
            "Most of the time passed before the first element, as a shuffle buffer must fill "
            "first. A smaller buffer starts sooner; more steps show the lasting pace."
        )
    return tips


def _readers_of(stage: StageTime, profile: Profile) -> list[StageTime]:
    """The stages that this one's elements go through, the nearest first."""
    return [
        each
        for each in profile.stages
        if len(each.place) < len(stage.place) and stage.place[: len(each.place)] == each.place
    ]


def _for_reading(slow: StageTime, later: list[StageTime]) -> list[str]:
    if "num_parallel_reads" in slow.stage.arguments and INNER not in slow.place:
        return ["Split the data into several files, and read them with num_parallel_reads=4."]
    opener = next((each for each in later if slow.place[len(each.place)] == INNER), None)
    if opener is None:
        return []
    if opener.name == "flat_map":
        return ["Use interleave(..., num_parallel_calls=4) for flat_map, if the order may change."]
    option = "num_parallel_calls" if opener.name == "interleave" else "num_parallel_reads"
    if opener.threads:
        return [f"Read more at once: raise {opener.name}'s {option}, and any cycle_length."]
    return [f"Give {opener.name} {option}=4, so that it waits for several files at once."]


def _for_computing(slow: StageTime, later: list[StageTime]) -> list[str]:
    if slow.name == "interleave":
        return [
            "Threads do not run interleave's function. Do the slow part in the dataset it returns."
        ]
    if slow.name != "map":
        return []
    if slow.own < QUICK_CALL * slow.elements:
        unbatched = any(each.name in ("batch", "padded_batch") for each in later)
        change = "Batch first, and map whole batches" if unbatched else "Give it larger batches"
        threads = " Leave out num_parallel_calls: a thread costs more than such a call."
        return [
            f"{slow.label} makes many quick calls. {change}." + (threads if slow.threads else "")
        ]
    threads = "more threads" if slow.threads else "num_parallel_calls=4"
    return [
        f"Give {slow.label} {threads}. That helps code which waits, or runs in NumPy or Pillow."
    ]
