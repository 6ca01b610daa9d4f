"""Call a user's function on each element, as `map` and `scan` do, and explain its errors."""

import inspect
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib._helpers.arguments import function_argument
from datapipe_lib.dataset import effects, threads
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.dataset.variables import EarlyValues
from datapipe_lib.elements import (
    STRING,
    UNKNOWN,
    Element,
    describe_spec,
    flatten,
    frozen,
    map_structure,
    spec_of,
    to_element,
)
from datapipe_lib.elements.nest import outline
from datapipe_lib.elements.values import to_leaf
from datapipe_lib.random.seeds import current_element, new_origin

Numbered: TypeAlias = tuple[int, Element]

SKIPPED = object()  # the result of a call whose error `ignore_errors` has taken
_LONGEST_PATH = 4096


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


class UserFunction:
    """A function given to `map`, `filter` or another stage. `convert` checks its results.

    >>> list(dp.Dataset.range(3).map(lambda x: 1 // int(2 - x)))
    Traceback (most recent call last):
    ZeroDivisionError: ...
    in map(<lambda>), on element 2: int64
    """

    def __init__(
        self, where: str, function: Callable[..., Any], spec: Element, convert: Callable[[Any], Any]
    ) -> None:
        function_argument(where, "its first argument", function)
        self.where, self.function, self.convert = where, function, convert
        self.origin, self.early_values = new_origin(), EarlyValues(function)
        if spec is not UNKNOWN and (mismatch := self._wrong_argument_count(spec)):
            raise mismatch

    def during(self, run: Run) -> Callable[..., Any]:
        """Give the function to call with `(number, element)` throughout one pass.

        Its second argument is the element's origin, if that is known.
        """
        stage = f"{self.where}({function_name(self.function)})"
        self.early_values.warn_of_changes(stage, is_dry_run=run.dry_run is not None)
        function, convert = self.function, self.convert
        origin, pass_number = self.origin, run.pass_number

        def call(numbered: Numbered, source: Element = None) -> Any:
            number, element = numbered
            token = current_element.set([origin, pass_number, number])
            try:
                return convert(function(*element) if type(element) is tuple else function(element))
            except Exception as error:
                run.fail(self._explained(error, number, element, source))
                return SKIPPED
            finally:
                current_element.reset(token)

        return call

    def paired(self, run: Run) -> Iterator[tuple[Any, Element]]:
        """Give each element of the stage's input, after the function's result for it."""
        call = self.during(run)
        pairs = ((call(numbered), numbered[1]) for numbered in enumerate(run.input()))
        return (pair for pair in pairs if pair[0] is not SKIPPED)

    def _explained(
        self, error: Exception, number: int, element: Element, source: Element
    ) -> Exception:
        if isinstance(error, TypeError):
            error = self._wrong_argument_count(element) or error
        error.add_note(
            f"in {self.where}({function_name(self.function)}), on element {number}: "
            f"{describe_spec(spec_of(element))}"
        )
        if files := files_in(source) or files_in(element):
            error.add_note(f"That element comes from the file {' and '.join(files)}.")
        if self.where == "map" and any(hasattr(leaf, "stage") for leaf in flatten(element)):
            error.add_note(
                "A window is a small dataset, not an array. "
                "Make arrays of the windows first: flat_map(lambda window: window.batch(size))."
            )
        if "read-only" in str(error):
            error.add_note(
                "Arrays from a source or a cache are used again in the next epoch, so they are "
                "read-only. Write x = x / 255 instead of x /= 255, or work on x.copy()."
            )
        return error

    def _wrong_argument_count(self, element: Element) -> TypeError | None:
        count = len(element) if type(element) is tuple else 1
        try:
            signature = inspect.signature(self.function)
        except (TypeError, ValueError):  # some built-in functions don't tell
            return None
        try:
            signature.bind(*range(count))
        except TypeError:
            names = ["x", "y", "z"][:count] if count <= 3 else ["*parts"]
            passes = "its parts separately" if type(element) is tuple else "it as one argument"
            return TypeError(
                f"{self.where}: {function_name(self.function)} takes "
                f"({', '.join(signature.parameters)}), but each element is {outline(element)}, "
                f"and {self.where} passes {passes}. Write lambda {', '.join(names)}: ..."
            )
        return None


def function_name(function: Any) -> str:
    """Name a function, or any other object that can be called, without an address.

    >>> function_name(len), function_name(lambda: 0)
    ('len', '<lambda>')
    """
    function = getattr(function, "func", function)  # look inside a functools.partial
    return getattr(function, "__name__", type(function).__name__)


def truth_value(result: Any) -> bool:
    """Accept a single `True` or `False`, but no number or array.

    >>> truth_value(np.int64(3) > 2)
    True
    """
    if type(result) is np.bool_ or type(result) is bool:
        return bool(result)
    array = np.asarray(result)
    if array.dtype != bool or array.ndim:
        advice = (
            "Filter before batch, or combine the values with .all() or .any()."
            if array.ndim
            else "Return a comparison, such as x % 2 == 1."
        )
        raise TypeError(f"the function must return True or False, not {result!r:.60}. {advice}")
    return bool(array)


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


def files_in(origin: Element) -> list[str]:
    """List the existing files that an origin names.

    >>> dp.io.write_file("a.png", "")
    >>> files_in((b"a.png", 7)), files_in(b"just text")
    (['a.png'], [])
    """
    texts = [leaf for leaf in flatten(origin) if isinstance(leaf, str | bytes)]
    return [os.fsdecode(t) for t in texts if len(t) < _LONGEST_PATH and os.path.isfile(t)]
