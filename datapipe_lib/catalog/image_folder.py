"""A folder with one subfolder of images for each class, as a named data set."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from datapipe_lib._helpers.course_files import is_hidden
from datapipe_lib._helpers.values import warn
from datapipe_lib.catalog.definition import Splits
from datapipe_lib.catalog.features import ClassLabel, Image
from datapipe_lib.catalog.registry import register
from datapipe_lib.errors import NotFoundError
from datapipe_lib.formats.files import local_path

_READABLE = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".webp"}
_UNREADABLE = {".avif", ".heic", ".tif", ".tiff"}


def register_image_folder(
    name: str, folder: Any, *, shape: Iterable[int | None] = (None, None, 3), **details: Any
) -> None:
    """Register `folder/CLASS/image.jpg`, or `folder/SPLIT/CLASS/image.jpg` if a split is "train".

    The classes are numbered in alphabetical order. `details` go to `register`.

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
        problem = "holds no PNG, JPEG, GIF or BMP file" if root.is_dir() else "is not a folder"
        raise NotFoundError(f"{root} {problem}. Lay the images out as folder/CLASS/image.jpg.")
    return images
