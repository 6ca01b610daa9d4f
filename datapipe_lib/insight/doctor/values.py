"""Values that the functions of a pipeline have made implausible, or have not changed."""

import re
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.effects import Map
from datapipe_lib.elements import Element, flatten
from datapipe_lib.image import convert_image_dtype
from datapipe_lib.insight.doctor.examination import Examination, Place, examples, only, source_of
from datapipe_lib.insight.doctor.report import Finding, as_call
from datapipe_lib.layers import Layer, Normalization, TextVectorization
from datapipe_lib.random.seeds import temporary_seed

_LARGEST_Z_SCORE = 1e4
_LARGEST_RATIO = 30  # between the sizes of the values in two parts of a split
# Thai, Lao, Burmese, Khmer, Japanese and Chinese are written without spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class _Call(NamedTuple):
    """One call of a layer, or of `convert_image_dtype` if `layer` is `None`."""

    layer: Any
    arguments: dict[str, Any]
    result: Any


def functions_of_maps(exam: Examination) -> Iterator[Finding]:
    """Run each `map` on a few elements, and check what the layers in it took and gave."""
    for place in exam.places(Map):
        calls = _calls_in(exam, place)
        yield from _constant_column(place, calls)
        yield from _text_not_prepared(place, calls)
        yield from _pixel_range(exam, place, calls)
        if len(exam.roots) == 1 or place.path[-1] in exam.training_roots:
            yield from _augmentation_off(place, calls)


def _calls_in(exam: Examination, place: Place) -> list[_Call]:
    """Record the calls with Python's profiling hook, which sees them however deep they are."""
    watched, calls = {Layer.__call__.__code__, convert_image_dtype.__code__}, []

    def record(frame: FrameType, event: str, result: Any) -> None:
        if event == "return" and frame.f_code in watched and result is not None:
            calls.append(_Call(frame.f_locals.get("self"), dict(frame.f_locals), result))

    def call(element: Element) -> None:
        sys.setprofile(record)
        try:
            place.effect.function(*element if type(element) is tuple else [element])
        finally:
            sys.setprofile(None)

    if sys.getprofile() is None:  # a profiler that is running keeps the hook
        with temporary_seed(0):
            exam.sample(source_of(exam.some_elements(place.before[-1])), keep=call)
    return calls


def _constant_column(place: Place, calls: list[_Call]) -> Iterator[Finding]:
    """A `Normalization` learned a variance of 0, and now gets another value in that column."""
    for layer, _, result in calls:
        if not isinstance(layer, Normalization):
            continue
        constant, largest = np.count_nonzero(layer.variance == 0), np.abs(result).max(initial=0)
        if constant and largest > _LARGEST_Z_SCORE:
            yield Finding.at(
                place.stage,
                "constant-column",
                f"Its Normalization was adapted on data in which {constant:,} of the columns never "
                "varied, so any other value there is multiplied by ten million: here one becomes "
                f"{largest:,.0f}. Drop what is constant, or adapt on more data.",
                "normalization.adapt(all_training_data)  # for pixels: Normalization(axis=None)",
            )
            return


def _augmentation_off(place: Place, calls: list[_Call]) -> Iterator[Finding]:
    """A random layer gives back its input, because nobody told it that this is training."""
    for layer, arguments, _ in calls:
        if not getattr(layer, "training_by_default", True) and arguments["training"] is None:
            yield Finding.at(
                place.stage,
                "augmentation-off",
                f"Its {type(layer).__name__} changes nothing. A random layer works only when it "
                "is called with training=True.",
                "dataset.map(lambda x, y: (layer(x, training=True), y))",
            )
            return


def _text_not_prepared(place: Place, calls: list[_Call]) -> Iterator[Finding]:
    """By default, `TextVectorization` splits at spaces only, and knows only the letters A to Z."""
    tokens, is_split, is_lowered = [], False, False
    for layer, arguments, _ in calls:
        if not isinstance(layer, TextVectorization):
            continue
        cut = layer.tokenize(arguments["inputs"])
        pieces = np.ravel(getattr(cut, "flat_values", cut))
        tokens += [each.decode(errors="replace") for each in pieces]
        is_split |= layer.split == "whitespace" and layer.ngrams is None
        is_lowered |= layer.standardize in ("lower", "lower_and_strip_punctuation")
    phrases = [each for each in tokens if len(_UNSPACED.findall(each)) > 5]
    if is_split and len("".join(phrases)) > 0.5 * len("".join(tokens)):
        yield Finding.at(
            place.stage,
            "text-not-split",
            f"This text has no spaces between its words, so TextVectorization takes all of "
            f"{phrases[0][:20]!r} as one token. Nearly every token of a new text will be unknown. "
            "Split it into characters, and adapt again.",
            'dp.layers.TextVectorization(split="character")',
        )
    capitals = [each for each in tokens if each != each.lower()]
    if is_lowered and len(capitals) > 0.005 * len(tokens):
        yield Finding.at(
            place.stage,
            "text-not-lowered",
            f"TextVectorization changes only A to Z to lower case, so {capitals[0][:20]!r} and "
            f"{capitals[0][:20].lower()!r} are different tokens. {len(capitals):,} of "
            f"{len(tokens):,} tokens still have a capital letter. Change it, and adapt again.",
            "dp.layers.TextVectorization(standardize=lambda text: dp.strings.regex_replace(\n"
            '    dp.strings.lower(text, encoding="utf-8"), "[[:punct:]]", ""))',
        )


def _pixel_range(exam: Examination, place: Place, calls: list[_Call]) -> Iterator[Finding]:
    """This function gives the pixels a range that makes no sense, and they still have it later."""
    after = _pixels(exam, place.stage)
    if after is None or (last := _pixels(exam, place.path[-1])) is None:
        return
    before = _pixels(exam, place.before[-1])
    converted = [each.result for each in calls if each.layer is None]
    found = f"from {after.min():.3g} to {after.max():.3g}"
    if min(after.max(), last.max()) > 2 and any(
        each.dtype.kind == "f" and each.max() > 2 for each in converted
    ):
        harm = (
            f"The pixels go {found} after convert_image_dtype. It scales only integers, and these "
            "were floats already, as they are after resize. Convert first"
        )
        fix = "image = dp.image.resize(dp.image.convert_image_dtype(image, 'float32'), size)"
    elif (
        0 < np.ptp(after) < 0.01
        and np.ptp(last) < 0.01
        and (before is None or np.ptp(before) > 0.1)
    ):
        harm = f"The pixels go only {found}, so they were probably scaled twice. Scale them once"
        fix = f"# Take the second division by 255, or Rescaling, out of {as_call(place.stage)}."
    elif (
        before is not None
        and _commonest(before) < 0.5
        and min(map(_commonest, (after, last))) > 0.95
    ):
        harm = (
            f"After it, {_commonest(after):.0%} of the pixels have the same value. Before it, they "
            f"go from {before.min():.3g} to {before.max():.3g}. Scale them before you clip or cast"
        )
        fix = "image = dp.image.convert_image_dtype(image, dtype)  # scales, unlike a cast"
    else:
        return
    yield Finding.at(place.stage, "pixel-range", f"{harm}.", fix)


def _pixels(exam: Examination, stage: Stage) -> np.ndarray | None:
    """Give the pixels of a few examples, if their first array looks like an image."""
    arrays = _first_arrays(exam, stage)
    shape = arrays[0].shape if arrays else ()
    is_grey = len(shape) == 2 and 8 <= shape[0] == shape[1]
    if is_grey or (len(shape) == 3 and min(shape[:2]) > 1 and shape[2] in (1, 3, 4)):
        thinned = [each.ravel()[:: each.size // 5000 + 1] for each in arrays]
        return np.concatenate(thinned, dtype=float)
    return None


def _first_arrays(exam: Examination, stage: Stage) -> list[np.ndarray]:
    """Give the first array of numbers in each of a few examples."""
    leaves = map(flatten, exam.some_elements(examples(stage), 16))
    arrays = [
        [a for a in each if isinstance(a, np.ndarray) and a.size > 1 and a.dtype.kind in "iuf"]
        for each in leaves
    ]
    return [each[0] for each in arrays if each]


def _commonest(values: np.ndarray) -> float:
    """Give the share of the value that occurs most often."""
    return float(np.unique(values, return_counts=True)[1].max() / len(values))


def scales_differ(exam: Examination) -> Iterator[Finding]:
    """One part of a split was scaled, and another was not."""
    sizes: dict[tuple[int, ...], list[tuple[float, int]]] = {}
    for number, root in enumerate(exam.roots if len(exam.roots) > 1 else [], 1):
        if arrays := _first_arrays(exam, root):
            size = float(np.median([np.abs(each.astype(float)).mean() for each in arrays]))
            sizes.setdefault(arrays[0].shape, []).append((size, number))
    for (small, one), (large, other) in ((min(each), max(each)) for each in sizes.values()):
        maps = [[each.effect for each in only(exam.roots[n - 1].walk(), Map)] for n in (one, other)]
        if 0 < _LARGEST_RATIO * small < large and (maps[0] != maps[1] or not maps[0]):
            yield Finding.at(
                exam.roots[other - 1],
                "scales-differ",
                f"A typical value is {small:.3g} in dataset {one}, but {large:.3g} in dataset "
                f"{other}. A model that learns on one scale fails on the other. Give every part "
                "the same preprocessing.",
                "train, test = train.map(preprocess), test.map(preprocess)",
            )
