"""TensorFlow Datasets' spelling of `dp.catalog`.

>>> from datapipe_lib.compat import tfds
>>> for image, label in tfds.load(name="mnist", split="train", as_supervised=True).take(1):
...     print(image.shape, label.dtype.name)
(28, 28, 1) int64
"""

from typing import Any

from datapipe_lib import catalog
from datapipe_lib._helpers.values import warn
from datapipe_lib.catalog import Split, as_dataframe, list_builders, show_examples
from datapipe_lib.compat.conversion import forwarded, forwarded_attribute, unwrap, wrap, wraps
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.tensor import Wrapper
from datapipe_lib.compat.unknown_names import checks_keywords, missing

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
    warn_if_sample(_plain_name(name), options)
    return wrap(loaded)


def warn_if_sample(name: str, options: dict[str, Any]) -> None:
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


def __getattr__(name: str) -> Any:
    raise missing("tfds", name, __all__)
