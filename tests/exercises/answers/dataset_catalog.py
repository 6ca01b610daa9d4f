from collections import Counter

import datapipe_lib as dp


def fold_by_counts(fold):
    flowers = dp.catalog.load("iris", split="train")
    before, after = flowers.take(30 * fold), flowers.skip(30 * fold + 30)
    return before.concatenate(after), flowers.skip(30 * fold).take(30)


def fold_from_fifths(fold):
    fifths = [f"train[{start}%:{start + 20}%]" for start in range(0, 100, 20)]
    valid = fifths.pop(fold)
    return dp.catalog.load("iris", split=["+".join(fifths), valid])


def fails_at_the_ends(fold):
    start, stop = 30 * fold, 30 * fold + 30
    slices = [f"train[:{start}]", f"train[{stop}:]", f"train[{start}:{stop}]"]
    before, after, valid = dp.catalog.load("iris", split=slices)
    return before.concatenate(after), valid


def counted(name, split):
    examples, info = dp.catalog.load(name, split=split, with_info=True)
    return Counter(info.features["label"].int2str(each["label"]) for each in examples)


def compared(name, split):
    (_, labels), info = dp.catalog.load(
        name, split=split, batch_size=-1, as_supervised=True, with_info=True
    )
    return {text: (labels == n).sum() for n, text in enumerate(info.features["label"].names)}


def registered(messages, names=("ham", "spam"), **options):
    dp.catalog.register(
        "messages",
        lambda: {"train": ({"text": text, "label": kind} for text, kind in messages)},
        features={"text": dp.catalog.Text(), "label": dp.catalog.ClassLabel(names=list(names))},
        supervised_keys=("text", "label"),
        **options,
    )
    return dp.catalog.load("messages", as_supervised=True)["train"]


def pairs_by_hand(messages):
    texts, kinds = zip(*messages, strict=True)
    return dp.Dataset.from_tensor_slices((list(texts), [int(kind == "spam") for kind in kinds]))


RIGHT = {
    "iris_fold": [fold_by_counts, fold_from_fifths],
    "class_counts": [counted, compared],
    "spam_dataset": [registered, lambda messages: registered(messages, version="1.0.0")],
}
WRONG = {
    "iris_fold": [fails_at_the_ends, lambda fold: fold_from_fifths(min(fold, 3))],
    "class_counts": [lambda name, split: counted(name, split.replace("test", "train"))],
    "spam_dataset": [
        (pairs_by_hand, "register"),
        (lambda messages: registered(messages, names=("spam", "ham")), "swapped"),
    ],
}
EQUIVALENT = {"class_counts": {"drop .tolist": "A NumPy integer is as good a count as an int."}}
