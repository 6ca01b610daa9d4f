"""The stages that keep some elements and drop the others, by value or by position."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.calling import UserFunction, truth_value
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import INFINITE_CARDINALITY, Stage
from datapipe_lib.elements import Element
from datapipe_lib.errors import InvalidArgumentError


def filter_stage(source: Stage, predicate: Callable[..., Any]) -> Stage:
    """Build `Dataset.filter`."""
    user = UserFunction("filter", predicate, source.spec, truth_value)

    def produce(run: Run) -> Iterator[Element]:
        keeps = user.during(run)
        return (each[1] for each in enumerate(run.input()) if keeps(each) is True)

    effect = effects.Filter(predicate=predicate)
    return source.then("filter", {"predicate": predicate}, produce, effect)


def take_while_stage(source: Stage, predicate: Callable[..., Any]) -> Stage:
    """Build `Dataset.take_while`."""
    user = UserFunction("take_while", predicate, source.spec, truth_value)

    def take_while(run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        holds = user.during(run)
        for number, element in enumerate(elements):
            verdict = holds((number, element))
            if verdict is False:
                return
            if verdict is True:
                yield element

    return source.then(
        "take_while",
        {"predicate": predicate},
        lambda run: take_while(run, run.input()),
        effects.Filter(predicate=predicate, can_end_early=True),
    )


def take_stage(source: Stage, count: Any) -> Stage:
    """Build `Dataset.take`."""
    count = integer("take", "count", count)
    return _slice_stage(source, "take", {"count": count}, stop=None if count < 0 else count)


def skip_stage(source: Stage, count: Any) -> Stage:
    """Build `Dataset.skip`."""
    count = integer("skip", "count", count)
    start, stop = (0, 0) if count < 0 else (count, None)
    return _slice_stage(source, "skip", {"count": count}, start, stop)


def shard_stage(source: Stage, num_shards: Any, index: Any) -> Stage:
    """Build `Dataset.shard`."""
    num_shards = integer("shard", "num_shards", num_shards, minimum=1)
    index = integer("shard", "index", index, minimum=0)
    if index >= num_shards:
        raise InvalidArgumentError(
            f"shard: {num_shards} shards are numbered 0 to {num_shards - 1}, but index is {index}."
        )
    arguments = {"num_shards": num_shards, "index": index}
    return _slice_stage(source, "shard", arguments, start=index, step=num_shards)


def _slice_stage(
    source: Stage,
    name: str,
    arguments: dict[str, Any],
    start: int = 0,
    stop: int | None = None,
    step: int = 1,
) -> Stage:
    """Build a stage that keeps the elements at the positions `start:stop:step`."""
    length = source.cardinality
    if length == INFINITE_CARDINALITY and stop is not None:
        length = stop
    return source.then(
        name,
        arguments,
        lambda run: islice(() if stop == 0 else run.input(), start, stop, step),
        effects.Slice(start=start, stop=stop, step=step, can_end_early=stop is not None),
        cardinality=length if length < 0 else len(range(length)[start:stop:step]),
    )
