"""Build the stages that call a user's function on each element."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from datapipe_lib.arguments import whole_number
from datapipe_lib.dataset import chaining, threads
from datapipe_lib.dataset.calling import SKIPPED, UserFunction, truth_value
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage, stage_of
from datapipe_lib.elements import Element, to_element

DEFAULT_CYCLE_LENGTH = 4  # TensorFlow takes the number of cores, so its order varies by machine


def tunable(where: str, name: str, value: Any) -> int | None:
    """Check an argument that is a positive number, `AUTOTUNE`, or `None` for its default.

    >>> tunable("map", "num_parallel_calls", dp.AUTOTUNE)
    -1
    """
    if value is None:
        return None
    number = whole_number(where, name, value)
    return number if number == AUTOTUNE else whole_number(where, name, number, minimum=1)


def map_stage(source: Stage, function: Callable[..., Any], num_parallel_calls: Any) -> Stage:
    """Build `Dataset.map`."""
    user = UserFunction("map", function, source.spec, to_element)
    workers = tunable("map", "num_parallel_calls", num_parallel_calls)

    def produce(run: Run) -> Iterator[Element]:
        call, numbered = user.during(run), enumerate(run.input())
        if workers is None:
            results: Iterator[Element] = (call(each) for each in numbered)
        elif workers == AUTOTUNE:
            results = threads.tuned_map(call, numbered, run.threads(threads.AUTOTUNE_THREADS))
        else:
            results = threads.parallel_map(call, numbered, workers, run.threads(workers))
        return (each for each in results if each is not SKIPPED) if run.on_error else results

    arguments = {"map_func": function, "num_parallel_calls": workers}
    return Stage("map", arguments, produce, (source,), cardinality=source.cardinality)


def filter_stage(source: Stage, predicate: Callable[..., Any]) -> Stage:
    """Build `Dataset.filter`."""
    user = UserFunction("filter", predicate, source.spec, truth_value)

    def produce(run: Run) -> Iterator[Element]:
        keeps = user.during(run)
        return (each[1] for each in enumerate(run.input()) if keeps(each) is True)

    return Stage("filter", {"predicate": predicate}, produce, (source,), source.spec)


def take_while_stage(source: Stage, predicate: Callable[..., Any]) -> Stage:
    """Build `Dataset.take_while`."""
    user = UserFunction("take_while", predicate, source.spec, truth_value)

    def take_while(run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        holds = user.during(run)
        for number, element in enumerate(elements):
            verdict = holds((number, element))
            if verdict is False:
                return
            if verdict is True:
                yield element

    return Stage(
        "take_while",
        {"predicate": predicate},
        lambda run: take_while(run, run.input()),
        (source,),
        source.spec,
    )


def flat_map_stage(source: Stage, function: Callable[..., Any]) -> Stage:
    """Build `Dataset.flat_map`."""
    user = _dataset_maker("flat_map", function, source)
    return Stage(
        "flat_map",
        {"map_func": function},
        lambda run: chain.from_iterable(_inner_passes(run, user)),
        (source,),
    )


def interleave_stage(
    source: Stage,
    function: Callable[..., Any],
    cycle_length: Any,
    block_length: Any,
    num_parallel_calls: Any,
) -> Stage:
    """Build `Dataset.interleave`."""
    user = _dataset_maker("interleave", function, source)
    cycle = tunable("interleave", "cycle_length", cycle_length)
    cycle = DEFAULT_CYCLE_LENGTH if cycle is None or cycle == AUTOTUNE else cycle
    block = 1 if block_length is None else block_length
    block = whole_number("interleave", "block_length", block, minimum=1)
    workers = tunable("interleave", "num_parallel_calls", num_parallel_calls)
    return Stage(
        "interleave",
        {
            "map_func": function,
            "cycle_length": cycle,
            "block_length": block,
            "num_parallel_calls": workers,
        },
        lambda run: interleaved(run, _inner_passes(run, user), cycle, block, workers),
        (source,),
    )


def interleaved(
    run: Run, inputs: Iterator[Iterator[Element]], cycle: int, block: int, workers: int | None
) -> Iterator[Element]:
    """Interleave `inputs`. With `workers`, threads read ahead in them and in those next in line."""
    if workers is not None:
        on_thread = run.threads(cycle if workers == AUTOTUNE else workers)
        started = (threads.read_ahead(elements, block, on_thread) for elements in inputs)
        inputs = threads.look_ahead(started, cycle)
    return chaining.interleave(inputs, cycle, block)


def _dataset_maker(where: str, function: Callable[..., Any], source: Stage) -> UserFunction:
    context = f"the result of {where}'s function"
    return UserFunction(where, function, source.spec, lambda made: stage_of(made, context))


def _inner_passes(run: Run, user: UserFunction) -> Iterator[Iterator[Element]]:
    make = user.during(run)
    stages = (make(each) for each in enumerate(run.input()))
    return (run.inner(stage) for stage in stages if stage is not SKIPPED)
