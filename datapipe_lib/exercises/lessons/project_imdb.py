"""The steps of `17_project_imdb`, except its two layers."""

import functools
import random
import shutil
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.observers import first_unmet, is_fully_shuffled, read_parts
from datapipe_lib.exercises.project import LentSteps, examine_model, given_to_step, is_solution


@functools.cache
def _reviews(split):
    return list(dp.catalog.load("imdb_reviews", split=split, as_supervised=True))


def _write_folder(folder, reviews):
    for name in ["neg", "pos"]:
        Path(folder, name).mkdir(parents=True)
    for number, (text, label) in enumerate(reviews):
        Path(folder, "pos" if label else "neg", f"{number:04}.txt").write_bytes(text)
    return folder


def _as_pairs(reviews):
    """Spell every path alike, whether it came as a `str` or as a `Path`."""
    if not isinstance(reviews, list) or not all(
        isinstance(each, tuple) and len(each) == 2 for each in reviews
    ):
        raise Wrong("I expected a list of `(path, label)` tuples.")
    if not all(isinstance(path, str | Path) for path, _ in reviews):
        raise Wrong("Each pair should start with a `str` or a `Path`. Bytes need a `.decode()`.")
    return [(Path(path).as_posix(), label) for path, label in reviews]


# Step 1


def _untidy_folder(rng):
    labels = [0, 1, *rng.integers(2, size=3)]
    name = f"posted_{rng.integers(2000, 2020)}/negatives_and_positives"
    folder = _write_folder(name, [(b"A film.", label) for label in labels])
    for stray in ["pos/Thumbs.db", "unsup/0000.txt", "urls_pos.txt"]:
        dp.io.write_file(f"{folder}/{stray}", "Not a labelled review.")
    return [folder]


@task(
    inputs=_untidy_folder,
    observe=lambda answer, folder: sorted(_as_pairs(answer(folder))),
    hints=[
        'Loop over the two folder names: `for label, name in enumerate(["neg", "pos"])`.',
        '`Path(folder, name).glob("*.txt")` gives the text files of one folder, and nothing else.',
    ],
)
def review_files(folder):
    """We ask for each folder by name, so the rest of the path cannot affect the label. Computers
    list files in different orders. `sorted` makes the result the same everywhere."""
    return [
        (str(path), label)
        for label, name in enumerate(["neg", "pos"])
        for path in sorted(Path(folder, name).glob("*.txt"))
    ]


@review_files.mistake("`Thumbs.db` is not a review. Ask only for `*.txt`.")
def _(folder):
    names = enumerate(["neg", "pos"])
    return [(path, label) for label, name in names for path in Path(folder, name).iterdir()]


@review_files.mistake("The reviews in `unsup` have no label, but you give them 0.")
def _(folder):
    return [(path, int(path.parent.name == "pos")) for path in Path(folder).glob("*/*.txt")]


@review_files.mistake(
    'Every label is 1, because "pos" also appears earlier in the path. Look only at the name of '
    "the file's own folder."
)
def _(folder):
    return [(path, int("pos" in path)) for path, _ in review_files(folder)]


@review_files.mistake("The labels are swapped: `neg` is 0 and `pos` is 1.")
def _(folder):
    return [(path, 1 - label) for path, label in review_files(folder)]


# Step 2


def _listed_reviews(rng):
    counts = {"neg": rng.integers(150, 170), "pos": rng.integers(90, 110)}
    reviews = [
        (f"{name}/{n}.txt", int(name == "pos")) for name in counts for n in range(counts[name])
    ]
    return [reviews, 2 * int(rng.integers(20, 40))]


def _looks_random(valid, label):
    """Tell a random choice from a block of neighbours, or from every nth review."""
    numbers = sorted(int(Path(path).stem) for path, its_label in valid if its_label == label)
    return len(set(np.diff(numbers))) > 2


def _split_facts(answer, reviews, valid_size):
    given = _as_pairs(reviews)
    parts = answer(reviews, valid_size)
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise Wrong("Return two lists: `train, valid`.")
    train, valid = map(_as_pairs, parts)
    _, valid_again = map(_as_pairs, answer(reviews, valid_size))
    return {
        "sizes of train and valid": (len(train), len(valid)),
        "each review is in exactly one part": sorted(train + valid) == sorted(given),
        "half of valid is positive": 2 * sum(label for _, label in valid) == len(valid),
        "valid is picked at random": _looks_random(valid, 0) and _looks_random(valid, 1),
        "a second call gives the same split": set(valid) == set(valid_again),
    }


@task(
    inputs=_listed_reviews,
    observe=_split_facts,
    trials=2,
    hints=[
        "For each label, pick `valid_size // 2` of its reviews. The rest is for training.",
        "After `import random`, `random.Random(42).sample(items, k)` picks the same `k` each time.",
    ],
)
def split_reviews(reviews, valid_size):
    """Sampling each label separately gives exactly half of each. The random generator gets its
    seed inside the function, so every call picks the same reviews."""
    generator = random.Random(42)
    valid = []
    for label in [0, 1]:
        alike = [review for review in reviews if review[1] == label]
        valid += generator.sample(alike, valid_size // 2)
    held_out = set(valid)
    return [review for review in reviews if review not in held_out], valid


@split_reviews.mistake("The list starts with the negative reviews, so `valid` has nothing else.")
def _(reviews, valid_size):
    return reviews[valid_size:], reviews[:valid_size]


@split_reviews.mistake(
    "A sample of the whole list is not exactly half positive. Sample each label separately."
)
def _(reviews, valid_size):
    mixed = random.Random(42).sample(reviews, len(reviews))
    return mixed[valid_size:], mixed[:valid_size]


@split_reviews.mistake("The validation reviews are still in `train`. Take them out.")
def _(reviews, valid_size):
    return reviews, split_reviews(reviews, valid_size)[1]


@split_reviews.mistake(
    "Each call picks different reviews, so you cannot compare two runs. Set the seed inside your "
    "function, and do not shuffle the list that you are given: shuffle a copy."
)
def _(reviews, valid_size):
    random.Random(42).shuffle(reviews)
    return split_reviews(reviews, valid_size)


# Step 3


def _pairs_in_epoch(dataset):
    batches = elements(dataset)
    if not batches or not all(isinstance(b, tuple) and np.ndim(b[0]) == 1 for b in batches):
        raise Wrong("Each element should be a batch: `(texts, labels)`.")
    if any(len(texts) != 32 for texts, _ in batches[:-1]):
        raise Wrong("Every batch except the last should have 32 reviews. Shuffle before `batch`.")
    return [pair for batch in batches for pair in zip(*batch, strict=True)]


def _batch_facts(answer, count):
    given = [(b"Film %d.\nA second line." % n, int(n >= count / 2)) for n in range(count)]
    folder = _write_folder(f"reviews_{count}", given)
    dataset = answer(review_files(folder))
    first = _pairs_in_epoch(dataset)
    if sorted(first) != sorted(given):
        raise Wrong("One pass should give the whole text of each file once, with its label.")
    shutil.rmtree(folder)
    try:
        second = _pairs_in_epoch(dataset)
    except (OSError, dp.errors.NotFoundError):
        raise Wrong("The second epoch opens the files again.") from None
    if sorted(second) != sorted(given):
        raise Wrong("The second epoch should have the same reviews as the first.")
    return {
        "the reviews are fully shuffled": is_fully_shuffled(given, first),
        "the second epoch has new batches": set(first[:32]) != set(second[:32]),
        "each epoch is fully shuffled again": is_fully_shuffled(given, first, second),
    }


@task(
    observe=lambda answer: first_unmet(_batch_facts(answer, count) for count in [210, 3610]),
    trials=1,
    seconds=30,
    hints=[
        "`from_tensor_slices` needs a tuple of two lists: all the paths, and all the labels.",
        "`dp.io.read_file(path)` gives a whole file. In `map`, return the label unchanged.",
        "Read, `cache`, `shuffle`, `batch`. How large must the buffer be for a sorted list?",
    ],
)
def review_batches(reviews):
    """Opening thousands of small files is slow, so the cache does it once. The shuffle comes after
    the cache, to differ in each epoch, and holds every review because they arrive sorted."""
    paths = [str(path) for path, _ in reviews]
    labels = [label for _, label in reviews]
    files = dp.Dataset.from_tensor_slices((paths, labels))
    texts = files.map(lambda path, label: (dp.io.read_file(path), label))
    return texts.cache().shuffle(len(reviews)).batch(32).prefetch(1)


def _files(reviews):
    return dp.Dataset.from_tensor_slices(tuple(map(list, zip(*reviews, strict=True))))


def _texts(reviews):
    return _files(reviews).map(lambda path, label: (dp.io.read_file(path), label))


@review_batches.mistake(
    "Your texts are not the files' contents. Use `dp.io.read_file`: a path is not a review, "
    "and `TextLineDataset` would split a review that has two lines."
)
def _(reviews):
    return _files(reviews).shuffle(len(reviews)).batch(32)


@review_batches.mistake("Keep the texts with `cache`, between the reading and the shuffle.")
def _(reviews):
    return _texts(reviews).shuffle(len(reviews)).batch(32)


@review_batches.mistake("The cache repeats the first epoch's order. Shuffle *after* it.")
def _(reviews):
    return _texts(reviews).shuffle(len(reviews)).cache().batch(32)


@review_batches.mistake(
    "The reviews are not fully shuffled. They arrive sorted, so use a buffer of `len(reviews)`."
)
def _(reviews):
    return _texts(reviews).cache().shuffle(100).batch(32)


# Step 6


def _catalog_facts(answer, valid_size, order):
    parts = read_parts(answer(valid_size), order)
    if not all(isinstance(each, tuple) for part in parts for each in part):
        raise Wrong("Each element should be a `(text, label)` pair.")
    if not all(isinstance(text, bytes) for part in parts for text, _ in part):
        raise Wrong("Each element should be a single review. Do not batch yet.")
    train, valid, test = parts
    return {
        "valid has `valid_size` reviews": len(valid) == valid_size,
        "train and valid share no review": not set(train) & set(valid),
        "together they are the split 'train'": sorted(train + valid) == sorted(_reviews("train")),
        "test is the split 'test'": sorted(test) == sorted(_reviews("test")),
    }


@task(
    observe=lambda answer: first_unmet(
        _catalog_facts(answer, *case) for case in [(437, [1, 0, 2]), (1000, [0, 1, 2])]
    ),
    trials=1,
    seconds=30,
    hints=[
        '`dp.catalog.load("imdb_reviews", split=[...], as_supervised=True)` gives a dataset for '
        "each entry of the list.",
        'A split can be sliced like a list: `"train[:100]"` and `"train[100:]"`. Use an f-string.',
    ],
)
def reviews_from_catalog(valid_size):
    """The catalog keeps its examples in one fixed, mixed order, so two slices that meet at the same
    number never overlap. `as_supervised` turns each dict into a `(text, label)` pair."""
    splits = [f"train[{valid_size}:]", f"train[:{valid_size}]", "test"]
    return dp.catalog.load("imdb_reviews", split=splits, as_supervised=True)


@reviews_from_catalog.mistake("These elements are dicts. Pass `as_supervised=True`.")
def _(valid_size):
    splits = [f"train[{valid_size}:]", f"train[:{valid_size}]", "test"]
    return dp.catalog.load("imdb_reviews", split=splits)


@reviews_from_catalog.mistake("The validation reviews are in `train` too. Slice that as well.")
def _(valid_size):
    splits = ["train", f"train[:{valid_size}]", "test"]
    return dp.catalog.load("imdb_reviews", split=splits, as_supervised=True)


# Step 7

_NEEDED = (
    "review_files",
    "split_reviews",
    "review_batches",
    "review_vectorizer",
    "ReviewEmbedding",
)
_HELD_OUT = 800  # training reviews that only the check sees


def _most_reviews(rng):
    folder = _write_folder("reviews", _reviews("train")[_HELD_OUT:])
    return [LentSteps(*_NEEDED, "reviews_from_catalog"), folder]


def _examined(answer, steps, folder):
    if not is_solution(answer, "review_model"):
        listed = given_to_step("review_files", answer, steps, folder)
        if listed and Path(listed[0]).resolve() != Path(folder).resolve():
            raise Wrong("Pass the argument `folder` to `review_files`.", actual=str(listed[0]))
        renamed = str(Path(folder).rename("train"))
        texts, labels = zip(*_reviews("train")[:_HELD_OUT], strict=True)
        examine_model(
            lambda: answer(steps, renamed),
            steps,
            _NEEDED,
            (np.array(texts, object), np.array(labels)),
            [text for text, _ in _reviews("test")],
            "Try a vocabulary of a few thousand words, a learning rate near 0.2, and two epochs.",
        )
    return True


@task(
    inputs=_most_reviews,
    observe=_examined,
    trials=1,
    seconds=120,
    hints=[
        "The cells after steps 1 to 5 already contain most of the calls. Copy them in order.",
        "The table needs a row for each index: "
        "`steps.ReviewEmbedding(vectorizer.vocabulary_size(), 16)`.",
        "Try `dp.training.SoftmaxRegression(2, learning_rate=0.2, front=[vectorizer, embedding])` "
        "for two epochs.",
    ],
)
def review_model(steps, folder):
    """The vocabulary is learned only from the training part. Both layers are the model's `front`,
    so it takes raw text, and `fit` trains the embedding with it. After two epochs, the validation
    accuracy no longer improves: more training only makes the model overfit."""
    train, valid = steps.split_reviews(steps.review_files(folder), 400)
    train_set, valid_set = steps.review_batches(train), steps.review_batches(valid)

    vectorizer = steps.review_vectorizer(train_set, 5000)
    embedding = steps.ReviewEmbedding(vectorizer.vocabulary_size(), 16)
    front = [vectorizer, embedding]
    model = dp.training.SoftmaxRegression(2, learning_rate=0.2, front=front)
    model.fit(train_set, epochs=2, validation_data=valid_set, verbose=2)
    return model


@review_model.mistake(
    "You vectorize in the pipeline, so the model expects indices. Put the vectorizer in the "
    "model: `front=[vectorizer, embedding]`."
)
def _(steps, folder):
    _, few = steps.split_reviews(steps.review_files(folder), 32)
    batches = steps.review_batches(few)
    vectorizer = steps.review_vectorizer(batches, 100)
    model = dp.training.SoftmaxRegression(2, front=steps.ReviewEmbedding(100, 2))
    model.fit(batches.map(lambda texts, labels: (vectorizer(texts), labels)), verbose=0)
    return model


@review_model.mistake("`fit` returns the history of the training. Return the model itself.")
def _(steps, folder):
    return dp.training.SoftmaxRegression(2).fit(dp.Dataset.from_tensors(([[1.0]], [1])), verbose=0)
