"""A stage seen in its place: what comes before it, what comes after, and how to write that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from datapipe_lib.dataset import Stage
from datapipe_lib.insight.doctor.writing import with_arguments, written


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
        return written([*self.before, with_arguments(self.stage, **arguments), *self.after])


def spots(stage: Stage, after: tuple[Stage, ...] = ()) -> Iterator[Spot]:
    """Yield every stage of a tree, once for each way in which it is reached from a source."""
    for each in stage.inputs:
        yield from spots(each, (stage, *after))
    if not stage.inputs:
        line = (stage, *after)
        yield from (Spot(line[:i], line[i], line[i + 1 :]) for i in range(len(line)))
