"""One call of the user's function on one batch, and how an analyzer takes part in it."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from datapipe_lib.elements.values import to_leaf
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.transform.provisional import Provisional, guess_of, provisional

_current: ContextVar["Call"] = ContextVar("the call of a preprocessing function")


@dataclass(frozen=True)
class Analyzer:
    """One statistic: `summarize` a batch, merge the summaries, `finish` them into a value."""

    name: str
    summarize: Callable[[Any], Any]
    finish: Callable[[Any], Any]
    by_position: bool = False


class Call:
    """Answers analyzers with what is `known`. For the others it collects `summaries`.

    A statistic's key names the analyzer and its input: a column by name, and anything
    computed by its place among such inputs, as in "mean of #1".
    """

    def __init__(self, columns: dict[str, Any], known: Mapping[str, Any]) -> None:
        self.columns, self.known = columns, known
        self._names = {id(values): name for name, values in columns.items()}
        self._held = list(columns.values())  # so that no other object can get one of their ids
        self.keys: list[str] = []
        self.summaries: dict[str, tuple[Analyzer, Any]] = {}
        self.computed_inputs = 0
        self.has_guessed = self.has_escaped = False

    def run(self, function: Callable[[Any], Any]) -> Any:
        """Call the function on the batch."""
        token = _current.set(self)
        try:
            return function(self.columns)
        finally:
            _current.reset(token)

    def answer(self, analyzer: Analyzer, x: Any, use: Callable[[Any, Any], Any]) -> Any:
        """Give `use(x, statistic)`, or a guess at it if the statistic is not known yet."""
        is_guess = isinstance(x, Provisional)
        column, values = self._names.get(id(x)), to_leaf(guess_of(x) if is_guess else x)
        if column is None:
            self.computed_inputs += 1
        source = f"#{self.computed_inputs}" if column is None else column
        key = f"{analyzer.name} of {source}"
        self.keys.append(key)
        # Once a guess has lost its wrapper, only a column itself is sure to be free of it.
        is_final = column is not None or not (is_guess or self.has_escaped)
        if is_final and key in self.known:
            if analyzer.by_position:
                _check_positions(key, values, self.known[key])
            return use(values, self.known[key])
        summary = analyzer.summarize(values)
        if is_final:
            self.summaries[key] = analyzer, summary
        self.has_guessed = True
        with np.errstate(all="ignore"):
            return provisional(use(values, analyzer.finish(summary)), self.escape)

    def escape(self) -> None:
        """Note that ordinary values may depend on a guess from here on."""
        self.has_escaped = True


def _check_positions(key: str, values: Any, statistics: dict[str, Any]) -> None:
    """Broadcasting would let a vector of the wrong length pass in silence."""
    expected = np.shape(next(iter(statistics.values())))
    if values.shape[1:] != expected:
        raise InvalidArgumentError(
            f"The {key} was learned from rows of the shape {expected}, but these rows have the "
            f"shape {values.shape[1:]}."
        )


def ask(analyzer: Analyzer, x: Any, use: Callable[[Any, Any], Any] = lambda x, value: value) -> Any:
    """Get a statistic of `x` over the whole data set, and give `use(x, statistic)`."""
    call = _current.get(None)
    if call is None:
        raise FailedPreconditionError(
            f"The {analyzer.name} needs the whole data set, so it can be asked for only inside "
            "a function that is given to dp.transform.analyze. Call the layer that analyze "
            "returns, not the function."
        )
    return call.answer(analyzer, x, use)
