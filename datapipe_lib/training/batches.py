"""Read `(features, labels)` batches for a model, and say what is wrong with anything else."""

import warnings
from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset, stage_of
from datapipe_lib.elements import Element, describe_spec, spec_of, to_array
from datapipe_lib.errors import InvalidArgumentError


def limited(dataset: Any, steps: int | None, where: str, name: str) -> Dataset:
    """Give the first `steps` batches, or all of them. An endless dataset needs `steps`.

    >>> len(limited(dp.Dataset.range(3).repeat(), 5, "evaluate", "steps"))
    5
    """
    stage = stage_of(dataset, where)
    if steps is not None:
        return Dataset(stage).take(integer(where, name, steps, minimum=1))
    if stage.is_endless:
        raise InvalidArgumentError(
            f"{where}: the dataset repeats for ever, so one pass over it would never end. "
            f"Pass {name}=, or leave out repeat()."
        )
    return Dataset(stage)


def each_epoch(dataset: Dataset, steps: int | None) -> Generator[Iterator[Element], None, None]:
    """Yield the batches of one epoch after another. With `steps`, each goes on from the last.

    >>> epochs = each_epoch(dp.Dataset.range(4), steps=2)
    >>> [[int(x) for x in next(epochs)] for _ in range(3)]
    [[0, 1], [2, 3], [0, 1]]
    """
    while True:
        batches, empty = iter(dataset), True
        try:
            for first in batches:
                empty = False
                yield _epoch(chain([first], batches), steps)
        finally:
            batches.close()  # type: ignore[attr-defined]
        if empty:
            yield iter(())


def _epoch(batches: Iterator[Element], steps: int | None) -> Iterator[Element]:
    given = 0
    for batch in islice(batches, steps):
        given += 1
        yield batch
    if steps is not None and given < steps:
        warnings.warn(
            f"fit: the dataset ran out after {given} of this epoch's {steps} steps. "
            "Add repeat() to it, or leave out steps_per_epoch.",
            stacklevel=4,
        )


def split(batch: Element) -> tuple[Any, np.ndarray]:
    """Give a batch's features, and its labels as one number for each example.

    >>> split((np.zeros((2, 5)), np.array([[7], [9]])))[1].tolist()
    [7, 9]
    """
    if not isinstance(batch, tuple) or len(batch) != 2:
        raise InvalidArgumentError(
            f"The model needs (features, labels) pairs, but got {describe_spec(spec_of(batch))}. "
            "Make pairs with map, or with from_tensor_slices((features, labels))."
        )
    features, labels = batch[0], to_array(batch[1])
    rows = getattr(features, "shape", labels.shape)[:1]
    if not labels.ndim or rows != labels.shape[:1]:
        problem = "is not a batch with a label for each example. Add .batch(32) to the dataset"
    elif labels.dtype.kind not in "biuf":
        problem = "has text as labels. Turn them into numbers first"
    elif not labels.size:
        problem = "is an empty batch. Filter it out"
    elif labels.size != len(labels):
        problem = "has several numbers as each label. Batch only once, and undo one-hot with argmax"
    elif not np.isfinite(labels).all():
        problem = "has NaN or infinity as a label. Drop the rows whose label is missing"
    else:
        return features, labels.reshape(-1)
    raise InvalidArgumentError(f"{describe_spec(spec_of(batch))} {problem}.")
