"""Fast paths for `TextVectorization`: go from a text to its words without an array of all words.

They serve the usual case, in which texts are split at whitespace and there are no n-grams.
"""

from collections.abc import Callable
from itertools import chain

import numpy as np

from datapipe_lib.elements import RaggedTensor
from datapipe_lib.layers.statistics import TokenCounts


def count_words(texts: list[bytes], summary: TokenCounts) -> None:
    """Add the words of each text to the summary, as one document.

    >>> summary = TokenCounts(by_document=False)
    >>> count_words([b"to be or", b"not to be"], summary)
    >>> summary.overall.counts[b"be"]
    2
    """
    for words in map(bytes.split, texts):
        summary.add_document(words)


def word_ids(
    texts: list[bytes], most: int | None, ids_of: Callable[[list[bytes]], np.ndarray]
) -> RaggedTensor:
    """Look up the first `most` words of each text. The rest is not even split.

    >>> word_ids([b"to be or not", b"so"], 3, lambda words: np.array(list(map(len, words))))
    <RaggedTensor [[2, 2, 2], [2]]>
    """
    rows = [text.split(None, most or -1)[:most] for text in texts]
    ids = ids_of(list(chain.from_iterable(rows)))
    return RaggedTensor.from_row_lengths(ids, list(map(len, rows)))
