import re

import numpy as np

import datapipe_lib as dp


def replacing(pattern):
    def vectorizer(batches, max_tokens):
        layer = dp.layers.TextVectorization(
            max_tokens, lambda t: dp.strings.regex_replace(dp.strings.lower(t), pattern, " ")
        )
        layer.adapt(batches.map(lambda texts, labels: texts))
        return layer

    return vectorizer


def with_python(batches, max_tokens):
    def clean(text):
        words = re.findall(r"[a-z0-9']+", text.decode().lower().replace("<br />", " "))
        return " ".join(words).encode()

    layer = dp.layers.TextVectorization(max_tokens, np.vectorize(clean, otypes=[object]))
    layer.adapt(batches)
    return layer


class ByLoop(dp.layers.PooledEmbedding):
    def call(self, ids):
        rows = [self.embeddings[row[row != 0]] for row in ids]
        zeros = np.zeros(self.output_dim)
        return np.array([row.mean(0) * len(row) ** 0.5 if len(row) else zeros for row in rows])


class ByCounts(dp.layers.PooledEmbedding):
    def call(self, ids):
        counts = np.stack([np.bincount(row, minlength=len(self.embeddings)) for row in ids])[:, 1:]
        return counts @ self.embeddings[1:] / np.sqrt(counts.sum(1, keepdims=True).clip(1))


class ByTheLibrary(dp.layers.PooledEmbedding):
    def call(self, ids):
        return super().call(ids)


class WithoutUnknownWords(ByLoop):
    def call(self, ids):
        return super().call(np.where(ids == 1, 0, ids))


RIGHT = {
    "review_vectorizer": [replacing("<br />|[^a-z0-9']"), with_python],
    "ReviewEmbedding": [ByLoop, ByCounts],
}
WRONG = {
    "review_vectorizer": [
        replacing("<br />|[.,/]"),
        replacing(r"<br />|[^\w']"),
        replacing("br|[^a-z0-9']"),
        replacing("<.*?>|[^a-z0-9']"),
    ],
    "ReviewEmbedding": [(ByTheLibrary, "Write your own"), WithoutUnknownWords],
}
