"""The stages that group elements into batches or windows, and `unbatch`, which undoes `batch`."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import effects, fast_batching
from datapipe_lib.dataset.mapping import SKIPPED, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.skipping_errors import restarting
from datapipe_lib.dataset.stage import UNKNOWN_CARDINALITY, Stage, stage_of
from datapipe_lib.elements import (
    UNKNOWN,
    Element,
    RaggedTensor,
    TensorSpec,
    flatten,
    frozen,
    map_structure,
    stack,
    unstack,
)
from datapipe_lib.elements.specs import DatasetSpec, RaggedRowSpec
from datapipe_lib.elements.stacking import leading_size, padded_sizes, padded_stack, spread_over

_IN_WINDOW = effects.InMemory(is_window=True)


def batch(elements: Iterator[Element], size: int, drop_remainder: bool) -> Iterator[Element]:
    """Stack every `size` elements into one.

    >>> [group.tolist() for group in batch(iter(np.arange(5)), 2, drop_remainder=False)]
    [[0, 1], [2, 3], [4]]
    """
    while group := list(islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield stack(group)


def batch_stage(source: Stage, batch_size: Any, drop_remainder: bool) -> Stage:
    """Build `Dataset.batch`."""
    size = integer("batch", "batch_size", batch_size, minimum=1)
    algorithm = batch
    if any(isinstance(spec, RaggedRowSpec) for spec in flatten(source.spec)):
        algorithm = partial(ragged_batch, spec=source.spec)

    def produce(run: Run) -> Iterator[Element]:
        fast = None if run.dry_run else fast_batching.fast_batches(run, size, drop_remainder)
        return fast or restarting(run, partial(algorithm, run.input(), size, drop_remainder))

    return _batches(source, "batch", produce, source.spec, size, drop_remainder)


def _batches(
    source: Stage,
    name: str,
    produce: Callable[[Run], Iterator[Element]],
    row_spec: Element,
    size: int,
    drop_remainder: bool,
    pads: bool = False,
    **padding: Any,
) -> Stage:
    """Build a stage that gives batches of `size` rows."""
    arguments = {"batch_size": size, **padding, "drop_remainder": drop_remainder}
    effect = effects.Batch(size=size, pads=pads, drops_elements=drop_remainder)
    spec = _for_arrays(lambda leaf: leaf.batched(size if drop_remainder else None), row_spec)
    length = count_groups(source.cardinality, size, size, drop_remainder)
    return source.then(name, arguments, produce, effect, spec, length)


def ragged_batch(
    elements: Iterator[Element], size: int, drop_remainder: bool, spec: Element
) -> Iterator[Element]:
    """Like `batch`, but arrays whose `spec` allows different sizes become rows of a ragged tensor.

    >>> rows = iter([np.array([1]), np.array([2, 3])])
    >>> next(ragged_batch(rows, 2, False, dp.TensorSpec([None], "int64")))
    <RaggedTensor [[1], [2, 3]]>
    """
    while group := list(islice(elements, size)):
        if len(group) == size or not drop_remainder:
            yield map_structure(_ragged_stack, spread_over(group[0], spec), *group)


def _ragged_stack(spec: Element, *rows: Element) -> Element:
    shape = getattr(spec, "shape", None)
    if not isinstance(rows[0], np.ndarray) or (shape is not None and None not in shape):
        return stack(rows)
    if len({row.shape[1:] for row in rows}) > 1:
        values = _ragged_stack(UNKNOWN, *chain.from_iterable(rows))
    else:
        values = np.concatenate(rows)
    return RaggedTensor.from_row_lengths(values, [len(row) for row in rows])


def ragged_batch_stage(source: Stage, batch_size: Any, drop_remainder: bool) -> Stage:
    """Build `Dataset.ragged_batch`."""
    size = integer("ragged_batch", "batch_size", batch_size, minimum=1)

    def produce(run: Run) -> Iterator[Element]:
        return restarting(
            run, partial(ragged_batch, run.input(), size, drop_remainder, source.spec)
        )

    def as_row(spec: TensorSpec) -> Any:
        if spec.shape is None or None in spec.shape[1:]:
            return UNKNOWN
        return RaggedRowSpec(spec.shape, spec.dtype) if None in spec.shape else spec

    rows = _for_arrays(as_row, source.spec)
    return _batches(source, "ragged_batch", produce, rows, size, drop_remainder, pads=True)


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


def padded_batch_stage(
    source: Stage, batch_size: Any, shapes: Element, fillers: Element, drop_remainder: bool
) -> Stage:
    """Build `Dataset.padded_batch`."""
    size = integer("padded_batch", "batch_size", batch_size, minimum=1)

    def produce(run: Run) -> Iterator[Element]:
        settings = (size, drop_remainder, shapes, fillers)
        return restarting(run, partial(padded_batch, run.input(), *settings))

    rows = _padded(source.spec, shapes)
    shown = {"padded_shapes": shapes, "padding_values": fillers}
    return _batches(source, "padded_batch", produce, rows, size, drop_remainder, pads=True, **shown)


def _padded(spec: Element, shapes: Element) -> Element:
    if isinstance(spec, tuple | dict):
        return map_structure(_padded, spec, spread_over(spec, shapes))
    if not isinstance(spec, TensorSpec) or spec.shape is None:
        return spec
    sizes = spec.shape if shapes is None else padded_sizes(shapes, len(spec.shape))
    return TensorSpec(sizes, spec.dtype)


def group_by_key(
    keyed: Iterator[tuple[int, Element]],
    size_of: Callable[[int], int],
    drop_remainder: bool = False,
) -> Iterator[tuple[int, list[Element]]]:
    """Collect the elements that have the same key, and give out a group whenever it is full.

    >>> words = [(len(word), word) for word in ["to", "long", "be", "a"]]
    >>> list(group_by_key(iter(words), size_of=lambda key: 2))
    [(2, ['to', 'be']), (1, ['a']), (4, ['long'])]
    """
    groups: dict[int, list[Element]] = {}
    for key, element in keyed:
        groups.setdefault(key, []).append(element)
        if len(groups[key]) == size_of(key):
            yield key, groups.pop(key)
    if not drop_remainder:
        for key in sorted(groups):
            yield key, groups[key]


def bucket_stage(
    source: Stage,
    length_of: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    shapes: Element,
    fillers: Element,
    drop_remainder: bool,
) -> Stage:
    """Build `Dataset.bucket_by_sequence_length`."""
    name = "bucket_by_sequence_length"
    user = UserFunction(name, length_of, source.spec, operator.index)
    boundaries = [integer(name, "each boundary", each) for each in bucket_boundaries]
    sizes = [integer(name, "each batch size", each, minimum=1) for each in bucket_batch_sizes]
    if boundaries != sorted(boundaries) or len(sizes) != len(boundaries) + 1:
        raise ValueError(
            f"{name}: needs increasing boundaries and one more batch size than boundaries, "
            f"but got {boundaries} and {sizes}."
        )

    def produce(run: Run) -> Iterator[Element]:
        keyed = ((bisect_right(boundaries, length), each) for length, each in user.paired(run))
        groups = group_by_key(keyed, sizes.__getitem__, drop_remainder)
        return restarting(run, lambda: (padded_stack(each, shapes, fillers) for _, each in groups))

    arguments = {
        "element_length_func": length_of,
        "bucket_boundaries": boundaries,
        "bucket_batch_sizes": sizes,
        "drop_remainder": drop_remainder,
    }
    effect = effects.Batch(size=None, pads=True, keeps_order=False, drops_elements=drop_remainder)
    spec = _for_arrays(lambda leaf: leaf.batched(None), _padded(source.spec, shapes))
    return source.then(name, arguments, produce, effect, spec)


def unbatch(batches: Iterator[Element]) -> Iterator[Element]:
    """Give out the rows of each batch, one by one.

    >>> [int(x) for x in unbatch(iter([np.array([0, 1]), np.array([2])]))]
    [0, 1, 2]
    """
    for group in batches:
        leading_size(group)
        yield from unstack(group)


def unbatch_stage(source: Stage) -> Stage:
    """Build `Dataset.unbatch`."""
    shapes = [spec.shape for spec in flatten(source.spec) if isinstance(spec, TensorSpec)]
    if () in shapes:
        raise ValueError("unbatch: these elements hold single values, which have no rows to split.")
    rows = next((shape[0] for shape in shapes if shape and shape[0]), _full_batch_size(source))
    if source.cardinality < 0:
        length = source.cardinality
    else:
        length = UNKNOWN_CARDINALITY if rows is None else rows * source.cardinality
    return source.then(
        "unbatch",
        {},
        lambda run: restarting(run, partial(unbatch, run.input())),
        effects.Orderly(added_axes=-1),
        _for_arrays(lambda spec: spec.unbatched(), source.spec),
        length,
    )


def _full_batch_size(stage: Stage) -> int | None:
    """Give the size of every batch, if it is known. After a `map`, the spec does not have it."""
    while stage.effect.keeps_values and len(stage.inputs) == 1:
        stage = stage.inputs[0]
    effect = stage.effect
    return effect.size if isinstance(effect, effects.Batch) and effect.drops_elements else None


def rebatch(
    rows: Iterator[Element], sizes: Iterator[int], drop_remainder: bool
) -> Iterator[Element]:
    """Like `batch`, but each batch has the next of `sizes`.

    >>> [group.tolist() for group in rebatch(iter(np.arange(5)), cycle([1, 2]), False)]
    [[0], [1, 2], [3], [4]]
    """
    while group := list(islice(rows, size := next(sizes))):
        if len(group) == size or not drop_remainder:
            yield stack(group)


def rebatch_stage(source: Stage, batch_size: Any, drop_remainder: bool) -> Stage:
    """Build `Dataset.rebatch`, as two stages: one takes the rows out, and one batches them."""
    sizes = [integer("rebatch", "batch_size", each, minimum=1) for each in np.ravel(batch_size)]
    rows = unbatch_stage(source)

    def produce(run: Run) -> Iterator[Element]:
        return restarting(run, partial(rebatch, run.input(), cycle(sizes), drop_remainder))

    size = sizes[0] if len(set(sizes)) == 1 else None
    arguments = {"batch_size": size or sizes, "drop_remainder": drop_remainder}
    effect = effects.Batch(size=size, drops_elements=drop_remainder)
    spec = _for_arrays(lambda leaf: leaf.batched(size if drop_remainder else None), rows.spec)
    return rows.then("rebatch", arguments, produce, effect, spec)


def window(
    elements: Iterator[Element], size: int, shift: int, stride: int, drop_remainder: bool
) -> Iterator[list[Element]]:
    """Give `size` elements that are `stride` apart, move forward by `shift`, and repeat.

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
        _for_arrays(DatasetSpec, source.spec),
        count_groups(source.cardinality, (size - 1) * stride + 1, step, drop_remainder),
    )


def _window_of(elements: Sequence[Element], spec: Element) -> Stage:
    size = len(elements)
    return Stage("in_window", {}, lambda run: iter(elements), (), spec, size, effect=_IN_WINDOW)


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


def count_groups(length: int, span: int, shift: int, drop_remainder: bool) -> int:
    """Count the groups of `span` elements that start at every `shift`-th: batches or windows.

    >>> count_groups(10, 3, 3, drop_remainder=False), count_groups(10, 3, 3, drop_remainder=True)
    (4, 3)
    """
    if length < 0:
        return length
    starts = length - span + 1 if drop_remainder else length
    return len(range(0, starts, shift))


def _for_arrays(change: Callable[[TensorSpec], Any], spec: Element) -> Element:
    """Change the spec of each array in a nest. Any other spec becomes unknown."""
    return map_structure(lambda s: change(s) if isinstance(s, TensorSpec) else UNKNOWN, spec)
