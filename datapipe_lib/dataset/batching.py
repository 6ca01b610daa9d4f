"""The stages that group elements, and the one that takes groups apart."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from datapipe_lib.elements import Element, RaggedTensor, map_structure, stack, unstack
from datapipe_lib.elements.specs import RaggedRowSpec
from datapipe_lib.elements.stacking import leading_size, padded_stack


def batch(elements: Iterator[Element], size: int, drop_remainder: bool) -> Iterator[Element]:
    """Stack each run of `size` elements into one.

    >>> [group.tolist() for group in batch(iter(np.arange(5)), 2, drop_remainder=False)]
    [[0, 1], [2, 3], [4]]
    """
    while group := list(islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield stack(group)


def padded_batch(
    elements: Iterator[Element], size: int, drop_remainder: bool, shapes: Element, fillers: Element
) -> Iterator[Element]:
    """Like `batch`, but pad the elements of each batch to one shape.

    >>> next(padded_batch(iter([np.array([1]), np.array([2, 3])]), 2, False, None, 0)).tolist()
    [[1, 0], [2, 3]]
    """
    while group := list(islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield padded_stack(group, shapes, fillers)


def ragged_batch(
    elements: Iterator[Element], size: int, drop_remainder: bool, spec: Element
) -> Iterator[Element]:
    """Like `batch`, but where `spec` says that a leaf is a ragged row, join the rows as they are.

    >>> rows = iter([np.array([1]), np.array([2, 3])])
    >>> next(ragged_batch(rows, 2, False, RaggedRowSpec([None], "int64")))
    <RaggedTensor [[1], [2, 3]]>
    """

    def join(leaf_spec: Element, *rows: Element) -> Element:
        return RaggedTensor.from_rows(rows) if isinstance(leaf_spec, RaggedRowSpec) else stack(rows)

    while group := list(islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield map_structure(join, spec, *group)


def unbatch(batches: Iterator[Element]) -> Iterator[Element]:
    """Give out the rows of each batch, one by one.

    >>> [int(x) for x in unbatch(iter([np.array([0, 1]), np.array([2])]))]
    [0, 1, 2]
    """
    for group in batches:
        leading_size(group)
        yield from unstack(group)


def window(
    elements: Iterator[Element], size: int, shift: int, stride: int, drop_remainder: bool
) -> Iterator[list[Element]]:
    """Slide along by `shift`, each time giving `size` elements that lie `stride` apart.

    >>> ["".join(each) for each in window(iter("abcde"), 3, 1, 1, drop_remainder=True)]
    ['abc', 'bcd', 'cde']
    """
    span = (size - 1) * stride + 1
    gap = max(shift - span, 0)  # elements between one window and the next
    held = list(islice(elements, span))
    while len(held) == span or (held and not drop_remainder):
        yield held[::stride]
        held = held[shift:] + list(islice(elements, gap, shift))


def bucket(
    measured: Iterator[tuple[int, Element]],
    boundaries: Sequence[int],
    sizes: Sequence[int],
    drop_remainder: bool,
) -> Iterator[list[Element]]:
    """Sort elements into buckets by their length, and give out a bucket whenever it is full.

    >>> words = [(len(word), word) for word in ["a", "long", "be", "words"]]
    >>> list(bucket(iter(words), [3], [2, 2], drop_remainder=False))
    [['a', 'be'], ['long', 'words']]
    """
    buckets: dict[int, list[Element]] = {}
    for length, element in measured:
        number = bisect_right(boundaries, length)
        buckets.setdefault(number, []).append(element)
        if len(buckets[number]) == sizes[number]:
            yield buckets.pop(number)
    if not drop_remainder:
        for number in sorted(buckets):
            yield buckets[number]
