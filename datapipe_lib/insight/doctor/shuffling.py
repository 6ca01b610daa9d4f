"""Shuffles that are too small or in the wrong place, and labels that arrive in runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Stage
from datapipe_lib.dataset.effects import (
    Cache,
    Filter,
    InMemory,
    Map,
    Merge,
    Prefetch,
    ReadFiles,
    Repeat,
    Shuffle,
    Slice,
    Window,
    Zip,
)
from datapipe_lib.dataset.shuffling import shuffle_stage
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element, map_structure, named_leaves
from datapipe_lib.insight.doctor.examination import (
    MOST_ELEMENTS,
    Examination,
    batches,
    examples,
    expands,
    matches,
    one_epoch,
    only,
    rebuilt,
    repeats,
    reshuffles,
    shuffles,
    until,
)
from datapipe_lib.insight.doctor.report import Finding, as_call, as_code, changed, with_arguments

_MOST_BETWEEN = 0.3  # label-sorted MNIST passes at about the buffer size where it trains well
_MOST_CLASSES = 100
_FEWEST_EXAMPLES = 16
_LONG_RUN = 2_000  # examples with one label, which is too many for chance
_SMALL_COPY = 4_000  # rows
_LABEL_KEYS = ("label", "labels", "target", "class", "y")
_LABEL = "the label"


def not_shuffled(exam: Examination) -> Iterator[Finding]:
    """The labels of training data arrive in runs, and there is no shuffle at all."""
    for number, root in enumerate(exam.roots, 1):
        if only([*root.walk(), *exam.inner_stages], shuffles, Window):
            continue  # `small_buffer` measures a shuffle, and a series may need its order
        line = straight_line(root)
        before = [line[0], *until(line[1:], batches)]
        if only(line[len(before) :], expands):
            before = line[: line.index(only(line, expands)[-1]) + 1]
        epoch, after = one_epoch(before[-1]), line[len(before) :]
        if not (harm := _runs_after(exam, epoch, after, exam.length(epoch), only_classes=True)):
            continue
        if root in exam.training_roots:
            yield Finding.at(
                before[-1],
                "not-shuffled",
                f"This looks like training data, but it is not shuffled: {harm}. A model learns "
                "badly from one class at a time. Shuffle it, and keep the result: "
                "dataset.shuffle(n) gives a new dataset, and leaves the old one as it was.",
                _fully_shuffled(exam, before, None, after),
            )
        else:
            exam.notes.append(
                f"Dataset {number} is sorted by label. Shuffle it if you train on it."
            )


def small_buffer(exam: Examination) -> Iterator[Finding]:
    """The data is sorted, and the buffer is too small to mix it."""
    for place in exam.places(Shuffle):
        size = place.effect.buffer_size
        if size is None or only(until(place.after, batches, expands), shuffles):
            continue  # only the last of several shuffles is measured
        length = exam.length(one_epoch(place.before[-1]))
        if length is not None and 2 * size >= length:
            continue
        if harm := _runs_after(exam, place.stage, place.after, length):
            total = "many more" if length is None else f"{length:,}"
            fix = _fully_shuffled(exam, place.before, place.stage, place.after)
            if only(place.after, Zip):  # a larger buffer on one side would break the pairs
                size_of_all = length or UNKNOWN_CARDINALITY
                fix = f"Dataset.zip(...).shuffle({size_of_all})  # in place of the earlier shuffles"
            yield Finding.at(
                place.stage,
                "small-buffer",
                f"The buffer holds {size:,} of {total} elements, which arrive in order. After it, "
                f"{harm}. Enlarge the buffer, or mix the data before it is stored or read.",
                fix,
            )


def shuffle_after_batch(exam: Examination) -> Iterator[Finding]:
    """Whole batches change places, and the examples in them never do."""
    for place in exam.places(shuffles):
        if only(place.after, batches):
            continue  # the earlier batch only cut a series into examples
        start, *steps = straight_line(place.before[-1])
        is_zipped = matches(start, Zip) and not only(steps, batches, expands)
        sides = start.inputs if is_zipped else [place.before[-1]]
        found = [only(until(straight_line(side)[::-1], expands), batches) for side in sides]
        if not all(found) or getattr((batch := found[0][0]).effect, "size", None) == 1:
            continue
        if only((start if is_zipped else batch).walk(), shuffles, exam.reorders):
            continue
        if is_zipped:
            shuffle = full_shuffle(exam, batch.inputs[0], place.stage)
            fix = f"Dataset.zip(features, labels).{as_call(shuffle)}.{as_call(batch)}"
        else:
            index = place.before.index(batch)
            after = (*place.before[index:], *place.after)
            fix = _fully_shuffled(exam, place.before[:index], place.stage, after)
        yield Finding.at(
            place.stage,
            "shuffle-after-batch",
            f"It comes after {batch.name}, so it moves whole batches. Every epoch has the "
            "same batches, each made of neighbours in the source. Shuffle first.",
            fix,
        )


def repeat_before_shuffle(exam: Examination) -> Iterator[Finding]:
    """The buffer holds the end of one epoch and the start of the next."""
    for place in exam.places(shuffles):
        # Repeated file names keep several readers busy, and repeated batches are complete.
        found = only(until(place.before[::-1], ReadFiles, expands, batches), repeats)
        if not found or found[0].inputs[0].cardinality == 1:
            continue
        harm = "an element can come again before all have come once"
        epoch = exam.sample(one_epoch(place.before[-1]))
        first = exam.sample(place.stage, max(len(epoch.items), 1))
        missed = len(set(epoch.items) - set(first.items))
        if epoch.complete and 0 < missed < len(set(epoch.items)):
            harm = f"the first {len(epoch.items):,} elements leave out {missed:,} of your data"
        yield Finding.at(
            place.stage,
            "repeat-before-shuffle",
            f"It comes after repeat, so it mixes epochs: {harm}. Shuffle first, then repeat.",
            as_code(place.moved(found[0])),
        )


def frozen_order(exam: Examination) -> Iterator[Finding]:
    """Reshuffling is switched off, although several epochs follow and nothing is split."""
    for place in exam.places(shuffles):
        if only(until(place.after, Filter), repeats) and not only(place.path, reshuffles):
            yield Finding.at(
                place.stage,
                "frozen-order",
                "With reshuffle_each_iteration=False, every epoch of the repeat after it has the "
                "same order, and so the same batches.",
                changed(place.path, place.stage, reshuffle_each_iteration=True),
            )


def _fully_shuffled(
    exam: Examination, before: Sequence[Stage], shuffle: Stage | None, after: Sequence[Stage]
) -> str:
    """Write the pipeline with a shuffle of one whole epoch: after any cache, before any repeat."""
    if found := only(until(before[::-1], ReadFiles, expands, batches, Slice), repeats):
        index = before.index(found[-1])
        before, after = before[:index], (*before[index:], *after)
    rest = [stage for stage in after if not matches(stage, Cache)]
    return as_code([*before, *only(after, Cache), full_shuffle(exam, before[-1], shuffle), *rest])


def full_shuffle(exam: Examination, source: Stage, shuffle: Stage | None = None) -> Stage:
    """Give a shuffle, or a copy of one, whose buffer holds all of `source`. It is for printing."""
    size = exam.length(source) or (5 * MOST_ELEMENTS if source.is_endless else UNKNOWN_CARDINALITY)
    shuffle = shuffle or with_arguments(shuffle_stage(source, 2, 0, True), seed=None)
    return replace(
        with_arguments(shuffle, buffer_size=size),
        effect=Shuffle(buffer_size=size, seed=None, reshuffles=True),
    )


# Measuring whether neighbours are more alike than they would be by chance


def _runs_after(
    exam: Examination,
    stage: Stage,
    after: Sequence[Stage],
    length: int | None,
    only_classes: bool = False,
) -> str | None:
    """Describe how badly the batches are mixed that the stages `after` make from `stage`."""
    sizes = [getattr(each.effect, "size", None) for each in only(after, batches)]
    scale = length // _SMALL_COPY if length and length > MOST_ELEMENTS else 1
    small = _small_copy(stage, scale) if scale > 1 else None
    # The label may appear only in a later function, such as one that parses a batch of lines.
    steps = only(until(after, expands, Window), Map, batches)
    last = rebuilt(small or stage, steps)
    limit = min(length or MOST_ELEMENTS, MOST_ELEMENTS)
    rows = exam.sample(examples(last) if only(steps, batches) else last, limit, _labels).items
    classes = len({row.get(_LABEL) for row in rows} - {None})
    if only_classes and not 0 < classes <= min(len(rows) / 8, _MOST_CLASSES):
        return None
    size = max(sizes[0], 8) if sizes and sizes[0] else 32
    harm = _describe_runs(rows, size, is_all=bool(small) or len(rows) == length)
    return f"{harm} (tried on 1 element in {scale:,})" if harm and small else harm


def _small_copy(stage: Stage, scale: int) -> Stage | None:
    """Keep one row in `scale` of arrays in memory, and make each buffer as much smaller.

    >>> small = _small_copy(dp.Dataset.from_tensor_slices(np.arange(1000)).shuffle(50).stage, 10)
    >>> small.effect.buffer_size, len(list(dp.Dataset(small)))
    (5, 100)
    """
    effect = stage.effect
    if isinstance(effect, InMemory) and (arrays := effect.arrays) is not None:
        # Random rows, because every tenth row of ten labels in turn has the same label.
        starts = np.arange(stage.cardinality // scale) * scale
        rows = starts + np.random.default_rng(0).integers(scale, size=len(starts))
        return Stage(
            "rows", {}, lambda run: (map_structure(itemgetter(row), arrays) for row in rows)
        )
    inputs = [small for each in stage.inputs if (small := _small_copy(each, scale))]
    if not inputs or len(inputs) < len(stage.inputs):
        return None
    if matches(stage, Cache, Prefetch, Repeat):
        return inputs[0]
    if isinstance(effect, Shuffle):
        size = max(effect.buffer_size // scale, 1) if effect.buffer_size else UNKNOWN_CARDINALITY
        return shuffle_stage(inputs[0], size, 0, True)
    if matches(stage, Map, Filter, Zip, Merge) and not effect.uses_positions_only:
        return replace(stage, inputs=tuple(inputs), cardinality=UNKNOWN_CARDINALITY)
    return None


def _labels(element: Element) -> dict[str, Any]:
    """Give the label of an element or, if it has no clear label, each of its single values.

    >>> _labels((np.zeros(784), np.array([0.0, 1.0, 0.0])))
    {'the label': 1}
    """
    labels = []
    if isinstance(element, tuple) and len(element) == 2:
        labels = [element[1]]
    elif isinstance(element, dict):
        labels = [element[key] for key in _LABEL_KEYS if key in element]
    if found := [value for label in labels for value in _single_value(label)]:
        return {_LABEL: found[0]}
    leaves = named_leaves(element, "element")
    return {name: value for name, leaf in leaves for value in _single_value(leaf)}


def _single_value(leaf: Any) -> Iterator[Any]:
    if isinstance(leaf, bytes):
        yield hash(leaf).to_bytes(8, signed=True)  # it may be a whole file
    elif isinstance(leaf, np.ndarray | np.generic) and leaf.dtype != object:
        if leaf.size == 1:
            yield leaf.item()
        elif leaf.ndim == 1 and leaf.sum() == 1 == np.count_nonzero(leaf):
            yield int(leaf.argmax())  # one-hot


def _variance_between(groups: np.ndarray) -> float:
    """Give the share of the variance that lies between the rows: 0 by chance, 1 if sorted.

    >>> _variance_between(np.array([[0, 0], [1, 1]]))
    1.0
    """
    count, size = groups.shape[:2]
    total = groups.var(axis=(0, 1)).sum()
    between = groups.mean(axis=1).var(axis=0).sum() / total if total else 0
    by_chance = (count - 1) / (count * size - 1)
    return float((between - by_chance) / (1 - by_chance))


def _describe_runs(rows: list[dict[str, Any]], size: int, is_all: bool) -> str | None:
    """Say how badly batches of these results of `_labels` are mixed, if they are.

    >>> _describe_runs([{"the label": n // 50} for n in range(100)], 10, is_all=True)
    'the label has just one value in 10 of 10 batches of 10'
    """
    if len(rows) < _FEWEST_EXAMPLES:
        return None
    size = min(size, len(rows) // 4)
    count = len(rows) // size
    for name in rows[0]:
        values = [row[name] for row in rows[: count * size] if name in row]
        if len(values) < count * size:
            continue
        kinds, ranks = np.unique(values, return_inverse=True)
        groups = ranks.reshape(count, size)
        if len(kinds) == 1 and name == _LABEL and not is_all and len(rows) >= _LONG_RUN:
            return "the label has just one value in every element that was sampled"
        if not isinstance(values[0], bytes):
            score = _variance_between(groups)
        else:  # text has no order, so it is measured as one-hot vectors
            score = len(kinds) <= _MOST_CLASSES and _variance_between(np.eye(len(kinds))[groups])
        if score > _MOST_BETWEEN + 1 / np.sqrt(count) / size:
            name = "the element" if name == "element" else name
            if pure := np.count_nonzero(np.ptp(groups, axis=1) == 0):
                return f"{name} has just one value in {pure:,} of {count:,} batches of {size}"
            return f"{score:.0%} of the variance of {name} lies between batches, not within them"
    return None
