"""`Dataset.cache`: keep one whole pass, in memory or in a file, and give it again."""

import os
from collections.abc import Iterator
from typing import Any

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Memory, Stage
from datapipe_lib.elements import Element, frozen
from datapipe_lib.formats import cache_file
from datapipe_lib.formats.files import local_path

SUFFIX = ".dpcache"


def cache(
    elements: Iterator[Element], memory: Memory, length: int | None = None
) -> Iterator[Element]:
    """Pass the elements on, and keep them. Only a pass that reaches the end is remembered.

    If the `length` is known, the pass is complete at its last element, even if reading stops there.

    >>> memory = Memory()
    >>> next(cache(iter([b"a", b"b"]), memory)), memory.cached
    (b'a', None)
    >>> list(cache(iter([b"a", b"b"]), memory)), memory.cached
    ([b'a', b'b'], (b'a', b'b'))
    """
    kept = []
    for element in elements:
        kept.append(frozen(element))
        if len(kept) == length:
            memory.cached = tuple(kept)
        yield frozen(kept[-1])
    memory.cached = tuple(kept)


def cache_stage(source: Stage, filename: Any) -> Stage:
    """Build `Dataset.cache`."""
    name = local_path(filename, "cache")
    path = os.path.abspath(name + SUFFIX)

    def produce(run: Run) -> Iterator[Element]:
        if run.memory.cached is not None:
            return map(frozen, run.memory.cached)
        if name and os.path.exists(path):
            return cache_file.read(path)
        if name and run.dry_run is None:
            return cache_file.write(path, map(frozen, run.input()))
        return cache(run.input(), run.memory, source.cardinality)

    effect = effects.Cache(path=path if name else None)
    return source.then("cache", {"filename": name}, produce, effect, cardinality=source.cardinality)
