"""The stages that join several datasets, and `enumerate`, which joins one with a counter."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Stage, stage_of
from datapipe_lib.elements import (
    Element,
    TensorSpec,
    describe_spec,
    flatten,
    map_structure,
    spec_of,
)
from datapipe_lib.elements.nest import unflatten
from datapipe_lib.elements.specs import common_spec
from datapipe_lib.errors import InvalidArgumentError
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
    spec = _spec_of_all("concatenate", [first.spec, second.spec])

    def concatenate(run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        seen = []  # after a map, only real elements can show that the two are alike
        for element in elements:
            seen = [element]
            yield element
        for element in run.input(1):
            if seen:
                _spec_of_all("concatenate", [spec_of(seen.pop()), spec_of(element)])
            yield element

    def produce(run: Run) -> Iterator[Element]:
        return concatenate(run, run.input(0))

    lengths = first.cardinality, second.cardinality
    if INFINITE_CARDINALITY in lengths:
        length = INFINITE_CARDINALITY
    else:
        length = UNKNOWN_CARDINALITY if UNKNOWN_CARDINALITY in lengths else sum(lengths)
    return Stage("concatenate", {}, produce, (first, second), spec, length, effect=effects.Merge())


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
    inputs = _stages_of(datasets, name)
    chances = np.ones(len(inputs)) if weights is None else np.asarray(weights, float)
    if chances.shape != (len(inputs),) or chances.min() < 0 or not 0 < chances.sum() < np.inf:
        raise ValueError(
            f"{name}: needs {len(inputs)} weights, none negative and not all 0, but got {weights}."
        )
    seed = optional_integer(name, "seed", seed)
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
    length = INFINITE_CARDINALITY if never_ends else UNKNOWN_CARDINALITY
    arguments = {
        "weights": None if weights is None else chances.tolist(),
        "seed": seed,
        "stop_on_empty_dataset": stop_on_empty,
        "rerandomize_each_iteration": rerandomize,
    }
    spec = _spec_of_all(name, [stage.spec for stage in inputs])
    return Stage(name, arguments, produce, inputs, spec, length, effect=effect)


def choose(
    inputs: Sequence[Iterator[Element]], choices: Iterator[Any], stop_on_empty: bool
) -> Iterator[Element]:
    """Take each element from the input whose index comes next in `choices`.

    >>> "".join(choose([iter("ab"), iter("XYZ")], iter([1, 0, 0, 0, 1]), stop_on_empty=False))
    'XabY'
    """
    ended = set()
    for index in choices:
        if not isinstance(index, int | np.integer) or not 0 <= index < len(inputs):
            raise InvalidArgumentError(
                f"choose_from_datasets: each choice must be an integer from 0 to "
                f"{len(inputs) - 1}, but one is {index!r:.60}."
            )
        if (element := next(inputs[int(index)], _END)) is not _END:
            yield element
            continue
        ended.add(index)
        if stop_on_empty or len(ended) == len(inputs):
            return


def choose_stage(datasets: Sequence[Any], choices: Any, stop_on_empty: bool) -> Stage:
    """Build `Dataset.choose_from_datasets`. Its last input gives the choices."""
    name = "choose_from_datasets"
    inputs = _stages_of(datasets, name)

    def produce(run: Run) -> Iterator[Element]:
        *opened, chosen = map(run.input, range(len(inputs) + 1))
        return choose(opened, chosen, stop_on_empty)

    spec = _spec_of_all(name, [stage.spec for stage in inputs])
    arguments = {"stop_on_empty_dataset": stop_on_empty}
    return Stage(name, arguments, produce, (*inputs, stage_of(choices, name)), spec)


def _stages_of(datasets: Any, where: str) -> tuple[Stage, ...]:
    if not isinstance(datasets, list | tuple) or not datasets:
        raise ValueError(f"{where}: needs a list of datasets, but got {datasets!r:.60}.")
    return tuple(stage_of(dataset, where) for dataset in datasets)


def _spec_of_all(where: str, specs: list[Element]) -> Element:
    common = specs[0]
    for spec in specs[1:]:
        try:
            common = common_spec(common, spec)
        except TypeError:
            raise TypeError(
                f"{where}: the datasets need the same structure and dtypes, but one has "
                f"{describe_spec(common)} and another {describe_spec(spec)}. Convert one with map."
            ) from None
    return common
