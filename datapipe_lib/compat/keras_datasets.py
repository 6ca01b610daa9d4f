"""`tf.keras.datasets`: the catalog's data sets as arrays. They are samples, unless `full=True`.

>>> from datapipe_lib.compat import tf
>>> (x_train, y_train), (x_test, y_test) = tf.keras.datasets.mnist.load_data()
>>> x_train.shape, y_test.dtype
((4000, 28, 28), dtype('uint8'))
"""

import re
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from datapipe_lib import catalog
from datapipe_lib._helpers.values import warn
from datapipe_lib.catalog.standard import housing
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.tfds import warn_if_sample
from datapipe_lib.elements import map_structure

__all__ = ["california_housing", "cifar10", "fashion_mnist", "imdb", "mnist"]

_WORD = re.compile(r"(?:[^\W_]|')+")


def _images(name: str, path: Any = None, **options: Any) -> Any:
    """Give `(x_train, y_train), (x_test, y_test)`. `path` is Keras's file name, and is ignored."""
    arrays = map_structure(np.copy, catalog.load_arrays(name, **options))
    warn_if_sample(name, options)
    return tuple((x, y[:, None] if name == "cifar10" else y) for x, y in arrays)


def _housing(
    version: str = "large", path: Any = None, test_split: float = 0.2, seed: int = 113
) -> Any:
    """Give eight measures and a price for each district that has them all, split at random."""
    if version not in ("small", "large") or not 0 <= test_split < 1:
        raise ValueError('load_data: version is "small" or "large", and test_split is below 1.')
    table = np.array([list(row.values())[:-1] for row in housing()["train"]])
    warn("load_data: 207 of Keras's 20,640 districts are left out here: they lack total_bedrooms.")
    table = table[~np.isnan(table).any(axis=1)][: 600 if version == "small" else None]
    np.random.RandomState(seed).shuffle(table)
    parts = np.split(table, [int(len(table) * (1 - test_split))])
    return tuple((part[:, :-1], part[:, -1]) for part in parts)


def _reviews(split: str, **options: Any) -> tuple[list[list[str]], np.ndarray]:
    rows = catalog.load("imdb_reviews", split=split, batch_size=-1, **options)
    texts = (text.decode().lower() for text in rows["text"])
    return [_WORD.findall(text) for text in texts], rows["label"]


def _word_index(path: Any = None, **options: Any) -> dict[str, int]:
    """Number the words of the training reviews from 1, the most frequent first."""
    counts = Counter(word for review in _reviews("train", **options)[0] for word in review)
    return {word: rank for rank, (word, _) in enumerate(counts.most_common(), 1)}


def _numbered_reviews(
    path: Any = None,
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    **options: Any,
) -> Any:
    """Give each review as a list of word numbers: its rank in `get_word_index` + `index_from`."""
    warn_if_sample("imdb_reviews", options)
    warn("load_data: the word index is counted from these reviews, so it differs from Keras's.")
    ranks, random = _word_index(**options), np.random.RandomState(seed)
    kept = range(skip_top, num_words or len(ranks) + index_from + 1)

    def numbered(words: list[str]) -> list[int]:
        numbers = [start_char] * (start_char is not None)
        numbers += [ranks[word] + index_from if word in ranks else -1 for word in words]
        coded = (number if number in kept else oov_char for number in numbers)
        return [number for number in coded if number is not None]

    def arrays(split: str) -> tuple[np.ndarray, np.ndarray]:
        reviews, labels = _reviews(split, **options)
        lengths = np.array([len(words) + (start_char is not None) for words in reviews])
        order = [i for i in random.permutation(len(reviews)) if not maxlen or lengths[i] < maxlen]
        return np.fromiter((numbered(reviews[i]) for i in order), object), labels[order]

    return arrays("train"), arrays("test")


def _module(name: str, **members: Any) -> Namespace:
    return Namespace(f"tf.keras.datasets.{name}", **members)


mnist = _module("mnist", load_data=partial(_images, "mnist"))
fashion_mnist = _module("fashion_mnist", load_data=partial(_images, "fashion_mnist"))
cifar10 = _module("cifar10", load_data=partial(_images, "cifar10"))
california_housing = _module("california_housing", load_data=_housing)
imdb = _module("imdb", load_data=_numbered_reviews, get_word_index=_word_index)
