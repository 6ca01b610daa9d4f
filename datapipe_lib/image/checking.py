"""The one check that every image function starts with."""

from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, to_array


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
