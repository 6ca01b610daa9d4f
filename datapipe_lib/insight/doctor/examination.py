"""How the checks examine a pipeline: by what its stages declare, and by limited samples."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, DryRun, Observer, Run, Stage, batching
from datapipe_lib.dataset.effects import (
    Cache,
    Effect,
    Expand,
    Filter,
    Generate,
    Map,
    Merge,
    Orderly,
    Prefetch,
    Repeat,
    Shuffle,
    Zip,
)
from datapipe_lib.dataset.fingerprint import digest
from datapipe_lib.dataset.run import INNER
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element, flatten, frozen

# What stages declare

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
    return list(takewhile(lambda each: len(each.inputs) < 2 and not matches(each, *kinds), stages))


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


def filters(stage: Stage) -> bool:
    """Say whether a stage drops the elements that a function refuses."""
    return isinstance(stage.effect, Filter) and stage.effect.predicate is not None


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


# Changed copies of stages, to try out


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


# Samples

MOST_ELEMENTS = 20_000  # in one sample
MOST_SECONDS = 2.0  # for one sample, and an eighth of that once three times as long has passed
FEW = 64  # elements, where a few show enough
_START = 500  # elements in which errors and warnings are looked for
_MOST_STEPS = 200_000  # elements of all stages together, in one sample
_MOST_INNER_STAGES = 200


def nothing(element: Element) -> None:
    """Keep nothing of an element, for a sample that only counts."""


def _is_finite(element: Element) -> bool:
    arrays = [leaf for leaf in flatten(element) if isinstance(leaf, np.ndarray | np.generic)]
    return all(np.isfinite(array).all() for array in arrays if array.dtype.kind == "f")


@dataclass
class Sample:
    """What one pass gave. It is `complete` if the pass reached its end."""

    items: list[Any] = field(default_factory=list)
    complete: bool = False
    out_of_steps: bool = False
    error: Exception | None = None
    failed: Stage | None = None  # the stage that raised the error
    warnings: list[tuple[Stage, Warning | str]] = field(default_factory=list)
    inner: dict[Stage, Stage] = field(default_factory=dict)  # from a built stage to its builder


class Sampler(Observer):
    """A dry run with a time limit. Its samples follow one another, as real passes would.

    >>> Sampler().read(dp.Dataset.range(9).stage, limit=2, keep=int, seconds=60).items
    [0, 1]
    """

    def __init__(self) -> None:
        self.dry_run = DryRun(self)

    def read(
        self, stage: Stage, limit: int, keep: Callable[[Element], Any], seconds: float
    ) -> Sample:
        """Read up to `limit` elements of the next pass, and store only `keep(element)`."""
        sample, dry_run = Sample(), self.dry_run
        self._sample, self._deadline = sample, time.monotonic() + seconds
        dry_run.allow(_MOST_STEPS)
        with (
            warnings.catch_warnings(record=True, action="always") as self._caught,
            closing(dry_run.at(stage)) as elements,
        ):
            try:
                sample.items.extend(map(keep, islice(elements, limit)))
            except Exception as error:
                sample.error = error
        sample.complete = not (dry_run.cut_short or sample.error or len(sample.items) == limit)
        sample.out_of_steps = dry_run.cut_short and dry_run.budget != 0
        return sample

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        outer = run
        while INNER in outer.place and outer.parent:
            outer = outer.parent
        if outer is not run and len(self._sample.inner) < _MOST_INNER_STAGES:
            self._sample.inner[run.stage] = outer.stage
        try:
            for element in elements:
                if self._caught:  # the first stage to give an element after a warning caused it
                    self._sample.warnings += [(outer.stage, each.message) for each in self._caught]
                    self._caught.clear()
                if time.monotonic() > self._deadline:
                    self.dry_run.budget = 0
                yield element
        except Exception:
            self._sample.failed = self._sample.failed or outer.stage
            raise


class Examination:
    """The last stages of the datasets, and what has been measured about them so far.

    >>> exam = Examination([dp.Dataset.range(3).repeat().stage])
    >>> sample = exam.sample(exam.roots[0], limit=4, keep=int)
    >>> sample.items, sample.complete
    ([0, 1, 2, 0], False)
    """

    def __init__(self, roots: list[Stage]) -> None:
        self.roots = roots
        self.all_places = [place for root in roots for place in places(root)]
        self.single_use: set[Stage] = set()  # sources that a sample would use up
        self.notes: list[str] = []  # what was compared, for the report
        self._started = time.monotonic()
        self._compared: dict[tuple[Stage, int], list[Sample]] = {}
        self._lengths: dict[Stage, int | None] = {}

    def places(self, *kinds: Kind) -> list[Place]:
        """Give each use of a stage of these kinds, with one of the paths that lead to it."""
        found: dict[tuple[Stage, ...], Place] = {}
        for place in self.all_places:
            if matches(place.stage, *kinds):
                found.setdefault((place.stage, *place.after), place)
        return list(found.values())

    def sample(
        self,
        stage: Stage,
        limit: int = MOST_ELEMENTS,
        keep: Callable[[Element], Any] = digest,
        sampler: Sampler | None = None,
    ) -> Sample:
        """Read up to `limit` elements, and store only `keep(element)`. Nothing is changed."""
        if not self.single_use.isdisjoint(stage.walk()):
            return Sample()
        is_late = time.monotonic() - self._started > 3 * MOST_SECONDS
        return (sampler or Sampler()).read(stage, limit, keep, MOST_SECONDS / (8 if is_late else 1))

    def two_passes(
        self, stage: Stage, limit: int = MOST_ELEMENTS, keep: Callable[[Element], Any] = digest
    ) -> list[Sample]:
        """Sample the next pass of a stage, and the one after it."""
        sampler = Sampler()
        return [self.sample(stage, limit, keep, sampler) for _ in range(2)]

    def some_elements(self, stage: Stage, limit: int = FEW) -> list[Element]:
        """Give a few elements of a stage, without waiting for a shuffle buffer to fill."""
        source, *steps = straight_line(stage)
        unshuffled = rebuilt(source, [each for each in steps if not matches(each, Shuffle)])
        return self.sample(unshuffled, limit, frozen).items

    @cached_property
    def starts(self) -> list[Sample]:
        """The start of each dataset. Its items say whether each element is finite."""
        sampler = Sampler()
        return [self.sample(root, _START, _is_finite, sampler) for root in self.roots]

    @cached_property
    def inner_stages(self) -> dict[Stage, Stage]:
        """The stages that were built during those starts, each with the stage that built it."""
        return {stage: outer for start in self.starts for stage, outer in start.inner.items()}

    def built_by(self, outer: Stage) -> list[Stage]:
        """Give the stages of the datasets that a stage's function returned, last stages first."""
        return [stage for stage, each in self.inner_stages.items() if each is outer]

    def builds_endless(self, outer: Stage) -> bool:
        """Say whether a dataset that a stage's function returned never ends."""
        built = self.built_by(outer)
        inputs = {each for stage in built for each in stage.inputs}
        return any(stage.is_endless for stage in built if stage not in inputs)

    def inside(self, outer: Stage) -> "Examination":
        """Begin to examine the first dataset that a stage's function returned."""
        inner = Examination(self.built_by(outer)[:1])
        inner.single_use, inner._started = self.single_use, self._started
        return inner

    def length(self, stage: Stage) -> int | None:
        """Count a stage's elements, if it knows their number or a sample reaches the end."""
        if stage.cardinality >= 0:
            return stage.cardinality
        if stage not in self._lengths and not stage.is_endless:
            sample = self.sample(stage, keep=nothing)
            self._lengths[stage] = len(sample.items) if sample.complete else None
        return self._lengths.get(stage)

    @cached_property
    def sizes(self) -> dict[Stage, float]:
        """The number of examples in one epoch of each dataset. It is infinite if it is unknown."""
        lengths = {root: self.length(examples(one_epoch(selection(root)))) for root in self.roots}
        return {root: np.inf if length is None else length for root, length in lengths.items()}

    @cached_property
    def training_roots(self) -> list[Stage]:
        """The dataset that is clearly the largest. Or else those that are shuffled or repeated."""
        if len(self.roots) > 1:
            *_, second, largest = sorted(self.roots, key=self.sizes.__getitem__)
            if self.sizes[largest] > 1.4 * self.sizes[second]:
                return [largest]
        shuffled = [root for root in self.roots if only(root.walk(), shuffles)]
        return shuffled or [root for root in self.roots if only(root.walk(), repeats)][:1]

    def is_random(self, stage: Stage) -> bool:
        """Say whether a user's code gives other results for the same input on another pass."""
        is_unknown = type(stage.effect) in (Effect, Orderly) and len(stage.inputs) < 2
        if not (is_unknown or matches(stage, Map, Expand, Generate, filters)):
            return False
        first, second = self._on_the_same_input(stage, 4 * FEW)
        return bool(first and second) and first != second

    def reorders(self, stage: Stage) -> bool:
        """Say whether a stage gives the same elements in another order on every pass."""
        effect = stage.effect
        if isinstance(effect, Merge):
            return effect.reshuffles
        if (effect.keeps_order and not isinstance(effect, Expand)) or not self.is_random(stage):
            return reshuffles(stage)
        first, second = self._on_the_same_input(stage, MOST_ELEMENTS)
        return not set(first).isdisjoint(second)

    def _on_the_same_input(self, stage: Stage, limit: int) -> tuple[list[bytes], list[bytes]]:
        if (stage, limit) not in self._compared:
            alone = stage
            if stage.inputs:
                alone = rebuilt(source_of(self.some_elements(stage.inputs[0])), [stage])
            self._compared[stage, limit] = self.two_passes(alone, limit)
        first, second = self._compared[stage, limit]
        if first.complete and second.complete:
            return first.items, second.items
        shared = min(len(first.items), len(second.items))  # the time limit may have ended one
        return first.items[:shared], second.items[:shared]
