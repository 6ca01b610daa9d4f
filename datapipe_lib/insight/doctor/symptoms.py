"""Errors, warnings and lost numbers in the first elements of a dataset."""

from collections.abc import Iterator

from datapipe_lib._helpers.wording import explained
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient


def fails(patient: Patient) -> Iterator[Finding]:
    """Reading the start of a dataset raises an error."""
    for root, beginning in zip(patient.roots, patient.beginnings, strict=True):
        if error := beginning.error:
            yield Finding.at(
                beginning.failed or root,
                "fails",
                f"After {len(beginning.items):,} elements it raises {explained(error)}",
                "list(dataset)  # shows the whole traceback",
            )


def warns(patient: Patient) -> Iterator[Finding]:
    """A stage warns. Python shows that only once, so it is easily missed."""
    for beginning in patient.beginnings:
        first = {(stage, type(each)): each for stage, each in reversed(beginning.warnings)}
        for (stage, kind), warning in first.items():
            if kind is UserWarning:
                fix = "list(dataset.take(500))  # shows the line that warns"
                yield Finding.at(stage, "warns", f"It warns: {warning}", fix)
            elif kind is RuntimeWarning and not all(beginning.items):
                yield Finding.at(
                    stage,
                    "not-a-number",
                    f'NumPy reports "{warning}", and {beginning.items.count(False):,} of the first '
                    f"{len(beginning.items):,} elements hold NaN or infinity. One is enough to "
                    "ruin a model's weights. Keep divisors and logarithms away from 0.",
                    "x / np.maximum(divisor, 1e-7), np.log(np.maximum(x, 1e-7))",
                )
