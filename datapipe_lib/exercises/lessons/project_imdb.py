"""The steps of `17_project_imdb`."""

import functools
import random
import shutil
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.project import LentSteps, is_solution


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
    folder = _write_folder("posted_reviews", [(b"A film.", label) for label in labels])
    for stray in ["pos/Thumbs.db", "unsup/0000.txt", "urls_pos.txt"]:
        dp.io.write_file(f"{folder}/{stray}", "Not a labelled review.")
    return [folder]


@task(
    inputs=_untidy_folder,
    observe=lambda answer, folder: sorted(_as_pairs(answer(folder))),
    hints=[
        'Go through the two folders by name: `for label, name in enumerate(["neg", "pos"])`.',
        '`Path(folder, name).glob("*.txt")` gives the text files of one folder, and nothing else.',
    ],
)
def review_files(folder):
    """The label comes from the folder that we ask for, so nothing else in a path can confuse it.
    Systems list files in different orders: `sorted` makes the result the same everywhere."""
    return [
        (str(path), label)
        for label, name in enumerate(["neg", "pos"])
        for path in sorted(Path(folder, name).glob("*.txt"))
    ]


@review_files.mistake("`Thumbs.db` is no review. Ask only for `*.txt`.")
def _(folder):
    names = enumerate(["neg", "pos"])
    return [(path, label) for label, name in names for path in Path(folder, name).iterdir()]


@review_files.mistake("The reviews in `unsup` have no label, and you call them negative.")
def _(folder):
    return [(path, int(path.parent.name == "pos")) for path in Path(folder).glob("*/*.txt")]


@review_files.mistake(
    'Every label is 1: "pos" is also part of `posted_reviews`. Look at the name of the file\'s own '
    "folder, not at the whole path."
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
    return [reviews, 2 * int(rng.integers(20, 30))]


def _split_facts(answer, reviews, valid_size):
    given = _as_pairs(reviews)
    parts = answer(list(reviews), valid_size)
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise Wrong("Return two lists: `train, valid`.")
    train, valid = map(_as_pairs, parts)
    _, valid_again = map(_as_pairs, answer(list(reviews), valid_size))
    numbers = sorted(int(Path(path).stem) for path, label in valid if label)
    return {
        "sizes of train and valid": (len(train), len(valid)),
        "each review is in just one part": sorted(train + valid) == sorted(given),
        "half of valid is positive": 2 * len(numbers) == len(valid),
        "valid is picked at random": bool((np.diff(numbers) > 1).any()),
        "a second call gives the same split": set(valid) == set(valid_again),
    }


@task(
    inputs=_listed_reviews,
    observe=_split_facts,
    trials=2,
    hints=[
        "Treat each label alone: pick `valid_size // 2` of its reviews. The rest is for training.",
        "After `import random`, `random.Random(42).sample(items, k)` picks the same `k` each time.",
    ],
)
def split_reviews(reviews, valid_size):
    """Sampling each label alone makes the shares exact, which is called a *stratified* split. The
    generator is seeded inside the function, so that every call starts from the same state."""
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
    "A sample of the whole list is only roughly fair. Sample each label alone, half from each."
)
def _(reviews, valid_size):
    random.Random(42).shuffle(reviews)
    return reviews[valid_size:], reviews[:valid_size]


@split_reviews.mistake("The validation reviews are still in `train`. Take them out.")
def _(reviews, valid_size):
    return reviews, split_reviews(reviews, valid_size)[1]


@split_reviews.mistake(
    "Each call picks other reviews, so that two runs cannot be compared. Seed the generator, "
    "inside your function."
)
def _(reviews, valid_size):
    random.SystemRandom().shuffle(reviews)
    return split_reviews(reviews, valid_size)


# Step 3


def _sorted_files(rng):
    count = int(rng.integers(330, 350))
    texts = [(f"Film {n}.\nA second line.".encode(), n >= count / 2) for n in range(count)]
    return [review_files(_write_folder("reviews", texts))]


def _batch_facts(answer, reviews):
    given = sorted((Path(path).read_bytes(), label) for path, label in reviews)
    dataset = answer(reviews)
    first = elements(dataset)
    if not first or not all(isinstance(each, tuple) and np.ndim(each[0]) == 1 for each in first):
        raise Wrong("Each element should be a batch: `(texts, labels)`.")
    found = sorted(pair for batch in first for pair in zip(*batch, strict=True))
    if found != given:
        raise Wrong("One pass should give the whole text of each file once, with its label.")
    shutil.rmtree("reviews")
    try:
        second = elements(dataset)
    except (OSError, dp.errors.NotFoundError):
        raise Wrong("The second epoch opens the files again.") from None
    return {
        "size of a batch": len(first[0][0]),
        "both labels from the start": all(0.1 < labels.mean() < 0.9 for _, labels in first[:2]),
        "new batches in the second epoch": set(first[0][0]) not in [set(x) for x, _ in second],
    }


@task(
    inputs=_sorted_files,
    observe=_batch_facts,
    trials=1,
    seconds=30,
    hints=[
        "`from_tensor_slices` wants a tuple of two lists: all the paths, and all the labels.",
        "`dp.io.read_file(path)` gives a whole file. In `map`, pass the label along unchanged.",
        "Read, `cache`, `shuffle`, `batch`. The list is sorted by label: how large a buffer?",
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
    "Your texts are not the files' contents. Use `dp.io.read_file`: a path alone is no review, "
    "and `TextLineDataset` would cut one of two lines in two."
)
def _(reviews):
    return _files(reviews).shuffle(len(reviews)).batch(32)


@review_batches.mistake("Keep the texts with `cache`, between the reading and the shuffle.")
def _(reviews):
    return _texts(reviews).shuffle(len(reviews)).batch(32)


@review_batches.mistake("The cache replays the first epoch's order. Shuffle *after* it.")
def _(reviews):
    return _texts(reviews).shuffle(len(reviews)).cache().batch(32)


@review_batches.mistake(
    "The first batches are all negative. On sorted data the buffer must hold `len(reviews)`."
)
def _(reviews):
    return _texts(reviews).cache().shuffle(100).batch(32)


# Step 4

_WORDS = ["plot", "cast", "music", "ending", "script", "scenery"]


def _short_reviews(rng):
    a, b, c, d = rng.permutation(_WORDS)[:4]
    texts = [f"{a} {a} {a} {a} isn't isn't isn't", f"{b} {b} {b} 10 10 {c} {c} {d}"]
    batches = dp.Dataset.from_tensor_slices((texts, [0, 1])).batch(1)
    return [batches, 7, f"{a.upper()}.<br /><br />{b.title()} isn't {c},{d}...10/10"]


def _tokens(answer, batches, max_tokens, text):
    layer = answer(batches, max_tokens)
    if not isinstance(layer, dp.layers.TextVectorization):
        raise Wrong(f"Return the layer itself. This is of type `{type(layer).__name__}`.")
    [ids] = layer([text])
    if ids.dtype.kind != "i":
        raise Wrong("The layer should give an index for each word, as it does by default.")
    vocabulary = layer.get_vocabulary()
    return {"tokens": " ".join(vocabulary[i] for i in ids if i), "vocabulary": len(vocabulary)}


@task(
    inputs=_short_reviews,
    observe=_tokens,
    trials=2,
    hints=[
        "Write a function from a batch of texts to a batch of clean texts, and give it to "
        "`dp.layers.TextVectorization` as `standardize`. Then `adapt`.",
        "Your function replaces the default, so it must call `dp.strings.lower` itself.",
        "Use `dp.strings.regex_replace` twice: first for `<br />`, then for `[^a-z0-9' ]`, which "
        "matches any character that is not in the list.",
    ],
)
def review_vectorizer(batches, max_tokens):
    """The tag must go before the punctuation does, or its letters stay behind as a word. Replacing
    with a space keeps the neighbours apart. The cleaning is part of the layer, so that new reviews
    get it too."""

    def clean(texts):
        texts = dp.strings.regex_replace(dp.strings.lower(texts), "<br />", " ")
        return dp.strings.regex_replace(texts, "[^a-z0-9' ]", " ")

    vectorizer = dp.layers.TextVectorization(max_tokens, standardize=clean)
    vectorizer.adapt(batches)
    return vectorizer


def _vectorizer(batches, max_tokens, pattern, replacement=" ", start=dp.strings.lower):
    def clean(texts):
        return dp.strings.regex_replace(start(texts), pattern, replacement)

    vectorizer = dp.layers.TextVectorization(max_tokens, standardize=clean)
    vectorizer.adapt(batches)
    return vectorizer


@review_vectorizer.mistake(
    "This is the default cleaning, which glues `end.<br />` into `endbr`. Pass a function of your "
    "own as `standardize`."
)
def _(batches, max_tokens):
    vectorizer = dp.layers.TextVectorization(max_tokens)
    vectorizer.adapt(batches)
    return vectorizer


@review_vectorizer.mistake(
    "Each tag leaves a `br` behind. Replace the tags before the punctuation."
)
def _(batches, max_tokens):
    return _vectorizer(batches, max_tokens, "[^a-z0-9' ]")


@review_vectorizer.mistake('Neighbouring words get glued together. Replace with `" "`, not `""`.')
def _(batches, max_tokens):
    return _vectorizer(batches, max_tokens, "<br />|[^a-z0-9' ]", replacement="")


@review_vectorizer.mistake("Capitals are wiped out with the punctuation. Make them small first.")
def _(batches, max_tokens):
    return _vectorizer(batches, max_tokens, "<br />|[^a-z0-9' ]", start=lambda texts: texts)


# Step 5


def _table_and_ids(rng):
    ids = rng.integers(1, 6, (4, 5))
    ids[0, 0] = 1
    ids[np.arange(5) >= np.array([[5], [rng.integers(2, 5)], [1], [0]])] = 0
    return [rng.integers(1, 10, (6, 2)).astype("float32"), ids]


def _vectors(answer, table, ids):
    layer = answer(*table.shape, weights=table)
    if type(layer).call is dp.layers.PooledEmbedding.call:
        raise Wrong("This is still the library's `call`. Write your own.")
    with np.errstate(all="ignore"):
        return np.asarray(layer(ids), "float32")


@task(
    inputs=_table_and_ids,
    observe=_vectors,
    hints=[
        "`self.embeddings[ids]` has the shape (reviews, words, numbers). `ids != 0` marks the real "
        "words, and has the shape (reviews, words).",
        "Multiply the vectors by `real[:, :, None]` to wipe out the padding, and sum over axis 1.",
        "The mean times √n is the sum divided by √n. Count with `real.sum(axis=1, keepdims=True)`, "
        "and use `np.maximum(count, 1)` for an empty review.",
    ],
)
class ReviewEmbedding(dp.layers.PooledEmbedding):
    """Padding must be left out twice: from the sum, because row 0 of the table is not zero, and
    from the count. The mean times √n is the sum divided by √n, which saves a step."""

    def call(self, ids):
        real = ids != 0
        sums = (self.embeddings[ids] * real[:, :, None]).sum(axis=1)
        counts = real.sum(axis=1, keepdims=True)
        return sums / np.sqrt(np.maximum(counts, 1))


def _pooling(combine):
    """Make a layer that calls `combine` with all vectors, the real ones' sums, and their counts."""

    class Mistaken(dp.layers.PooledEmbedding):
        def call(self, ids):
            vectors, real = self.embeddings[ids], (ids != 0)[:, :, None]
            return combine(vectors, (vectors * real).sum(axis=1), real.sum(axis=1))

    return Mistaken


for _message, _combine in {
    "A review with no words gives NaN, from 0 / 0. Divide by at least 1.": (
        lambda vectors, sums, counts: sums / np.sqrt(counts)
    ),
    "That is the plain mean. Multiply it by the square root of the number of words.": (
        lambda vectors, sums, counts: sums / np.maximum(counts, 1)
    ),
    "The count is right, but the padding is in your sum: row 0 of the table is not zero.": (
        lambda vectors, sums, counts: vectors.sum(axis=1) / np.sqrt(np.maximum(counts, 1))
    ),
    "The sum is right, but your count includes the padding. Count where `ids != 0`.": (
        lambda vectors, sums, counts: sums / np.sqrt(vectors.shape[1])
    ),
    "The padding counts as words, so a review's vector depends on the longest in its batch.": (
        lambda vectors, sums, counts: vectors.mean(axis=1) * np.sqrt(vectors.shape[1])
    ),
}.items():
    # mypy does not see that `@task` has made an exercise of the class.
    ReviewEmbedding.mistake(_message)(_pooling(_combine))  # type: ignore[attr-defined]


# Step 6


def _catalog_facts(answer, valid_size):
    parts = answer(valid_size)
    if not isinstance(parts, tuple | list) or len(parts) != 3:
        raise Wrong("Return three datasets: `train, valid, test`.")
    parts = [elements(part) for part in parts]
    if not all(isinstance(each, tuple) for part in parts for each in part):
        raise Wrong("Each element should be a `(text, label)` pair.")
    if not all(isinstance(text, bytes) for part in parts for text, _ in part):
        raise Wrong("Each element should be a single review. Don't batch yet.")
    train, valid, test = map(set, parts)
    return {
        "sizes of train, valid and test": [len(part) for part in parts],
        "train and valid share no review": not train & valid,
        "together they are the split 'train'": train | valid == set(_reviews("train")),
        "test is the split 'test'": test == set(_reviews("test")),
    }


@task(
    inputs=lambda rng: [int(rng.integers(300, 700))],
    observe=_catalog_facts,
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


def _all_the_reviews(rng):
    return [LentSteps(*_NEEDED, "reviews_from_catalog"), _write_folder("train", _reviews("train"))]


def _examined(answer, steps, folder):
    if is_solution(answer, "review_model"):
        return True
    model = answer(steps, folder)
    if not isinstance(model, dp.training.Model):
        raise Wrong(f"Return the model. This is of type `{type(model).__name__}`.")
    if unused := [name for name in _NEEDED if name not in steps.used]:
        raise Wrong(f"Build on the earlier steps: `steps.{unused[0]}` was never used.")
    test = dp.catalog.load("imdb_reviews", split="test", as_supervised=True)
    try:
        accuracy = model.evaluate(test.batch(100))["accuracy"]
    except (TypeError, ValueError):
        raise Wrong("The model cannot read raw text.") from None
    if accuracy < 0.8:
        raise Wrong(
            "The model falls short on the test reviews. Try a vocabulary of some thousands, a "
            "learning rate near 0.2, and two or three epochs.",
            expected="80% or more",
            actual=f"{accuracy:.1%}",
        )
    return True


@task(
    inputs=_all_the_reviews,
    observe=_examined,
    trials=1,
    seconds=120,
    hints=[
        "The cells after steps 1 to 5 have made most of the calls already. Gather them in order.",
        "The table needs a row for each index: "
        "`steps.ReviewEmbedding(vectorizer.vocabulary_size(), 16)`.",
        "Try `dp.training.SoftmaxRegression(2, learning_rate=0.2, front=[vectorizer, embedding])` "
        "for two epochs.",
    ],
)
def review_model(steps, folder):
    """The vocabulary is learned from the training part alone. Both layers are the model's `front`,
    so it takes raw text, and `fit` trains the embedding with it. Two epochs are enough: after that
    the model mostly learns its training reviews by heart."""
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
