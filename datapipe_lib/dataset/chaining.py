"""The stages that read several passes or several datasets, in a fixed order."""

from collections.abc import Iterator
from itertools import cycle

from datapipe_lib.elements import Element


def repeat_for_ever(passes: Iterator[Iterator[Element]]) -> Iterator[Element]:
    """Give one pass after another. Repeating nothing for ever would hang, so that ends.

    >>> "".join(repeat_for_ever(map(iter, ["ab", "ba", "", "never"])))
    'abba'
    """
    for elements in passes:
        empty = True
        for element in elements:
            empty = False
            yield element
        if empty:
            return


def interleave(
    inputs: Iterator[Iterator[Element]], cycle_length: int, block_length: int
) -> Iterator[Element]:
    """Keep `cycle_length` inputs open, and take `block_length` elements from each in turn.

    An input is known to have ended only when a read finds nothing. Its slot then stays vacant
    until its next turn.

    >>> "".join(interleave(map(iter, ["aaa", "b", "cc"]), cycle_length=2, block_length=1))
    'abaacc'
    """
    slots: dict[int, Iterator[Element]] = {}
    for turn in cycle(range(cycle_length)):
        if turn not in slots:
            opened = next(inputs, None)
            if opened is None:
                if not slots:
                    return
                continue
            slots[turn] = opened
        for _ in range(block_length):
            try:
                element = next(slots[turn])
            except StopIteration:
                del slots[turn]
                break
            yield element
