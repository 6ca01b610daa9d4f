"""`Dataset.shuffle`, which gives the same order as TensorFlow for the same seeds."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import UNKNOWN_CARDINALITY, Stage
from datapipe_lib.elements import Element
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.random.philox import random_words
from datapipe_lib.random.seeds import pass_seeds, shuffle_seeds

_END = object()


def shuffle(
    elements: Iterator[Element], buffer_size: int | None, words: Iterator[int]
) -> Iterator[Element]:
    """Fill a buffer, then keep giving out a random element and taking in the next.

    The buffer is a queue, kept in a ring. `words` has a random integer for each pick.

    >>> "".join(shuffle(iter("abcde"), 3, words=iter([2, 0, 1, 1, 0])))
    'cbdea'
    """
    buffer = list(islice(elements, buffer_size))
    slots = filled = len(buffer)
    front = 0
    while filled:
        pick = (front + next(words) % filled) % slots
        yield buffer[pick]
        buffer[pick] = buffer[front]  # the front element moves into the free slot,
        buffer[front] = next(elements, _END)  # and the next input joins at the back
        if buffer[front] is _END:
            filled -= 1
        front = (front + 1) % slots


def shuffle_stage(source: Stage, buffer_size: Any, seed: Any, reshuffle: bool | None) -> Stage:
    """Build `Dataset.shuffle`."""
    size: int | None = integer("shuffle", "buffer_size", buffer_size)
    if size == UNKNOWN_CARDINALITY:  # from shuffle(dataset.cardinality())
        size = None
    else:
        integer("shuffle", "buffer_size", size, minimum=1)
    if size is None and source.is_endless:
        raise InvalidArgumentError("shuffle: no buffer holds an endless dataset. Shuffle first.")
    seed = optional_integer("shuffle", "seed", seed)
    seeds, reshuffle = shuffle_seeds(seed), reshuffle is None or bool(reshuffle)

    def produce(run: Run) -> Iterator[Element]:
        words = random_words(*(pass_seeds(seeds, run.pass_number) if reshuffle else seeds))
        return shuffle(run.input(), size, words)

    arguments = {"buffer_size": size, "seed": seed, "reshuffle_each_iteration": reshuffle}
    effect = effects.Shuffle(buffer_size=size, seed=seed, reshuffles=reshuffle)
    return source.then("shuffle", arguments, produce, effect, cardinality=source.cardinality)
