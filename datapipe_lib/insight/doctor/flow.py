"""Elements that never arrive, or arrive with an error or a warning, and work that is wasted."""

from collections.abc import Iterator
from itertools import takewhile

from datapipe_lib._helpers.wording import explained
from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.effects import (
    Batch,
    Cache,
    Expand,
    Filter,
    Generate,
    InMemory,
    Map,
    Merge,
    Prefetch,
    ReadFiles,
    Repeat,
    Shuffle,
    Slice,
    Window,
)
from datapipe_lib.elements import flatten
from datapipe_lib.insight.doctor.examination import (
    Examination,
    Place,
    batches,
    expands,
    matches,
    nothing,
    one_epoch,
    only,
    stops_early,
    until,
)
from datapipe_lib.insight.doctor.report import Finding, as_code, changed


def fails(exam: Examination) -> Iterator[Finding]:
    """Reading the start of a dataset raises an error."""
    for root, start in zip(exam.roots, exam.starts, strict=True):
        if start.error:
            yield Finding.at(
                start.failed or root,
                "fails",
                f"After {len(start.items):,} elements it raises {explained(start.error)}",
                "list(dataset)  # shows the whole traceback",
            )


def warns(exam: Examination) -> Iterator[Finding]:
    """A stage warns. Python shows that only once, so it is easily missed."""
    for start in exam.starts:
        first = {(stage, type(each)): each for stage, each in reversed(start.warnings)}
        for (stage, kind), warning in first.items():
            if kind is UserWarning:
                fix = "list(dataset.take(500))  # shows the line that warns"
                yield Finding.at(stage, "warns", f"It warns: {warning}", fix)
            elif kind is RuntimeWarning and not all(start.items):
                yield Finding.at(
                    stage,
                    "not-a-number",
                    f'NumPy reports "{warning}", and {start.items.count(False):,} of the first '
                    f"{len(start.items):,} elements hold NaN or infinity. One is enough to make "
                    "a model's weights NaN. Do not divide by 0, or take the logarithm of 0.",
                    "x / np.maximum(divisor, 1e-7), np.log(np.maximum(x, 1e-7))",
                )


def used_up_generator(exam: Examination) -> Iterator[Finding]:
    """The function always returns the same iterator, so only the first epoch has data."""
    for place in exam.places(Generate):
        if _returns_the_same_iterator(place.effect):
            harm = "returns the same iterator on every call"
        else:
            first, second = exam.two_passes(place.stage, 2000, nothing)
            if not (first.items and second.complete and not second.items):
                continue
            harm = f"gave {len(first.items):,} elements on one pass and none on the next"
        exam.single_use.add(place.stage)
        if not only(until(place.after, Repeat, stops_early), Cache):
            yield Finding.at(
                place.stage,
                "used-up-generator",
                f"The function {harm}, so every epoch after the first is empty. "
                "It must create a new generator each time it is called.",
                "Dataset.from_generator(lambda: (... for ... in ...), ...)  # made in the function",
            )


def _returns_the_same_iterator(effect: Generate) -> bool:
    try:
        return iter(effect.function(*effect.arguments)) is iter(effect.function(*effect.arguments))
    except Exception:
        return False  # `fails` reports it


def never_reached(exam: Examination) -> Iterator[Finding]:
    """Some data comes after a dataset that never ends."""
    for place in exam.places(Merge):
        if place.effect.weights is None and place.stage.inputs[0].is_endless:
            yield Finding.at(
                place.stage,
                "never-reached",
                "The first dataset never ends, so no element of the second is ever read.",
                "first.concatenate(second).repeat()  # and take the repeat out of first",
            )
    for place in exam.places(Expand):
        if exam.builds_endless(place.stage):
            slots, count = place.effect.cycle_length, exam.length(place.before[-1])
            if count is None or count > slots:
                yield Finding.at(
                    place.stage,
                    "never-reached",
                    f"The datasets that its function returns never end, so only the first {slots} "
                    f"of {count or 'all'} are ever read. Take the repeat out of the function.",
                    as_code([*place.before, place.stage]) + ".repeat()",
                )


def endless_reader(exam: Examination) -> Iterator[Finding]:
    """A reader repeats for ever because that is its default, and nothing ends it."""
    for place in exam.places(Repeat):
        if place.effect.is_implicit and place.path[-1].is_endless and not only(place.after, Repeat):
            yield Finding.at(
                only(place.before, ReadFiles)[-1],
                "endless-reader",
                "Without num_epochs it repeats for ever, so a loop over it, or one epoch of fit, "
                "never ends. Pass num_epochs=1, and call repeat() yourself where you need it.",
                "dp.make_csv_dataset(..., num_epochs=1)",
            )


def gives_nothing(exam: Examination) -> Iterator[Finding]:
    """A dataset is empty, or searches for ever without finding an element."""
    for root, start in zip(exam.roots, exam.starts, strict=True):
        if start.items or start.error:
            continue
        is_cause = _is_empty if start.complete else _searches_for_ever
        stage = next((each for each in root.walk() if is_cause(exam, each)), None)
        if stage and (stage.inputs or matches(stage, Generate)):
            count = exam.length(stage.inputs[0]) if stage.inputs else None
            gets = "" if count is None else f" from the {count:,} elements that it gets"
            harm = "A loop over it never runs" if start.complete else "A loop over it never ends"
            fix = _not_empty(next(place for place in exam.all_places if place.stage is stage))
            yield Finding.at(stage, "gives-nothing", f"It gives nothing{gets}. {harm}.", fix)


def _is_empty(exam: Examination, stage: Stage) -> bool:
    return exam.sample(stage, 1, nothing).complete


def _searches_for_ever(exam: Examination, stage: Stage) -> bool:
    is_endless_filter = type(stage.effect) is Filter and stage.is_endless
    if not is_endless_filter or only(stage.walk(), exam.is_random):
        return False
    sample = exam.sample(one_epoch(stage), 1, nothing)
    return sample.complete or sample.out_of_steps


def _not_empty(place: Place) -> str:
    if matches(place.stage, Batch, Window):
        return changed(place.path, place.stage, drop_remainder=False)
    if place.effect == Filter():
        return f"list({as_code(place.before)})  # shows the error that is being ignored"
    advice = "check this stage" if place.before else "is its generator used up?"
    return f"{as_code([*place.before, place.stage])}  # {advice}"


def single_element(exam: Examination) -> Iterator[Finding]:
    """`from_tensors` was written where `from_tensor_slices` was meant."""
    for place in exam.places(InMemory):
        effect = place.effect
        if place.stage.cardinality != 1 or effect.arrays is not None or effect.is_window:
            continue
        sizes = {(getattr(leaf, "shape", None) or [0])[0] for leaf in flatten(place.stage.spec)}
        users = [
            stage
            for stage in only(until(place.after, expands), Shuffle, batches)
            if getattr(stage.effect, "size", None) != 1 and stage.inputs[0].cardinality == 1
        ]
        if users and len(sizes) == 1 and (rows := sizes.pop() or 0) > 1:
            yield Finding.at(
                place.stage,
                "single-element",
                f"This dataset is one element that holds all {rows:,} rows, so {users[0].name} "
                "gets only that one. from_tensor_slices gives one element for each row.",
                as_code(place.path).replace("from_tensors", "from_tensor_slices"),
            )


def discarded_work(exam: Examination) -> Iterator[Finding]:
    """A function is called on elements that a `shard` then drops."""
    for place in exam.places(Slice):
        earlier = takewhile(lambda stage: matches(stage, Map, Prefetch), place.before[::-1])
        if place.effect.step > 1 and (maps := only(earlier, Map)):
            yield Finding.at(
                place.stage,
                "discarded-work",
                f"It keeps 1 element in {place.effect.step}, but the map before it has worked on "
                "all of them. Shard first.",
                as_code(place.moved(maps[-1])),
            )
