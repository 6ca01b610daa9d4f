"""Keras's readers of a folder with one subfolder for each class."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from datapipe_lib import layers
from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.compat.conversion import on_tensors
from datapipe_lib.compat.unknown_names import checks_keywords
from datapipe_lib.dataset import Dataset
from datapipe_lib.sources.class_folders import IMAGE_ENDINGS, LabelledFiles, find_files

_LABEL_MODES = {"categorical": "categorical", "binary": "int", "sparse": "int", None: "int"}
_PILLOW_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}


def folder_reader(read: Callable[..., Any]) -> Callable[..., Any]:
    """Make a reader give datasets of tensors, which keep `class_names` and `file_paths`."""

    @functools.wraps(read)
    def tensor_reader(*args: Any, **kwargs: Any) -> Any:
        result = on_tensors(read)(*args, **kwargs)
        for dataset in result if isinstance(result, list) else [result]:
            dataset.class_names = dataset.unwrapped.class_names
            dataset.file_paths = dataset.unwrapped.file_paths
        return result

    return tensor_reader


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
            (rotation_range, layers.RandomRotation(rotation_range / 360, fill_mode)),
            (any(shifts), layers.RandomTranslation(*shifts, fill_mode)),
            (zoom_range, layers.RandomZoom(zoom_range, zoom_range, fill_mode)),
            (horizontal_flip, layers.RandomFlip("horizontal")),
            (vertical_flip, layers.RandomFlip("vertical")),
            (True, layers.Rescaling(rescale or 1)),
        ]
        self._steps = layers.PreprocessingStage([layer for is_used, layer in steps if is_used])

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
