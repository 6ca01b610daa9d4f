"""Brightness, contrast and channels: pixels stay in place, and change their values."""

from typing import Any

import numpy as np

from datapipe_lib.elements import to_array
from datapipe_lib.formats.images import convert_image_dtype
from datapipe_lib.image.geometry import as_images
from datapipe_lib.random import generator


def per_image_standardization(image: Any) -> np.ndarray:
    """Give each image a mean of 0 and a standard deviation of 1. A flat one becomes all 0.

    >>> dp.image.per_image_standardization([[[0], [10]]]).ravel().tolist()
    [-1.0, 1.0]
    """
    pixels = as_images(image, "per_image_standardization").astype(np.float32)
    axes = (-3, -2, -1)
    least_spread = np.float32(1 / np.sqrt(np.prod(pixels.shape[-3:])))
    spread = np.maximum(pixels.std(axes, keepdims=True), least_spread)
    return (pixels - pixels.mean(axes, keepdims=True)) / spread


def adjust_brightness(image: Any, delta: float) -> np.ndarray:
    """Add `delta`, on the scale where black is 0 and white 1.

    >>> dp.image.adjust_brightness(np.uint8([[[0], [250]]]), 0.2).ravel().tolist()
    [51, 255]
    """
    image = to_array(image)
    values = convert_image_dtype(image, np.float32) + np.float32(delta)
    return convert_image_dtype(values, image.dtype, saturate=True)


def adjust_contrast(images: Any, contrast_factor: float) -> np.ndarray:
    """Multiply each pixel's distance from its channel's mean by `contrast_factor`.

    >>> dp.image.adjust_contrast([[[0.25], [0.75]]], 2).ravel().tolist()
    [0.0, 1.0]
    """
    images = as_images(images, "adjust_contrast")
    values = convert_image_dtype(images, np.float32)
    mean = values.mean((-3, -2), keepdims=True)
    stretched = (values - mean) * np.float32(contrast_factor) + mean
    return convert_image_dtype(stretched, images.dtype, saturate=True)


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


def rgb_to_grayscale(images: Any) -> np.ndarray:
    """Mix three channels into one, each as bright as it looks to the eye.

    >>> dp.image.rgb_to_grayscale(np.uint8([[[0, 255, 0]]])).tolist()
    [[[149]]]
    """
    images = _with_channels(images, 3, "rgb_to_grayscale")
    grey = convert_image_dtype(images, np.float32) @ np.array([0.2989, 0.587, 0.114], np.float32)
    return convert_image_dtype(grey[..., None], images.dtype)


def grayscale_to_rgb(images: Any) -> np.ndarray:
    """Copy one channel into three.

    >>> dp.image.grayscale_to_rgb([[[7]]]).tolist()
    [[[7, 7, 7]]]
    """
    return _with_channels(images, 1, "grayscale_to_rgb").repeat(3, axis=-1)


def _with_channels(images: Any, channels: int, where: str) -> np.ndarray:
    array = to_array(images)
    if array.shape[-1:] != (channels,):
        raise ValueError(f"{where}: the last axis must have length {channels}, in {array.shape}.")
    return array
