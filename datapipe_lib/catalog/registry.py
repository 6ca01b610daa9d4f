"""Find a data set by its name, and add your own: from a function, or from a folder of images."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib._helpers.course_files import is_hidden
from datapipe_lib._helpers.values import warn
from datapipe_lib.catalog.builders import Builder
from datapipe_lib.catalog.definition import Definition, Download, Splits
from datapipe_lib.catalog.features import ClassLabel, FeaturesDict, Image, Tensor
from datapipe_lib.catalog.standard import STANDARD
from datapipe_lib.elements import frozen
from datapipe_lib.errors import NotFoundError
from datapipe_lib.formats.files import local_path

Pair = tuple[np.ndarray, np.ndarray]

DEFINITIONS = {definition.name: definition for definition in STANDARD}
_READABLE = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".webp"}
_UNREADABLE = {".avif", ".heic", ".tif", ".tiff"}


def list_builders() -> list[str]:
    """List the names that `load` knows.

    >>> {"mnist", "iris"} <= set(dp.catalog.list_builders())
    True
    """
    return sorted(DEFINITIONS)


def builder(name: str, *, data_dir: Any = None, full: bool = False) -> Builder:
    """Give the object that downloads, prepares, describes and reads a data set.

    >>> dp.catalog.builder("mnist")
    <Builder of mnist (a sample)>
    """
    if name not in list_builders():
        raise NotFoundError(
            f"No data set is called {name!r:.60}. Choose from {', '.join(list_builders())}, "
            "or add your own with dp.catalog.register."
        )
    return Builder(DEFINITIONS[name], data_dir, full)


def load(
    name: str,
    *,
    split: Any = None,
    data_dir: Any = None,
    batch_size: int | None = None,
    shuffle_files: bool = False,
    download: bool = True,
    as_supervised: bool = False,
    with_info: bool = False,
    full: bool = False,
) -> Any:
    """Give a named data set as datasets: the shipped sample, or with `full=True` all of it.

    `split` is a name, a slice such as `"train[:90%]"`, or a list of them. Without it, the result
    is a dict of every split. `as_supervised` turns each dict into an `(input, label)` pair.

    `batch_size` pads features whose sizes vary, and -1 gives the whole split as arrays.
    `shuffle_files` reads the shards in a new order in each epoch. It does not shuffle examples,
    and a sample has only one shard. With `download=False`, the data must already be prepared.
    `with_info` also gives a `DatasetInfo`.

    >>> train, valid = dp.catalog.load("mnist", split=["train[:90%]", "train[90%:]"])
    >>> len(train), len(valid)
    (3600, 400)
    """
    chosen = builder(name, data_dir=data_dir, full=full)
    if download:
        chosen.download_and_prepare()
    datasets = chosen.as_dataset(
        split, batch_size=batch_size, shuffle_files=shuffle_files, as_supervised=as_supervised
    )
    return (datasets, chosen.info) if with_info else datasets


def load_arrays(name: str, *, data_dir: Any = None, full: bool = False) -> tuple[Pair, Pair]:
    """Return `(x_train, y_train), (x_test, y_test)` as read-only uint8 arrays.

    The examples are in the order of their files, and grey images have no channel axis.

    >>> (x_train, y_train), (x_test, y_test) = dp.catalog.load_arrays("mnist")
    >>> x_train.shape, y_test.shape
    ((4000, 28, 28), (1000,))
    """
    one_of("load_arrays", "name", name, ["mnist", "fashion_mnist", "cifar10"])
    paths = builder(name, data_dir=data_dir, full=full).download()
    definition = DEFINITIONS[name]
    splits = definition.sample() if definition.sample and not full else definition.examples(*paths)
    return _arrays(list(splits["train"])), _arrays(list(splits["test"]))


def _arrays(examples: list[dict[str, Any]]) -> Pair:
    images = np.array([example["image"].squeeze() for example in examples])
    return frozen((images, np.array([example["label"] for example in examples])))


def register(
    name: str,
    examples: Callable[..., Splits],
    *,
    features: Mapping[str, Tensor],
    supervised_keys: Any = None,
    version: str | None = None,
    downloads: Iterable[Download] = (),
    description: str = "",
    homepage: str = "",
    citation: str = "",
) -> None:
    """Add a data set of your own, or replace one that you added.

    `examples` receives the path of each download, and returns a dict from the name of each split
    to its examples, which are dicts. With a `version` they are prepared once, as TFRecord shards,
    until the version changes. Without one they are read into memory at every `load`.
    Images that are given as paths stay on disk.

    An example may also be a `(key, dict)` pair. The hash of the key sets its place in the split.
    The default key is the example's position.

    >>> dp.catalog.register(
    ...     "greetings",
    ...     lambda: {"train": [{"text": "hello"}, {"text": "hej"}]},
    ...     features={"text": dp.catalog.Text()},
    ... )
    >>> sorted(example["text"] for example in dp.catalog.load("greetings", split="train"))
    [b'hej', b'hello']
    """
    if any(name == definition.name for definition in STANDARD):
        raise ValueError(f"register: {name!r} is built in. Choose another name.")
    DEFINITIONS[name] = Definition(
        name,
        examples,
        FeaturesDict(features),
        supervised_keys,
        version,
        tuple(downloads),
        description,
        homepage,
        citation,
    )


def register_image_folder(
    name: str, folder: Any, *, shape: Iterable[int | None] = (None, None, 3), **details: Any
) -> None:
    """Register `folder/CLASS/image.jpg`, or `folder/SPLIT/CLASS/image.jpg` if a split is "train".

    The classes are numbered in alphabetical order. `details` go to `register`.
    It reads PNG, JPEG, GIF, BMP and WebP. It skips hidden files, and skips HEIC, TIFF and AVIF
    with a warning.

    >>> for path in ["pets/cat/1.png", "pets/cat/2.png", "pets/dog/1.png"]:
    ...     dp.io.write_file(path, dp.io.encode_png(np.zeros((4, 4, 3), np.uint8)))
    >>> dp.catalog.register_image_folder("pets", "pets")
    >>> pets, info = dp.catalog.load("pets", split="train", with_info=True)
    >>> len(pets), info.features["label"].names
    (3, ['cat', 'dog'])
    """
    root = Path(local_path(folder, "register_image_folder")).absolute()
    classes = {row["label"] for rows in _examples(root).values() for _, row in rows}
    register(
        name,
        lambda: _examples(root),
        features={"image": Image(shape), "label": ClassLabel(names=sorted(classes))},
        supervised_keys=("image", "label"),
        **details,
    )


def _examples(root: Path) -> Splits:
    images = _images_below(root)
    # Pictures of trains lie directly in "train". A split of that name holds folders.
    depths = {len(image.parts) for image in images if image.parts[0] == "train"}
    has_splits = max(depths, default=0) > 2
    splits: dict[str, list[Any]] = {}
    for image in images:
        split, *place = image.parts if has_splits else ("train", *image.parts)
        if len(place) < 2:
            raise ValueError(f"{root / image} has no class. Move it into the folder of its class.")
        example = {"image": root / image, "label": place[0]}
        splits.setdefault(split, []).append((image.as_posix(), example))
    return splits


def _images_below(root: Path) -> list[Path]:
    walk = os.walk(root, followlinks=True)
    found = (Path(folder, name).relative_to(root) for folder, _, names in walk for name in names)
    visible = sorted(path for path in found if not is_hidden(path))
    if others := [path for path in visible if path.suffix.lower() in _UNREADABLE]:
        warn(
            f"Left out {len(others):,} of the images in {root}, such as {others[0]}. "
            "Convert them to PNG or JPEG."
        )
    if not (images := [path for path in visible if path.suffix.lower() in _READABLE]):
        problem = (
            "holds no PNG, JPEG, GIF, BMP or WebP file" if root.is_dir() else "is not a folder"
        )
        raise NotFoundError(f"{root} {problem}. Arrange the images as folder/CLASS/image.jpg.")
    return images
