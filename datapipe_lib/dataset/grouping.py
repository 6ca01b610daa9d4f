"""`window` and `group_by_window`: the stages that group elements into small datasets."""

import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.batching import count_groups, for_arrays, group_by_key
from datapipe_lib.dataset.calling import SKIPPED, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Stage, stage_of
from datapipe_lib.elements import UNKNOWN, Element, frozen, map_structure
from datapipe_lib.elements.specs import DatasetSpec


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


def window_stage(
    source: Stage,
    size: Any,
    shift: Any,
    stride: Any,
    drop_remainder: bool,
    as_dataset: Callable[[Stage], Any],
) -> Stage:
    """Build `Dataset.window`."""
    size = integer("window", "size", size, minimum=1)
    step = size if shift is None else integer("window", "shift", shift, minimum=1)
    stride = integer("window", "stride", stride, minimum=1)

    def datasets(spec: Element, *parts: Element) -> Element:
        """Make one dataset for each leaf, of that leaf in every element of the window."""
        if isinstance(parts[0], tuple | dict):
            specs = map_structure(lambda _: UNKNOWN, parts[0]) if spec is UNKNOWN else spec
            return map_structure(datasets, specs, *parts)
        return as_dataset(_window_of(parts, spec))

    def produce(run: Run) -> Iterator[Element]:
        shared = map(frozen, run.input())  # windows overlap
        windows = window(shared, size, step, stride, drop_remainder)
        return (datasets(source.spec, *each) for each in windows)

    drops = drop_remainder or step > size or stride > 1
    return source.then(
        "window",
        {"size": size, "shift": shift and step, "stride": stride, "drop_remainder": drop_remainder},
        produce,
        effects.Window(size=size, shift=step, stride=stride, drops_elements=drops),
        for_arrays(DatasetSpec, source.spec),
        count_groups(source.cardinality, (size - 1) * stride + 1, step, drop_remainder),
    )


def _window_of(elements: Sequence[Element], spec: Element) -> Stage:
    effect = effects.InMemory(is_window=True)
    return Stage(
        "in_window", {}, lambda run: iter(elements), (), spec, len(elements), effect=effect
    )


def group_by_window_stage(
    source: Stage,
    key_func: Callable[..., Any],
    reduce_func: Callable[..., Any],
    window_size: Any,
    window_size_func: Callable[..., Any] | None,
    as_dataset: Callable[[Stage], Any],
) -> Stage:
    """Build `Dataset.group_by_window`."""
    name = "group_by_window"
    if (window_size is None) == (window_size_func is None):
        raise ValueError(f"{name}: give either window_size or window_size_func.")
    key_of = UserFunction(name, key_func, source.spec, operator.index)
    reduce = UserFunction(name, reduce_func, UNKNOWN, lambda made: stage_of(made, name))

    def size_of(key: int) -> int:
        size = window_size_func(np.int64(key)) if window_size_func else window_size
        return integer(name, "the window size", size, minimum=1)

    def produce(run: Run) -> Iterator[Element]:
        groups = group_by_key(key_of.paired(run), size_of)
        windows = ((np.int64(key), as_dataset(_window_of(g, source.spec))) for key, g in groups)
        stages = map(reduce.during(run), enumerate(windows))
        return chain.from_iterable(run.inner(each) for each in stages if each is not SKIPPED)

    arguments = {
        "key_func": key_func,
        "reduce_func": reduce_func,
        "window_size": window_size,
        "window_size_func": window_size_func,
    }
    return source.then(name, arguments, produce, effects.Effect(can_end_early=False))
