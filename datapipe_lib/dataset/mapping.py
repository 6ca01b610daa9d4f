"""`map` and `scan`: call a function on each element."""

from collections.abc import Callable, Iterator
from typing import Any

from datapipe_lib.dataset import effects, threads
from datapipe_lib.dataset.calling import SKIPPED, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.elements import UNKNOWN, Element, frozen, map_structure, to_element
from datapipe_lib.elements.values import to_leaf


def map_stage(source: Stage, function: Callable[..., Any], num_parallel_calls: Any) -> Stage:
    """Build `Dataset.map`."""
    user = UserFunction("map", function, source.spec, to_element)
    workers = threads.tunable("map", "num_parallel_calls", num_parallel_calls)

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
    effect = effects.Map(function=function, threads=workers)
    return source.then("map", arguments, produce, effect, cardinality=source.cardinality)


def scan_stage(source: Stage, initial_state: Any, function: Callable[..., Any]) -> Stage:
    """Build `Dataset.scan`."""
    user = UserFunction("scan", function, UNKNOWN, _state_and_output)
    first_state = frozen(map_structure(to_leaf, initial_state))

    def scan(run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        step, state = user.during(run), frozen(first_state)
        for number, element in enumerate(elements):
            if (result := step((number, (state, element)))) is not SKIPPED:
                state, output = result
                yield output

    arguments = {"initial_state": first_state, "scan_func": function}
    return source.then(
        "scan",
        arguments,
        lambda run: scan(run, run.input()),
        effects.Orderly(),
        cardinality=source.cardinality,
    )


def _state_and_output(result: Any) -> Element:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError(f"the function must return (new_state, output), not {result!r:.60}.")
    return to_element(result)
