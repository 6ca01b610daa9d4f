"""Read a folder that has one subfolder for each class. Files, split and order are Keras's."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from datapipe_lib import image
from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.dataset import AUTOTUNE, Dataset
from datapipe_lib.elements import STRING, TensorSpec, to_array
from datapipe_lib.errors import InvalidArgumentError, NotFoundError
from datapipe_lib.formats.files import local_path, read_file
from datapipe_lib.layers.images import crop_to_ratio
from datapipe_lib.random import generator

IMAGE_ENDINGS = (".bmp", ".gif", ".jpeg", ".jpg", ".png")
_CHANNELS = {"grayscale": 1, "rgb": 3, "rgba": 4}


class FolderDataset(Dataset):
    """A dataset that knows its files and the name of each label.

    >>> dp.io.write_file("reviews/good/1.txt", "Fine.")
    >>> dp.text_dataset_from_directory("reviews", verbose=False).class_names
    ['good']
    """

    class_names: list[str] | None
    file_paths: list[str]


def image_dataset_from_directory(
    directory: Any,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    color_mode: str = "rgb",
    batch_size: int | None = 32,
    image_size: Any = (256, 256),
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    interpolation: str = "bilinear",
    follow_links: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    *,
    verbose: bool = True,
) -> Any:
    """Give batches of `(images, labels)`. Pixels are float32 from 0 to 255.

    A label is the position of its subfolder in `class_names`, which is alphabetical unless given.
    `validation_split` needs a `seed` and a `subset`: "training", "validation" or "both".

    >>> for name in ("cat/1", "cat/2", "dog/1"):
    ...     dp.io.write_file(f"pets/{name}.png", dp.io.encode_png(np.zeros((9, 9, 3), np.uint8)))
    >>> pets = dp.image_dataset_from_directory("pets", image_size=(4, 4), shuffle=False)
    Found 3 files belonging to 2 classes.
    >>> [(images.shape, labels.tolist()) for images, labels in pets]
    [((3, 4, 4, 3), [0, 0, 1])]
    """
    where = "image_dataset_from_directory"
    channels = _CHANNELS[one_of(where, "color_mode", color_mode, _CHANNELS)]
    method = one_of(where, "interpolation", interpolation.lower(), ["bilinear", "nearest"])
    if np.shape(image_size) not in ((), (2,)):
        raise ValueError(f"{where}: image_size is (height, width), but it is {image_size!r:.60}.")
    size = [integer(where, "image_size", n, minimum=1) for n in np.broadcast_to(image_size, 2)]
    if crop_to_aspect_ratio and pad_to_aspect_ratio:
        raise ValueError(f"{where}: choose crop_to_aspect_ratio or pad_to_aspect_ratio, not both.")

    def load_image(path: bytes) -> np.ndarray:
        try:
            pixels = image.decode_image(read_file(path), channels, expand_animations=False)
        except InvalidArgumentError as error:
            raise InvalidArgumentError(
                f"{os.fsdecode(path)} cannot be read as an image. Delete or replace it. {error}"
            ) from None
        if pad_to_aspect_ratio:
            return image.resize_with_pad(pixels, size[0], size[1], method)
        pixels = crop_to_ratio(pixels, *size) if crop_to_aspect_ratio else pixels
        return image.resize(pixels, size, method)

    spec = TensorSpec([*size, channels], "uint8" if method == "nearest" else "float32")
    files = find_files(
        where, directory, IMAGE_ENDINGS, labels, label_mode, class_names, follow_links
    )
    split = (validation_split, subset)
    return _datasets(where, files, load_image, spec, batch_size, shuffle, seed, split, verbose)


def text_dataset_from_directory(
    directory: Any,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    batch_size: int | None = 32,
    max_length: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    follow_links: bool = False,
    *,
    verbose: bool = True,
) -> Any:
    """Give batches of `(texts, labels)` from `.txt` files, each cut to `max_length` bytes.

    The other arguments are those of `image_dataset_from_directory`.

    >>> dp.io.write_file("reviews/bad/1.txt", "Dull.")
    >>> dp.io.write_file("reviews/good/1.txt", "Fine.")
    >>> list(dp.text_dataset_from_directory("reviews", batch_size=None, shuffle=False))
    Found 2 files belonging to 2 classes.
    [(b'Dull.', np.int32(0)), (b'Fine.', np.int32(1))]
    """
    where = "text_dataset_from_directory"

    def load_text(path: bytes) -> bytes:
        return read_file(path)[:max_length]

    files = find_files(where, directory, (".txt",), labels, label_mode, class_names, follow_links)
    split, spec = (validation_split, subset), TensorSpec([], STRING)
    return _datasets(where, files, load_text, spec, batch_size, shuffle, seed, split, verbose)


@dataclasses.dataclass
class LabelledFiles:
    """Paths, and one label for each, unless `labels` is `None`."""

    paths: list[str]
    labels: np.ndarray | None
    class_names: list[str] | None

    def at(self, positions: np.ndarray) -> "LabelledFiles":
        """Keep the files at these positions, in that order."""
        labels = None if self.labels is None else self.labels[positions]
        return LabelledFiles([self.paths[each] for each in positions], labels, self.class_names)


def find_files(
    where: str,
    directory: Any,
    endings: tuple[str, ...],
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    follow_links: bool = False,
) -> LabelledFiles:
    """List the files with one of `endings`, class by class and in alphabetical order.

    >>> dp.io.write_file("reviews/good/1.txt", "Fine.")
    >>> find_files("example", "reviews", (".txt",), label_mode="categorical").labels
    array([[1.]], dtype=float32)
    """
    one_of(where, "label_mode", label_mode, ["int", "categorical", "binary", None])
    root = local_path(directory, where)
    if not os.path.isdir(root):
        raise NotFoundError(f"{where}: there is no folder {root}.")
    labels = None if label_mode is None else labels
    if isinstance(labels, str):
        one_of(where, "labels", labels, ["inferred"])
        names = _class_names(where, root, class_names)
        groups = [_files_in(os.path.join(root, name), endings, follow_links) for name in names]
        paths = [path for group in groups for path in group]
        labels = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, groups)))
        advice = "Put each class in a subfolder of its own, or pass labels=None."
    elif class_names is not None:
        raise ValueError(f'{where}: class_names can only be given with labels="inferred".')
    else:
        paths, advice = _files_in(root, endings, follow_links), "Check the path."
        names = [] if labels is None else [str(label) for label in sorted(set(labels))]
    if not paths:
        raise ValueError(f"{where}: found no {', '.join(endings)} files in {root}. {advice}")
    if labels is None:
        return LabelledFiles(paths, None, None)
    if len(labels) != len(paths):
        raise ValueError(f"{where}: there are {len(labels):,} labels for {len(paths):,} files.")
    return LabelledFiles(paths, _encoded(where, to_array(labels), label_mode, names), names)


def _class_names(where: str, root: str, given: Sequence[str] | None) -> list[str]:
    with os.scandir(root) as entries:
        found = sorted(each.name for each in entries if each.is_dir() and each.name[0] != ".")
    if given is not None and not set(given) <= set(found):
        raise ValueError(f"{where}: class_names is {given}, but the subfolders are {found}.")
    return found if given is None else list(given)


def _files_in(folder: str, endings: tuple[str, ...], follow_links: bool) -> list[str]:
    return [
        os.path.join(parent, name)
        for parent, _, names in sorted(os.walk(folder, followlinks=follow_links))
        for name in sorted(names)
        if name.lower().endswith(endings)
    ]


def _encoded(where: str, labels: np.ndarray, mode: str | None, names: list[str]) -> np.ndarray:
    if mode == "categorical":
        return (labels[:, None] == np.arange(len(names))).astype(np.float32)
    if mode == "binary" and len(names) != 2:
        raise ValueError(f'{where}: label_mode="binary" needs two classes, but found {names}.')
    return labels[:, None].astype(np.float32) if mode == "binary" else labels


def _datasets(
    where: str,
    files: LabelledFiles,
    load: Callable[[bytes], Any],
    spec: TensorSpec,
    batch_size: int | None,
    shuffle: bool,
    seed: int | None,
    split: tuple[float | None, str | None],
    verbose: bool,
) -> Any:
    """Shuffle the files once, keep the last ones for validation, and read each part."""
    fraction, subset = split
    _check_split(where, fraction, subset, shuffle and seed is None)
    report = print if verbose else str
    count, classes = len(files.paths), files.class_names
    report(f"Found {count} files{f' belonging to {len(classes)} classes' if classes else ''}.")
    if seed is None:
        seed = int(generator().integers(10**6))
    order = np.random.RandomState(seed).permutation(count) if shuffle else np.arange(count)
    if subset is None:
        return _read(files.at(order), load, spec, batch_size, seed if shuffle else None)
    cut = count - int((fraction or 0) * count)
    parts, datasets = {"training": order[:cut], "validation": order[cut:]}, []
    for name in parts if subset == "both" else [subset]:
        if not len(parts[name]):
            raise ValueError(f"{where}: no file of the {count} is left for {name}.")
        report(f"Using {len(parts[name])} files for {name}.")
        # Keras shuffles the validation files in each epoch only if they are asked for alone.
        shuffles = shuffle and (subset, name) != ("both", "validation")
        part = files.at(parts[name])
        datasets.append(_read(part, load, spec, batch_size, seed if shuffles else None))
    return datasets if subset == "both" else datasets[0]


def _check_split(where: str, fraction: Any, subset: str | None, is_unrepeatable: bool) -> None:
    one_of(where, "subset", subset, ["training", "validation", "both", None])
    if fraction and not 0 < fraction < 1:
        raise ValueError(f"{where}: validation_split is between 0 and 1, but it is {fraction}.")
    if bool(fraction) != bool(subset):
        raise ValueError(f"{where}: give both validation_split and subset, or neither.")
    if fraction and is_unrepeatable:
        raise ValueError(
            f"{where}: validation_split needs a seed, the same one for both subsets. Otherwise "
            "the two would share files."
        )


def _read(
    files: LabelledFiles,
    load: Callable[[bytes], Any],
    spec: Any,
    batch_size: int | None,
    shuffle_seed: int | None,
) -> FolderDataset:
    def load_example(path: bytes, label: Any) -> tuple[Any, Any]:
        return load(path), label

    paths = np.array([os.fsencode(path) for path in files.paths], STRING)
    dataset = Dataset.from_tensor_slices(paths if files.labels is None else (paths, files.labels))
    if shuffle_seed is not None:
        dataset = dataset.shuffle(8 * batch_size if batch_size else 1024, shuffle_seed)
    if files.labels is not None:
        spec = (spec, dataset.element_spec[1])
    dataset = dataset.map(load if files.labels is None else load_example, AUTOTUNE)
    dataset = Dataset(dataclasses.replace(dataset.stage, spec=spec))
    if batch_size is not None:
        dataset = dataset.batch(batch_size)
    result = FolderDataset(dataset.prefetch(AUTOTUNE).stage)
    result.class_names, result.file_paths = files.class_names, files.paths
    return result
