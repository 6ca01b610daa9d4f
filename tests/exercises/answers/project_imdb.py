import glob
import random
from pathlib import Path

import numpy as np

import datapipe_lib as dp

LABELS = {"neg": 0, "pos": 1}


def by_parent(folder):
    paths = Path(folder).rglob("*.txt")
    return [(path, LABELS[path.parent.name]) for path in paths if path.parent.name in LABELS]


def by_pattern(folder):
    return [(path, n) for name, n in LABELS.items() for path in glob.glob(f"{folder}/{name}/*.txt")]


def first_of_each(reviews, valid_size, step=1):
    valid = []
    for label in (0, 1):
        valid += [review for review in reviews if review[1] == label][::step][: valid_size // 2]
    return [review for review in reviews if review not in valid], valid


def from_a_shuffled_copy(reviews, valid_size):
    order = np.random.default_rng(0).permutation(len(reviews))
    return first_of_each([reviews[row] for row in order], valid_size)


def by_random_keys(reviews, valid_size):
    return first_of_each(sorted(reviews, key=lambda r: random.Random(r[0]).random()), valid_size)


def shuffles_the_given_list(reviews, valid_size):
    random.Random(1).shuffle(reviews)
    return first_of_each(reviews, valid_size)


def read_at_once(reviews, buffer=10_000):
    texts = [dp.io.read_file(path) for path, _ in reviews]
    examples = dp.Dataset.from_tensor_slices((texts, [label for _, label in reviews]))
    return examples.shuffle(buffer).batch(32)


def zipped(reviews):
    paths, labels = (dp.Dataset.from_tensor_slices(list(c)) for c in zip(*reviews, strict=True))
    pairs = dp.Dataset.zip(paths.map(dp.io.read_file).cache(), labels)
    return pairs.shuffle(len(reviews), seed=3).batch(32)


def by_take_and_skip(valid_size):
    splits = dp.catalog.load("imdb_reviews", as_supervised=True)
    return splits["train"].skip(valid_size), splits["train"].take(valid_size), splits["test"]


def from_the_end(valid_size):
    slices = (f"train[:-{valid_size}]", f"train[-{valid_size}:]", "test")
    return [dp.catalog.load("imdb_reviews", split=each, as_supervised=True) for each in slices]


def relies_on_a_cache(valid_size):
    splits = dp.catalog.load("imdb_reviews", as_supervised=True)
    mixed = splits["train"].shuffle(4000).cache()
    return mixed.skip(valid_size), mixed.take(valid_size), splits["test"]


def new_model(steps, batches, max_tokens=4000):
    vectorizer = steps.review_vectorizer(batches, max_tokens)
    front = [vectorizer, steps.ReviewEmbedding(vectorizer.vocabulary_size(), 8)]
    return dp.training.SoftmaxRegression(2, 0.3, front=front)


def for_one_epoch(steps, folder):
    train, valid = map(steps.review_batches, steps.split_reviews(steps.review_files(folder), 64))
    model = new_model(steps, train)
    model.fit(train, validation_data=valid, verbose=0)
    return model


def by_steps(steps, folder):
    train, valid = steps.split_reviews(steps.review_files(folder), 100)
    model = new_model(steps, steps.review_batches(train[::3]))
    model.fit(read_at_once(train).repeat(), 1, 120, read_at_once(valid), verbose=0)
    return model


def from_the_catalog(part):
    def answer(steps, folder):
        _, valid = map(steps.review_batches, steps.split_reviews(steps.review_files(folder), 32))
        model = new_model(steps, valid)
        other = steps.reviews_from_catalog(400)[part].take(64).batch(32)
        model.fit(other, validation_data=valid, verbose=0)
        return model

    return answer


RIGHT = {
    "review_files": [by_parent, by_pattern],
    "split_reviews": [from_a_shuffled_copy, by_random_keys],
    "review_batches": [read_at_once, zipped],
    "reviews_from_catalog": [by_take_and_skip, from_the_end],
    "review_model": [for_one_epoch, by_steps],
}
WRONG = {
    "review_files": [lambda folder: [(p, int("neg" not in p)) for p, _ in by_pattern(folder)]],
    "split_reviews": [
        (first_of_each, "at random"),
        (lambda *given: first_of_each(*given, step=2), "at random"),
        (shuffles_the_given_list, "shuffle a copy"),
    ],
    "review_batches": [
        (lambda reviews: read_at_once(reviews, 1000), "len(reviews)"),
        lambda reviews: read_at_once(reviews, 2000),
    ],
    "reviews_from_catalog": [relies_on_a_cache],
    "review_model": [
        (from_the_catalog(0), "was not given"),
        (from_the_catalog(2), "was not given"),
        (lambda steps, folder: for_one_epoch(steps, "train"), "the argument `folder`"),
        (lambda steps, folder: for_one_epoch(steps, "imdb/train"), "the argument `folder`"),
    ],
}
EQUIVALENT = {
    "review_files": {
        "drop str": "A `Path` is a path too.",
        "drop sorted": "The task asks for no order.",
    },
    "split_reviews": {
        "42 -> 21": "Any fixed seed will do.",
        "drop set": "A list gives the same result as a set, only more slowly.",
    },
    "review_batches": {
        "drop str": "`from_tensor_slices` takes a `Path` too.",
        **dict.fromkeys(
            ["drop .prefetch", "swap .batch .prefetch"], "The task does not ask for a prefetch."
        ),
    },
    "review_model": dict.fromkeys(
        [
            "400 -> 200",
            "5000 -> 2500",
            "16 -> 8",
            "learning_rate=0.2 -> learning_rate=0.1",
            "drop learning_rate=",
            "epochs=2 -> epochs=1",
            "drop epochs=",
        ],
        "The task leaves this setting free, and the model still reaches the goal.",
    ),
}
