import re

import numpy as np

import datapipe_lib as dp


def replacing(pattern):
    return lambda texts: dp.strings.regex_replace(dp.strings.lower(texts), pattern, " ")


def with_python(texts):
    return [b" ".join(re.findall(b"[a-z]+", t.lower().replace(b"<br />", b" "))) for t in texts]


def column_by_column(counts):
    weights = [np.log1p(len(counts) / (1 + np.count_nonzero(column))) for column in counts.T]
    return counts @ np.diag(weights)


def tf_idf(counts, documents, log=np.log):
    return counts * log(1 + documents / (1 + np.sign(counts).sum(axis=0)))


def by_word_counts(table, ids):
    counts = np.array([np.bincount(row, minlength=len(table))[1:] for row in ids])
    return counts @ table[1:] / counts.sum(axis=1, keepdims=True)


def pooled_by_the_library(table, ids):
    return dp.layers.PooledEmbedding(*table.shape, "mean", weights=table)(ids)


def sorted_by_length(rows):
    ordered = sorted(rows, key=len)
    return dp.Dataset.range(len(ordered)).map(ordered.__getitem__).padded_batch(8)


def bucketed(rows, sizes=(8, 8, 8, 8)):
    return rows.bucket_by_sequence_length(len, [25, 50, 75], list(sizes))


RIGHT = {
    "tidy_text": [replacing("<br />|[^a-z]"), with_python],
    "my_tf_idf": [column_by_column, lambda counts: tf_idf(counts, len(counts))],
    "mean_of_words": [
        by_word_counts,
        lambda table, ids: [table[row[row != 0]].mean(axis=0) for row in ids],
    ],
    "snug_batches": [
        sorted_by_length,
        lambda rows: bucketed(rows.shuffle(100)).shuffle(1000),
        lambda rows: rows.bucket_by_sequence_length(len, list(range(2, 101)), [8] * 100),
    ],
}
WRONG = {
    "tidy_text": [
        replacing("<br />|[,.!]"),
        replacing("<br />|[^a-z0-9]"),
        replacing("<br />|[^a-z']"),
        replacing("<.*>|[^a-z]"),
        replacing("br|[^a-z]"),
    ],
    "my_tf_idf": [
        lambda counts: tf_idf(counts, counts.shape[1]),
        lambda counts: tf_idf(counts, 5),
        lambda counts: tf_idf(counts, len(counts), np.log10),
    ],
    "mean_of_words": [
        (pooled_by_the_library, "only NumPy"),
        lambda table, ids: [table[np.unique(row[row != 0])].mean(axis=0) for row in ids],
    ],
    "snug_batches": [
        (lambda rows: bucketed(rows, [8, 1, 1, 1]), "most batches have eight"),
        (lambda rows: bucketed(rows, [16, 8, 8, 8]), "more than eight"),
        lambda rows: bucketed(rows.map(lambda row: row[:90])),
        lambda rows: bucketed(rows.map(np.sort)),
        lambda rows: (
            dp.Dataset.from_tensor_slices(np.concatenate(list(rows)))
            .batch(80, True)
            .map(lambda words: words.reshape(8, 10))
        ),
    ],
}
_OTHER_BOUNDARIES = "Other boundaries also keep the padding below a quarter."
EQUIVALENT = {"snug_batches": dict.fromkeys(["20 -> 10", "40 -> 20"], _OTHER_BOUNDARIES)}
