"""The exercises of `10_text`."""

import string

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task, value
from datapipe_lib.exercises.observers import numpy_only


@value(hints=["Every row becomes as long as the longest. Count all the values, then the tokens."])
def padding_share():
    """The batch has 4 × 10 = 40 values. 20 are tokens, and the other 20 are padding."""
    return 0.5


@padding_share.mistake("Three of the four rows are padded, but count the values, not the rows.")
def _():
    return 0.75


@padding_share.mistake("That is a percentage. Give the fraction, from 0 to 1.")
def _():
    return 50


@padding_share.mistake("That is the number of padding values. Divide by the size of the batch.")
def _():
    return 20


def _messy_texts(rng):
    """Give three texts, which together have every punctuation mark and digit between two words."""
    separators = [*string.punctuation, *string.digits, "é", "—", "\n", "<BR />", *["<br />"] * 4]
    words = ["Good", "BAD", "film", "lazy", "brave"]
    pieces = [f"{rng.choice(words)}{separator}" for separator in rng.permutation(separators)]
    texts = ["".join(pieces[start::3]).encode() for start in range(3)]
    return [np.array([b"Good,BAD<br />film", *texts], object)]


def _tokens(answer, texts):
    rows = dp.layers.TextVectorization(standardize=answer).tokenize(texts)
    return [b" ".join(row) for row in rows]


@task(
    inputs=_messy_texts,
    observe=_tokens,
    hints=[
        'The pattern `"[^a-z]"` matches any character except a to z.',
        "The order of the steps matters.",
    ],
)
def tidy_text(texts):
    """The last step would remove capitals and the brackets of the tag, so it must come last."""
    texts = dp.strings.regex_replace(dp.strings.lower(texts), "<br />", " ")
    return dp.strings.regex_replace(texts, "[^a-z]", " ")


@tidy_text.mistake('The "br" of the tag is still there. Replace the tag before the punctuation.')
def _(texts):
    return dp.strings.regex_replace(dp.strings.lower(texts), "[^a-z]", " ")


@tidy_text.mistake("The capitals were removed. Make the texts lower case first.")
def _(texts):
    return dp.strings.regex_replace(texts, "<br />|[^a-z]", " ")


@tidy_text.mistake("Deleting a comma joins two words. Replace it by a space.")
def _(texts):
    texts = dp.strings.regex_replace(dp.strings.lower(texts), "<br />", " ")
    return dp.strings.regex_replace(texts, "[^a-z ]", "")


def _counts(rng):
    documents, words = rng.integers(4, 8, size=2)
    counts = rng.integers(0, 4, (documents, words))
    counts[:, :2] = [0, 2]  # a word in no document, and a word in all of them
    return [counts]


@task(
    inputs=_counts,
    observe=lambda answer, counts: np.asarray(answer(counts), float),
    hints=["`(counts > 0).sum(axis=0)` counts the documents that have each word."],
)
def my_tf_idf(counts):
    """A word's weight depends on how many documents contain it, not on how often they do."""
    documents_with_word = (counts > 0).sum(axis=0)
    return counts * np.log(1 + len(counts) / (1 + documents_with_word))


@my_tf_idf.mistake("This counts every use of a word. Count the *documents* that have it.")
def _(counts):
    return counts * np.log(1 + len(counts) / (1 + counts.sum(axis=0)))


def _table_and_ids(rng):
    words, width, length = rng.integers([4, 2, 5], [8, 5, 9])
    lengths = rng.permutation([1, length, *rng.integers(2, length, rng.integers(1, 4))])
    ids = rng.integers(1, words, (len(lengths), length)) * (np.arange(length) < lengths[:, None])
    return [rng.uniform(-9, 9, (words, width)).round(1), ids]


@task(
    inputs=_table_and_ids,
    observe=lambda answer, table, ids: np.asarray(numpy_only(answer, table, ids), float),
    hints=[
        "`table[ids]` has the shape (rows, tokens, numbers). `ids != 0` marks the real words.",
        "Multiply by those marks, add over the tokens, and divide by the number of real words.",
    ],
)
def mean_of_words(table, ids):
    """`real` is a *mask*: it is false for padding, which is then in neither sum nor count."""
    real = (ids != 0)[:, :, None]
    return (table[ids] * real).sum(axis=1) / real.sum(axis=1)


@mean_of_words.mistake("The count is right, but the padding's row is still in the sum.")
def _(table, ids):
    return table[ids].sum(axis=1) / (ids != 0).sum(axis=1, keepdims=True)


@mean_of_words.mistake("The mean includes padding, so a review's vector depends on its batch.")
def _(table, ids):
    return table[ids].mean(axis=1)


@mean_of_words.mistake("The sum is right, but divide by the number of real words, not the width.")
def _(table, ids):
    return (table[ids] * (ids != 0)[:, :, None]).mean(axis=1)


def _rows(rng):
    lengths = rng.permutation(np.arange(1703) % 100 + 1)
    rows = [rng.integers(1, 5000, length) for length in lengths]
    return [dp.Dataset.range(len(rows)).map(rows.__getitem__)]


def _facts_of_padding(answer, rows):
    batches = elements(answer(rows))
    if not batches or any(not isinstance(each, np.ndarray) or each.ndim != 2 for each in batches):
        raise Wrong("Each element must be a padded batch: a matrix.", actual=batches[:1])
    kept = [row[row != 0].tolist() for batch in batches for row in batch]
    sizes = [len(batch) for batch in batches]
    words, values = sum(map(len, kept)), sum(batch.size for batch in batches)
    return {
        "every row is kept once, and whole": sorted(kept) == sorted(row.tolist() for row in rows),
        "no batch has more than eight rows": max(sizes) <= 8,
        "most batches have eight rows": sizes.count(8) > len(sizes) / 2,
        "less than a quarter is padding": words > 0.75 * values,
    }


@task(
    inputs=_rows,
    trials=2,
    observe=_facts_of_padding,
    hints=["Use `bucket_by_sequence_length`.", "It needs one more batch size than boundaries."],
)
def snug_batches(rows):
    """Within a bucket, lengths differ by less than 20, so little padding is needed."""
    return rows.bucket_by_sequence_length(len, [20, 40, 60, 80], [8] * 5)


@snug_batches.mistake("Long and short rows are still in the same batches. Use more buckets.")
def _(rows):
    return rows.padded_batch(8)


@snug_batches.mistake("Some rows are lost or changed. Keep each row whole, and keep small batches.")
def _(rows):
    return rows.bucket_by_sequence_length(len, [20, 40, 60, 80], [8] * 5, drop_remainder=True)
