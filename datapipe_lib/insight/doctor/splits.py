"""The same examples in two parts of a split. The parts are compared by their content."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, takewhile

import numpy as np

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.effects import (
    Cache,
    Expand,
    Filter,
    Map,
    ReadFiles,
    Repeat,
    Shuffle,
    Slice,
)
from datapipe_lib.dataset.fingerprint import digest
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element, flatten
from datapipe_lib.insight.doctor.examination import (
    Examination,
    Sample,
    Sampler,
    examples,
    matches,
    one_epoch,
    only,
    rebuilt,
    repeats,
    reshuffles,
    selection,
    shuffles,
)
from datapipe_lib.insight.doctor.report import Finding, as_code, changed, with_arguments
from datapipe_lib.insight.doctor.shuffling import full_shuffle

_EPOCHS = 3
_TOLERATED = 0.02  # the share of duplicates that real data sets often have, and at least 2
_PREVIEW = 10  # a `take` of fewer examples is for looking at them
_HARM = "A model is then tested on what it was trained on."


@dataclass(frozen=True)
class _Part:
    """One dataset. The stages after `selected` change, group or reorder examples, and drop none."""

    number: int
    line: list[Stage]
    selected: Stage
    cause: Stage | None  # an earlier stage that makes a cut choose other examples in each epoch
    cut: Stage | None  # the first stage that cuts after the cause

    def views(self) -> list[Stage]:
        """Give its examples as they come out and, if that differs, as they were selected."""
        rest = self.line[self.line.index(self.selected) + 1 :]
        steps = [each for each in rest if not each.effect.keeps_values]
        first = _without_numbers(self.selected)
        if not only(steps, Map):
            return [examples(first)]
        return [examples(rebuilt(self.selected, steps)), examples(first)]


def shared_examples(exam: Examination) -> Iterator[Finding]:
    """One part of a split holds examples of another."""
    parts = [_part(exam, number, root) for number, root in enumerate(exam.roots, 1)]
    if len(parts) == 1:
        advice = "To check one, pass all its parts: doctor(train, valid, test)."
        exam.notes.append(f"No split was compared. {advice}")
    unstable = []
    for pair in combinations(parts, 2):
        test, train = sorted(pair, key=lambda part: exam.sizes[part.line[-1]])
        if not (harm := _overlap(exam, test, train)):
            continue
        if test.cause or train.cause:
            unstable.append((test if test.cause else train, harm))
        else:
            message = f"{harm}. {_HARM} Keep each example in one part only."
            fix = _separated(parts, test, train)
            yield Finding.at(test.selected, "overlapping-split", message, fix)
    # This is certain without the other part, and also where the samples are too short to show it.
    harm = "It leaves out other examples in every epoch"
    unstable += [(part, harm) for part in parts if _leaves_out_others(part)]
    for part, harm in unstable[:1]:
        yield Finding.at(
            part.selected if matches(part.selected, Filter) else part.cut or part.selected,
            "leaking-split",
            f"{harm}, because {_reason(part.cause or part.selected)}. {_HARM} "
            "Cut the parts from one fixed order, and shuffle the training part afterwards.",
            _from_fixed_order(exam, parts, part),
        )


def _part(exam: Examination, number: int, root: Stage) -> _Part:
    line = straight_line(root)
    selected = selection(root)
    for cut in only(line, Filter):
        before = line[: line.index(cut)]
        if matches(cut, Slice) or only(before, _numbers_elements):
            if causes := only(before, exam.reorders) or only(before, repeats):
                return _Part(number, line, selected, causes[0], cut)
        elif exam.is_random(cut):
            return _Part(number, line, selected, cut, cut)
    return _Part(number, line, selected, None, None)


def _numbers_elements(stage: Stage) -> bool:
    """Say whether a stage gives pairs of a number and an element, as `enumerate` does."""
    is_pair = len(stage.inputs) == 1 and isinstance(stage.spec, tuple) and len(stage.spec) == 2
    return is_pair and stage.spec[1] is stage.inputs[0].spec


def _without_numbers(stage: Stage) -> Stage:
    changing = only(straight_line(stage), lambda each: not each.effect.keeps_values)
    if not changing or not _numbers_elements(changing[-1]):
        return stage
    return Stage("unnumbered", {}, lambda run: (each for _, each in run.input()), (stage,))


def _leaves_out_others(part: _Part) -> bool:
    """Say whether a cut is wrong whatever the other part is. A `take` alone is a fair sample."""
    if not (part.cause and part.cut and isinstance(cut := part.cut.effect, Slice)):
        return False
    index = part.line.index(part.cut)
    since_cause = part.line[part.line.index(part.cause) : index]
    if only(part.line[:index], repeats) or only(since_cause, Cache):
        return False  # it counts steps, or the order is stored
    if cut.step > 1:
        return getattr(part.cause.effect, "seed", None) is None  # workers that share a seed agree
    is_header = cut.start == 1 and matches(part.line[index - 1], ReadFiles, Expand)
    is_taken = any(each.effect.can_end_early for each in part.line[index + 1 : index + 2])
    return cut.start > 0 and not is_header and not is_taken


# Comparing two parts


def _overlap(exam: Examination, test: _Part, train: _Part) -> str | None:
    """Read both parts in turn, as a training loop would, and say what they share beyond chance."""
    views = [(test.views()[0], train.views()[0])]
    if len(test.views() + train.views()) > 2:  # an augmentation would hide equal examples
        first = test.views()[-1], train.views()[-1]
        # Equal indices or file names may stand for different examples, unless their source is one.
        is_cut = test.line[0] is train.line[0] and test.selected is not train.selected
        if is_cut or _is_detailed(exam, first[0]):
            views.insert(0, first)
    note = ""
    for small, large in views:
        sampler, tests, trains = Sampler(), list[Sample](), list[Sample]()
        for _ in range(_EPOCHS if test.cause or train.cause else 1):
            tests.append(exam.sample(small, sampler=sampler))
            trains.append(exam.sample(large, sampler=sampler))
        tested = set(tests[0].items)
        shared = [tested.intersection(epoch.items) for epoch in trains]
        ever = len(set.union(*shared))
        total = f"the {'' if tests[0].complete else 'first '}{len(tested):,} distinct examples"
        where = "" if trains[0].complete else f"the first {len(trains[0].items):,} of "
        note = f"{len(shared[0]):,} of {total} of dataset {test.number} "
        note += f"are also in {where}dataset {train.number}"
        if len(trains) > 1:
            note += f" in its first epoch, and {ever:,} within {_EPOCHS} epochs"
        takes_few = len(tests[0].items) < _PREVIEW and matches(test.selected, Slice)
        is_preview = takes_few and not (_skips(test) or _skips(train))
        if ever and not is_preview and _exceeds_chance(exam, tests[0], shared, large):
            return note
        note += ". That is too few, or the data has too little variety, to show a leak" * bool(ever)
    exam.notes.append(f"Compared by content: {note}.")
    return None


def _skips(part: _Part) -> bool:
    return any(not each.effect.can_end_early for each in only(part.line, Filter))


def _is_detailed(exam: Examination, stage: Stage) -> bool:
    """Say whether examples hold so much that two are never equal by chance, as photos do."""
    details, columns = [], defaultdict(set)
    distinct = {digest(each): flatten(each) for each in exam.some_elements(stage)}
    for leaves in distinct.values():
        arrays = [each for each in leaves if isinstance(each, np.ndarray | np.generic)]
        thinned = [each.ravel()[:: each.size // 1000 + 1] for each in arrays]
        numbers = [n for each in thinned if each.dtype != object for n in each.tolist()]
        text_bytes = sum(len(each) for each in leaves if type(each) is bytes)
        details.append(len(set(numbers)) + text_bytes // 8)
        for column, number in enumerate(numbers[:16]):
            columns[column].add(number)
    # Many different values in one example, or several columns in which hardly a value repeats.
    varied = sum(len(values) > max(0.9 * len(distinct), 30) for values in columns.values())
    return bool(np.median(details or [0]) >= 16 or varied >= 3)


def _exceeds_chance(
    exam: Examination, test: Sample, shared: list[set[bytes]], train: Stage
) -> bool:
    """By chance, a test example equals a training example as often as two of those are equal."""
    count, found = len(test.items), set.union(*shared)
    tolerated = max(2, _TOLERATED * count)
    if _is_detailed(exam, train):
        return len(found) > tolerated
    counts = Counter(exam.sample(one_epoch(train)).items)
    chance = sum(each for each in counts.values() if each > 1) / max(counts.total(), 1)
    by_chance = count * chance + 4 * np.sqrt(count * chance * (1 - chance))
    return bool(sum(each in found for each in test.items) > by_chance + tolerated)


# Fixes. Each gives the parts in the order in which they were passed.


def _reason(cause: Stage) -> str:
    if matches(cause, Shuffle):
        return "shuffle gives each pass another order, with or without a seed"
    if matches(cause, Repeat):
        return "the cut comes after repeat, which gives every example again"
    return f"{cause.name} makes new random choices on each pass"


def _from_fixed_order(exam: Examination, parts: list[_Part], faulty: _Part) -> str:
    def head(part: _Part) -> list[Stage]:
        return part.line[: part.line.index(part.cut)] if part.cut else []

    shared = [stage for stage in head(faulty) if not repeats(stage)]
    fixed = as_code(
        with_arguments(each, reshuffle_each_iteration=False) if reshuffles(each) else each
        for each in shared
    )
    if any(exam.reorders(each) and not reshuffles(each) for each in shared) or only(shared, Cache):
        fixed += ".cache()\nfor _ in fixed: pass  # stores one order"
    if faulty.cause is faulty.cut:
        return f"fixed = {fixed}\nfixed.take(count), fixed.skip(count)  # in place of the filters"
    codes = []
    for part in parts:
        if as_code(head(part)) != as_code(head(faulty)):
            codes.append(as_code(part.line))
            continue
        own = part.line[len(head(part)) :]
        cutting = list(takewhile(lambda stage: matches(stage, Filter), own))
        if part.line[-1] in exam.training_roots and len(parts) > 1:
            if only(shared, reshuffles) and not only(own, shuffles):
                cutting.append(full_shuffle(exam, one_epoch(cutting[-1])))
            cutting += only(head(part), repeats)
        codes.append(as_code([*cutting, *(each for each in own if each not in cutting)], "fixed"))
    return f"fixed = {fixed}\n{', '.join(codes)}"


def _separated(parts: list[_Part], test: _Part, train: _Part) -> str:
    for taking, skipping in (test, train), (train, test):
        take, skip = taking.selected, skipping.selected
        stop = take.effect.stop if isinstance(take.effect, Slice) else None
        is_skip = isinstance(skip.effect, Slice) and skip.effect.step == 1 and skip.effect.start
        if stop and is_skip and take.inputs == skip.inputs:
            return ", ".join(changed(part.line, skip, count=stop) for part in parts)
    return (
        "# Correct how the parts are made. Or remove the shared examples, before map and batch:\n"
        "from datapipe_lib.insight.doctor import fingerprint\n"
        "held_out = set(map(fingerprint, test))\n"
        "train = train.filter(lambda *example: fingerprint(example) not in held_out)"
    )


def fingerprint(example: Element) -> bytes:
    """Hash the values of an example, for the fix above. It may hold `compat`'s tensors.

    >>> fingerprint((np.arange(3), b"a")) == fingerprint((np.arange(3), b"a"))
    True
    """
    leaves = flatten(example)
    return digest(tuple(leaf.numpy() if hasattr(leaf, "numpy") else leaf for leaf in leaves))
