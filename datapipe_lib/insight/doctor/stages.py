"""What the stages of a pipeline tell without running, and changed copies of them to try out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Stage, batching
from datapipe_lib.dataset.effects import Cache, Effect, Expand, Map, Prefetch, Repeat, Shuffle, Zip
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element, frozen

Kind: TypeAlias = type[Effect] | Callable[[Stage], bool]  # a class of effects, or a test


def matches(stage: Stage, *kinds: Kind) -> bool:
    """Say whether a stage is of one of these kinds."""
    return any(
        isinstance(stage.effect, kind) if isinstance(kind, type) else kind(stage) for kind in kinds
    )


def only(stages: Iterable[Stage], *kinds: Kind) -> list[Stage]:
    """Give the stages that are of one of these kinds."""
    return [stage for stage in stages if matches(stage, *kinds)]


def until(stages: Iterable[Stage], *kinds: Kind) -> list[Stage]:
    """Give the stages before the first one that is of these kinds, or has several inputs."""
    kept = []
    for stage in stages:
        if matches(stage, *kinds) or len(stage.inputs) > 1:
            break
        kept.append(stage)
    return kept


def batches(stage: Stage) -> bool:
    """Say whether a stage adds a batch axis."""
    return stage.effect.added_axes > 0


def expands(stage: Stage) -> bool:
    """Say whether a stage may turn one element into several. One that declares nothing may."""
    effect = stage.effect
    return isinstance(effect, Expand) or effect.added_axes < 0 or type(effect) is Effect


def stops_early(stage: Stage) -> bool:
    """Say whether a stage may end before it has read all of its input."""
    return stage.effect.can_end_early or isinstance(stage.effect, Zip)


def shuffles(stage: Stage) -> bool:
    """Say whether a stage is a shuffle that can change the order at all."""
    effect = stage.effect
    return (
        isinstance(effect, Shuffle) and effect.buffer_size != 1 and stage.cardinality not in (0, 1)
    )


def reshuffles(stage: Stage) -> bool:
    """Say whether a stage is a shuffle that gives another order on every pass."""
    return isinstance(stage.effect, Shuffle) and stage.effect.reshuffles and shuffles(stage)


def repeats(stage: Stage) -> bool:
    """Say whether a stage gives several passes of its input."""
    return isinstance(stage.effect, Repeat) and stage.effect.count not in (0, 1)


@dataclass(frozen=True)
class Place:
    """One stage, with the stages before and after it on a path from a source to the end.

    >>> place = list(places(dp.Dataset.range(9).cache().take(3).stage))[1]
    >>> place.before, place.stage, place.after
    ((<Stage range>,), <Stage cache>, (<Stage take>,))
    """

    before: tuple[Stage, ...]
    stage: Stage
    after: tuple[Stage, ...]

    @property
    def path(self) -> tuple[Stage, ...]:
        return (*self.before, self.stage, *self.after)

    @property
    def effect(self) -> Any:
        return self.stage.effect

    def moved(self, other: Stage, behind: bool = False) -> list[Stage]:
        """Give the path with this stage just before `other`, or just behind it."""
        rest = [*self.before, *self.after]
        rest.insert(rest.index(other) + behind, self.stage)
        return rest


def places(stage: Stage, after: tuple[Stage, ...] = ()) -> Iterator[Place]:
    """Yield every stage of a tree, once for each path that it is on."""
    for each in stage.inputs:
        yield from places(each, (stage, *after))
    if not stage.inputs:
        path = (stage, *after)
        yield from (Place(path[:i], path[i], path[i + 1 :]) for i in range(len(path)))


def rebuilt(source: Stage, stages: Iterable[Stage]) -> Stage:
    """Chain copies of `stages` onto `source`."""
    for stage in stages:
        source = replace(stage, inputs=(source,), cardinality=UNKNOWN_CARDINALITY)
    return source


def one_epoch(stage: Stage) -> Stage:
    """Give a stage as it would be without any `repeat` that leads to it.

    >>> len(list(dp.Dataset(one_epoch(dp.Dataset.range(3).repeat().map(abs).stage))))
    3
    """
    line = straight_line(stage)
    if not (found := only(line, repeats)):
        return stage
    rest = line[line.index(found[0]) :]
    return rebuilt(found[0].inputs[0], [each for each in rest if not matches(each, Repeat, Cache)])


def selection(stage: Stage) -> Stage:
    """Go back to the stage that decides which examples a dataset holds.

    >>> selection(dp.Dataset.range(9).take(4).shuffle(4).batch(2).stage)
    <Stage take>
    """
    while matches(stage, Map, Shuffle, Repeat, Cache, Prefetch) or stage.effect.added_axes:
        stage = stage.inputs[0]
    return stage


def examples(stage: Stage) -> Stage:
    """Give the single examples of a stage, also if it gives batches."""
    if not stage.batch_axes:
        return stage
    return Stage("examples", {}, lambda run: batching.unbatch(run.input()), (stage,))


def source_of(elements: list[Element]) -> Stage:
    """Build a source that gives these elements."""
    return Stage("elements", {}, lambda run: map(frozen, elements))
