"""Find what is silently wrong with a pipeline, from its stages and a limited sample.

A check is a function from an `Examination` to its findings. Each topic's checks share a file.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import stage_of
from datapipe_lib.dataset.effects import Expand
from datapipe_lib.insight import global_generators_restored
from datapipe_lib.insight.doctor import caches, files, flow, pairs, shuffling, splits, values
from datapipe_lib.insight.doctor.examination import Examination, Sample, only, shuffles
from datapipe_lib.insight.doctor.report import SEVERITIES, Finding, Report
from datapipe_lib.insight.doctor.splits import fingerprint

__all__ = ["Finding", "Report", "doctor", "fingerprint"]

_Check = Callable[[Examination], Iterable[Finding]]

# These two groups also hold for a dataset that is built inside a function.
_ORDER_CHECKS: list[_Check] = [
    pairs.unpaired_zip,
    caches.cache_after_repeat,
    flow.single_element,
    flow.never_reached,
    flow.discarded_work,
]
_SHUFFLE_CHECKS: list[_Check] = [shuffling.shuffle_after_batch, shuffling.repeat_before_shuffle]

_CHECKS: list[_Check] = [
    flow.used_up_generator,  # first, because a sample would use up the rest of that generator
    flow.fails,
    flow.warns,
    flow.gives_nothing,
    flow.endless_reader,
    splits.shared_examples,
    shuffling.not_shuffled,
    shuffling.frozen_order,
    shuffling.small_buffer,
    *_ORDER_CHECKS,
    *_SHUFFLE_CHECKS,
    caches.cached_randomness,
    caches.stale_cache,
    caches.cache_never_fills,
    caches.cache_inside_function,
    pairs.separate_draws,
    values.functions_of_maps,
    values.scales_differ,
    files.header_in_data,
    files.columns_differ,
    files.missing_values,
    files.blank_rows,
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
    Read dataset 1 to its end: 4 elements.
    No split was compared. To check one, pass all its parts: doctor(train, valid, test).

    Examples are compared by a hash of their values, as they come out and before the last maps.
    Parts whose cut varies are read for three epochs. Real data has duplicates, so parts may share
    2% of the smaller one, or 2 examples, or as many as chance gives in data with little variety.

    A sample ends at 20,000 elements, 200,000 over all stages, or 2 seconds (0.25 once 6 have
    passed). A count from a sample that was cut short says "the first". Some checks read less:

    - Errors and warnings: 500 elements. Pixels and scales: 16 examples.
    - Whether a function is random, and which layers it calls: 64 inputs. Layers are watched with
      `sys.setprofile`, so they are not checked under a profiler.
    - Files: 200 for each reader, and 20,000 rows of them together.
    - Datasets built inside a function: only the order of the stages in the first of them.
    - `small-buffer`: about 4,000 rows from end to end of data in memory, or the start of files.
    """
    if not datasets:
        raise TypeError("doctor: pass one dataset or more, as in doctor(train, test).")
    exam = Examination([stage_of(dataset, "doctor") for dataset in datasets])
    found: dict[tuple[str, str, str], Finding] = {}
    # Warnings are reported as findings instead.
    with warnings.catch_warnings(action="ignore"), global_generators_restored():
        for finding in _examine(exam, _CHECKS):  # a stage that datasets share is reported once
            found.setdefault((finding.code, finding.stage, finding.message), finding)
    read = [_how_much(start, number) for number, start in enumerate(exam.starts, 1)]
    findings = sorted(found.values(), key=lambda finding: list(SEVERITIES).index(finding.code))
    return Report(findings, [" ".join(read), *exam.notes])


def _how_much(start: Sample, number: int) -> str:
    count = counted(len(start.items))
    if start.complete:
        return f"Read dataset {number} to its end: {count}."
    return f"Read {f'the first {count}' if start.items else 'no element'} of dataset {number}."


def _examine(exam: Examination, checks: list[_Check]) -> Iterator[Finding]:
    """Run the checks, and then those that apply to the datasets which functions return."""
    for check in checks:
        yield from check(exam)
    for place in exam.places(Expand):
        applicable = list(_ORDER_CHECKS)
        if set(_SHUFFLE_CHECKS) <= set(checks) and not only(place.after, shuffles):
            applicable += _SHUFFLE_CHECKS
            if place.effect.keeps_order:  # an interleave also mixes the elements
                applicable.append(shuffling.small_buffer)
        for finding in _examine(exam.inside(place.stage), applicable):
            yield replace(finding, fix=f"# in the function of {place.stage.name}\n{finding.fix}")
