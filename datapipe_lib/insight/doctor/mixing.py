"""Shuffles that stand in the wrong place."""

from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import flatten
from datapipe_lib.insight.doctor.copies import one_epoch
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
    until,
)
from datapipe_lib.insight.doctor.writing import call, with_arguments, written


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
            yield Finding.at(
                spot.stage,
                "shuffle-after-batch",
                f"It comes after {batch.name}, so it moves whole batches. Every epoch has the "
                "same batches, each made of neighbours in the source. Shuffle first.",
                _shuffled_first(spot, batch, patient.length(batch.inputs[0])),
            )


def shuffle_after_zip_of_batches(patient: Patient) -> Iterator[Finding]:
    """The same, where features and labels are batched apart and then zipped."""
    for spot in patient.spots("shuffle"):
        join, *steps = straight_line(spot.before[-1])
        if join.name != "zip" or named((*steps, *spot.after), *BATCHING, *EXPANDING):
            continue
        sides = [until(straight_line(side)[::-1], EXPANDING) for side in join.inputs]
        batches = [named(side, *BATCHING) for side in sides]
        if all(batches) and mixes(spot.stage) and not any(map(patient.reorders, join.walk())):
            yield Finding.at(
                spot.stage,
                "shuffle-after-batch",
                "The sides of the zip are batches, so it moves whole batches. Every epoch has the "
                "same batches, each made of neighbours in the source. Zip, shuffle, then batch.",
                f"Dataset.zip(features, labels).{call(spot.stage)}.{call(batches[0][0])}",
            )


def _shuffled_first(spot: Spot, batch: Stage, length: int | None) -> str:
    """Move the shuffle before the batch, and any cache along with it, which would freeze it."""
    shuffle = with_arguments(spot.stage, buffer_size=length) if length else spot.stage
    place = spot.before.index(batch)
    between = spot.before[place:]
    others = [stage for stage in between if stage.name != "cache"]
    return written([*spot.before[:place], *named(between, "cache"), shuffle, *others, *spot.after])


def repeat_before_shuffle(patient: Patient) -> Iterator[Finding]:
    """The buffer holds the end of one epoch and the start of the next."""
    for spot in patient.spots("shuffle"):
        found = list(filter(repeats, until(spot.before[::-1], ())))
        if not found or not mixes(spot.stage) or found[0].inputs[0].cardinality == 1:
            continue
        if named(until(spot.before[::-1], {"repeat"}), *BATCHING):
            continue  # each batch is an honest sample already
        if _repeats_file_names(found[0]) and found[0] is not spot.before[-1]:
            continue  # the usual way to keep several readers busy across epochs
        harm = "an element can come again before all have come once"
        (epoch,) = patient.sample(one_epoch(spot.before[-1]))
        (first,) = patient.sample(spot.stage, limit=max(len(epoch.items), 1))
        missed = len(set(epoch.items) - set(first.items))
        if epoch.whole and 0 < missed < len(set(epoch.items)):
            harm = f"the first {len(epoch.items):,} elements leave out {missed:,} of your data"
        rest = [stage for stage in spot.before if stage is not found[0]]
        yield Finding.at(
            spot.stage,
            "repeat-before-shuffle",
            f"It comes after repeat, so the epochs blur: {harm}. Shuffle first, then repeat.",
            written([*rest, spot.stage, found[0], *spot.after]),
        )


def _repeats_file_names(repeat: Stage) -> bool:
    source, *steps = straight_line(repeat.inputs[0])
    return source.name == "list_files" and steps == named(steps, "shuffle", *SELECTING)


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
