"""`Stage`, one step of a pipeline. A dataset is a tree of stages, whose leaves are the sources."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from datapipe_lib.dataset.effects import Effect
from datapipe_lib.elements import UNKNOWN, Element

Produce: TypeAlias = Callable[[Any], Iterator[Element]]  # from a `Run` to the elements of a pass

AUTOTUNE = -1  # in place of a number of threads: let the library choose
INFINITE_CARDINALITY = -1  # the cardinality of a stage is its number of elements
UNKNOWN_CARDINALITY = -2

_counting = threading.Lock()  # not kept in the stage, because a lock cannot be pickled


@dataclass(eq=False)
class Memory:
    """What a stage remembers between passes: how many have started, and a cache's elements.

    >>> memory = Memory()
    >>> memory.next_pass(), memory.next_pass()
    (0, 1)
    """

    passes: int = 0
    cached: tuple[Element, ...] | None = None

    def next_pass(self) -> int:
        """Count a pass that is starting, and give its number."""
        with _counting:
            self.passes += 1
            return self.passes - 1


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """One step of a pipeline. `produce` makes the iterator for one pass over the data.

    `name` and `arguments` are only for display. `spec` describes an element, `cardinality` counts
    the elements, and `effect` tells other code what the stage does.

    `produce` opens its inputs with the `Run` that it is given. It may do that at once, but must
    not touch a file or start a thread before the first element is asked for.

    >>> twice = Stage("twice", {}, lambda run: (x for x in run.input() for _ in range(2)),
    ...               inputs=(dp.Dataset.range(2).stage,))
    >>> [int(x) for x in dp.Dataset(twice)]
    [0, 0, 1, 1]
    """

    name: str
    arguments: Mapping[str, Any]
    produce: Produce
    inputs: tuple["Stage", ...] = ()
    spec: Element = UNKNOWN
    cardinality: int = UNKNOWN_CARDINALITY
    memory: Memory = field(default_factory=Memory)
    effect: Effect = field(default_factory=Effect)

    def then(
        self,
        name: str,
        arguments: Mapping[str, Any],
        produce: Produce,
        effect: Effect,
        spec: Element = UNKNOWN,
        cardinality: int = UNKNOWN_CARDINALITY,
    ) -> "Stage":
        """Build a stage that reads this one. If it keeps the values, it keeps their spec too.

        >>> source = dp.Dataset.range(3).stage
        >>> source.then("same", {}, lambda run: run.input(), Effect(keeps_values=True)).spec
        TensorSpec(shape=(), dtype=int64)
        """
        spec = self.spec if effect.keeps_values else spec
        return Stage(name, arguments, produce, (self,), spec, cardinality, effect=effect)

    @property
    def is_endless(self) -> bool:
        """Whether it is certain that a pass never ends, even if the cardinality is unknown.

        >>> endless = dp.Dataset.range(3).repeat().filter(bool)
        >>> endless.stage.is_endless, endless.take(5).stage.is_endless
        (True, False)
        """
        if self.cardinality != UNKNOWN_CARDINALITY:
            return self.cardinality == INFINITE_CARDINALITY
        return self.effect.is_endless([each.is_endless for each in self.inputs])

    @property
    def batch_axes(self) -> int:
        """How many batch axes the stages up to this one have added.

        >>> batches = dp.Dataset.range(9).batch(2)
        >>> batches.map(np.square).stage.batch_axes, batches.unbatch().stage.batch_axes
        (1, 0)
        """
        before = max((each.batch_axes for each in self.inputs), default=0)
        return max(before + self.effect.added_axes, 0)

    @property
    def depth(self) -> int:
        """The number of stages on the longest path from a source to this one.

        >>> dp.Dataset.range(9).batch(2).stage.depth
        2
        """
        level, depth = {self}, 0
        while level:
            level, depth = {each for stage in level for each in stage.inputs}, depth + 1
        return depth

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
    """Give the stages that lead to this one, starting at a source or a stage with several inputs.

    >>> straight_line(dp.Dataset.range(9).batch(2).stage)
    [<Stage range>, <Stage batch>]
    """
    line = [stage]
    while len(line[-1].inputs) == 1:
        line.append(line[-1].inputs[0])
    return line[::-1]


def stage_of(dataset: Any, where: str) -> Stage:
    """Give the last stage of a `dp.Dataset` or a `tf.data.Dataset`, and refuse anything else.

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
