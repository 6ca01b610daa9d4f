"""`cache`, `save`, `load` and `snapshot`: keep one complete pass, and give it again."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.fingerprint import fingerprint
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.skipping_errors import never_skipped
from datapipe_lib.dataset.stage import Memory, Stage
from datapipe_lib.elements import UNKNOWN, Element, frozen, spec_of
from datapipe_lib.elements.specs import common_spec
from datapipe_lib.errors import InvalidArgumentError, NotFoundError
from datapipe_lib.formats import cache_file
from datapipe_lib.formats.files import local_path

SUFFIX = ".dpcache"
_SAVED = "elements" + SUFFIX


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
            return never_skipped(_written(path, map(frozen, run.input()), source.cardinality))
        return cache(run.input(), run.memory, source.cardinality)

    effect = effects.Cache(path=path if name else None)
    return source.then("cache", {"filename": name}, produce, effect, cardinality=source.cardinality)


def _written(path: str, elements: Iterator[Element], length: int) -> Iterator[Element]:
    written = cache_file.write(path, elements, may_exist=True)
    for number, element in enumerate(written, 1):
        rest = list(written) if number == length else []  # finishes the file, as in `cache`
        yield element
        yield from rest


def snapshot_stage(source: Stage, path: Any) -> Stage:
    """Build `Dataset.snapshot`: a cache file that is named after the pipeline before it."""
    folder = local_path(path, "snapshot")
    os.makedirs(folder, exist_ok=True)
    stage = cache_stage(source, os.path.join(folder, fingerprint(source, with_code=True)))
    return replace(stage, name="snapshot", arguments={"path": folder})


def save(source: Stage, path: Any) -> None:
    """Do `Dataset.save`."""
    if source.is_endless:
        raise InvalidArgumentError("save: this dataset never ends. Save it before repeat().")
    folder = local_path(path, "save")
    os.makedirs(folder, exist_ok=True)
    deque(cache_file.write(os.path.join(folder, _SAVED), Run(source).start()), maxlen=0)


def load_stage(path: Any) -> Stage:
    """Build `Dataset.load`. It reads the file once, to count and describe the elements."""
    folder = local_path(path, "load")
    file = os.path.abspath(os.path.join(folder, _SAVED))
    if not os.path.isfile(file):
        raise NotFoundError(
            f"load: {folder} holds no {_SAVED}. Name the folder that was given to save. "
            "A folder that TensorFlow saved cannot be read: write TFRecord files there instead."
        )
    spec, length = UNKNOWN, 0
    for length, element in enumerate(cache_file.read(file), 1):
        spec = spec_of(element) if length == 1 else _wider(spec, spec_of(element))
    effect = effects.ReadFiles(paths=[file])
    return Stage(
        "load", {"path": folder}, lambda run: cache_file.read(file), (), spec, length, effect=effect
    )


def _wider(one: Element, other: Element) -> Element:
    try:
        return one if one == other else common_spec(one, other)
    except TypeError:
        return UNKNOWN
