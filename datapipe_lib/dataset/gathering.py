"""A fast path for `batch`: reorder row numbers instead of rows, then fetch each batch at once."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from operator import methodcaller

import numpy as np

from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element, flatten, map_structure

_NEVER_LOOK_INSIDE = {"shuffle", "repeat", "take", "skip", "shard"}


def row_numbers(stage: Stage) -> tuple[Stage, Element] | None:
    """If `stage` only reorders the rows of some arrays, give it over row numbers, and the arrays.

    The copy shares the original's pass counts, so a shuffle goes through the same orders.

    >>> numbers, arrays = row_numbers(dp.Dataset.from_tensor_slices([7, 8, 9]).skip(1).stage)
    >>> list(dp.Dataset(numbers)), arrays.tolist()
    ([1, 2], [7, 8, 9])
    """
    if stage.name == "from_tensor_slices":
        arrays = stage.arguments["tensors"]
        if all(isinstance(leaf, np.ndarray) for leaf in flatten(arrays)):
            return replace(stage, produce=lambda run: iter(range(stage.cardinality))), arrays
    elif stage.name in _NEVER_LOOK_INSIDE and (found := row_numbers(stage.inputs[0])):
        return replace(stage, inputs=(found[0],)), found[1]
    return None


def gather(
    numbers: Iterator[int], arrays: Element, size: int, drop_remainder: bool
) -> Iterator[Element]:
    """Give what `batch` would, from the row numbers of its input.

    >>> [group.tolist() for group in gather(iter([2, 0, 1]), np.array([7, 8, 9]), 2, False)]
    [[9, 7], [8]]
    """
    while group := list(islice(numbers, size)):
        if len(group) == size or not drop_remainder:
            rows = np.fromiter(group, np.intp, len(group))
            yield map_structure(methodcaller("take", rows, 0), arrays)
