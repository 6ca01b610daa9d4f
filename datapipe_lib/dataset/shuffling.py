"""The stages that choose at random."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from datapipe_lib.elements import Element

_END = object()


def shuffle(
    elements: Iterator[Element], buffer_size: int | None, words: Iterator[int]
) -> Iterator[Element]:
    """Fill a buffer, then keep giving out a random element and taking in the next.

    The buffer is a queue, kept in a ring. `words` has a random number for each pick.

    >>> "".join(shuffle(iter("abcde"), 3, words=iter([2, 0, 1, 1, 0])))
    'cbdea'
    """
    buffer = list(islice(elements, buffer_size))
    slots = filled = len(buffer)
    front = 0
    while filled:
        pick = (front + next(words) % filled) % slots
        yield buffer[pick]
        buffer[pick] = buffer[front]  # the front of the queue plugs the gap,
        buffer[front] = next(elements, _END)  # and the next input joins at the back
        if buffer[front] is _END:
            filled -= 1
        front = (front + 1) % slots


def sample(
    inputs: Sequence[Iterator[Element]],
    weights: Sequence[float],
    random: "np.random.Generator",
    stop_on_empty: bool,
) -> Iterator[Element]:
    """Take each element from a random input, with chances in proportion to `weights`.

    >>> "".join(sample([iter("aaa"), iter("b")], [1, 0], np.random.default_rng(0), False))
    'aaa'
    """
    chances = np.array(weights, float)
    while chances.any():
        totals = chances.cumsum()
        chosen = int(totals.searchsorted(random.random() * totals[-1], side="right"))
        element = next(inputs[chosen], _END)
        if element is not _END:
            yield element
        elif stop_on_empty:
            return
        else:
            chances[chosen] = 0
