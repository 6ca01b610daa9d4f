"""Where random numbers come from: the global seed, or the element that a stage is working on."""

import contextlib
import itertools
import random
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib._helpers.arguments import optional_integer
from datapipe_lib.random.philox import block

_DEFAULT_SEED = 87654321  # TensorFlow's stand-in for a global seed that was never set
_LARGEST_SEED = 2**31 - 1


class Origin(NamedTuple):
    """What a stage's random numbers derive from. It is fixed when the stage is built."""

    global_seed: int | None
    salt: int  # tells this stage from every other
    position: tuple[int, ...]  # for a stage built inside a function: that element's place


class ElementStream:
    """The randomness of one element in one pass. Neither threads nor other elements affect it."""

    __slots__ = ("_generator", "element_number", "origin", "pass_number")

    def __init__(self, origin: Origin, pass_number: int, element_number: int) -> None:
        self.origin, self.pass_number, self.element_number = origin, pass_number, element_number
        self._generator: np.random.Generator | None = None

    @property
    def position(self) -> tuple[int, ...]:
        return (*self.origin.position, self.pass_number, self.element_number)

    def generator(self, seed: int | None = None) -> "np.random.Generator":
        if seed is not None:  # equal seeds draw alike, which keeps an image and its mask in step
            return _generator(self.origin.global_seed, seed, *self.position)
        if self._generator is None:
            self._generator = _generator(self.origin.salt, *self.position)
        return self._generator


class _GlobalStream:
    """The randomness of code that runs outside any stage."""

    def __init__(self, seed: int | None) -> None:
        self.seed = seed
        self.shuffle_seeds = random.Random(seed)
        self.salts = itertools.count(random.Random(seed).getrandbits(63))
        self.generators: dict[int | None, np.random.Generator] = {}

    def generator(self, seed: int | None) -> "np.random.Generator":
        if seed not in self.generators:
            unseeded = self.seed is None and seed is None
            fresh = np.random.default_rng() if unseeded else _generator(self.seed, seed)
            self.generators[seed] = fresh
        return self.generators[seed]


# While a stage calls a function: [origin, pass number, element number]. Most functions draw
# nothing, so the element's stream is made, and added to that list, only when one does.
current_element: ContextVar[list[Any] | None] = ContextVar("current_element", default=None)
_global = _GlobalStream(None)


def _element_stream() -> ElementStream | None:
    place = current_element.get()
    if place and len(place) == 3:
        place.append(ElementStream(*place))
    return place[-1] if place else None


def _generator(*numbers: int | None) -> "np.random.Generator":
    words = [_DEFAULT_SEED if number is None else number % 2**64 for number in numbers]
    return np.random.default_rng([len(words), *words])  # NumPy ignores trailing zeros


def set_seed(seed: int | None) -> None:
    """Make every shuffle and random operation built from now on repeatable. `None` undoes it.

    >>> dp.set_seed(42)
    >>> [int(x) for x in dp.Dataset.range(10).shuffle(10, seed=7)] == [
    ...     int(x) for x in dp.Dataset.range(10).shuffle(10, seed=7)]
    True
    """
    global _global
    _global = _GlobalStream(optional_integer("set_seed", "seed", seed))


@contextlib.contextmanager
def temporary_seed(seed: int | None) -> Iterator[None]:
    """Use a global seed inside a `with` block. The earlier random numbers continue afterwards.

    >>> with temporary_seed(7):
    ...     shuffle_seeds(42)
    (7, 42)
    """
    global _global
    before = _global
    set_seed(seed)
    try:
        yield
    finally:
        _global = before


def generator(seed: int | None = None) -> "np.random.Generator":
    """Give the NumPy generator to draw from here and now.

    Inside a `map` it belongs to the element and the pass, so threads don't change the result.

    >>> dp.set_seed(1)
    >>> int(dp.random.generator().choice([5, 5, 5]))
    5
    """
    seed = optional_integer("random", "seed", seed)
    return (_element_stream() or _global).generator(seed)


def new_origin() -> Origin:
    """Give a new stage its own source of randomness.

    >>> new_origin() == new_origin()
    False
    """
    if element := _element_stream():
        salt = int(element.generator().integers(2**63))
        return Origin(element.origin.global_seed, salt, element.position)
    return Origin(_global.seed, next(_global.salts), ())


def shuffle_seeds(seed: int | None) -> tuple[int, int]:
    """Combine the global seed and a shuffle's own, as TensorFlow does.

    >>> shuffle_seeds(42)
    (87654321, 42)
    """
    element = _element_stream()
    global_seed = element.origin.global_seed if element else _global.seed
    if seed is None and element:
        seed = int(element.generator().integers(_LARGEST_SEED))
    elif seed is None:
        seed = _global.shuffle_seeds.randint(0, _LARGEST_SEED)
    first = _DEFAULT_SEED if global_seed is None else global_seed
    pair = (first % _LARGEST_SEED, seed % _LARGEST_SEED)
    return (0, _LARGEST_SEED) if pair == (0, 0) else pair


def pass_seeds(seeds: tuple[int, int], pass_number: int) -> tuple[int, int]:
    """Give the seeds of one pass of a reshuffle: the next two words of the shuffle's stream.

    >>> [hex(seed) for seed in pass_seeds((0, 0), 1)]
    ['0xbc57ac4c', '0x9b00dbd8']
    """
    words = block(*seeds, pass_number // 2)
    return words[2:] if pass_number % 2 else words[:2]
