"""`dp.catalog` under the names of TensorFlow Datasets, and of `tf.keras.datasets`.

The data sets are samples, unless `full=True`.

>>> from datapipe_lib.compat import tf, tfds
>>> for image, label in tfds.load(name="mnist", split="train", as_supervised=True).take(1):
...     print(image.shape, label.dtype.name)
(28, 28, 1) int64
>>> (x_train, y_train), (x_test, y_test) = tf.keras.datasets.mnist.load_data()
>>> x_train.shape, y_test.dtype
((4000, 28, 28), dtype('uint8'))
"""

import re
from collections import Counter
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from datapipe_lib import catalog
from datapipe_lib._helpers.values import warn
from datapipe_lib.catalog import Split, as_dataframe, list_builders, show_examples
from datapipe_lib.catalog.standard import housing
from datapipe_lib.compat.conversion import forwarded, forwarded_attribute, unwrap, wrap, wraps
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.tensor import Wrapper
from datapipe_lib.compat.unknown_names import checks_keywords, missing
from datapipe_lib.elements import map_structure

__all__ = [
    "Split",
    "as_dataframe",
    "as_numpy",
    "builder",
    "core",
    "disable_progress_bar",
    "features",
    "list_builders",
    "load",
    "show_examples",
    "visualization",
]


@wraps(catalog.Builder)
class DatasetBuilder(Wrapper):
    """A `dp.catalog.Builder` whose datasets give tensors.

    >>> builder("iris").info.splits["train"].num_examples
    150
    """

    name = forwarded_attribute("name")
    info = forwarded_attribute("info")
    download_and_prepare = forwarded("download_and_prepare")
    as_dataset = forwarded("as_dataset")

    def __repr__(self) -> str:
        return repr(self.unwrapped)


def load(name: str, **options: Any) -> Any:
    """Call `dp.catalog.load`, and give datasets of tensors.

    >>> sorted(load("imdb_reviews/plain_text:1.0.0"))
    ['test', 'train']
    """
    options.pop("try_gcs", None)  # a choice of server, which changes nothing in the data
    loaded = checks_keywords(catalog.load)(_plain_name(name), **unwrap(options))
    _warn_if_sample(_plain_name(name), options)
    return wrap(loaded)


def _warn_if_sample(name: str, options: dict[str, Any]) -> None:
    """Warn that a data set is smaller than a tutorial expects, unless `full` was given."""
    if "full" in options:
        return
    info = catalog.builder(name, data_dir=options.get("data_dir")).info
    if info.is_sample:
        sizes = ", ".join(f"{key}: {split.num_examples:,}" for key, split in info.splits.items())
        warn(
            f"This is a sample of {name} ({sizes}), so a slice by position may be empty. Pass "
            "full=True to download all of it, or full=False to hide this warning."
        )


def builder(name: str, **options: Any) -> DatasetBuilder:
    """Call `dp.catalog.builder`.

    >>> builder("mnist:3.*.*")
    <Builder of mnist (a sample)>
    """
    return wrap(checks_keywords(catalog.builder)(_plain_name(name), **options))


def _plain_name(name: str) -> str:
    """Each data set has one version here, and imdb_reviews one configuration."""
    return str(name).partition(":")[0].removesuffix("/plain_text")


def as_numpy(dataset: Any) -> Any:
    """Give datasets of NumPy values, or arrays, in place of tensors.

    >>> next(iter(as_numpy(load("iris", split="train"))))["label"]
    np.int64(0)
    """
    return unwrap(dataset)


def disable_progress_bar() -> None:
    """Do nothing: the samples load without a bar.

    >>> disable_progress_bar()
    """


core = Namespace("tfds.core", DatasetBuilder=DatasetBuilder, DatasetInfo=catalog.DatasetInfo)
features = Namespace("tfds.features", "catalog", only="ClassLabel FeaturesDict Image Tensor Text")
visualization = Namespace("tfds.visualization", show_examples=show_examples)


# `tf.keras.datasets` gives the same data sets as arrays.
_WORD = re.compile(r"(?:[^\W_]|')+")


def _images(name: str, path: Any = None, **options: Any) -> Any:
    """Give `(x_train, y_train), (x_test, y_test)`. `path` is Keras's file name, and is ignored."""
    arrays = map_structure(np.copy, catalog.load_arrays(name, **options))
    _warn_if_sample(name, options)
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
    _warn_if_sample("imdb_reviews", options)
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


def _loader(name: str, load_data: Any, **members: Any) -> Namespace:
    return Namespace(f"tf.keras.datasets.{name}", load_data=load_data, **members)


_for_keras = SimpleNamespace(
    california_housing=_loader("california_housing", _housing),
    cifar10=_loader("cifar10", partial(_images, "cifar10")),
    fashion_mnist=_loader("fashion_mnist", partial(_images, "fashion_mnist")),
    imdb=_loader("imdb", _numbered_reviews, get_word_index=_word_index),
    mnist=_loader("mnist", partial(_images, "mnist")),
)


def __getattr__(name: str) -> Any:
    raise missing("tfds", name, __all__)
