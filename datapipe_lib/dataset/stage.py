"""One step of a recipe. A dataset is a tree of these, with its sources as the leaves."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from datapipe_lib.dataset.cardinality import UNKNOWN_CARDINALITY
from datapipe_lib.elements import UNKNOWN, Element

if TYPE_CHECKING:
    from datapipe_lib.dataset.run import Run

AUTOTUNE = -1  # not a number of threads, but a request to choose one
BATCHING = {"batch", "padded_batch", "bucket_by_sequence_length"}  # the stages that add an axis

_counting = threading.Lock()  # not kept in the recipe, which has to survive pickling


@dataclass(eq=False)
class Memory:
    """All that a stage remembers from one pass to the next.

    >>> memory = Memory()
    >>> memory.next_pass(), memory.next_pass()
    (0, 1)
    """

    passes: int = 0
    cached: tuple[Element, ...] | None = None

    def next_pass(self) -> int:
        """Claim the number of the pass that is starting."""
        with _counting:
            self.passes += 1
            return self.passes - 1


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """A name, its arguments, its inputs, and `produce`, which makes the iterator for one pass.

    `produce` reaches its inputs only through the `Run` that it is given. It may open them at
    once, but touches no file and starts no thread until an element is asked for.

    >>> twice = Stage("twice", {}, lambda run: (x for x in run.input() for _ in range(2)),
    ...               inputs=(dp.Dataset.range(2).stage,))
    >>> [int(x) for x in dp.Dataset(twice)]
    [0, 0, 1, 1]
    """

    name: str
    arguments: Mapping[str, Any]
    produce: Callable[["Run"], Iterator[Element]]
    inputs: tuple["Stage", ...] = ()
    spec: Element = UNKNOWN
    cardinality: int = UNKNOWN_CARDINALITY
    memory: Memory = field(default_factory=Memory)

    def walk(self) -> Iterator["Stage"]:
        """Yield every stage of the tree, inputs before the stages that read them.

        >>> [stage.name for stage in dp.Dataset.range(9).batch(2).stage.walk()]
        ['range', 'batch']
        """
        for each in self.inputs:
            yield from each.walk()
        yield self

    def __repr__(self) -> str:
        return f"<Stage {self.name}>"


def straight_line(stage: Stage) -> list[Stage]:
    """Give the stages that lead to this one, from a source or a join.

    >>> straight_line(dp.Dataset.range(9).batch(2).stage)
    [<Stage range>, <Stage batch>]
    """
    line = [stage]
    while len(line[-1].inputs) == 1:
        line.append(line[-1].inputs[0])
    return line[::-1]


def stage_of(dataset: Any, where: str) -> Stage:
    """Give the last stage of a dataset, in either spelling, or say that it is no dataset.

    >>> stage_of([1, 2], "zip")
    Traceback (most recent call last):
    TypeError: zip: expected a Dataset, but got [1, 2]. Make one with ...
    """
    stage = getattr(dataset, "stage", None)
    if not isinstance(stage, Stage):
        raise TypeError(
            f"{where}: expected a Dataset, but got {dataset!r:.60}. "
            "Make one with Dataset.from_tensor_slices(values)."
        )
    return stage
