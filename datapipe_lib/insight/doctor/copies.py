"""Changed copies of a pipeline's stages, to try things out on."""

from collections.abc import Iterable
from dataclasses import replace

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Stage, batching
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.insight.doctor.stages import repeats


def rebuilt(source: Stage, stages: Iterable[Stage]) -> Stage:
    """Chain copies of `stages` onto `source`, to try out a part of a pipeline."""
    for stage in stages:
        source = replace(stage, inputs=(source,), cardinality=UNKNOWN_CARDINALITY)
    return source


def one_epoch(stage: Stage) -> Stage:
    """Give a stage as it would be without any `repeat` that leads to it.

    >>> len(list(dp.Dataset(one_epoch(dp.Dataset.range(3).repeat().map(abs).stage))))
    3
    """
    line = straight_line(stage)
    first = next(filter(repeats, line), None)
    if first is None:
        return stage
    rest = line[line.index(first) :]
    return rebuilt(first.inputs[0], [s for s in rest if s.name not in ("repeat", "cache")])


def unbatched(stage: Stage) -> Stage:
    """Give the single examples in a stage's batches."""
    return Stage("rows", {}, lambda run: batching.unbatch(run.input()), (stage,))
