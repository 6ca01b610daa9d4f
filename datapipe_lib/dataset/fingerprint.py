"""Hashes of an element and of a whole pipeline. They are the same in another process."""

import hashlib
import inspect
import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import CodeType
from typing import Any

import numpy as np

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.mapping import function_name
from datapipe_lib.dataset.run import DryRun
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.dataset.variables import variables_of
from datapipe_lib.elements import STRING, Element, RaggedTensor, SparseTensor, flatten

_MOST_INNER_ELEMENTS = 64  # of a dataset inside an element, which may be endless or slow to read


def digest(element: Element) -> bytes:
    """Hash the values of an element, to recognise it without keeping it.

    >>> digest((np.arange(3), b"a")) == digest((np.arange(3), b"a")) != digest(np.arange(3))
    True
    """
    hashed = hashlib.blake2b(digest_size=12)
    for data in map(_bytes_of, flatten(element)):
        hashed.update(b"%d:%b" % (len(data), data))
    return hashed.digest()


def _bytes_of(leaf: Any) -> bytes:
    if isinstance(leaf, np.ndarray | np.generic) and leaf.dtype != STRING:
        return leaf.tobytes()
    if isinstance(leaf, bytes | None):
        return leaf or b""
    if isinstance(leaf, SparseTensor):
        return digest((leaf.indices, leaf.values))
    if hasattr(leaf, "stage"):
        is_window = getattr(leaf.stage.effect, "is_window", False)
        elements = islice(DryRun().at(leaf.stage), None if is_window else _MOST_INNER_ELEMENTS)
        return b"".join(map(digest, elements))
    if getattr(leaf, "shape", ()):  # an array of text, or ragged rows
        return b"".join(map(digest, leaf))
    return repr(leaf).encode()


def fingerprint(*values: Any, with_code: bool = False) -> str:
    """Hash numbers, text, arrays, code and stages, in any nest.

    A function counts by the data that it has captured. `with_code` adds its code, the values that
    it reads and the state of layers.

    >>> three, also_three, four = (dp.Dataset.range(n).stage for n in (3, 3, 4))
    >>> fingerprint(three) == fingerprint(also_three) != fingerprint(four)
    True
    """
    hashed = hashlib.sha256()
    for fact in _facts(values, set() if with_code else None):
        hashed.update(fact.tobytes() if isinstance(fact, np.ndarray) else ascii(fact).encode())
    return hashed.hexdigest()[:32]


def _facts(value: Any, seen: set[int] | None) -> Iterator[Any]:
    if isinstance(value, np.ndarray) and value.dtype != STRING:
        yield from (value.shape, value.dtype.str, value)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.tolist()
    elif isinstance(value, str | bytes | int | float | range | os.PathLike | None):
        yield value
    else:
        yield type(value).__name__
        for part in [*_parts(value), *([] if seen is None else _code_of(value, seen))]:
            yield from _facts(part, seen)


def _parts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, RaggedTensor | SparseTensor):
        return vars(value).values()
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, Stage):
        return (
            value.name,
            value.cardinality,
            dict(value.arguments),
            _files_read(value),
            _data_in(value.produce),
            value.inputs,
        )
    return _data_in(value)


def _files_read(stage: Stage) -> list[tuple[int, int]]:
    """The size and the time of each file, which change when it is written again."""
    effect, names = stage.effect, []
    if isinstance(effect, effects.ReadFiles):
        names = list(effect.paths or ())
    elif isinstance(effect, effects.InMemory) and getattr(effect.arrays, "dtype", None) == STRING:
        names = effect.arrays.ravel().tolist()
    paths = [name for name in names if isinstance(name, str | bytes) and os.path.isfile(name)]
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]


def _data_in(function: Any) -> list[Any]:
    """The arrays and the file names that a function has captured: a generator's data, say."""
    if not inspect.isfunction(function):
        return []
    captured = [
        *inspect.getclosurevars(function).nonlocals.values(),
        *(function.__defaults__ or ()),
    ]
    return [each for each in captured if _is_data(each)]


def _is_data(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
        return any(isinstance(part, np.ndarray | np.generic | bytes) for part in parts)
    return isinstance(value, np.ndarray | str | os.PathLike)


def _code_of(value: Any, seen: set[int]) -> list[Any]:
    if not callable(value) or isinstance(value, type) or id(value) in seen:
        return []
    seen.add(id(value))
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.isfunction(value):
        return [value.__code__, value.__defaults__, variables_of(value)]
    owner = getattr(value, "__self__", value)  # a layer, or the object of a method
    return [function_name(value), {} if inspect.ismodule(owner) else getattr(owner, "__dict__", {})]
