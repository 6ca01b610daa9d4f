"""A stand-in for a value that the analysis has not worked out yet.

It lets the user's function run on past an analyzer, and marks everything computed from it.
That is how `analyze` tells which analyzers must wait for the next pass.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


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
        with np.errstate(all="ignore"):  # a guess may well divide by zero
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
    __len__ = _escaping(len)
    __round__ = _escaping(round)

    def __iter__(self) -> Iterator[Any]:
        self._on_escape()
        return iter(self._guess)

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
