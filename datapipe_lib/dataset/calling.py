"""Call a user's function on elements, and say where it was when something goes wrong."""

import inspect
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib._helpers.arguments import function_argument
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.variables import EarlyValues
from datapipe_lib.elements import UNKNOWN, Element, describe_spec, flatten, spec_of
from datapipe_lib.elements.nest import outline
from datapipe_lib.random.seeds import current_element, new_origin

Numbered: TypeAlias = tuple[int, Element]

SKIPPED = object()  # the result of a call whose error `ignore_errors` has taken
_LONGEST_PATH = 4096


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

        Its second argument is the element's origin, if that is known: see `mapping.py`.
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


def files_in(origin: Element) -> list[str]:
    """List the existing files that an origin names.

    >>> dp.io.write_file("a.png", "")
    >>> files_in((b"a.png", 7)), files_in(b"just text")
    (['a.png'], [])
    """
    texts = [leaf for leaf in flatten(origin) if isinstance(leaf, str | bytes)]
    return [os.fsdecode(t) for t in texts if len(t) < _LONGEST_PATH and os.path.isfile(t)]
