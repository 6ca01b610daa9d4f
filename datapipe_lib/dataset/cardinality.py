"""How many elements a stage gives, worked out from its inputs without running anything."""

from collections.abc import Sequence

INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2


def of_groups(length: int, span: int, shift: int, drop_remainder: bool) -> int:
    """Count the groups of `span` elements that start at every `shift`-th: batches or windows.

    >>> of_groups(10, 3, 3, drop_remainder=False), of_groups(10, 3, 3, drop_remainder=True)
    (4, 3)
    """
    if length < 0:
        return length
    starts = length - span + 1 if drop_remainder else length
    return len(range(0, starts, shift))


def of_repeat(length: int, count: int | None) -> int:
    """Count `count` passes, or endless ones for `None`.

    >>> of_repeat(5, 2), of_repeat(5, None), of_repeat(0, None)
    (10, -1, 0)
    """
    if length == 0 or count == 0:
        return 0
    if count is None:
        return INFINITE_CARDINALITY
    return length if length < 0 else length * count


def of_slice(length: int, start: int, stop: int | None = None, step: int = 1) -> int:
    """Count what `take`, `skip` or `shard` lets through.

    >>> of_slice(10, 0, 4), of_slice(10, 1, step=3), of_slice(INFINITE_CARDINALITY, 0, 4)
    (4, 3, 4)
    """
    if length == INFINITE_CARDINALITY and stop is not None:
        length = stop
    return length if length < 0 else len(range(length)[start:stop:step])


def of_concatenate(lengths: Sequence[int]) -> int:
    """Count inputs that follow one another.

    >>> of_concatenate([2, 3]), of_concatenate([2, UNKNOWN_CARDINALITY])
    (5, -2)
    """
    if INFINITE_CARDINALITY in lengths:
        return INFINITE_CARDINALITY
    return UNKNOWN_CARDINALITY if UNKNOWN_CARDINALITY in lengths else sum(lengths)


def of_zip(lengths: Sequence[int]) -> int:
    """Count inputs that are read side by side, until the shortest ends.

    >>> of_zip([5, 3, INFINITE_CARDINALITY])
    3
    """
    if UNKNOWN_CARDINALITY in lengths:
        return UNKNOWN_CARDINALITY
    return min((length for length in lengths if length >= 0), default=INFINITE_CARDINALITY)
