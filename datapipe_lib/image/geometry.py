"""Rotate by quarter turns, flip, crop and pad: pixels move, and keep their values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import STRING, to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.random import generator


def as_images(value: Any, where: str) -> np.ndarray:
    """Give an image or a batch of them as an array, or say which axis is missing.

    >>> as_images(np.zeros((28, 28)), "rot90")
    Traceback (most recent call last):
    ValueError: rot90: an image has the shape [height, width, channels], and a batch one more axis
    in front, but this has the shape (28, 28). Add the channel axis with image[..., None].
    """
    array = value if type(value) is np.ndarray else to_array(value)
    if array.dtype == STRING:
        raise TypeError(f"{where}: got bytes, not pixels. Decode them with dp.io.decode_image.")
    if array.ndim not in (3, 4):
        advice = " Add the channel axis with image[..., None]." if array.ndim == 2 else ""
        raise ValueError(
            f"{where}: an image has the shape [height, width, channels], and a batch one more "
            f"axis in front, but this has the shape {array.shape}.{advice}"
        )
    return array


def flip_left_right(image: Any) -> np.ndarray:
    """Mirror an image, or each of a batch.

    >>> dp.image.flip_left_right([[[1], [2]], [[3], [4]]])[..., 0].tolist()
    [[2, 1], [4, 3]]
    """
    image = as_images(image, "flip_left_right")
    flipped = np.empty_like(image)
    # One channel at a time, because NumPy is slow on a reversed view with a short last axis.
    for channel in range(image.shape[-1]):
        flipped[..., channel] = image[..., ::-1, channel]
    return flipped


def flip_up_down(image: Any) -> np.ndarray:
    """Put the rows in reverse order.

    >>> dp.image.flip_up_down([[[1], [2]], [[3], [4]]])[..., 0].tolist()
    [[3, 4], [1, 2]]
    """
    return as_images(image, "flip_up_down")[..., ::-1, :, :]


def random_flip_left_right(image: Any, seed: int | None = None) -> np.ndarray:
    """Mirror each image with probability 0.5.

    >>> np.unique(dp.image.random_flip_left_right([[[[1], [2]]]] * 50, seed=0)[:, 0, 0]).tolist()
    [1, 2]
    """
    return _by_chance(flip_left_right, as_images(image, "random_flip_left_right"), seed)


def random_flip_up_down(image: Any, seed: int | None = None) -> np.ndarray:
    """Reverse the rows of each image with probability 0.5.

    >>> np.unique(dp.image.random_flip_up_down([[[[1]], [[2]]]] * 50, seed=0)[:, 0, 0]).tolist()
    [1, 2]
    """
    return _by_chance(flip_up_down, as_images(image, "random_flip_up_down"), seed)


def _by_chance(flip: Callable[[Any], Any], images: np.ndarray, seed: int | None) -> np.ndarray:
    is_flipped = generator(seed).random((*images.shape[:-3], 1, 1, 1)) < 0.5
    return np.where(is_flipped, flip(images), images)


def transpose(image: Any) -> np.ndarray:
    """Swap rows and columns.

    >>> dp.image.transpose([[[1], [2]], [[3], [4]]])[..., 0].tolist()
    [[1, 3], [2, 4]]
    """
    return as_images(image, "transpose").swapaxes(-3, -2)


def rot90(image: Any, k: int = 1) -> np.ndarray:
    """Turn anticlockwise by `k` quarter turns. Each is a mirror image with its axes swapped.

    >>> dp.image.rot90([[[1], [2]], [[3], [4]]])[..., 0].tolist()
    [[2, 4], [1, 3]]
    """
    image = as_images(image, "rot90")
    turns = k if type(k) is int else integer("rot90", "k", k)
    for _ in range(turns % 4):
        image = image[..., ::-1, :].swapaxes(-3, -2)
    return image


def crop_to_bounding_box(
    image: Any, offset_height: int, offset_width: int, target_height: int, target_width: int
) -> np.ndarray:
    """Cut out a rectangle, given its top left corner and its size.

    >>> dp.image.crop_to_bounding_box(np.zeros((9, 9, 3)), 1, 2, 4, 5).shape
    (4, 5, 3)
    """
    where = "crop_to_bounding_box"
    image = as_images(image, where)
    size = checked_size(where, target_height, target_width)
    return image[_box(where, (offset_height, offset_width), size, image.shape[-3:-1])]


def pad_to_bounding_box(
    image: Any, offset_height: int, offset_width: int, target_height: int, target_width: int
) -> np.ndarray:
    """Put the image on a black one of the target size, with its top left corner at the offset.

    >>> dp.image.pad_to_bounding_box([[[7]]], 0, 1, 2, 2)[..., 0].tolist()
    [[0, 7], [0, 0]]
    """
    where = "pad_to_bounding_box"
    image = as_images(image, where)
    size = checked_size(where, target_height, target_width)
    padded = np.zeros((*image.shape[:-3], *size, image.shape[-1]), image.dtype)
    padded[_box(where, (offset_height, offset_width), image.shape[-3:-1], size)] = image
    return padded


def resize_with_crop_or_pad(image: Any, target_height: int, target_width: int) -> np.ndarray:
    """Reach a size without scaling: cut off the edges, or add black ones, around the centre.

    >>> dp.image.resize_with_crop_or_pad([[[1], [2], [3]]], 3, 1)[..., 0].tolist()
    [[0], [2], [0]]
    """
    image = as_images(image, "resize_with_crop_or_pad")
    target = np.array(checked_size("resize_with_crop_or_pad", target_height, target_width))
    kept = np.minimum(image.shape[-3:-1], target)
    cropped = crop_to_bounding_box(image, *(image.shape[-3:-1] - kept) // 2, *kept)
    return pad_to_bounding_box(cropped, *(target - kept) // 2, *target)


def central_crop(image: Any, central_fraction: float) -> np.ndarray:
    """Keep that fraction of the height and of the width, around the centre.

    >>> dp.image.central_crop(np.zeros((8, 4, 3)), 0.5).shape
    (4, 2, 3)
    """
    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_crop: the fraction must be in (0, 1], not {central_fraction}.")
    image = as_images(image, "central_crop")
    size = np.array(image.shape[-3:-1])
    margin = ((size - size * central_fraction) / 2).astype(int)
    return crop_to_bounding_box(image, *margin, *(size - 2 * margin))


def random_crop(value: Any, size: Sequence[int], seed: int | None = None) -> np.ndarray:
    """Cut a piece of `size`, which has a length for every axis, from a random place.

    >>> dp.image.random_crop(np.zeros((28, 28, 1)), [24, 24, 1]).shape
    (24, 24, 1)
    """
    array = to_array(value)
    lengths = [integer("random_crop", "each size", each, minimum=0) for each in size]
    if len(lengths) != array.ndim or np.greater(lengths, array.shape).any():
        raise InvalidArgumentError(
            f"random_crop: cannot cut the size {lengths} from the shape {array.shape}. "
            "Give a length for every axis, the channels too, and none too long."
        )
    starts = generator(seed).integers(np.subtract(array.shape, lengths) + 1)
    return array[tuple(map(slice, starts, starts + lengths))]


def checked_size(where: str, height: Any, width: Any) -> tuple[int, int]:
    """Check the height and width that a result should have.

    >>> checked_size("resize", np.int32(2), 3)
    (2, 3)
    """
    return (
        integer(where, "the height", height, minimum=1),
        integer(where, "the width", width, minimum=1),
    )


def _box(where: str, corner: tuple[int, int], size: Any, room: Any) -> tuple[Any, ...]:
    top, left = (integer(where, "each offset", offset, minimum=0) for offset in corner)
    if top + size[0] > room[0] or left + size[1] > room[1]:
        raise InvalidArgumentError(
            f"{where}: {size[0]}×{size[1]} pixels at row {top}, column {left} do not fit "
            f"inside {room[0]}×{room[1]}."
        )
    return ..., slice(top, top + size[0]), slice(left, left + size[1]), slice(None)
