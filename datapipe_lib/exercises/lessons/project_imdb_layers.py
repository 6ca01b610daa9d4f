"""Steps 4 and 5 of `17_project_imdb`: the two layers."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, task

# Step 4

_WORDS = ["plot", "cast", "music", "ending", "script", "scenery"]


def _short_reviews(rng):
    a, b, c, d = rng.permutation(_WORDS)[:4]
    texts = [f"{a} {a} {a} {a} isn't isn't isn't", f"{b} {b} {b} 10 10 {c} {c} {d} br library"]
    batches = dp.Dataset.from_tensor_slices((texts, [0, 1])).batch(1)
    return [
        batches,
        int(rng.integers(4, 9)),
        f"{a.upper()}.<br /><br />{b.title()} isn't {c},{d}...10/10 library",
        f"{a}<BR />{b} <{c}>",
        a.join(["", *'!"#$%&()*+-:;=?@[]^_`{|}~\\é’', ""]),
    ]


def _vectorizer_of(answer, batches, max_tokens):
    layer = answer(batches, max_tokens)
    if not isinstance(layer, dp.layers.TextVectorization):
        raise Wrong(f"Return the layer itself. This is of type `{type(layer).__name__}`.")
    if layer(["text"]).dtype.kind != "i":
        raise Wrong("The layer should give an index for each word, as it does by default.")
    return layer


def _tokens(answer, batches, max_tokens, *texts):
    layer = _vectorizer_of(answer, batches, 100)
    vocabulary = layer.get_vocabulary()
    tokens = {text: " ".join(vocabulary[i] for i in layer([text])[0] if i) for text in texts}
    small = _vectorizer_of(answer, batches, max_tokens).get_vocabulary()
    return tokens | {f"vocabulary with max_tokens={max_tokens}": list(small)}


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
    """We remove the tags before the punctuation. Otherwise `br` would remain as a word. A space
    keeps neighbouring words separate. The cleaning is part of the layer, so new reviews get it
    too."""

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
    "This is the default cleaning, which turns `end.<br />` into `endbr`. Pass a function of your "
    "own as `standardize`."
)
def _(batches, max_tokens):
    vectorizer = dp.layers.TextVectorization(max_tokens)
    vectorizer.adapt(batches)
    return vectorizer


@review_vectorizer.mistake(
    "Each tag becomes the word `br`. Replace the tags before the punctuation."
)
def _(batches, max_tokens):
    return _vectorizer(batches, max_tokens, "[^a-z0-9' ]")


@review_vectorizer.mistake('Neighbouring words are joined. Replace with `" "`, not `""`.')
def _(batches, max_tokens):
    return _vectorizer(batches, max_tokens, "<br />|[^a-z0-9' ]", replacement="")


@review_vectorizer.mistake("Capital letters are removed too. Change to lower case first.")
def _(batches, max_tokens):
    return _vectorizer(batches, max_tokens, "<br />|[^a-z0-9' ]", start=lambda texts: texts)


# Step 5


def _table_and_ids(rng):
    ids = rng.integers(1, 6, (4, 5))
    ids[0, 0] = 1
    ids[np.arange(5) >= np.array([[5], [rng.integers(2, 5)], [1], [0]])] = 0
    return [rng.integers(1, 10, (6, rng.integers(2, 4))).astype("float32"), ids]


def _vectors(answer, table, ids):
    from unittest import mock  # slow to import

    layer = answer(*table.shape, weights=table)
    forbidden = Wrong("This uses the `call` of `PooledEmbedding`. Write your own, in NumPy.")
    with (
        mock.patch.object(dp.layers.PooledEmbedding, "call", side_effect=forbidden),
        np.errstate(all="ignore"),
    ):
        return np.asarray(layer(ids), "float32")


@task(
    inputs=_table_and_ids,
    observe=_vectors,
    hints=[
        "`self.embeddings[ids]` has the shape (reviews, words, numbers). `ids != 0` marks the real "
        "words, and has the shape (reviews, words).",
        "Multiply the vectors by `real[:, :, None]` to set the padding to 0, and sum over axis 1.",
        "The mean times √n is the sum divided by √n. Count with `real.sum(axis=1, keepdims=True)`, "
        "and use `np.maximum(count, 1)` for an empty review.",
    ],
)
class ReviewEmbedding(dp.layers.PooledEmbedding):
    """Padding must be left out twice: from the sum, because row 0 of the table is not zero, and
    from the count. The mean times √n is the sum divided by √n, which is simpler."""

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
