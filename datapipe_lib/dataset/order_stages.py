"""Build the stages that choose which elements pass, when and in what order, and change none."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from datapipe_lib.arguments import whole_number
from datapipe_lib.dataset import cardinality, chaining, shuffling, threads
from datapipe_lib.dataset.endless import is_endless
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage
from datapipe_lib.elements import Element
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.random.philox import random_words
from datapipe_lib.random.seeds import pass_seeds, shuffle_seeds


def same_elements(
    source: Stage,
    name: str,
    arguments: Mapping[str, Any],
    produce: Callable[[Run], Iterator[Element]],
    length: int | None = None,
) -> Stage:
    """Build a stage whose elements are like those of `source`, and as many unless told."""
    length = source.cardinality if length is None else length
    return Stage(name, arguments, produce, (source,), source.spec, length)


def shuffle_stage(source: Stage, buffer_size: Any, seed: Any, reshuffle: bool | None) -> Stage:
    """Build `Dataset.shuffle`."""
    size: int | None = whole_number("shuffle", "buffer_size", buffer_size)
    if size == cardinality.UNKNOWN_CARDINALITY:  # from shuffle(dataset.cardinality())
        size = None
    else:
        whole_number("shuffle", "buffer_size", size, minimum=1)
    if size is None and is_endless(source):
        raise InvalidArgumentError("shuffle: no buffer holds an endless dataset. Shuffle first.")
    seed = None if seed is None else whole_number("shuffle", "seed", seed)
    seeds, reshuffle = shuffle_seeds(seed), reshuffle is None or bool(reshuffle)

    def produce(run: Run) -> Iterator[Element]:
        words = random_words(*(pass_seeds(seeds, run.pass_number) if reshuffle else seeds))
        return shuffling.shuffle(run.input(), size, words)

    arguments = {"buffer_size": size, "seed": seed, "reshuffle_each_iteration": reshuffle}
    return same_elements(source, "shuffle", arguments, produce)


def repeat_stage(source: Stage, count: Any) -> Stage:
    """Build `Dataset.repeat`."""
    count = -1 if count is None else whole_number("repeat", "count", count)
    count = None if count < 0 else count

    def later_passes(run: Run) -> Iterator[Iterator[Element]]:
        started = 1
        while started != count:
            yield run.input()
            started += 1
        # TensorFlow opens one more pass than it reads, which moves any shuffle upstream on to
        # its next order. It spares only a repeat of 1, and one that directly follows a shuffle.
        if count > 1 and source.name != "shuffle":
            run.input()

    def produce(run: Run) -> Iterator[Element]:
        if count == 0:
            return iter(())
        passes = chain([run.input()], later_passes(run))
        return chaining.repeat_for_ever(passes) if count is None else chain.from_iterable(passes)

    length = cardinality.of_repeat(source.cardinality, count)
    return same_elements(source, "repeat", {"count": count}, produce, length)


def take_stage(source: Stage, count: Any) -> Stage:
    """Build `Dataset.take`."""
    count = whole_number("take", "count", count)
    stop = None if count < 0 else count
    return same_elements(
        source,
        "take",
        {"count": count},
        lambda run: islice(run.input() if count else (), stop),
        cardinality.of_slice(source.cardinality, 0, stop),
    )


def skip_stage(source: Stage, count: Any) -> Stage:
    """Build `Dataset.skip`."""
    count = whole_number("skip", "count", count)
    return same_elements(
        source,
        "skip",
        {"count": count},
        lambda run: iter(()) if count < 0 else islice(run.input(), count, None),
        cardinality.of_slice(source.cardinality, *((0, 0) if count < 0 else (count,))),
    )


def shard_stage(source: Stage, num_shards: Any, index: Any) -> Stage:
    """Build `Dataset.shard`."""
    num_shards = whole_number("shard", "num_shards", num_shards, minimum=1)
    index = whole_number("shard", "index", index, minimum=0)
    if index >= num_shards:
        raise InvalidArgumentError(
            f"shard: {num_shards} shards are numbered 0 to {num_shards - 1}, but index is {index}."
        )
    return same_elements(
        source,
        "shard",
        {"num_shards": num_shards, "index": index},
        lambda run: islice(run.input(), index, None, num_shards),
        cardinality.of_slice(source.cardinality, index, step=num_shards),
    )


def prefetch_stage(source: Stage, buffer_size: Any) -> Stage:
    """Build `Dataset.prefetch`."""
    size = whole_number("prefetch", "buffer_size", buffer_size, minimum=AUTOTUNE)
    depth = threads.AUTOTUNE_DEPTH if size == AUTOTUNE else size

    def produce(run: Run) -> Iterator[Element]:
        if depth == 0:
            return run.input()
        on_thread = run.threads(1)
        return threads.prefetch(run.input(), depth, on_thread)

    return same_elements(source, "prefetch", {"buffer_size": size}, produce)
