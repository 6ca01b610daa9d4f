"""Build the stages that group elements into batches or windows, and the one that ungroups them."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from datapipe_lib.arguments import whole_number
from datapipe_lib.dataset import batching, cardinality, gathering
from datapipe_lib.dataset.calling import SKIPPED, UserFunction
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.skipping_errors import restarting
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import UNKNOWN, Element, TensorSpec, flatten, frozen, map_structure
from datapipe_lib.elements.specs import DatasetSpec, RaggedRowSpec
from datapipe_lib.elements.stacking import padded_sizes, padded_stack, spread_over


def batch_stage(source: Stage, batch_size: Any, drop_remainder: bool) -> Stage:
    """Build `Dataset.batch`."""
    size = whole_number("batch", "batch_size", batch_size, minimum=1)
    algorithm = batching.batch
    if any(isinstance(spec, RaggedRowSpec) for spec in flatten(source.spec)):
        algorithm = partial(batching.ragged_batch, spec=source.spec)

    def produce(run: Run) -> Iterator[Element]:
        if run.look is None and (shortcut := gathering.row_numbers(run.stage.inputs[0])):
            numbers, arrays = shortcut
            return gathering.gather(run.inner(numbers), arrays, size, drop_remainder)
        return restarting(run, partial(algorithm, run.input(), size, drop_remainder))

    return Stage(
        "batch",
        {"batch_size": size, "drop_remainder": drop_remainder},
        produce,
        (source,),
        _batched(source.spec, size if drop_remainder else None),
        cardinality.of_groups(source.cardinality, size, size, drop_remainder),
    )


def padded_batch_stage(
    source: Stage, batch_size: Any, shapes: Element, fillers: Element, drop_remainder: bool
) -> Stage:
    """Build `Dataset.padded_batch`."""
    size = whole_number("padded_batch", "batch_size", batch_size, minimum=1)

    def produce(run: Run) -> Iterator[Element]:
        settings = (size, drop_remainder, shapes, fillers)
        return restarting(run, partial(batching.padded_batch, run.input(), *settings))

    return Stage(
        "padded_batch",
        {
            "batch_size": size,
            "padded_shapes": shapes,
            "padding_values": fillers,
            "drop_remainder": drop_remainder,
        },
        produce,
        (source,),
        _batched(_padded(source.spec, shapes), size if drop_remainder else None),
        cardinality.of_groups(source.cardinality, size, size, drop_remainder),
    )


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
    boundaries = [whole_number(name, "each boundary", each) for each in bucket_boundaries]
    sizes = [whole_number(name, "each batch size", each, minimum=1) for each in bucket_batch_sizes]
    if boundaries != sorted(boundaries) or len(sizes) != len(boundaries) + 1:
        raise ValueError(
            f"{name}: needs rising boundaries and one more batch size than boundaries, "
            f"but got {boundaries} and {sizes}."
        )

    def produce(run: Run) -> Iterator[Element]:
        measure = user.during(run)
        measured = ((measure(each), each[1]) for each in enumerate(run.input()))
        kept = (each for each in measured if each[0] is not SKIPPED)
        groups = batching.bucket(kept, boundaries, sizes, drop_remainder)
        return restarting(run, lambda: (padded_stack(each, shapes, fillers) for each in groups))

    arguments = {
        "element_length_func": length_of,
        "bucket_boundaries": boundaries,
        "bucket_batch_sizes": sizes,
        "drop_remainder": drop_remainder,
    }
    return Stage(name, arguments, produce, (source,), _batched(_padded(source.spec, shapes), None))


def unbatch_stage(source: Stage) -> Stage:
    """Build `Dataset.unbatch`."""
    shapes = [spec.shape for spec in flatten(source.spec) if isinstance(spec, TensorSpec)]
    if () in shapes:
        raise ValueError("unbatch: these elements hold single values, which have no rows to split.")
    rows = next((shape[0] for shape in shapes if shape and shape[0]), _full_batch(source))
    if source.cardinality < 0:
        length = source.cardinality
    else:
        length = cardinality.UNKNOWN_CARDINALITY if rows is None else rows * source.cardinality
    return Stage(
        "unbatch",
        {},
        lambda run: restarting(run, partial(batching.unbatch, run.input())),
        (source,),
        _for_arrays(lambda spec: spec.unbatched(), source.spec),
        length,
    )


def _full_batch(stage: Stage) -> int | None:
    """The size of every batch, if known. After a `map`, the spec no longer tells."""
    while stage.name in ("cache", "prefetch", "repeat", "shard", "shuffle", "skip", "take"):
        stage = stage.inputs[0]
    return stage.arguments.get("batch_size") if stage.arguments.get("drop_remainder") else None


def window_stage(
    source: Stage,
    size: Any,
    shift: Any,
    stride: Any,
    drop_remainder: bool,
    as_dataset: Callable[[Stage], Any],
) -> Stage:
    """Build `Dataset.window`."""
    size = whole_number("window", "size", size, minimum=1)
    step = size if shift is None else whole_number("window", "shift", shift, minimum=1)
    stride = whole_number("window", "stride", stride, minimum=1)

    def datasets(spec: Element, *parts: Element) -> Element:
        """Make one dataset for each leaf, of that leaf in every element of the window."""
        if isinstance(parts[0], tuple | dict):
            specs = map_structure(lambda _: UNKNOWN, parts[0]) if spec is UNKNOWN else spec
            return map_structure(datasets, specs, *parts)
        return as_dataset(Stage("in_window", {}, lambda run: iter(parts), (), spec, len(parts)))

    def produce(run: Run) -> Iterator[Element]:
        shared = map(frozen, run.input())  # windows overlap
        windows = batching.window(shared, size, step, stride, drop_remainder)
        return (datasets(source.spec, *each) for each in windows)

    return Stage(
        "window",
        {"size": size, "shift": shift and step, "stride": stride, "drop_remainder": drop_remainder},
        produce,
        (source,),
        _for_arrays(DatasetSpec, source.spec),
        cardinality.of_groups(source.cardinality, (size - 1) * stride + 1, step, drop_remainder),
    )


def _for_arrays(change: Callable[[TensorSpec], Any], spec: Element) -> Element:
    return map_structure(lambda s: change(s) if isinstance(s, TensorSpec) else UNKNOWN, spec)


def _batched(spec: Element, size: int | None) -> Element:
    return _for_arrays(lambda leaf: leaf.batched(size), spec)


def _padded(spec: Element, shapes: Element) -> Element:
    if isinstance(spec, tuple | dict):
        return map_structure(_padded, spec, spread_over(spec, shapes))
    if not isinstance(spec, TensorSpec) or spec.shape is None:
        return spec
    sizes = spec.shape if shapes is None else padded_sizes(shapes, len(spec.shape))
    return TensorSpec(sizes, spec.dtype)
