"""Find what is silently wrong with a pipeline, from its stages and a bounded sample."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from datapipe_lib.dataset import stage_of
from datapipe_lib.insight.doctor import (
    buffers,
    caches,
    files,
    flow,
    freezing,
    gaps,
    generators,
    headers,
    mixing,
    overlaps,
    pairing,
    scaling,
    splitting,
    symptoms,
    waste,
)
from datapipe_lib.insight.doctor.findings import Finding, Report
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.stages import mixes
from datapipe_lib.insight.restoring import global_generators_restored

__all__ = ["Finding", "Report", "doctor"]

_Check = Callable[[Patient], Iterable[Finding]]

# These two groups also hold for a dataset that is built inside a function.
_ORDER_CHECKS: list[_Check] = [
    pairing.unpaired_zip,
    mixing.single_element,
    caches.cache_after_repeat,
    flow.never_reached,
    waste.discarded_work,
]
_MIXING_CHECKS: list[_Check] = [
    mixing.shuffle_after_batch,
    mixing.shuffle_after_zip_of_batches,
    mixing.repeat_before_shuffle,
]

_CHECKS: list[_Check] = [
    generators.used_up_generator,  # first, since a sample would use up what is left of it
    symptoms.fails,
    symptoms.warns,
    splitting.leaking_split,
    overlaps.overlapping_split,
    overlaps.split_after_repeat,
    freezing.cached_randomness,
    freezing.frozen_order,
    buffers.small_buffer,
    *_ORDER_CHECKS,
    *_MIXING_CHECKS,
    caches.stale_cache,
    caches.cache_never_fills,
    caches.cache_made_anew,
    flow.gives_nothing,
    scaling.constant_column,
    headers.header_in_data,
    headers.columns_differ,
    gaps.missing_values,
    gaps.blank_rows,
    files.byte_order_mark,
    files.empty_file,
]


def doctor(*datasets: Any) -> Report:
    """Examine datasets, and report each fault with its harm and its fix. Nothing is changed.

    Pass the parts of a split together, so that they can be compared.

    >>> shuffled = dp.Dataset.range(100).shuffle(100, seed=1)
    >>> finding, = dp.doctor(shuffled.take(20), shuffled.skip(20)).findings
    >>> finding.code
    'leaking-split'
    >>> dp.doctor(shuffled.batch(32))
    No findings.
    """
    if not datasets:
        raise TypeError("doctor: pass one dataset or more, as in doctor(train, test).")
    patient = Patient([stage_of(dataset, "doctor") for dataset in datasets])
    found: dict[tuple[str, str, str], Finding] = {}
    # The findings say it better than the warnings.
    with warnings.catch_warnings(action="ignore"), global_generators_restored():
        for finding in _examine(patient, _CHECKS):  # a stage that branches share counts once
            found.setdefault((finding.code, finding.stage, finding.message), finding)
    return Report(sorted(found.values(), key=Finding.urgency))


def _examine(patient: Patient, checks: list[_Check]) -> Iterator[Finding]:
    """Run the checks, and then those that apply to the datasets which functions return."""
    for check in checks:
        yield from check(patient)
    for spot in patient.spots("flat_map", "interleave"):
        if not (inner := patient.inside(spot.stage)):
            continue
        applicable = list(_ORDER_CHECKS)
        if set(_MIXING_CHECKS) <= set(checks) and not any(map(mixes, spot.after)):
            applicable += _MIXING_CHECKS
            if spot.stage.name == "flat_map":  # an interleave does some mixing of its own
                applicable.append(buffers.small_buffer)
        for finding in _examine(inner, applicable):
            yield replace(finding, fix=f"# in the function of {spot.stage.name}\n{finding.fix}")
