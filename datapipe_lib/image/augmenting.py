"""Random changes to images. Calls with the same `seed` inside one `map` change images alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.image.colour import adjust_brightness, adjust_contrast
from datapipe_lib.image.geometry import as_images, flip_left_right, flip_up_down
from datapipe_lib.image.resizing import rotate
from datapipe_lib.random import generator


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


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> np.ndarray:
    """Brighten or darken by up to `max_delta`. As in TensorFlow, a whole batch changes alike.

    >>> abs(dp.image.random_brightness([[[0.5]]], 0.1).item() - 0.5) <= 0.1
    True
    """
    if max_delta < 0:
        raise ValueError(f"random_brightness: max_delta must be 0 or more, not {max_delta}.")
    return adjust_brightness(image, generator(seed).uniform(-max_delta, max_delta))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> np.ndarray:
    """Change the contrast by a factor between `lower` and `upper`. A whole batch changes alike.

    >>> 0.25 <= np.ptp(dp.image.random_contrast([[[0.25], [0.75]]], 0.5, 2)).item() <= 1
    True
    """
    if not 0 <= lower < upper:
        raise ValueError(f"random_contrast: needs 0 <= lower < upper, not {lower} and {upper}.")
    return adjust_contrast(image, generator(seed).uniform(lower, upper))
