"""`map` and `scan`: call a function on each element."""

from collections.abc import Callable, Iterator
from typing import Any

from datapipe_lib.dataset import effects, threads
from datapipe_lib.dataset.calling import SKIPPED, Numbered, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.elements import (
    STRING,
    UNKNOWN,
    Element,
    flatten,
    frozen,
    map_structure,
    to_element,
)
from datapipe_lib.elements.values import to_leaf


def map_stage(source: Stage, function: Callable[..., Any], num_parallel_calls: Any) -> Stage:
    """Build `Dataset.map`."""
    user = UserFunction("map", function, source.spec, to_element)
    workers = threads.tunable("map", "num_parallel_calls", num_parallel_calls)

    def produce(run: Run) -> Iterator[Element]:
        call, numbered = _with_origins(run, user.during(run)), enumerate(run.input())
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


# An error in a `map` names the file that its element came from. `run.origins` is shared by a whole
# pass. It maps the `id` of an element on its way to its origin: the name of a file, or the element
# of an in-memory source, which may hold such a name.


def _with_origins(run: Run, call: Callable[..., Any]) -> Callable[[Numbered], Any]:
    """Tell `call` the origin of each element, and give its result the same origin."""
    if not _may_have_origin(run.stage):
        return call
    origins, is_first = run.origins, _is_own_origin(run.stage.inputs[0])
    is_needed = _reaches_a_map(run)  # or else nothing would remove the entries

    def call_with_origin(numbered: Numbered) -> Any:
        origin = numbered[1] if is_first else origins.pop(id(numbered[1]), None)
        result = call(numbered, origin)
        if is_needed:
            origins[id(result)] = origin
        return result

    return call_with_origin


def _reaches_a_map(run: Run) -> bool:
    """Say whether a later `map` will receive the elements of this run."""
    reader = run.parent
    while reader and _passes_on(reader.stage):
        reader = reader.parent
    return reader is not None and isinstance(reader.stage.effect, effects.Map)


def noting_origin(run: Run, path: str, elements: Iterator[Element]) -> Iterator[Element]:
    """Record that the elements come from `path`, if a later function will receive them."""
    if not _reaches_a_map(run):
        return elements

    def noted() -> Iterator[Element]:
        for element in elements:
            run.origins[id(element)] = path
            yield element

    return noted()


def _passes_on(stage: Stage) -> bool:
    effect = stage.effect
    return effect.keeps_values or isinstance(effect, effects.Expand | effects.ReadFiles)


def _may_have_origin(stage: Stage) -> bool:
    """Say whether the elements of a stage may be traced to a file."""
    while stage.inputs and (stage.effect.keeps_values or isinstance(stage.effect, effects.Map)):
        stage = stage.inputs[0]
    return _is_own_origin(stage) or isinstance(stage.effect, effects.ReadFiles | effects.Expand)


def _is_own_origin(stage: Stage) -> bool:
    """Say whether the elements of a stage hold text that no reader gave, and so may name a file."""
    while stage.inputs and stage.effect.keeps_values:
        stage = stage.inputs[0]
    if stage.effect.added_axes:  # a batch names no single file
        return False
    dtypes = (getattr(spec, "dtype", None) for spec in flatten(stage.spec))
    return not isinstance(stage.effect, effects.ReadFiles) and any(d == STRING for d in dtypes)
