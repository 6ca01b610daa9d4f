"""One call of the user's function on one batch, and how an analyzer takes part in it.

A statistic that is not known yet is replaced by a `Provisional` value. That lets the function run
to its end, and marks everything computed from it. So `analyze` can tell which analyzers must wait
for the next pass.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from datapipe_lib.elements.values import to_leaf
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError


def _escaping(convert: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: "Provisional", *args: Any, **kwargs: Any) -> Any:
        self._on_escape()
        return convert(self._guess, *args, **kwargs)

    return method


class Provisional(NDArrayOperatorsMixin):
    """Wraps a guess. NumPy's operators, functions and methods give `Provisional` results.

    Anything that takes the guess out of its wrapper, such as `float`, calls `on_escape`.

    >>> mean = Provisional(np.float32(2), on_escape=lambda: print("escaped"))
    >>> np.abs(np.arange(3) - mean).max()
    <provisional 2.0>
    >>> float(mean)
    escaped
    2.0
    """

    def __init__(self, guess: Any, on_escape: Callable[[], None]) -> None:
        self._guess, self._on_escape = guess, on_escape

    def _through(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with np.errstate(all="ignore"):  # a guess may divide by zero
            result = function(*guess_of(args), **guess_of(kwargs))
        plain = [*args, *kwargs.values(), *_parts(kwargs.get("out"))]
        if result is None or any(part is each for part in _parts(result) for each in plain):
            self._on_escape()  # the guess was written into an ordinary array, as by x -= mean
        return provisional(result, self._on_escape)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._through(getattr(ufunc, method), *args, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self._through(function, *args, **kwargs)

    def __getitem__(self, index: Any) -> Any:
        return self._through(self._guess.__getitem__, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._through(self._guess.__setitem__, index, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._guess, name)
        if callable(value):
            return lambda *args, **kwargs: self._through(value, *args, **kwargs)
        return value if name in ("dtype", "ndim") else provisional(value, self._on_escape)

    __array__ = _escaping(np.array)
    __bool__ = _escaping(bool)
    __float__ = _escaping(float)
    __format__ = _escaping(format)
    __index__ = _escaping(lambda guess: guess.__index__())
    __int__ = _escaping(int)
    __iter__ = _escaping(iter)
    __len__ = _escaping(len)
    __round__ = _escaping(round)

    def __repr__(self) -> str:
        return f"<provisional {self._guess}>"


def provisional(guess: Any, on_escape: Callable[[], None]) -> Any:
    """Wrap a guess, or each part of a tuple of them."""
    if isinstance(guess, tuple):
        return tuple(Provisional(part, on_escape) for part in guess)
    return Provisional(guess, on_escape)


def guess_of(value: Any) -> Any:
    """Unwrap every guess in lists, tuples and dicts."""
    if type(value) in (list, tuple):
        return type(value)(map(guess_of, value))
    if type(value) is dict:
        return {key: guess_of(part) for key, part in value.items()}
    return value._guess if isinstance(value, Provisional) else value


def _parts(value: Any) -> list[np.ndarray]:
    parts = value if isinstance(value, tuple) else [value]
    return [part for part in parts if isinstance(part, np.ndarray)]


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
    """Broadcasting would let a vector of the wrong length pass unnoticed."""
    expected = np.shape(next(iter(statistics.values())))
    if values.shape[1:] != expected:
        raise InvalidArgumentError(
            f"The {key} was learned from rows of the shape {expected}, but these rows have the "
            f"shape {values.shape[1:]}."
        )


def ask(analyzer: Analyzer, x: Any, use: Callable[[Any, Any], Any]) -> Any:
    """Get a statistic of `x` over the whole data set, and give `use(x, statistic)`."""
    call = _current.get(None)
    if call is None:
        raise FailedPreconditionError(
            f"The {analyzer.name} needs the whole data set, so it can be asked for only inside "
            "a function that is given to dp.transform.analyze. Call the layer that analyze "
            "returns, not the function."
        )
    return call.answer(analyzer, x, use)
