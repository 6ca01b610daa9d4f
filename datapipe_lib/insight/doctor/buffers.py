"""Shuffle buffers that are too small for the order of the data."""

from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.insight.doctor.clumping import describe_clumps, single_values
from datapipe_lib.insight.doctor.copies import one_epoch, rebuilt, unbatched
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.miniature import miniature
from datapipe_lib.insight.doctor.patient import MOST_ELEMENTS, Patient
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import BATCHING, EXPANDING, mixes, named, until

_MINIATURE_LENGTH = 4_000


def small_buffer(patient: Patient) -> Iterator[Finding]:
    """The data is ordered, and the buffer too small to hide that."""
    for spot in patient.spots("shuffle"):
        size = spot.stage.arguments["buffer_size"]
        if size is None or any(map(mixes, until(spot.after, BATCHING | EXPANDING))):
            continue  # the last of several shuffles is judged for all
        length = patient.length(one_epoch(spot.before[-1]))
        if length is not None and 2 * size >= length:
            continue
        if harm := _clumps(patient, spot, length):
            total = "many more" if length is None else f"{length:,}"
            wider = length or max(10 * size, 5 * MOST_ELEMENTS)
            fix = spot.changed(buffer_size=wider)
            if named(spot.after, "zip"):  # a wider buffer on one side would unpair them
                fix = f"Dataset.zip(...).shuffle({wider})  # in place of the shuffles before it"
            yield Finding.at(
                spot.stage,
                "small-buffer",
                f"The buffer holds {size:,} of {total} elements, which arrive in order. After it, "
                f"{harm}. Enlarge the buffer, or mix the data before it is stored or read.",
                fix,
            )


def _clumps(patient: Patient, spot: Spot, length: int | None) -> str | None:
    batches = named(spot.after, "batch", "padded_batch")
    group = max(batches[0].arguments["batch_size"], 8) if batches else 32
    scale = length // _MINIATURE_LENGTH if length and length > MOST_ELEMENTS else 1
    small = miniature(spot.stage, scale) if scale > 1 else None
    limit = min(length or MOST_ELEMENTS, MOST_ELEMENTS)
    examples = _what_the_model_gets(small or spot.stage, spot.after)
    (sample,) = patient.sample(examples, limit=limit, keep=single_values)
    harm = describe_clumps(sample.items, group, is_all=bool(small) or len(sample.items) == length)
    return f"{harm} (tried on 1 element in {scale:,})" if harm and small else harm


def _what_the_model_gets(shuffle: Stage, after: tuple[Stage, ...]) -> Stage:
    """Follow the elements through later functions, which may be where the label first shows."""
    steps = named(until(after, EXPANDING | {"enumerate", "window"}), "map", *BATCHING)
    last = rebuilt(shuffle, steps)
    return unbatched(last) if named(steps, *BATCHING) else last
