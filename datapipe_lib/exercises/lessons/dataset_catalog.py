"""The exercises of `12_dataset_catalog`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.catalog.registry import DEFINITIONS
from datapipe_lib.exercises import Wrong, choice, elements, task, value


@value(hints=["`iris` has 150 flowers. Work out where each end of the slice falls."])
def flowers_in_slice():
    """20% of 150 is 30, and −10% stops 15 before the end, at 135. That leaves 105."""
    return 105


@flowers_in_slice.mistake("That is the share in percent. How many of the 150 flowers is it?")
def _():
    return 70


@flowers_in_slice.mistake("That runs to the end. `-10%` leaves out the last tenth.")
def _():
    return 120


def _folds(answer, fold):
    parts = answer(fold)
    if parts is None or parts is ...:
        return parts
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise Wrong("Return two datasets: the training part, then the validation part.")
    train, valid = map(elements, parts)
    if not all(isinstance(flower, dict) for flower in train + valid):
        raise Wrong("The elements should be dicts, so leave out `as_supervised=True`.")
    train, valid = list(map(repr, train)), list(map(repr, valid))
    everything = [repr(flower) for flower in dp.catalog.load("iris", split="train")]
    return {
        "training flowers": len(train),
        "validation flowers": len(valid),
        "validation is the fifth that was asked for": valid == everything[30 * fold :][:30],
        "each flower is used once": sorted(train + valid) == sorted(everything),
    }


@task(
    inputs=lambda rng: [int(rng.integers(1, 4))],
    observe=_folds,
    hints=[
        "The validation part runs from `20 * fold` to `20 * fold + 20` percent.",
        'The training part is what lies before it plus what lies after: `"train[:a%]+train[b%:]"`.',
    ],
)
def iris_fold(fold):
    """`+` joins the slices on either side of the validation part, so no flower is in both."""
    start, stop = 20 * fold, 20 * fold + 20
    split = [f"train[:{start}%]+train[{stop}%:]", f"train[{start}%:{stop}%]"]
    return dp.catalog.load("iris", split=split)


@iris_fold.mistake("The validation flowers are among the training ones. Leave them out of those.")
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


@task(
    inputs=lambda rng: [
        str(rng.choice(["iris", "fashion_mnist"])),
        f"train[:{rng.integers(90, 150)}]",
    ],
    hints=[
        "`with_info=True` also gives the info, and `batch_size=-1` all the labels as one array.",
        '`info.features["label"].names` lists the names. `np.bincount` counts each number.',
    ],
)
def class_counts(name, split):
    """The examples hold only numbers. The info says what they stand for."""
    examples, info = dp.catalog.load(name, split=split, batch_size=-1, with_info=True)
    names = info.features["label"].names
    counts = np.bincount(examples["label"], minlength=len(names))
    return dict(zip(names, counts.tolist(), strict=True))


@class_counts.mistake("Those are the counts of the whole training split. Use the `split` given.")
def _(name, split):
    examples, info = dp.catalog.load(name, split="train", batch_size=-1, with_info=True)
    counts = np.bincount(examples["label"]).tolist()
    return dict(zip(info.features["label"].names, counts, strict=True))


@class_counts.mistake('The keys are class numbers. `info.features["label"].names` has their names.')
def _(name, split):
    labels = dp.catalog.load(name, split=split, batch_size=-1)["label"]
    return dict(enumerate(np.bincount(labels).tolist()))


def _messages(rng):
    kinds = ["spam", "ham", *rng.choice(["ham", "spam"], 4).tolist()]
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


@spam_dataset.mistake("The numbers are swapped. A class's number is its place in `names`.")
def _(messages):
    return spam_dataset(messages).map(lambda text, label: (text, 1 - label))


shuffle_files_alone = choice(
    right="b",
    because="`shuffle_files` reorders the shards and nothing inside them. Add `.shuffle(...)` too.",
    wrong={
        "a": "That is what happens without `shuffle_files`, or when there is only one shard.",
        "c": "Only `.shuffle(...)` moves single examples. This moves whole files.",
    },
    hints=["Take the name literally: what is being shuffled?"],
)
