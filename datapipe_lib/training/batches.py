"""Read `(features, labels)` batches for a model, and say what is wrong with anything else."""

from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import warn
from datapipe_lib.dataset import Dataset, stage_of
from datapipe_lib.elements import (
    Element,
    RaggedTensor,
    SparseTensor,
    describe_spec,
    spec_of,
    to_array,
)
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
        warn(
            f"fit: the dataset ran out after {given} of this epoch's {steps} steps. "
            "Add repeat() to it, or leave out steps_per_epoch."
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


class LabelChanges:
    """Counts how often the label changes from one example to the next, to notice sorted data.

    >>> changes = LabelChanges()
    >>> changes.add(np.array([0, 0, 1]))
    >>> changes.count
    1
    """

    def __init__(self) -> None:
        self.count, self.batches = 0, 0
        self.classes: Counter[Any] = Counter()
        self.last: list[Any] = []

    def add(self, labels: np.ndarray) -> None:
        """Count the labels of one more batch."""
        listed = labels.tolist()
        self.count += sum(a != b for a, b in pairwise(self.last + listed))
        self.classes.update(listed)
        self.batches, self.last = self.batches + 1, listed[-1:]

    def warn_of_runs(self) -> None:
        """Warn if the labels changed far less often than in a random order, and than batches."""
        total = self.classes.total()
        expected = total - sum(count * count for count in self.classes.values()) / max(total, 1)
        if expected > 30 and self.count < min(expected / 5, self.batches):
            warn(
                f"fit: the labels arrive in long runs. They changed {self.count:,} times in this "
                f"epoch. In a random order they would change about {expected:,.0f} times. "
                "Shuffle the examples before batch, with a buffer as large as the data."
            )


def as_dense(leaf: Any) -> Any:
    """Give a leaf as an ordinary array, which another framework can take."""
    if isinstance(leaf, SparseTensor):
        return leaf.to_dense()
    if isinstance(leaf, RaggedTensor):
        return leaf.to_tensor()
    # PyTorch refuses the negative strides of a flipped image, and warns of read-only memory.
    return np.array(leaf, order="C") if isinstance(leaf, np.ndarray) else leaf
