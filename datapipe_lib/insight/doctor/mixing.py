"""Shuffles that mix less than they seem to."""

from collections.abc import Iterator
from typing import Any

from datapipe_lib.dataset import Stage, batching
from datapipe_lib.elements import flatten
from datapipe_lib.insight.doctor.clumping import describe_clumps, single_values
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import MOST_ELEMENTS, Patient
from datapipe_lib.insight.doctor.spots import (
    BATCHING,
    EXPANDING,
    Spot,
    mixes,
    named,
    rebuilt,
    repeats,
    until,
    written,
)


def small_buffer(patient: Patient) -> Iterator[Finding]:
    """The data is ordered, and the buffer too small to hide that."""
    for spot in patient.spots("shuffle"):
        size = spot.stage.arguments["buffer_size"]
        if size is None or any(map(mixes, until(spot.after, BATCHING | EXPANDING))):
            continue  # the last of several shuffles is judged for all
        length = patient.length(_one_epoch(spot))
        if length is not None and 2 * size >= length:
            continue
        batches = named(spot.after, "batch", "padded_batch")
        group = max(batches[0].arguments["batch_size"], 8) if batches else 32
        rows, is_all = _what_the_model_gets(patient, spot, length)
        if harm := describe_clumps(rows, group, is_all):
            total = "many more" if length is None else f"{length:,}"
            yield Finding.at(
                spot.stage,
                "small-buffer",
                f"The buffer holds {size:,} of {total} elements, which arrive in order. After it, "
                f"{harm}. Enlarge the buffer, or mix the data before it is stored or read.",
                spot.changed(buffer_size=length or max(10 * size, 5 * MOST_ELEMENTS)),
            )


def _one_epoch(spot: Spot) -> Stage:
    """Give the input of a stage, without any `repeat` that comes before it."""
    straight = until(spot.before[::-1], ())[::-1]
    first = next((stage for stage in straight if repeats(stage)), None)
    if first is None:
        return spot.before[-1]
    rest = straight[straight.index(first) :]
    return rebuilt(first.inputs[0], [s for s in rest if s.name not in ("repeat", "cache")])


def _what_the_model_gets(
    patient: Patient, spot: Spot, length: int | None
) -> tuple[list[dict[str, Any]], bool]:
    """Follow the elements through later functions, which may be where the label first shows."""
    steps = named(until(spot.after, EXPANDING | {"enumerate", "window"}), "map", *BATCHING)
    last = rebuilt(spot.stage, steps)
    if named(steps, *BATCHING):
        last = Stage("rows", {}, lambda run: batching.unbatch(run.input()), (last,))
    limit = min(length or MOST_ELEMENTS, MOST_ELEMENTS)
    (sample,) = patient.sample(last, limit=limit, keep=single_values)
    return sample.items, len(sample.items) == length


def shuffle_after_batch(patient: Patient) -> Iterator[Finding]:
    """Whole batches change places, and their members never do."""
    for spot in patient.spots("shuffle"):
        batches = named(until(spot.before[::-1], EXPANDING), *BATCHING)
        if not batches or not mixes(spot.stage) or batches[0].arguments.get("batch_size") == 1:
            continue
        batch = batches[0]
        mixed_before = any(mixes(each) or patient.reorders(each) for each in batch.walk())
        # A later batch means that this one only cut a series into examples.
        if not mixed_before and not named(spot.after, *BATCHING):
            length = patient.length(batch.inputs[0])
            wider = spot.with_arguments(buffer_size=length) if length else spot
            yield Finding.at(
                spot.stage,
                "shuffle-after-batch",
                f"It comes after {batch.name}, so it moves whole batches. Every epoch has the "
                "same batches, each made of neighbours in the source. Shuffle first.",
                wider.moved_before(batch),
            )


def repeat_before_shuffle(patient: Patient) -> Iterator[Finding]:
    """The buffer holds the end of one epoch and the start of the next."""
    for spot in patient.spots("shuffle"):
        found = [stage for stage in until(spot.before[::-1], ()) if repeats(stage)]
        if not found or not mixes(spot.stage) or found[0].inputs[0].cardinality == 1:
            continue
        if named(until(spot.before[::-1], {"repeat"}), *BATCHING):
            continue  # each batch is an honest sample already
        harm = "an element can come again before all have come once"
        (epoch,) = patient.sample(_one_epoch(spot))
        (first,) = patient.sample(spot.stage, limit=max(len(epoch.items), 1))
        if epoch.whole and 0 < len(set(first.items) & set(epoch.items)) < len(set(epoch.items)):
            missed = len(set(epoch.items) - set(first.items))
            harm = f"the first {len(epoch.items):,} elements leave out {missed:,} of your data"
        repeat = next(each for each in patient.spots("repeat") if each.line == spot.line)
        yield Finding.at(
            spot.stage,
            "repeat-before-shuffle",
            f"It comes after repeat, so the epochs blur: {harm}. Shuffle first, then repeat.",
            repeat.moved_after(spot.stage),
        )


def single_element(patient: Patient) -> Iterator[Finding]:
    """`from_tensors` was written for `from_tensor_slices`."""
    for spot in patient.spots("from_tensors"):
        sizes = {
            getattr(leaf, "shape", ())[:1] for leaf in flatten(spot.stage.arguments["tensors"])
        }
        rows = sizes.pop() if len(sizes) == 1 else ()
        users = [
            stage
            for stage in named(until(spot.after, EXPANDING), "shuffle", *BATCHING)
            if stage.arguments.get("batch_size") != 1 and stage.inputs[0].cardinality == 1
        ]
        if users and rows and rows[0] > 1:
            yield Finding.at(
                spot.stage,
                "single-element",
                f"This dataset is one element that holds all {rows[0]:,} rows, so {users[0].name} "
                "has nothing to work with. from_tensor_slices gives one element for each row.",
                written(spot.line).replace("from_tensors", "from_tensor_slices"),
            )
