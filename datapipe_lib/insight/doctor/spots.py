"""A stage seen in its place: what comes before it, what comes after, and how to write that."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Dataset, Stage
from datapipe_lib.dataset.display import label

BATCHING = {"batch", "padded_batch", "bucket_by_sequence_length"}
EXPANDING = {"unbatch", "flat_map", "interleave"}  # each turns one element into several
SELECTING = {"take", "skip", "shard"}  # each chooses elements by their position


@dataclass(frozen=True)
class Spot:
    """One stage on the way from a source to the end of a pipeline.

    >>> spot = list(spots(dp.Dataset.range(9).cache().take(3).stage))[1]
    >>> spot.before, spot.stage, spot.after
    ((<Stage range>,), <Stage cache>, (<Stage take>,))
    """

    before: tuple[Stage, ...]
    stage: Stage
    after: tuple[Stage, ...]

    @property
    def line(self) -> tuple[Stage, ...]:
        return (*self.before, self.stage, *self.after)

    def moved_before(self, other: Stage) -> str:
        """Write the pipeline with this stage just before `other`."""
        rest = [*self.before, *self.after]
        rest.insert(rest.index(other), self.stage)
        return written(rest)

    def moved_after(self, other: Stage) -> str:
        """Write the pipeline with this stage just after `other`."""
        rest = [*self.before, *self.after]
        rest.insert(rest.index(other) + 1, self.stage)
        return written(rest)

    def changed(self, **arguments: Any) -> str:
        """Write the pipeline with other arguments for this stage."""
        return written(self.with_arguments(**arguments).line)

    def with_arguments(self, **arguments: Any) -> "Spot":
        """Give a copy that is written with other arguments. It is for showing, not for running."""
        stage = replace(self.stage, arguments={**self.stage.arguments, **arguments})
        return replace(self, stage=stage)


def spots(stage: Stage, after: tuple[Stage, ...] = ()) -> Iterator[Spot]:
    """Yield every stage of a tree, once for each way in which it is reached from a source."""
    for each in stage.inputs:
        yield from spots(each, (stage, *after))
    if not stage.inputs:
        line = (stage, *after)
        yield from (Spot(line[:i], line[i], line[i + 1 :]) for i in range(len(line)))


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


def rebuilt(source: Stage, stages: Iterable[Stage]) -> Stage:
    """Chain copies of `stages` onto `source`, to try out a part of a pipeline."""
    for stage in stages:
        source = replace(stage, inputs=(source,), cardinality=UNKNOWN_CARDINALITY)
    return source


def written(stages: Iterable[Stage], start: str = "") -> str:
    """Write stages as code. Three dots stand for the user's own data and lambdas.

    >>> written(dp.Dataset.from_tensor_slices([1]).map(lambda x: x).batch(2).stage.walk())
    'Dataset.from_tensor_slices(...).map(lambda ...).batch(2)'
    """
    calls = [start] if start else []
    for stage in stages:
        if len(stage.inputs) > 1:
            head = "Dataset" if stage.name != "concatenate" else "..."
            calls = [head, f"{stage.name}(...)"]
        elif not hasattr(Dataset, stage.name):
            calls = [f"dp.{stage.name}(...)"]
        elif not stage.inputs:
            calls = ["Dataset", label(stage) if stage.name == "range" else f"{stage.name}(...)"]
        elif stage.name == "shuffle" and calls[-1:] == ["list_files(...)"]:
            continue  # list_files adds this shuffle itself
        else:
            calls.append(label(stage).replace("<lambda>", "lambda ..."))
    code = ".".join(calls)
    return (
        code if len(code) <= 80 else "(" + "\n    .".join([".".join(calls[:2]), *calls[2:]]) + ")"
    )
