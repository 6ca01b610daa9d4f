"""`repeat`, `flat_map` and `interleave`: read several passes or datasets as one stream."""

from collections.abc import Callable, Iterator
from itertools import chain, cycle
from typing import Any

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.dataset import effects, threads
from datapipe_lib.dataset.mapping import SKIPPED, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, INFINITE_CARDINALITY, Stage, stage_of
from datapipe_lib.elements import Element

DEFAULT_CYCLE_LENGTH = 4  # TensorFlow takes the number of cores, so its order varies by machine


def repeat_for_ever(passes: Iterator[Iterator[Element]]) -> Iterator[Element]:
    """Give one pass after another. An empty pass ends it, because it would otherwise hang.

    >>> "".join(repeat_for_ever(map(iter, ["ab", "ba", "", "never"])))
    'abba'
    """
    for elements in passes:
        empty = True
        for element in elements:
            empty = False
            yield element
        if empty:
            return


def repeat_stage(source: Stage, count: Any) -> Stage:
    """Build `Dataset.repeat`."""
    count = -1 if count is None else integer("repeat", "count", count)
    count = None if count < 0 else count

    def later_passes(run: Run) -> Iterator[Iterator[Element]]:
        started = 1
        while started != count:
            yield run.input()
            started += 1
        # TensorFlow opens one more pass than it reads, which moves any shuffle upstream on to
        # its next order. The exceptions are a repeat of 1, and one directly after a shuffle.
        if count > 1 and not isinstance(source.effect, effects.Shuffle):
            run.input()

    def produce(run: Run) -> Iterator[Element]:
        if count == 0:
            return iter(())
        passes = chain([run.input()], later_passes(run))
        return repeat_for_ever(passes) if count is None else chain.from_iterable(passes)

    effect, length = effects.Repeat(count=count), _repeated_length(source.cardinality, count)
    return source.then("repeat", {"count": count}, produce, effect, cardinality=length)


def _repeated_length(length: int, count: int | None) -> int:
    """Count the elements of `count` passes. `None` means for ever.

    >>> _repeated_length(5, 2), _repeated_length(5, None), _repeated_length(0, None)
    (10, -1, 0)
    """
    if length == 0 or count == 0:
        return 0
    if count is None:
        return INFINITE_CARDINALITY
    return length if length < 0 else length * count


def flat_map_stage(source: Stage, function: Callable[..., Any]) -> Stage:
    """Build `Dataset.flat_map`."""
    user = _dataset_maker("flat_map", function, source)
    return source.then(
        "flat_map",
        {"map_func": function},
        lambda run: chain.from_iterable(_inner_passes(run, user)),
        effects.Expand(function=function),
    )


def interleave(
    inputs: Iterator[Iterator[Element]], cycle_length: int, block_length: int
) -> Iterator[Element]:
    """Keep `cycle_length` inputs open, and take `block_length` elements from each in turn.

    An input is known to have ended only when a read finds nothing. Its slot then stays empty
    until its next turn.

    >>> "".join(interleave(map(iter, ["aaa", "b", "cc"]), cycle_length=2, block_length=1))
    'abaacc'
    """
    slots: dict[int, Iterator[Element]] = {}
    for turn in cycle(range(cycle_length)):
        if turn not in slots:
            opened = next(inputs, None)
            if opened is None:
                if not slots:
                    return
                continue
            slots[turn] = opened
        for _ in range(block_length):
            try:
                element = next(slots[turn])
            except StopIteration:
                del slots[turn]
                break
            yield element


def interleave_stage(
    source: Stage,
    function: Callable[..., Any],
    cycle_length: Any,
    block_length: Any,
    num_parallel_calls: Any,
) -> Stage:
    """Build `Dataset.interleave`."""
    user = _dataset_maker("interleave", function, source)
    slots = threads.tunable("interleave", "cycle_length", cycle_length)
    slots = DEFAULT_CYCLE_LENGTH if slots is None or slots == AUTOTUNE else slots
    block = optional_integer("interleave", "block_length", block_length, minimum=1) or 1
    workers = threads.tunable("interleave", "num_parallel_calls", num_parallel_calls)
    return source.then(
        "interleave",
        {
            "map_func": function,
            "cycle_length": slots,
            "block_length": block,
            "num_parallel_calls": workers,
        },
        lambda run: interleaved(run, _inner_passes(run, user), slots, block, workers),
        effects.Expand(
            function=function, cycle_length=slots, can_use_threads=True, keeps_order=slots == 1
        ),
    )


def interleaved(
    run: Run, inputs: Iterator[Iterator[Element]], slots: int, block: int, workers: int | None
) -> Iterator[Element]:
    """Interleave `inputs`. With `workers`, threads read ahead in them and in those next in line."""
    if workers is not None:
        on_thread = run.threads(slots if workers == AUTOTUNE else workers)
        started = (threads.read_ahead(elements, block, on_thread) for elements in inputs)
        inputs = threads.look_ahead(started, slots)
    return interleave(inputs, slots, block)


def _dataset_maker(where: str, function: Callable[..., Any], source: Stage) -> UserFunction:
    context = f"the result of {where}'s function"
    return UserFunction(where, function, source.spec, lambda made: stage_of(made, context))


def _inner_passes(run: Run, user: UserFunction) -> Iterator[Iterator[Element]]:
    make = user.during(run)
    stages = (make(each) for each in enumerate(run.input()))
    return (run.inner(stage) for stage in stages if stage is not SKIPPED)
