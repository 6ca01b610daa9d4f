"""The stages that keep some elements and drop the others, by value, position or chance."""

import operator
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.mapping import UserFunction, truth_value
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import INFINITE_CARDINALITY, Stage
from datapipe_lib.elements import Element, TensorSpec, describe_spec, spec_of
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.random.seeds import ElementStream, new_origin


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

    def produce(run: Run) -> Iterator[Element]:
        return (element for _, element in takewhile(operator.itemgetter(0), user.paired(run)))

    effect = effects.Filter(predicate=predicate, can_end_early=True)
    return source.then("take_while", {"predicate": predicate}, produce, effect)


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


def unique(elements: Iterator[Element]) -> Iterator[Element]:
    """Give each value only the first time that it comes.

    >>> list(unique(iter([b"a", b"b", b"a"])))
    [b'a', b'b']
    """
    seen = set()
    for element in elements:
        if not isinstance(element, bytes | np.integer):
            raise TypeError(
                "unique: each element must be one integer or one text, but one is "
                f"{describe_spec(spec_of(element))}. Call unique before batch, or on a key."
            )
        if element not in seen:
            seen.add(element)
            yield element


def unique_stage(source: Stage) -> Stage:
    """Build `Dataset.unique`."""
    return source.then("unique", {}, lambda run: unique(run.input()), effects.Filter())


def rejection_resample(
    labelled: Iterator[tuple[int, Element]],
    target: np.ndarray,
    initial: np.ndarray | None,
    random: "np.random.Generator",
) -> Iterator[Element]:
    """Drop elements at random, so that each class has its `target` share of those that are kept.

    `initial` has the shares of the input. Without it, they are counted along the way.

    >>> pairs = iter([(0, "a"), (1, "b"), (0, "c")])
    >>> list(rejection_resample(pairs, np.array([0, 1]), None, np.random.default_rng(0)))
    [(np.int32(1), 'b')]
    """
    counts = np.full(len(target), 10.0)  # as in TensorFlow, so that early estimates are even
    for label, element in labelled:
        if not 0 <= label < len(target):
            raise InvalidArgumentError(
                f"rejection_resample: an element has class {label}, but target_dist is for the "
                f"classes 0 to {len(target) - 1}."
            )
        counts[label] += 1
        ratios = target / np.maximum(counts if initial is None else initial, 1e-30)
        if random.random() < ratios[label] / ratios.max():
            yield np.int32(label), element


def resample_stage(
    source: Stage, class_func: Callable[..., Any], target_dist: Any, initial_dist: Any, seed: Any
) -> Stage:
    """Build `Dataset.rejection_resample`."""
    name = "rejection_resample"
    class_of, origin = UserFunction(name, class_func, source.spec, operator.index), new_origin()
    target = np.asarray(target_dist, float)
    initial = None if initial_dist is None else np.asarray(initial_dist, float)
    if target.ndim != 1 or target.min() < 0 or not target.any():
        raise ValueError(f"{name}: target_dist needs a share for each class, not {target_dist}.")
    if initial is not None and initial.shape != target.shape:
        raise ValueError(f"{name}: initial_dist needs {len(target)} shares, not {initial_dist}.")
    seed = optional_integer(name, "seed", seed)

    def produce(run: Run) -> Iterator[Element]:
        random = ElementStream(origin, run.pass_number if seed is None else 0, 0).generator(seed)
        return rejection_resample(class_of.paired(run), target, initial, random)

    arguments = {
        "class_func": class_func,
        "target_dist": target.tolist(),
        "initial_dist": initial,
        "seed": seed,
    }
    spec = TensorSpec((), np.int32), source.spec
    return source.then(name, arguments, produce, effects.Orderly(drops_elements=True), spec)
