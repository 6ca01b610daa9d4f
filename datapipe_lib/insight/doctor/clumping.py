"""Measure whether neighbours in a stream are more alike than they would be by chance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from datapipe_lib.elements import Element, named_leaves

_MOST_CLUMPING = 0.3  # label-sorted MNIST passes at about the buffer size where it trains well
_MOST_CLASSES = 100
_FEWEST_ELEMENTS = 16
_LONG_RUN = 2_000  # one label for this long is no chance
_LABEL_KEYS = ("label", "labels", "target", "class", "y")


def single_values(element: Element) -> dict[str, Any]:
    """Give the label of an element, or if none stands out, each of its single values.

    >>> single_values((np.zeros(784), np.array([0.0, 1.0, 0.0])))
    {'the label': 1}
    """
    labels = []
    if isinstance(element, tuple) and len(element) == 2:
        labels = [element[1]]
    elif isinstance(element, dict):
        labels = [element[key] for key in _LABEL_KEYS if key in element]
    found = [value for label in labels for value in _as_single(label)]
    if found:
        return {"the label": found[0]}
    leaves = named_leaves(element, "element")
    return {name: value for name, leaf in leaves for value in _as_single(leaf)}


def _as_single(leaf: Any) -> Iterator[Any]:
    if isinstance(leaf, bytes):
        yield hash(leaf).to_bytes(8, signed=True)  # it may be a whole file
    elif isinstance(leaf, np.ndarray | np.generic) and leaf.dtype != object:
        if leaf.size == 1:
            yield leaf.item()
        elif leaf.ndim == 1 and leaf.sum() == 1 == np.count_nonzero(leaf):
            yield int(leaf.argmax())  # one-hot


def clumping(groups: np.ndarray) -> float:
    """Give the share of the variation that lies between the rows: 0 by chance, 1 if sorted.

    >>> clumping(np.array([[0, 0], [1, 1]]))
    1.0
    """
    count, size = groups.shape[:2]
    total = groups.var(axis=(0, 1)).sum()
    between = groups.mean(axis=1).var(axis=0).sum() / total if total else 0
    by_chance = (count - 1) / (count * size - 1)
    return float((between - by_chance) / (1 - by_chance))


def describe_clumps(rows: list[dict[str, Any]], size: int, is_all: bool) -> str | None:
    """Say how the batches of these rows of `single_values` fall short of a fair mix, if they do.

    >>> describe_clumps([{"the label": n // 50} for n in range(100)], 10, is_all=True)
    'the label has just one value in 10 of 10 batches of 10'
    """
    if len(rows) < _FEWEST_ELEMENTS:
        return None
    size = min(size, len(rows) // 4)
    count = len(rows) // size
    for name in rows[0]:
        values = [row[name] for row in rows[: count * size] if name in row]
        if len(values) < count * size:
            continue
        kinds, ranks = np.unique(values, return_inverse=True)
        groups = ranks.reshape(count, size)
        if len(kinds) == 1 and name == "the label" and not is_all and len(rows) >= _LONG_RUN:
            return "the label has just one value in every element that was sampled"
        if not isinstance(values[0], bytes):
            score = clumping(groups)
        else:  # text has no order, so each kind is a column of its own
            score = clumping(np.eye(len(kinds))[groups]) if len(kinds) <= _MOST_CLASSES else 0
        if score > _MOST_CLUMPING + 1 / np.sqrt(count) / size:
            return _in_words(name, groups, score)
    return None


def _in_words(name: str, groups: np.ndarray, score: float) -> str:
    count, size = groups.shape
    if pure := np.count_nonzero(np.ptp(groups, axis=1) == 0):
        batches = f"{pure:,} of {count:,} batches of {size}"
        if name == "element":
            return f"{batches} hold just one value"
        return f"{name} has just one value in {batches}"
    name = "the elements" if name == "element" else name
    return f"{score:.0%} of the variation in {name} lies between batches, not within them"
