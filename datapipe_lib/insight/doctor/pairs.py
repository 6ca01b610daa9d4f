"""Parts of one example that no longer belong together."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from datapipe_lib.dataset import Run, Stage
from datapipe_lib.dataset.effects import Cache, Effect, Filter, Map, Repeat, Shuffle, Zip
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element, flatten, frozen, map_structure
from datapipe_lib.insight.doctor.examination import (
    Examination,
    examples,
    matches,
    only,
    rebuilt,
    shuffles,
    source_of,
    until,
)
from datapipe_lib.insight.doctor.report import Finding, as_call


def unpaired_zip(exam: Examination) -> Iterator[Finding]:
    """Features are paired with the labels of other examples."""
    for zipped in dict.fromkeys(place.stage for place in exam.places(Zip)):
        for one, other in combinations(map(straight_line, zipped.inputs), 2):
            if harm := _mismatch(exam, one, other):
                moved = only((*one, *other), Shuffle, _drops_by_value)
                after_zip = as_call(moved[0]) if moved else "map(augment_both)"
                yield Finding.at(
                    zipped,
                    "unpaired-zip",
                    f"{harm}. Zip first, while both sides have the same order, and then shuffle, "
                    "filter or augment the pairs.",
                    f"Dataset.zip(features, labels).{after_zip}",
                )
                break


def _mismatch(exam: Examination, one: list[Stage], other: list[Stage]) -> str | None:
    both = (*one, *other)
    if not _are_equally_long(exam, one, other) or _are_whole_examples(exam, one[-1], other[-1]):
        return None  # unrelated datasets, or examples that are mixed on purpose, as in mixup
    if only(both, shuffles) and (harm := _different_orders(exam, one, other)):
        return harm
    for stage in [] if only(both, Cache) else only(both, exam.is_random):
        if (stage in one and stage in other) or exam.reorders(stage):
            return f"Each side gets its own random results from {stage.name}"
    if dropping := only(both, _drops_by_value):
        kept = [exam.length([line[0], *only(line, _drops_by_value)][-1]) for line in (one, other)]
        if None not in kept and kept[0] != kept[1]:
            return (
                f"{dropping[0].name} leaves one side {kept[0]:,} elements and the other "
                f"{kept[1]:,}, so every pair after the first dropped element is wrong"
            )
    return None


def _drops_by_value(stage: Stage) -> bool:
    return type(stage.effect) is Filter and not stage.effect.can_end_early


def _rearranges(stage: Stage) -> bool:
    return isinstance(stage.effect, Shuffle | Repeat) or stage.effect.added_axes != 0


def _in_order(line: list[Stage]) -> list[Stage]:
    """Give the start of a line, up to the first stage that rearranges its rows."""
    return [line[0], *until(line[1:], _rearranges)]


def _are_equally_long(exam: Examination, one: list[Stage], other: list[Stage]) -> bool:
    """Compare the lengths at the sources, and after a header or other rows are removed."""
    return any(
        a.is_endless == b.is_endless and exam.length(a) == exam.length(b)
        for a, b in [(one[0], other[0]), (_in_order(one)[-1], _in_order(other)[-1])]
    )


def _are_whole_examples(exam: Examination, one: Stage, other: Stage) -> bool:
    first = [each for side in (one, other) for each in exam.some_elements(side, 1)]
    if len(first) == 2 and all(isinstance(each, dict) for each in first):
        return len(first[0].keys() & first[1].keys()) > 1
    return len(first) == 2 and all(isinstance(each, tuple) for each in first)


def _different_orders(exam: Examination, one: list[Stage], other: list[Stage]) -> str | None:
    """Send row numbers through the shuffles of each side, and compare what comes out."""
    sides = tuple(map(_row_numbers, (one, other)))
    pairs = Stage("pairs", {}, lambda run: zip(run.input(0), run.input(1), strict=False), sides)
    epochs = exam.two_passes(pairs, keep=lambda pair: pair[0] != pair[1])
    for which, epoch in zip(("first", "second"), epochs, strict=True):
        if any(epoch.items):
            return (
                f"Its sides are shuffled differently: {sum(epoch.items):,} of "
                f"{len(epoch.items):,} pairs in the {which} epoch join different rows"
            )
    return None


def _row_numbers(line: list[Stage]) -> Stage:
    def numbered(run: Run) -> Iterator[Element]:
        return (np.int64(number) for number, _ in enumerate(run.input()))

    def flattened(run: Run) -> Iterator[Element]:
        return (number for numbers in run.input() for number in np.ravel(numbers))

    start = _in_order(line)
    steps = only(line[len(start) :], _rearranges)
    if sum(each.effect.added_axes for each in steps) < 0:  # a number cannot be unbatched
        steps = only(steps, Shuffle, Repeat)
    numbers = Stage("numbers", {}, numbered, (start[-1],))
    return Stage("rows", {}, flattened, (rebuilt(numbers, steps),))


# An image and its mask

_TRIALS = 40
_PATTERN = np.random.default_rng(0).permutation(64).reshape(8, 8) % 2


def separate_draws(exam: Examination) -> Iterator[Finding]:
    """Random changes move an image and its mask differently.

    Both are replaced with the same pattern, which must still be the same afterwards.
    """
    for stage in dict.fromkeys(place.stage for place in exam.places(Map, Zip)):
        first = exam.some_elements(examples(stage), 1)
        if not (pair := first and _image_and_mask(first[0])):
            continue
        replaced: list[np.ndarray] = []
        trial = examples(_on_pattern(exam, stage, replaced))
        if len(replaced) < 2 or not only(trial.walk(), Map):
            continue
        results = map(flatten, exam.sample(trial, _TRIALS, frozen).items)
        agreements = [_correlation(leaves[pair[0]], leaves[pair[1]]) for leaves in results]
        if (wrong := sum(each < 0.4 for each in agreements)) > len(agreements) / 8:
            yield Finding.at(
                stage,
                "separate-draws",
                f"The image and its mask no longer match in {wrong} of {len(agreements)} trials, "
                "because they are flipped, turned or cropped separately. Make the same random "
                "change to both: in one map, with the same seed.",
                "image = dp.image.random_flip_left_right(image, seed=1)\n"
                "mask = dp.image.random_flip_left_right(mask, seed=1)  # or your own change",
            )
            return


def _is_picture(leaf: Element, batch_axes: int = 0) -> bool:
    shape = leaf.shape[batch_axes:] if isinstance(leaf, np.ndarray) and leaf.dtype != object else ()
    return len(shape) in (2, 3) and min(shape[:2]) >= 4


def _image_and_mask(example: Element) -> tuple[int, int] | None:
    """Find two pictures in an example, of which one has few values and the other has many."""
    leaves = flatten(example)
    pictures = [(len(np.unique(leaf)), i) for i, leaf in enumerate(leaves) if _is_picture(leaf)]
    if len(pictures) == 2 and min(pictures)[0] <= 32 and max(pictures)[0] > 4 * min(pictures)[0]:
        return max(pictures)[1], min(pictures)[1]
    return None


def _on_pattern(exam: Examination, stage: Stage, replaced: list[np.ndarray]) -> Stage:
    """Copy the last random maps and zips, and give them pictures of the pattern as their input."""
    if matches(stage, Zip) or (matches(stage, Map) and exam.is_random(stage)):
        inputs = tuple(_on_pattern(exam, each, replaced) for each in stage.inputs)
        return replace(stage, inputs=inputs)
    axes = stage.batch_axes

    def patterned(leaf: Element) -> Element:
        if not _is_picture(leaf, axes):
            return leaf
        replaced.append(leaf)
        pattern = _resampled(_PATTERN, *leaf.shape[axes : axes + 2])
        pattern = pattern[..., None] if leaf.ndim - axes == 3 else pattern
        return np.broadcast_to(np.where(pattern, leaf.max(), leaf.min()), leaf.shape)

    elements = [map_structure(patterned, each) for each in exam.some_elements(stage, 1)]
    return replace(source_of(elements * _TRIALS), effect=Effect(added_axes=axes))


def _resampled(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    rows = np.arange(height) * picture.shape[0] // height
    return picture[rows][:, np.arange(width) * picture.shape[1] // width]


def _correlation(image: np.ndarray, mask: np.ndarray) -> float:
    """Give 1 if two pictures show the same shapes, in any colours, and about 0 if they do not."""
    image, mask = (np.atleast_3d(_resampled(each, 32, 32)).astype(float) for each in (image, mask))
    one = image.mean(axis=2).ravel()
    other = mask[..., mask.std(axis=(0, 1)).argmax()].ravel()
    return abs(np.corrcoef(one, other)[0, 1]) if one.std() and other.std() else 1.0
