"""What a stage does to the elements of its input.

Every `Stage` declares one effect. The player, the profiler, the doctor and the fast paths read
that declaration, so they understand a new stage without knowing its name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from datapipe_lib.elements import Element

if TYPE_CHECKING:
    from datapipe_lib.formats.csv.columns import Layout


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The properties that every stage has. The defaults promise nothing, so they fit any stage.

    >>> batch = dp.Dataset.range(9).batch(2).stage.effect
    >>> batch.keeps_order, batch.added_axes, batch.size
    (True, 1, 2)
    """

    keeps_values: bool = False  # each output is one of the inputs, unchanged
    keeps_order: bool = False
    drops_elements: bool = True  # it may leave some inputs out
    can_end_early: bool = True  # it may end although its input is endless
    uses_positions_only: bool = False  # it chooses elements without reading or storing them
    added_axes: int = 0  # 1 if it adds a batch axis, and -1 if it removes one

    def is_endless(self, endless_inputs: Sequence[bool]) -> bool:
        """Say whether the stage never ends, given which of its inputs never end."""
        return any(endless_inputs) and not self.can_end_early


@dataclass(frozen=True, kw_only=True)
class Orderly(Effect):
    """The usual case: the stage reads all of its input, in order, and loses none of it."""

    keeps_order: bool = True
    drops_elements: bool = False
    can_end_early: bool = False


# Sources


@dataclass(frozen=True, kw_only=True)
class InMemory(Orderly):
    """Gives values that it already holds, so reading them has no side effect."""

    arrays: Element = None  # set if the elements are the rows of these arrays
    is_window: bool = False


@dataclass(frozen=True, kw_only=True)
class Generate(Effect):
    """Gives what a user's generator function yields."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ReadFiles(Orderly):
    """Gives the contents of `paths`. If those are `None`, its input gives the paths."""

    paths: Sequence[str] | None = None
    can_use_threads: bool = False  # it takes `num_parallel_reads`
    in_blocks: Any = None  # a stage that gives the same rows many at a time, as dicts of arrays


@dataclass(frozen=True, kw_only=True)
class ReadLines(ReadFiles):
    """Gives one element for each line of text files."""

    compression: str
    skips_header: bool = False  # it leaves out the first line of each file


@dataclass(frozen=True, kw_only=True)
class ReadCsv(ReadLines):
    """Splits each line into columns, which it takes by position."""

    layout: "Layout"
    names: Sequence[str] = ()  # set if it gives the columns names
    guesses_defaults: bool = False  # it chose the dtypes, and the values for empty fields


# Stages that call a function


@dataclass(frozen=True, kw_only=True)
class Map(Orderly):
    """Gives one result for each element."""

    function: Callable[..., Any]
    threads: int | None = None


@dataclass(frozen=True, kw_only=True)
class Expand(Orderly):
    """Turns each element into a dataset, and reads `cycle_length` of them in turn."""

    function: Callable[..., Any]
    cycle_length: int = 1
    can_use_threads: bool = False  # it takes `num_parallel_calls`


# Stages that pass elements on unchanged


@dataclass(frozen=True, kw_only=True)
class Filter(Orderly):
    """Drops the elements that `predicate` refuses or, without one, those that it chooses to."""

    predicate: Callable[..., Any] | None = None
    keeps_values: bool = True
    drops_elements: bool = True


@dataclass(frozen=True, kw_only=True)
class Slice(Filter):
    """Keeps the elements at the positions `start:stop:step`."""

    start: int = 0
    stop: int | None = None
    step: int = 1
    uses_positions_only: bool = True


@dataclass(frozen=True, kw_only=True)
class Repeat(Orderly):
    """Reads its input `count` times, or for ever if that is `None`."""

    count: int | None
    is_implicit: bool = False  # a reader added it by default
    keeps_values: bool = True
    uses_positions_only: bool = True


@dataclass(frozen=True, kw_only=True)
class Shuffle(Orderly):
    """Gives a random element of its buffer. A `buffer_size` of `None` holds everything."""

    buffer_size: int | None
    seed: int | None
    reshuffles: bool  # each pass has a new order
    keeps_values: bool = True
    keeps_order: bool = False
    uses_positions_only: bool = True


@dataclass(frozen=True, kw_only=True)
class Cache(Orderly):
    """Stores its first complete pass, in the file at `path` or in memory, and gives it again."""

    path: str | None = None
    keeps_values: bool = True


@dataclass(frozen=True, kw_only=True)
class Prefetch(Orderly):
    """Has a thread keep `depth` elements ready."""

    depth: int
    keeps_values: bool = True


# Stages that group elements


@dataclass(frozen=True, kw_only=True)
class Batch(Orderly):
    """Stacks `size` elements into one. `None` means that the size varies."""

    size: int | None
    pads: bool = False  # its elements may differ in length
    added_axes: int = 1


@dataclass(frozen=True, kw_only=True)
class Window(Orderly):
    """Gives small datasets of `size` elements, `stride` apart, one at every `shift`-th element."""

    size: int
    shift: int
    stride: int


# Stages with several inputs


@dataclass(frozen=True, kw_only=True)
class Zip(Orderly):
    """Joins one element of each input, until the first input ends."""

    def is_endless(self, endless_inputs: Sequence[bool]) -> bool:
        return all(endless_inputs)


@dataclass(frozen=True, kw_only=True)
class Merge(Orderly):
    """Gives the elements of all inputs as one stream: in turn, or at random by `weights`."""

    weights: Sequence[float] | None = None
    reshuffles: bool = False  # each pass makes new choices
    ends_with_first: bool = False  # it ends when any input does
    keeps_values: bool = True

    def is_endless(self, endless_inputs: Sequence[bool]) -> bool:
        weights = self.weights or [1] * len(endless_inputs)
        read = [each for each, weight in zip(endless_inputs, weights, strict=True) if weight]
        return all(read) if self.ends_with_first else any(read)
