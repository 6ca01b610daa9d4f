"""The exercises of `12_dataset_catalog`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.catalog.registry import DEFINITIONS
from datapipe_lib.exercises import Wrong, choice, elements, task, value
from datapipe_lib.exercises.observers import first_unmet, read_parts


@value(hints=["`iris` has 150 flowers. Compute the position of each end of the slice."])
def flowers_in_slice():
    """20% of 150 is 30, and −10% stops 15 before the end, at 135. That leaves 105."""
    return 105


@flowers_in_slice.mistake("That is the size in percent. How many of the 150 flowers is it?")
def _():
    return 70


@flowers_in_slice.mistake("That slice goes to the end. `-10%` leaves out the last tenth.")
def _():
    return 120


def _fold_facts(answer, fold):
    train, valid = read_parts(answer(fold), order=[1, 0])
    if not all(isinstance(flower, dict) for flower in train + valid):
        raise Wrong("The elements should be dicts, so leave out `as_supervised=True`.")
    train, valid, everything = (
        [(flower["features"].tolist(), flower["label"]) for flower in part]
        for part in (train, valid, dp.catalog.load("iris", split="train"))
    )
    fifth = everything[30 * fold : 30 * fold + 30]
    return {
        "the validation part is this fold's fifth": sorted(valid) == sorted(fifth),
        "every flower is used": all(flower in train + valid for flower in everything),
        "each flower is in exactly one part": sorted(train + valid) == sorted(everything),
    }


@task(
    observe=lambda answer: first_unmet(_fold_facts(answer, fold) for fold in [2, 0, 4, 1, 3]),
    trials=1,
    hints=[
        "The validation part goes from `20 * fold` to `20 * fold + 20` percent.",
        'The training part is everything before and after it: `"train[:a%]+train[b%:]"`.',
    ],
)
def iris_fold(fold):
    """`+` joins the slices on either side of the validation part, so no flower is in both."""
    start, stop = 20 * fold, 20 * fold + 20
    split = [f"train[:{start}%]+train[{stop}%:]", f"train[{start}%:{stop}%]"]
    return dp.catalog.load("iris", split=split)


@iris_fold.mistake("The validation flowers are in the training part too. Remove them from it.")
def _(fold):
    return dp.catalog.load("iris", split=["train", f"train[{20 * fold}%:{20 * fold + 20}%]"])


@iris_fold.mistake("Without a `%`, the numbers in a slice count examples.")
def _(fold):
    start, stop = 20 * fold, 20 * fold + 20
    split = [f"train[:{start}]+train[{stop}:]", f"train[{start}:{stop}]"]
    return dp.catalog.load("iris", split=split)


@iris_fold.mistake("The flowers *after* the validation part belong to training too. Join with `+`.")
def _(fold):
    start = 20 * fold
    return dp.catalog.load("iris", split=[f"train[:{start}%]", f"train[{start}%:{start + 20}%]"])


def _counts(answer):
    found = {}
    few = [("iris", "train[:1]"), ("iris", "train[:2]")]  # without the last class, and the second
    for name, split in [("iris", "train[:40%]"), ("fashion_mnist", "test"), *few]:
        counts = answer(name, split)
        # A class without examples may be listed with 0, or left out.
        found[f"{name} {split}"] = {key: count for key, count in counts.items() if count != 0}
    return found


@task(
    observe=_counts,
    trials=1,
    hints=[
        "`with_info=True` also gives the info, and `batch_size=-1` all the labels as one array.",
        '`info.features["label"].names` lists the names. `np.bincount` counts each number.',
    ],
)
def class_counts(name, split):
    """The examples hold only numbers. The info has the name of each number."""
    examples, info = dp.catalog.load(name, split=split, batch_size=-1, with_info=True)
    names = info.features["label"].names
    counts = np.bincount(examples["label"], minlength=len(names))
    return dict(zip(names, counts.tolist(), strict=True))


@class_counts.mistake("Those are the counts of the whole training split. Use the `split` given.")
def _(name, split):
    examples, info = dp.catalog.load(name, split="train", batch_size=-1, with_info=True)
    counts = np.bincount(examples["label"]).tolist()
    return dict(zip(info.features["label"].names, counts, strict=True))


@class_counts.mistake(
    "`np.unique` leaves out a class that has no examples, so the later counts get the wrong names."
)
def _(name, split):
    examples, info = dp.catalog.load(name, split=split, batch_size=-1, with_info=True)
    _, counts = np.unique(examples["label"], return_counts=True)
    return dict(zip(info.features["label"].names, counts, strict=False))


@class_counts.mistake('The keys are class numbers. `info.features["label"].names` has their names.')
def _(name, split):
    labels = dp.catalog.load(name, split=split, batch_size=-1)["label"]
    return dict(enumerate(np.bincount(labels).tolist()))


def _messages(rng):
    kinds = ["spam", "ham", *rng.choice(["ham", "spam"], rng.integers(1, 9)).tolist()]
    return [[(f"message {rng.integers(1000)}", kind) for kind in kinds]]


def _pairs(answer, messages):
    before = dict(DEFINITIONS)
    pairs = elements(answer(messages))
    if all(before.get(name) is definition for name, definition in DEFINITIONS.items()):
        raise Wrong("Nothing was added to the catalog. Call `dp.catalog.register`, then `load`.")
    if not all(isinstance(pair, tuple) for pair in pairs):
        raise Wrong("The elements must be `(text, label)` pairs: load with `as_supervised=True`.")
    return sorted(pairs)


@task(
    inputs=_messages,
    observe=_pairs,
    hints=[
        'The function for `register` returns `{"train": rows}`, where each row is a dict.',
        'The features are `Text()` and `ClassLabel(names=["ham", "spam"])`.',
        "`as_supervised=True` needs `supervised_keys` in `register`.",
    ],
)
def spam_dataset(messages):
    """The features check each row and turn names into numbers. `supervised_keys` says which
    field is the input and which the label."""
    rows = [{"text": text, "label": kind} for text, kind in messages]
    dp.catalog.register(
        "spam",
        lambda: {"train": rows},
        features={"text": dp.catalog.Text(), "label": dp.catalog.ClassLabel(names=["ham", "spam"])},
        supervised_keys=("text", "label"),
    )
    return dp.catalog.load("spam", split="train", as_supervised=True)


@spam_dataset.mistake("The numbers are swapped. A class's number is its index in `names`.")
def _(messages):
    return spam_dataset(messages).map(lambda text, label: (text, 1 - label))


shuffle_files_alone = choice(
    right="b",
    because="`shuffle_files` reorders the shards, but not their examples. Add `.shuffle(...)` too.",
    wrong={
        "a": "That is what happens without `shuffle_files`, or when there is only one shard.",
        "c": "Only `.shuffle(...)` moves single examples. This moves whole files.",
    },
    hints=["Look at the name of the option. What exactly is shuffled?"],
)
