"""Questions about stages that need no sample, and copies of them to try things out on."""

from collections.abc import Container, Iterable
from dataclasses import replace

from datapipe_lib.dataset import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Stage, batching
from datapipe_lib.dataset.stage import straight_line

BATCHING = {"batch", "padded_batch", "bucket_by_sequence_length"}
EXPANDING = {"unbatch", "flat_map", "interleave"}  # each turns one element into several
SELECTING = {"take", "skip", "shard"}  # each chooses elements by their position


def named(stages: Iterable[Stage], *names: str) -> list[Stage]:
    """Pick out the stages that have one of these names."""
    return [stage for stage in stages if stage.name in names]


def until(stages: Iterable[Stage], names: Container[str]) -> list[Stage]:
    """Give the stages up to, and without, the first that has one of these names or joins inputs."""
    kept = []
    for stage in stages:
        if stage.name in names or len(stage.inputs) > 1:
            break
        kept.append(stage)
    return kept


def reshuffles(stage: Stage) -> bool:
    """Say whether a stage is a shuffle that gives another order on every pass."""
    return mixes(stage) and stage.arguments["reshuffle_each_iteration"]


def mixes(stage: Stage) -> bool:
    """Say whether a stage is a shuffle that can change the order at all."""
    return (
        stage.name == "shuffle"
        and stage.arguments["buffer_size"] != 1
        and stage.cardinality not in (0, 1)
    )


def repeats(stage: Stage) -> bool:
    """Say whether a stage gives several passes of its input."""
    return stage.name == "repeat" and stage.arguments["count"] not in (0, 1)


def is_endless(stage: Stage) -> bool:
    """Say whether a stage never ends, even where a filter has made its cardinality unknown.

    >>> is_endless(dp.Dataset.range(3).repeat().filter(lambda x: x > 0).stage)
    True
    """
    if stage.cardinality != UNKNOWN_CARDINALITY or stage.name in ("take", "take_while"):
        return stage.cardinality == INFINITE_CARDINALITY
    return bool(stage.inputs) and all(map(is_endless, stage.inputs))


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
