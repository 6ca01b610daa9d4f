"""Generator functions that can be read only once."""

from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.keeping import forget
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.stages import named, until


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
        if not named(until(spot.after, {"repeat", "take", "take_while"}), "cache"):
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
