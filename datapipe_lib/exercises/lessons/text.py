"""The exercises of `10_text`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task, value


@value(hints=["Every row is as long as the longest. How many cells is that, and how many words?"])
def padding_share():
    """The batch has 4 × 10 = 40 cells, and 20 of them hold tokens."""
    return 0.5


@padding_share.mistake("Three of the four rows are padded, but count the cells, not the rows.")
def _():
    return 0.75


@padding_share.mistake("That is in percent. Give it as a share, from 0 to 1.")
def _():
    return 50


@padding_share.mistake("That is the number of padded cells. What share of all the cells is it?")
def _():
    return 20


def _messy_texts(rng):
    words = rng.choice(["Good", "BAD", "film", "Plot", "brave"], (3, 4))
    return [np.array(["{},{}<br />{}... {}!".format(*row).encode() for row in words], object)]


def _tokens(answer, texts):
    rows = dp.layers.TextVectorization(standardize=answer).tokenize(texts)
    return [b" ".join(row) for row in rows]


@task(
    inputs=_messy_texts,
    observe=_tokens,
    hints=[
        'The pattern `"[^a-z]"` matches anything but a to z.',
        "The order of the steps matters.",
    ],
)
def tidy_text(texts):
    """The tag must go while its brackets still mark it, and capitals before they count as junk."""
    texts = dp.strings.regex_replace(dp.strings.lower(texts), "<br />", " ")
    return dp.strings.regex_replace(texts, "[^a-z]", " ")


@tidy_text.mistake('The tag has left the "word" br behind. Replace it before the punctuation.')
def _(texts):
    return dp.strings.regex_replace(dp.strings.lower(texts), "[^a-z]", " ")


@tidy_text.mistake("The capitals have been erased. Make the texts lower case first.")
def _(texts):
    return dp.strings.regex_replace(texts, "<br />|[^a-z]", " ")


@tidy_text.mistake("Deleting a comma glues its two words together. Put a space in its place.")
def _(texts):
    texts = dp.strings.regex_replace(dp.strings.lower(texts), "<br />", " ")
    return dp.strings.regex_replace(texts, "[^a-z ]", "")


@task(
    inputs=lambda rng: [rng.integers(0, 4, (5, 4))],
    observe=lambda answer, counts: np.asarray(answer(counts), float),
    hints=["`(counts > 0).sum(axis=0)` counts the documents that have each word."],
)
def my_tf_idf(counts):
    """A word's weight depends on how many documents have it, however often each one does."""
    documents_with_word = (counts > 0).sum(axis=0)
    return counts * np.log(1 + len(counts) / (1 + documents_with_word))


@my_tf_idf.mistake("This counts every use of a word. Count the *documents* that have it.")
def _(counts):
    return counts * np.log(1 + len(counts) / (1 + counts.sum(axis=0)))


def _table_and_ids(rng):
    ids = rng.integers(1, 6, (3, 5)) * (np.arange(5) < rng.permutation([[1], [3], [5]]))
    return [rng.uniform(1, 9, (6, 2)).round(1), ids]


@task(
    inputs=_table_and_ids,
    observe=lambda answer, table, ids: np.asarray(answer(table, ids), float),
    hints=[
        "`table[ids]` has the shape (rows, tokens, numbers). `ids != 0` marks the real words.",
        "Multiply by that mask, sum over the tokens, and divide by the number of real words.",
    ],
)
def mean_of_words(table, ids):
    """The mask keeps padding out of both the sum and the count."""
    real = (ids != 0)[:, :, None]
    return (table[ids] * real).sum(axis=1) / real.sum(axis=1)


@mean_of_words.mistake("The count is right, but the padding's row is still in the sum.")
def _(table, ids):
    return table[ids].sum(axis=1) / (ids != 0).sum(axis=1, keepdims=True)


@mean_of_words.mistake("Padding is averaged in, so a review's vector depends on its batch.")
def _(table, ids):
    return table[ids].mean(axis=1)


@mean_of_words.mistake("The sum is right, but divide by the number of real words, not the width.")
def _(table, ids):
    return (table[ids] * (ids != 0)[:, :, None]).mean(axis=1)


def _row(length):
    return np.arange(1, length + 1)


def _facts_of_padding(answer, rows):
    batches = elements(answer(rows))
    if not batches or any(not isinstance(each, np.ndarray) or each.ndim != 2 for each in batches):
        raise Wrong("Each element should be a padded batch: a matrix.", actual=batches[:1])
    words = sum(map(np.count_nonzero, batches))
    return {
        "every word is kept": bool(words == sum(map(len, rows))),
        "the largest batch has eight rows": max(map(len, batches)) == 8,
        "under a quarter is padding": bool(words > 0.75 * sum(each.size for each in batches)),
    }


@task(
    inputs=lambda rng: [dp.Dataset.from_tensor_slices(rng.integers(1, 101, 203)).map(_row)],
    observe=_facts_of_padding,
    hints=["Use `bucket_by_sequence_length`.", "It needs one more batch size than boundaries."],
)
def snug_batches(rows):
    """Within a bucket, lengths differ by less than 20, so little padding is needed."""
    return rows.bucket_by_sequence_length(len, [20, 40, 60, 80], [8] * 5)


@snug_batches.mistake("Long and short rows still share batches. Use buckets, or more of them.")
def _(rows):
    return rows.padded_batch(8)


@snug_batches.mistake("Some words are lost. Keep rows whole, and keep each bucket's last batch.")
def _(rows):
    return rows.bucket_by_sequence_length(len, [20, 40, 60, 80], [8] * 5, drop_remainder=True)
