"""The stages that join several datasets, and `enumerate`, which joins one with a counter."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Stage, stage_of
from datapipe_lib.elements import (
    UNKNOWN,
    Element,
    TensorSpec,
    describe_spec,
    flatten,
    map_structure,
    spec_of,
)
from datapipe_lib.elements.nest import check_same_parts, tuple_like, unflatten
from datapipe_lib.elements.specs import DatasetSpec
from datapipe_lib.random.seeds import ElementStream, new_origin

_END = object()


def zip_stage(datasets: Element) -> Stage:
    """Build `Dataset.zip`."""
    if isinstance(datasets, list):
        raise TypeError("zip: got a list. Pass the datasets one by one, or as a tuple or a dict.")
    stages = map_structure(lambda dataset: stage_of(dataset, "zip"), datasets)
    inputs = tuple(flatten(stages))
    if not inputs:
        raise TypeError("zip: got no datasets. Pass them one by one, or as a tuple or a dict.")

    def produce(run: Run) -> Iterator[Element]:
        rows = zip(*map(run.input, range(len(inputs))), strict=False)
        return (unflatten(stages, row) for row in rows)

    spec = map_structure(lambda stage: stage.spec, stages)
    lengths = [stage.cardinality for stage in inputs]
    shortest = min((length for length in lengths if length >= 0), default=INFINITE_CARDINALITY)
    length = UNKNOWN_CARDINALITY if UNKNOWN_CARDINALITY in lengths else shortest
    return Stage("zip", {}, produce, inputs, spec, length, effect=effects.Zip())


def enumerate_stage(source: Stage, start: Any) -> Stage:
    """Build `Dataset.enumerate`."""
    start = integer("enumerate", "start", start)
    return source.then(
        "enumerate",
        {"start": start},
        lambda run: zip(map(np.int64, count(start)), run.input(), strict=False),
        effects.Orderly(),
        (TensorSpec((), np.int64), source.spec),
        source.cardinality,
    )


def concatenate_stage(first: Stage, second: Stage) -> Stage:
    """Build `Dataset.concatenate`."""
    spec = _common_spec("concatenate", [first.spec, second.spec])

    def concatenate(run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        seen = []  # after a map, only real elements can show that the two are alike
        for element in elements:
            seen = [element]
            yield element
        for element in run.input(1):
            if seen:
                _common_spec("concatenate", [spec_of(seen.pop()), spec_of(element)])
            yield element

    lengths = first.cardinality, second.cardinality
    if INFINITE_CARDINALITY in lengths:
        length = INFINITE_CARDINALITY
    else:
        length = UNKNOWN_CARDINALITY if UNKNOWN_CARDINALITY in lengths else sum(lengths)
    return Stage(
        "concatenate",
        {},
        lambda run: concatenate(run, run.input(0)),
        (first, second),
        spec,
        length,
        effect=effects.Merge(),
    )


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


def sample_stage(
    datasets: Sequence[Any], weights: Any, seed: Any, stop_on_empty: bool, rerandomize: bool | None
) -> Stage:
    """Build `Dataset.sample_from_datasets`."""
    name = "sample_from_datasets"
    if not isinstance(datasets, list | tuple) or not datasets:
        raise ValueError(f"{name}: needs a list of datasets, but got {datasets!r:.60}.")
    inputs = tuple(stage_of(dataset, name) for dataset in datasets)
    chances = np.ones(len(inputs)) if weights is None else np.asarray(weights, float)
    if chances.shape != (len(inputs),) or chances.min() < 0 or not 0 < chances.sum() < np.inf:
        raise ValueError(
            f"{name}: needs {len(inputs)} weights, none negative and not all 0, but got {weights}."
        )
    seed = None if seed is None else integer(name, "seed", seed)
    origin, varies = new_origin(), seed is None if rerandomize is None else rerandomize

    def produce(run: Run) -> Iterator[Element]:
        random = ElementStream(origin, run.pass_number if varies else 0, 0).generator(seed)
        opened = [run.input(index) for index in range(len(inputs))]
        return sample(opened, chances.tolist(), random, stop_on_empty)

    effect = effects.Merge(
        weights=chances.tolist(),
        reshuffles=varies,
        ends_with_first=stop_on_empty,
        keeps_order=False,
        drops_elements=stop_on_empty,
    )
    never_ends = effect.is_endless([each.cardinality == INFINITE_CARDINALITY for each in inputs])
    return Stage(
        name,
        {
            "weights": None if weights is None else chances.tolist(),
            "seed": seed,
            "stop_on_empty_dataset": stop_on_empty,
            "rerandomize_each_iteration": rerandomize,
        },
        produce,
        inputs,
        _common_spec(name, [stage.spec for stage in inputs]),
        INFINITE_CARDINALITY if never_ends else UNKNOWN_CARDINALITY,
        effect=effect,
    )


def _common_spec(where: str, specs: list[Element]) -> Element:
    common = specs[0]
    for spec in specs[1:]:
        try:
            common = _merged(common, spec)
        except TypeError:
            raise TypeError(
                f"{where}: the datasets need the same structure and dtypes, but one has "
                f"{describe_spec(common)} and another {describe_spec(spec)}. Convert one with map."
            ) from None
    return common


def _merged(one: Element, other: Element) -> Element:
    if one is UNKNOWN or other is UNKNOWN:
        return UNKNOWN
    check_same_parts(one, other)
    if isinstance(one, dict):
        return {key: _merged(part, other[key]) for key, part in one.items()}
    if isinstance(one, tuple):
        return tuple_like(one, map(_merged, one, other))
    if isinstance(one, DatasetSpec) and isinstance(other, DatasetSpec):
        return DatasetSpec(_merged(one.element_spec, other.element_spec))
    if type(one) is not type(other) or one.dtype != other.dtype:
        raise TypeError
    if one.shape is None or other.shape is None or len(one.shape) != len(other.shape):
        return type(one)(None, one.dtype)
    sizes = [a if a == b else None for a, b in zip(one.shape, other.shape, strict=True)]
    return type(one)(sizes, one.dtype)
