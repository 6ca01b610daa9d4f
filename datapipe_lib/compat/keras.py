"""`tf.keras`: its preprocessing layers, data sets and downloads.

This file defines the helpers that load data, and lists all the names at its end.

>>> from datapipe_lib.compat import tf
>>> print(tf.keras.layers.Discretization(bin_boundaries=[18, 50])([10, 93]))
tf.Tensor([0 2], shape=(2,), dtype=int32)
>>> tf.keras.layers.Dense
Traceback (most recent call last):
AttributeError: tf.keras.layers has no 'Dense' here. Only preprocessing runs here. Train with ...
"""

import os
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import numpy as np

import datapipe_lib as dp
from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.compat.conversion import on_tensors, unwrap, wrap
from datapipe_lib.compat.keras_layers import Layer, wrapper_for
from datapipe_lib.compat.keras_models import (
    Input,
    InputLayer,
    Model,
    Pipeline,
    Reshape,
    Sequential,
    concatenate,
)
from datapipe_lib.compat.namespace import Namespace
from datapipe_lib.compat.tensor import Tensor
from datapipe_lib.compat.unknown_names import checks_keywords, missing
from datapipe_lib.dataset import Dataset
from datapipe_lib.encoders import one_hot
from datapipe_lib.errors import DataLossError, NotFoundError
from datapipe_lib.layers.normalization import EPSILON
from datapipe_lib.sources.class_folders import IMAGE_ENDINGS, LabelledFiles, find_files

__all__ = [
    "Input",
    "Layer",
    "Model",
    "Sequential",
    "backend",
    "datasets",
    "initializers",
    "layers",
    "models",
    "preprocessing",
    "utils",
]


def to_categorical(x: Any, num_classes: int | None = None) -> Any:
    """Turn labels into one-hot rows: a float64 array, or for a tensor a float32 tensor.

    >>> to_categorical([[0], [2]]).tolist()
    [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]
    """
    labels = np.asarray(x).astype(np.int64)
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    depth = integer("to_categorical", "num_classes", num_classes or labels.max() + 1)
    if isinstance(x, Tensor):
        return wrap(one_hot(labels, depth))
    if np.any((labels >= depth) | (labels < -depth)):
        raise IndexError(f"to_categorical: a label is not among the classes 0 to {depth - 1}.")
    return one_hot(labels % depth, depth, dtype=np.float64)  # in Keras, -1 is the last class


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> np.ndarray:
    """Bring rows to one length. They are padded and cut at the start, or with "post" at the end.

    >>> pad_sequences([[1], [2, 3, 4]], maxlen=2).tolist()
    [[0, 1], [3, 4]]
    """
    one_of("pad_sequences", "padding", padding, ["pre", "post"])
    one_of("pad_sequences", "truncating", truncating, ["pre", "post"])
    rows = [np.asarray(row, dtype) for row in sequences]
    if any(row.ndim == 0 for row in rows):
        raise ValueError("pad_sequences: expected a list of rows. For one row, pass [row].")
    longest = max(rows, key=len, default=np.zeros(0))
    length = len(longest) if maxlen is None else maxlen
    length = integer("pad_sequences", "maxlen", length, minimum=0)
    padded = np.full((len(rows), length, *longest.shape[1:]), value, dtype)
    for target, row in zip(padded, rows, strict=True):
        if count := min(len(row), length):
            kept = row[-count:] if truncating == "pre" else row[:count]
            target[slice(-count, None) if padding == "pre" else slice(count)] = kept
    return padded


class Constant:
    """Starts an `Embedding` from given values, such as pretrained vectors.

    >>> Constant(7)([1, 2])
    array([[7., 7.]], dtype=float32)
    """

    def __init__(self, value: Any = 0.0) -> None:
        self.value = unwrap(value)

    def __call__(self, shape: Any, dtype: Any = None) -> np.ndarray:
        return np.full(unwrap(shape), self.value, unwrap(dtype) or np.float32)


def get_file(
    fname: Any = None,
    origin: str | None = None,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: Any = "datasets",
    *,
    extract: bool = False,
    cache_dir: Any = None,
    force_download: bool = False,
) -> str:
    """Give the path of a download in `cache_dir` (~/.keras), or of the folder it is unpacked into.

    The names are those of Keras 3. A file that is already there is used without the network.

    >>> dp.io.write_file("datasets/a.csv", "1,2")
    >>> Path(get_file("a.csv", "https://example.com/a.csv", cache_dir=".")).read_text("utf-8")
    '1,2'
    """
    if origin is None:
        raise ValueError("get_file: pass the address to download from, as origin=.")
    name = os.fspath(fname or PurePosixPath(urlsplit(origin).path).name)
    if name in ("", "..") or Path(name).name != name:
        raise ValueError(f"get_file: fname must be a name without a folder, but it is {name!r}.")
    home = cache_dir or os.environ.get("KERAS_HOME", "~/.keras")
    path = Path(home, cache_subdir, name).expanduser()
    folder = None
    if (extract or untar) and fname and "." in name:
        folder = path.with_name(f"{name.partition('.')[0]}_extracted")
    elif extract or untar:
        folder, path = path, path.with_name(f"{name}_archive")
    _download(origin, path, file_hash or md5_hash, force_download)
    if folder and (not folder.exists() or folder.stat().st_mtime < path.stat().st_mtime):
        _unpack(path, folder)
    return str(folder or path)


def _download(origin: str, path: Path, checksum: str | None, again: bool) -> None:
    import pooch
    import requests

    known = checksum and f"{'md5' if len(checksum) == 32 else 'sha256'}:{checksum}"
    # pooch gives a download its name only when it is complete and its checksum is right.
    fetched = path.with_name(f"{path.name}.new") if again else path
    try:
        pooch.retrieve(origin, known, fetched.name, path.parent, progressbar=True)
    except requests.RequestException as error:
        raise NotFoundError(
            f"Could not download {origin} ({type(error).__name__}). Try again, or fetch it on "
            f"another machine and save it as {path}."
        ) from error
    except ValueError as error:
        raise DataLossError(f"get_file: {error}") from error
    os.replace(fetched, path)


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack into a temporary folder first, so that an interruption leaves no partial result."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        (contents := Path(draft, "contents")).mkdir()
        try:
            if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
                shutil.unpack_archive(archive, contents, "zip")
            else:  # the filter refuses members whose paths lead outside the folder
                shutil.unpack_archive(archive, contents, "tar", filter="data")
        except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError) as error:
            raise DataLossError(
                f"{archive} cannot be unpacked ({error}). Pass force_download=True to fetch it "
                "again, or leave out extract=True if it is no archive."
            ) from error
        if folder.exists():  # from an earlier download; files that were added to it stay
            shutil.copytree(contents, folder, dirs_exist_ok=True)
        else:
            contents.rename(folder)
    os.utime(folder)


_LABEL_MODES = {"categorical": "categorical", "binary": "int", "sparse": "int", None: "int"}
_PILLOW_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}


class ImageDataGenerator:
    """Keras's older reader of image folders. It augments with the `Random` layers.

    >>> dp.io.write_file("pets/cat/1.png", dp.io.encode_png(np.full((9, 9, 3), 255, np.uint8)))
    >>> images, labels = next(ImageDataGenerator(rescale=1 / 255).flow_from_directory("pets"))
    Found 1 images belonging to 1 classes.
    >>> images.shape, float(images.max())
    ((1, 256, 256, 3), 1.0)
    """

    @checks_keywords
    def __init__(
        self,
        *,
        rotation_range: float = 0,
        width_shift_range: float = 0,
        height_shift_range: float = 0,
        zoom_range: float = 0,
        fill_mode: str = "nearest",
        horizontal_flip: bool = False,
        vertical_flip: bool = False,
        rescale: float | None = None,
    ) -> None:
        shifts = (height_shift_range, width_shift_range)
        steps = [
            (rotation_range, dp.layers.RandomRotation(rotation_range / 360, fill_mode)),
            (any(shifts), dp.layers.RandomTranslation(*shifts, fill_mode)),
            (zoom_range, dp.layers.RandomZoom(zoom_range, zoom_range, fill_mode)),
            (horizontal_flip, dp.layers.RandomFlip("horizontal")),
            (vertical_flip, dp.layers.RandomFlip("vertical")),
            (True, dp.layers.Rescaling(rescale or 1)),
        ]
        self._steps = dp.layers.PreprocessingStage([layer for is_used, layer in steps if is_used])

    @checks_keywords
    def flow_from_directory(
        self,
        directory: Any,
        target_size: Any = (256, 256),
        color_mode: str = "rgb",
        classes: Any = None,
        class_mode: str | None = "categorical",
        batch_size: int = 32,
        shuffle: bool = True,
        seed: int | None = None,
    ) -> "DirectoryIterator":
        """Give an endless iterator of batches of NumPy images and labels."""
        from PIL import Image  # Keras resizes with Pillow here, which picks other pixels

        where = "flow_from_directory"
        mode = _PILLOW_MODES[one_of(where, "color_mode", color_mode, _PILLOW_MODES)]
        label_mode = _LABEL_MODES[one_of(where, "class_mode", class_mode, _LABEL_MODES)]
        files = find_files(where, directory, IMAGE_ENDINGS, "inferred", label_mode, classes)
        print(
            f"Found {len(files.paths)} images belonging to {len(files.class_names or ())} classes."
        )

        def load(index: int, label: Any) -> Any:
            with Image.open(files.paths[index]) as picture:
                resized = picture.convert(mode).resize(target_size[::-1], Image.Resampling.NEAREST)
            pixels = self._steps(np.atleast_3d(np.asarray(resized)), training=True)
            return pixels if class_mode is None else (pixels, label.astype(np.float32))

        rows = Dataset.from_tensor_slices((np.arange(len(files.paths)), files.labels))
        rows = rows.shuffle(len(rows), seed) if shuffle else rows
        return DirectoryIterator(rows.map(load).batch(batch_size), files)


class DirectoryIterator(Iterator[Any]):
    """Repeats the batches of a folder for ever. Its `len` is the number of batches in an epoch."""

    def __init__(self, batches: Dataset, files: LabelledFiles) -> None:
        self._length, self._batches = len(batches), iter(batches.repeat())
        self.class_indices = {name: index for index, name in enumerate(files.class_names or ())}
        self.filepaths, self.samples = files.paths, len(files.paths)

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return self._length


_IN_KERAS = (
    "CategoryEncoding CenterCrop Concatenate Discretization Embedding Flatten HashedCrossing "
    "Hashing IntegerLookup Lambda Normalization RandomBrightness RandomContrast RandomCrop "
    "RandomFlip RandomRotation RandomTranslation RandomZoom Rescaling Resizing StringLookup "
    "TextVectorization"
)
_PREPROCESSING: dict[str, Any] = {
    name: wrapper_for(getattr(dp.layers, name)) for name in _IN_KERAS.split()
} | {"Pipeline": Pipeline, "PreprocessingStage": Pipeline}
_FROM_DIRECTORY: dict[str, Any] = {
    function.__name__: on_tensors(function)
    for function in (dp.image_dataset_from_directory, dp.text_dataset_from_directory)
}

backend = Namespace(
    "tf.keras.backend",
    epsilon=lambda: EPSILON,
    floatx=lambda: "float32",
    clear_session=lambda: None,
)
datasets = Namespace("tf.keras.datasets", "compat.tfds:_for_keras")
initializers = Namespace("tf.keras.initializers", Constant=Constant)
layers = Namespace(
    "tf.keras.layers",
    Input=Input,
    InputLayer=InputLayer,
    Layer=Layer,
    Reshape=Reshape,
    concatenate=concatenate,
    experimental=Namespace(
        "tf.keras.layers.experimental",
        preprocessing=Namespace("tf.keras.layers.experimental.preprocessing", **_PREPROCESSING),
    ),
    **_PREPROCESSING,
)
models = Namespace("tf.keras.models", Model=Model, Sequential=Sequential)
preprocessing = Namespace(
    "tf.keras.preprocessing",
    image=Namespace("tf.keras.preprocessing.image", ImageDataGenerator=ImageDataGenerator),
    sequence=Namespace("tf.keras.preprocessing.sequence", pad_sequences=pad_sequences),
    **_FROM_DIRECTORY,
)
utils = Namespace(
    "tf.keras.utils",
    get_file=get_file,
    pad_sequences=pad_sequences,
    set_random_seed=dp.set_seed,
    to_categorical=to_categorical,
    **_FROM_DIRECTORY,
)


def __getattr__(name: str) -> Any:
    raise missing("tf.keras", name, __all__)
