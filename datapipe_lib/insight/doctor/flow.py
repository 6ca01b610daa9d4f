"""Elements that never arrive."""

from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.insight.doctor.copies import one_epoch
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.keeping import forget
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import named
from datapipe_lib.insight.doctor.writing import written


def never_reached(patient: Patient) -> Iterator[Finding]:
    """Something waits for its turn behind a dataset that never ends."""
    for spot in patient.spots("concatenate"):
        if spot.stage.inputs[0].is_endless:
            yield Finding.at(
                spot.stage,
                "never-reached",
                "The first dataset never ends, so no element of the second is ever read.",
                "first.concatenate(second).repeat()",
            )
    for spot in patient.spots("flat_map", "interleave"):
        slots = spot.stage.arguments.get("cycle_length", 1)
        if patient.makes_endless(spot.stage):
            count = patient.length(spot.before[-1])
            if count is None or count > slots:
                yield Finding.at(
                    spot.stage,
                    "never-reached",
                    f"The datasets that its function returns never end, so only the first {slots} "
                    f"of {count or 'all'} are ever read. Take the repeat out of the function.",
                    written([*spot.before, spot.stage]) + ".repeat()",
                )


def gives_nothing(patient: Patient) -> Iterator[Finding]:
    """A dataset is empty, or searches for ever without finding an element."""
    for root, beginning in zip(patient.roots, patient.beginnings, strict=True):
        if beginning.items or beginning.error:
            continue
        if beginning.whole:
            stage = next((each for each in root.walk() if _is_empty(patient, each)), None)
        else:
            filters = named(root.walk(), "filter")
            stage = next((each for each in filters if _searches_for_ever(patient, each)), None)
        if stage and (stage.inputs or stage.name == "from_generator"):
            count = patient.length(stage.inputs[0]) if stage.inputs else None
            gets = "" if count is None else f" from the {count:,} elements that it gets"
            harm = "A loop over it never runs" if beginning.whole else "A loop over it would hang"
            fix = _refilled(next(spot for spot in patient.all_spots if spot.stage is stage))
            yield Finding.at(stage, "gives-nothing", f"It gives nothing{gets}. {harm}.", fix)


def _is_empty(patient: Patient, stage: Stage) -> bool:
    (sample,) = patient.sample(stage, limit=1, keep=forget)
    return sample.whole


def _searches_for_ever(patient: Patient, stage: Stage) -> bool:
    if not stage.is_endless or any(map(patient.is_random, stage.walk())):
        return False
    (sample,) = patient.sample(one_epoch(stage), limit=1, keep=forget)
    return sample.whole or sample.out_of_pulls


def _refilled(spot: Spot) -> str:
    if spot.stage.arguments.get("drop_remainder"):
        return spot.changed(drop_remainder=False)
    if spot.stage.name == "ignore_errors":
        return f"list({written(spot.before)})  # shows the error that is being ignored"
    advice = "check this stage" if spot.before else "is its generator used up?"
    return f"{written([*spot.before, spot.stage])}  # {advice}"
