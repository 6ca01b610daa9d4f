"""`Dataset.map`: call a function on each element."""

from collections.abc import Callable, Iterator
from typing import Any

from datapipe_lib.dataset import effects, threads
from datapipe_lib.dataset.calling import SKIPPED, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.elements import Element, to_element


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
