"""Find what is silently wrong with a pipeline, from its stages and a bounded sample."""

import warnings
from typing import Any

from datapipe_lib.dataset import stage_of
from datapipe_lib.insight.doctor import files, flow, freezing, mixing, pairing, splitting
from datapipe_lib.insight.doctor.findings import Finding, Report
from datapipe_lib.insight.doctor.patient import Patient

__all__ = ["Finding", "Report", "doctor"]

_CHECKS = [
    flow.used_up_generator,  # first, since a sample would use up what is left of it
    splitting.leaking_split,
    pairing.unpaired_zip,
    mixing.small_buffer,
    mixing.shuffle_after_batch,
    mixing.repeat_before_shuffle,
    mixing.single_element,
    freezing.cached_randomness,
    freezing.frozen_order,
    freezing.stale_cache,
    flow.cache_after_repeat,
    flow.cache_never_fills,
    flow.never_reached,
    flow.gives_nothing,
    flow.discarded_work,
    files.header_in_data,
    files.columns_differ,
    files.missing_values,
    files.byte_order_mark,
    files.empty_file,
    flow.fails,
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
    with warnings.catch_warnings(action="ignore"):  # the findings say it better
        for check in _CHECKS:
            for finding in check(patient):  # a stage that several branches share counts once
                found.setdefault((finding.code, finding.stage, finding.message), finding)
    return Report(sorted(found.values(), key=Finding.urgency))
