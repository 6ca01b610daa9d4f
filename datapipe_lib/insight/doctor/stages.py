"""Questions about stages that need no sample."""

from collections.abc import Container, Iterable

from datapipe_lib.dataset import Stage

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
