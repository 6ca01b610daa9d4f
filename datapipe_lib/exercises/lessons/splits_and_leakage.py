"""The exercises of `18_splits_and_leakage`."""

import sys
import zlib

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, elements, task

split_for_patients = choice(
    right="c",
    because="The model will see new patients, so the validation patients must be new too.",
    wrong={
        "a": "Most validation images would have another image of the same patient in training.",
        "b": "That keeps the disease equally common, but the two sets still share patients.",
        "d": "That measures the model on patients that it already knows, and not on new ones.",
    },
    hints=["What will be new when the model is used?"],
)


def _as_mask(result, rows):
    mask = np.asarray(result)
    if mask.dtype != bool or mask.shape != (len(rows),):
        raise Wrong(
            f"I expected {len(rows)} booleans, one for each row, but got values of dtype "
            f"`{mask.dtype}` and shape `{mask.shape}`."
        )
    return mask


def _uneven_classes(rng):
    classes = np.sort(rng.choice(9, rng.integers(2, 5), replace=False))
    labels = np.repeat(classes, [2400, *rng.integers(11, 90, len(classes) - 1)])
    labels = np.concatenate([labels[::2], labels[1::2]])
    return [labels, round(float(rng.uniform(0.1, 0.6)), 3), int(rng.integers(100))]


def _facts_of_stratifying(answer, labels, fraction, seed):
    other, again, mask = (
        _as_mask(answer(labels.copy(), fraction, each), labels) for each in (seed + 1, seed, seed)
    )
    largest = mask[labels == labels[0]]
    sixths = [part.mean() for part in np.array_split(largest, 6)]
    return {
        "validation rows of each class": [int(mask[labels == c].sum()) for c in np.unique(labels)],
        "the rows come from all parts of a class": bool(np.ptp(sixths) < 0.15),
        "the same seed gives the same mask": bool((mask == again).all()),
        "another seed gives another mask": bool((mask != other).any()),
    }


@task(
    inputs=_uneven_classes,
    observe=_facts_of_stratifying,
    hints=[
        "Start with a mask that is all `False`, and loop over `np.unique(labels)`.",
        "`np.flatnonzero(labels == label)` gives the positions of one class.",
        "`np.random.default_rng(seed).choice(positions, count, replace=False)` chooses some.",
    ],
)
def stratified_mask(labels, fraction, seed):
    """A stratified split is one random split for each class. Without `replace=False`, a row could
    be chosen twice, and the validation set would be too small."""
    rng = np.random.default_rng(seed)
    mask = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        positions = np.flatnonzero(labels == label)
        mask[rng.choice(positions, round(fraction * len(positions)), replace=False)] = True
    return mask


@stratified_mask.mistake("These are the first rows of each class. Choose them at random.")
def _(labels, fraction, seed):
    mask = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        positions = np.flatnonzero(labels == label)
        mask[positions[: round(fraction * len(positions))]] = True
    return mask


def _customers(rng):
    names = [f"customer {number}" for number in rng.choice(10**6, 3000, replace=False)]
    return [names + names[:1000], float(rng.choice([0.07, 0.25, 0.5, 0.93]))]


def _calls_hash(answer, *arguments):
    """Python's `hash` changes only in a new process, so no result in this one could show it."""
    callers = set()

    def note_call(frame, event, function):
        if event == "c_call" and function is hash:
            callers.add(frame.f_globals.get("__name__"))

    previous = sys.getprofile()
    sys.setprofile(note_call)
    try:
        answer(*arguments)
    finally:
        sys.setprofile(previous)
    return answer.__module__ in callers


def _facts_of_groups(answer, groups, fraction):
    def sides(rows, share=fraction):
        return set(zip(rows, _as_mask(answer(list(rows), share), rows).tolist(), strict=True))

    def has_share(pairs, share):
        error = np.mean([side for _, side in pairs]) - share
        return bool(abs(error) < 4 * np.sqrt(share * (1 - share) / len(pairs)))

    if _calls_hash(answer, groups[:5], fraction):
        raise Wrong("Python's `hash` gives other numbers after a restart. Use `zlib.crc32`.")
    ends = all(has_share(sides(groups, share), share) for share in (0.05, 0.95))
    fewer, pairs = sides(groups[::-3]), sides(groups)
    return {
        "all rows of a group are on one side": len(pairs) == len(set(groups)),
        "about `fraction` of the groups are True": ends and has_share(pairs, fraction),
        "a group keeps its side when the other rows change": fewer <= pairs,
    }


@task(
    inputs=_customers,
    observe=_facts_of_groups,
    trials=3,
    hints=[
        "Decide for each row from its group's name alone. Do not look at the other rows.",
        "After `import zlib`, `zlib.crc32(name.encode()) / 2**32` is a number from 0 to 1.",
    ],
)
def stable_group_mask(groups, fraction):
    """The side depends only on the name, so new data never moves an old group from the validation
    set to the training set. The cost is that the fraction is not exact."""
    return np.array([zlib.crc32(name.encode()) / 2**32 < fraction for name in groups])


@stable_group_mask.mistake(
    "The choice depends on which other groups there are, so new data would move old groups to the "
    "other side. Decide from each name alone."
)
def _(groups, fraction):
    names = np.random.default_rng(0).permutation(sorted(set(groups)))
    chosen = set(names[: round(fraction * len(names))])
    return np.array([name in chosen for name in groups])


def _series(rng):
    series = rng.permutation(100)[: rng.integers(20, 30)]
    return [series, int(rng.integers(2, 7)), int(rng.integers(8, 14))]


def _both_parts(answer, *arguments):
    train, validation = answer(*arguments)
    parts = {"validation": elements(validation), "training": elements(train)}
    return {f"{name} windows": [w.tolist() for w in part] for name, part in parts.items()}


def _windows_for_three_cuts(answer, series, size, cut):
    """Also cut so near to each end that the part there is too short for a window."""
    early = _both_parts(answer, series, 4, 2)["training windows"]
    late = _both_parts(answer, series, 4, len(series) - 2)["validation windows"]
    return _both_parts(answer, series, size, cut) | {
        "training windows of size 4, with 2 values before the cut": early,
        "validation windows of size 4, with 2 values after the cut": late,
    }


@task(
    inputs=_series,
    observe=_windows_for_three_cuts,
    hints=[
        "`take(cut)` takes `cut` *windows*, and the last of them ends after the cut.",
        "Cut the series into `series[:cut]` and `series[cut:]`, and make the windows of each part.",
        "A part that is shorter than `size` has no windows, so its dataset is empty.",
    ],
)
def separate_windows(series, size, cut):
    """When the series is cut first, no window can cross the boundary. We lose the `size - 1`
    windows that had values from both sides."""

    def windows_of(part):
        windows = dp.Dataset.from_tensor_slices(part).window(size, shift=1, drop_remainder=True)
        return windows.flat_map(lambda window: window.batch(size))

    return windows_of(series[:cut]), windows_of(series[cut:])


@separate_windows.mistake("The last training windows still hold values from after the cut.")
def _(series, size, cut):
    windows = dp.Dataset.from_tensor_slices(np.lib.stride_tricks.sliding_window_view(series, size))
    return windows.take(cut), windows.skip(cut)


def _days_and_labels(rng):
    days = rng.choice(rng.choice(30, 5, replace=False), rng.integers(10, 15))
    return [days, rng.integers(0, 2, len(days))]


@task(
    inputs=_days_and_labels,
    observe=lambda answer, days, late: np.asarray(answer(days, late), float),
    hints=[
        "`days <= day` includes the flight itself, and the other flights of its day.",
        "On the first day, the selection is empty. Test for that before you call `mean`.",
    ],
)
def earlier_rate(days, late):
    """With `<=`, each flight's own label was a part of its feature, which is target leakage. A
    feature that is made from labels may use only those that are known at the time of prediction."""
    return np.array([late[days < day].mean() if day > days.min() else 0.0 for day in days])


@earlier_rate.mistake("The flights of the same day are still counted. Their labels are not known.")
def _(days, late):
    return np.array([late[days <= day].mean() for day in days])


@earlier_rate.mistake("The first day has no earlier flights. Give it 0, and not NaN.")
def _(days, late):
    return np.array([late[days < day].mean() if day > days.min() else np.nan for day in days])


def _reviews(rng):
    a, b, c, d = rng.permutation(["seat", "crew", "meal", "price", "film", "gate"])[:4].tolist()
    train = [f"Good {a}", f" bad  {b}", f"no {c}"]
    copies = [f"GOOD {a}", f"bad {b}", f"no\t{c}\n", f"no {c}", f"nice {d}", f"Nice  {d} "]
    new = [f"Good {b}", f"no{c}", f"{a} good", f"Good {a}!"]
    return [train, rng.permutation(copies + new).tolist()]


@task(
    inputs=_reviews,
    hints=[
        '`" ".join(text.lower().split())` is the same for all duplicates of a text.',
        "Keep a set of those forms. Start with the training texts, and add each one you keep.",
    ],
)
def unseen_texts(train, validation):
    """Each text gets a standard form, and a set remembers the forms that we have seen. A search in
    a set is quick, so we never compare every pair of texts."""
    seen = {" ".join(text.lower().split()) for text in train}
    kept = []
    for text in validation:
        form = " ".join(text.lower().split())
        if form not in seen:
            seen.add(form)
            kept.append(text)
    return kept


@unseen_texts.mistake("This finds only exact copies. Ignore case and extra white space too.")
def _(train, validation):
    return [text for text in validation if text not in train]


@unseen_texts.mistake("Also drop a text that is a duplicate of an earlier *validation* text.")
def _(train, validation):
    seen = [text.lower().split() for text in train]
    return [text for text in validation if text.lower().split() not in seen]


def _scored_flights(rng):
    labels = rng.permutation([1] * 5 + [0] * 9)
    scores = (rng.integers(1, 7, len(labels)) + 2 * labels) / 10
    return [labels, scores, float(rng.choice(scores))]


def _with_empty_cases(answer, labels, scores, threshold):
    cases = {
        "with no warning": (labels, scores, 0.95),
        "with no label 1": (0 * labels, scores, threshold),
        "in the usual case": (labels, scores, threshold),
    }
    return {name: [float(part) for part in answer(*case)] for name, case in cases.items()}


@task(
    inputs=_scored_flights,
    observe=_with_empty_cases,
    hints=[
        "Count the correct warnings: the score is at least the threshold, and the label is 1.",
        "Divide by the number of warnings for precision, and by the number of 1s for recall.",
    ],
)
def precision_and_recall(labels, scores, threshold):
    """Both fractions count the correct warnings, which are called true positives. Precision divides
    by all warnings, and recall by all examples that needed one."""
    warned = scores >= threshold
    correct = labels[warned].sum()
    return correct / max(warned.sum(), 1), correct / max(labels.sum(), 1)


@precision_and_recall.mistake("The two are exchanged. Precision divides by the number of warnings.")
def _(labels, scores, threshold):
    return precision_and_recall(labels, scores, threshold)[::-1]


@precision_and_recall.mistake("A score that equals the threshold gives a warning too.")
def _(labels, scores, threshold):
    return precision_and_recall(labels, scores, threshold + 0.01)
