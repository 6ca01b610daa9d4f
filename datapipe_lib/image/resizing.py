"""Resize and rotate: each new pixel is interpolated from the old pixels around its position."""

from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.image.geometry import as_images, checked_size, pad_to_bounding_box
from datapipe_lib.random import generator


class ResizeMethod(StrEnum):
    """The ways to find a value between pixels.

    >>> dp.image.ResizeMethod.NEAREST_NEIGHBOR == "nearest"
    True
    """

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"


def resize(
    images: Any, size: Any, method: str = "bilinear", preserve_aspect_ratio: bool = False
) -> np.ndarray:
    """Scale to `size`, which is `[height, width]`. Bilinear gives float32; nearest keeps the dtype.

    With `preserve_aspect_ratio` the result is the largest that fits inside `size`.

    >>> dp.image.resize([[[0], [8]]], [1, 4])[..., 0].tolist()
    [[0.0, 2.0, 6.0, 8.0]]
    """
    images = as_images(images, "resize")
    one_of("resize", "method", method, [each.value for each in ResizeMethod])
    if np.shape(size) != (2,):
        raise ValueError(f"resize: size must be [height, width], but it is {size!r:.60}.")
    old, new = images.shape[-3:-1], checked_size("resize", *size)
    if preserve_aspect_ratio:
        scale = (np.array(new, np.float32) / np.array(old, np.float32)).min()
        new = checked_size("resize", *(round(scale * length) for length in old))
    if method == "nearest":
        rows, columns = map(_centres, old, new)
        return _pixels(images, rows[:, None].astype(int), columns.astype(int))
    return _interpolate_grid(images, *new)


def _centres(old: int, new: int) -> np.ndarray:
    """Give the position of each new pixel's centre along one axis, measured in old pixels."""
    # In float32, as TensorFlow computes them: exact arithmetic sometimes picks another pixel.
    return (np.arange(new, dtype=np.float32) + 0.5) * (np.float32(old) / np.float32(new))


def _interpolate_grid(images: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Do what `interpolate` does for a grid of positions, one axis after the other."""
    *batch, height, width, channels = images.shape
    top, bottom, down = _neighbours(height, rows, 1)
    left, right, across = _neighbours(width, columns, channels)
    if height > 2 * rows:  # most rows are not needed
        images = images.take(np.concatenate([top, bottom]), -3)
        top, bottom = np.arange(2 * rows).reshape(2, rows)
    # NumPy is quickest along one long axis, so each row of pixels becomes one vector.
    lines = images.reshape(*images.shape[:-2], width * channels)
    lines = _between(lines.take(left, -1), lines.take(right, -1), across)
    lines = _between(lines.take(top, -2), lines.take(bottom, -2), down[:, None])
    return lines.reshape(*batch, rows, columns, channels)


@lru_cache  # the images of a dataset often have the same sizes
def _neighbours(old: int, new: int, channels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the values before and after each new value, and its distance from the one before."""
    positions = (_centres(old, new) - 0.5).repeat(channels)
    pixel, channel = np.floor(positions).astype(int), np.tile(np.arange(channels), new)
    before, after = np.maximum(pixel, 0), np.minimum(pixel + 1, old - 1)
    return before * channels + channel, after * channels + channel, positions % 1


def _between(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Give `start + (end - start) * share` in float32. It overwrites `end`, to save memory."""
    start, result = start.astype(np.float32, copy=False), end.astype(np.float32, copy=False)
    result -= start
    result *= share
    result += start
    return result


def resize_with_pad(
    image: Any, target_height: int, target_width: int, method: str = "bilinear"
) -> np.ndarray:
    """Scale to fit the target without distortion, and fill the rest with black.

    >>> dp.image.resize_with_pad([[[7]]], 2, 4)[0, :, 0].tolist()
    [0.0, 7.0, 7.0, 0.0]
    """
    image = as_images(image, "resize_with_pad")
    target = checked_size("resize_with_pad", target_height, target_width)
    old, room = np.array(image.shape[-3:-1], np.float32), np.array(target, np.float32)
    new = old / (old / room).max()
    top, left = ((room - new) / 2).astype(int)
    return pad_to_bounding_box(resize(image, new.astype(int), method), top, left, *target)


def rotate(image: Any, degrees: float) -> np.ndarray:
    """Turn anticlockwise around the centre, keeping the size and dtype. New corners are black.

    >>> dp.image.rotate([[[1], [2]], [[3], [4]]], 90)[..., 0].tolist()
    [[2, 4], [1, 3]]
    """
    image = as_images(image, "rotate")
    if np.ndim(degrees) or not np.isfinite(degrees):
        raise ValueError(f"rotate: degrees must be one finite number, but it is {degrees!r:.60}.")
    height, width, channels = image.shape[-3:]
    padded = np.zeros((*image.shape[:-3], height + 2, width + 2, channels), image.dtype)
    padded[..., 1:-1, 1:-1, :] = image  # whatever lies outside reads the black border
    down = np.arange(height)[:, None] - (height - 1) / 2
    across = np.arange(width) - (width - 1) / 2
    angle = np.radians(float(degrees))
    rows = down * np.cos(angle) + across * np.sin(angle) + (height + 1) / 2
    columns = across * np.cos(angle) - down * np.sin(angle) + (width + 1) / 2
    turned = interpolate(padded, rows, columns)
    return (turned if image.dtype.kind == "f" else turned.round()).astype(image.dtype)


def random_rotation(image: Any, max_degrees: float, seed: int | None = None) -> np.ndarray:
    """Turn each image by its own angle, between `-max_degrees` and `max_degrees`.

    >>> dp.image.random_rotation(np.zeros((28, 28, 1), np.uint8), 30).shape
    (28, 28, 1)
    """
    images = as_images(image, "random_rotation")
    if not 0 <= max_degrees < np.inf:
        raise ValueError(f"random_rotation: max_degrees must be 0 or more, not {max_degrees}.")
    random, turned = generator(seed), np.empty_like(images)
    for index in np.ndindex(images.shape[:-3]):
        turned[index] = rotate(images[index], random.uniform(-max_degrees, max_degrees))
    return turned


def interpolate(images: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Bilinear interpolation: a weighted mean of the four pixels around each position.

    >>> interpolate(np.array([[[0], [8]]]), np.array([[0.0]]), np.array([[0.25]])).item()
    2.0
    """
    top, left = np.floor(rows).astype(int), np.floor(columns).astype(int)
    down, across = (rows % 1)[..., None], (columns % 1)[..., None]

    def along(row: np.ndarray) -> np.ndarray:
        start = _pixels(images, row, left).astype(rows.dtype)
        return start + (_pixels(images, row, left + 1).astype(rows.dtype) - start) * across

    upper, lower = along(top), along(top + 1)
    return upper + (lower - upper) * down


def _pixels(images: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Look pixels up. A place beyond an edge reads that edge."""
    height, width = images.shape[-3:-1]
    rows = np.maximum(np.minimum(rows, height - 1), 0)
    columns = np.maximum(np.minimum(columns, width - 1), 0)
    return images[..., rows, columns, :]
