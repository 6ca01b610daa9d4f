"""Fast paths for `batch`, which copy each batch at once from arrays that hold many rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from operator import methodcaller
from typing import Any

import numpy as np

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element, flatten, map_structure


def fast_batches(run: Run, size: int, drop_remainder: bool) -> Iterator[Element] | None:
    """Give the batches of a `batch` stage whose input has its rows in arrays, else `None`."""
    effect = run.stage.inputs[0].effect
    if isinstance(effect, effects.ReadFiles) and effect.in_blocks:
        return _cut(run.inner(effect.in_blocks), size, drop_remainder)
    found = _row_numbers(run.stage.inputs[0])
    return _gather(run.inner(found[0]), found[1], size, drop_remainder) if found else None


def _cut(blocks: Iterator[dict[str, Any]], size: int, drop_remainder: bool) -> Iterator[Element]:
    """Cut blocks of any number of rows into batches."""
    held, count = [], 0
    for block in blocks:
        held.append(block)
        count += len(next(iter(block.values())))
        if count >= size:
            rows, end = _joined(held), count - count % size
            for start in range(0, end, size):
                yield {key: column[start : start + size].copy() for key, column in rows.items()}
            held, count = [{key: column[end:] for key, column in rows.items()}], count - end
    if count and not drop_remainder:
        yield _joined(held)


def _joined(blocks: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}


def _row_numbers(stage: Stage) -> tuple[Stage, Element] | None:
    """Give a copy of the pipeline that works on row numbers, and the arrays that they refer to.

    The copy shares the original's pass counts, so a shuffle gives the same orders.
    """
    effect = stage.effect
    if isinstance(effect, effects.InMemory) and effect.arrays is not None:
        if all(isinstance(leaf, np.ndarray) for leaf in flatten(effect.arrays)):
            return replace(stage, produce=lambda run: iter(range(stage.cardinality))), effect.arrays
    elif effect.uses_positions_only and len(stage.inputs) == 1:
        found = _row_numbers(stage.inputs[0])
        return (replace(stage, inputs=(found[0],)), found[1]) if found else None
    return None


def _gather(
    numbers: Iterator[int], arrays: Element, size: int, drop_remainder: bool
) -> Iterator[Element]:
    while group := list(islice(numbers, size)):
        if len(group) == size or not drop_remainder:
            rows = np.fromiter(group, np.intp, len(group))
            yield map_structure(methodcaller("take", rows, 0), arrays)
