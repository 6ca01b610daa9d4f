"""Follow which file each element came from, so that an error in a function can name it.

`run.origins` is shared by a whole pass. It maps the `id` of an element on its way to its origin:
the name of a file, or the element of an in-memory source, which may hold such a name.
"""

import os
from collections.abc import Iterator

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import STRING, Element, flatten

_LONGEST_PATH = 4096


def reaches_a_map(run: Run) -> bool:
    """Say whether a later `map` will receive the elements of this run."""
    reader = run.parent
    while reader and _passes_on(reader.stage):
        reader = reader.parent
    return reader is not None and isinstance(reader.stage.effect, effects.Map)


def noting_origin(run: Run, path: str, elements: Iterator[Element]) -> Iterator[Element]:
    """Record that the elements come from `path`, if a later function will receive them."""
    if not reaches_a_map(run):
        return elements

    def noted() -> Iterator[Element]:
        for element in elements:
            run.origins[id(element)] = path
            yield element

    return noted()


def _passes_on(stage: Stage) -> bool:
    effect = stage.effect
    return effect.keeps_values or isinstance(effect, effects.Expand | effects.ReadFiles)


def may_have_origin(stage: Stage) -> bool:
    """Say whether the elements of a stage may be traced to a file.

    >>> may_have_origin(dp.TextLineDataset("a.txt").stage)
    True
    """
    while stage.inputs and (stage.effect.keeps_values or isinstance(stage.effect, effects.Map)):
        stage = stage.inputs[0]
    return is_own_origin(stage) or isinstance(stage.effect, effects.ReadFiles | effects.Expand)


def is_own_origin(stage: Stage) -> bool:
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
