"""Layers for an image, `[height, width, channels]`, or for a batch of them."""

import math
from typing import Any

import numpy as np

from datapipe_lib import image
from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.image.geometry import as_images
from datapipe_lib.layers.inputs import converted, numbers, refuse_nest
from datapipe_lib.layers.layer import Layer
from datapipe_lib.random import generator

_FLIP_AXES = {"horizontal": [-2], "vertical": [-3], "horizontal_and_vertical": [-2, -3]}
_PAD_MODES = {"reflect": "symmetric", "wrap": "wrap", "nearest": "edge", "constant": "constant"}


class _ImageLayer(Layer):
    def convert(self, inputs: Any) -> np.ndarray:
        return as_images(numbers(inputs, self._where), self._where)


class Resizing(_ImageLayer):
    """Scale to a size. `crop_to_aspect_ratio` trims the edges first, so that nothing is stretched.

    Integer pixels keep their dtype here. The other image layers give float32.

    >>> dp.layers.Resizing(14, 7)(np.zeros((32, 28, 28, 1))).shape
    (32, 14, 7, 1)
    """

    def __init__(
        self,
        height: int,
        width: int,
        interpolation: str = "bilinear",
        crop_to_aspect_ratio: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.height = integer("Resizing", "height", height, minimum=1)
        self.width = integer("Resizing", "width", width, minimum=1)
        methods = ["bilinear", "nearest"]
        self.interpolation = one_of("Resizing", "interpolation", interpolation, methods)
        self.crop_to_aspect_ratio = crop_to_aspect_ratio

    def convert(self, inputs: Any) -> np.ndarray:
        return as_images(refuse_nest(converted(inputs, self._where), self._where), self._where)

    def call(self, inputs: np.ndarray) -> np.ndarray:
        if self.crop_to_aspect_ratio:
            inputs = _in_proportion(inputs, self.height, self.width)
        resized = image.resize(inputs, [self.height, self.width], self.interpolation)
        return (resized.round() if inputs.dtype.kind in "iu" else resized).astype(inputs.dtype)


class CenterCrop(_ImageLayer):
    """Keep the middle. An image that is too small is cut to the same proportions and enlarged.

    >>> dp.layers.CenterCrop(1, 1)(np.arange(9).reshape(3, 3, 1)).tolist()
    [[[4.0]]]
    """

    def __init__(self, height: int, width: int, name: str | None = None) -> None:
        super().__init__(name)
        self.height = integer("CenterCrop", "height", height, minimum=1)
        self.width = integer("CenterCrop", "width", width, minimum=1)

    def call(self, inputs: np.ndarray) -> np.ndarray:
        size = [self.height, self.width]
        if inputs.shape[-3] >= self.height and inputs.shape[-2] >= self.width:
            return image.resize_with_crop_or_pad(inputs, *size)
        return image.resize(_in_proportion(inputs, *size), size)


def _in_proportion(images: np.ndarray, height: int, width: int) -> np.ndarray:
    """Cut out the largest middle part that has the proportions of `height` to `width`."""
    rows, columns = images.shape[-3:-1]
    size = min(rows, columns * height // width), min(columns, rows * width // height)
    return image.resize_with_crop_or_pad(images, max(size[0], 1), max(size[1], 1))


class _Augmentation(_ImageLayer):
    """Changes each image at random, but only when it is called with `training=True`."""

    training_by_default = False
    seed: int | None

    def call(self, inputs: np.ndarray, training: bool | None = None) -> np.ndarray:
        if not (self.training_by_default if training is None else training) or not inputs.size:
            return inputs
        random = generator(self.seed)
        if inputs.ndim == 3:
            return self.augment(inputs, random)
        return np.stack([self.augment(each, random) for each in inputs])

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        raise NotImplementedError


class RandomFlip(_Augmentation):
    """In training, mirror each image with probability 0.5. Otherwise change nothing.

    >>> layer, pictures = dp.layers.RandomFlip("horizontal", seed=0), [[[[1], [2]]]] * 50
    >>> np.unique(layer(pictures, training=True)[:, 0, 0]), np.unique(layer(pictures)[:, 0, 0])
    (array([1., 2.], dtype=float32), array([1.], dtype=float32))
    """

    def __init__(
        self,
        mode: str = "horizontal_and_vertical",
        seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.mode, self.seed = one_of("RandomFlip", "mode", mode, _FLIP_AXES), seed

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        axes = tuple(axis for axis in _FLIP_AXES[self.mode] if random.random() < 0.5)
        return np.flip(picture, axes)


class RandomRotation(_Augmentation):
    """In training, turn each image by up to `factor` of a full turn, either way.

    A pair `(low, high)` gives the range itself; positive is anticlockwise. `fill_mode` says what
    appears in the corners: "reflect", "wrap", "nearest", or "constant" for `fill_value`.

    >>> quarter = dp.layers.RandomRotation((0.25, 0.25))
    >>> quarter([[[1], [2]], [[3], [4]]], training=True)[..., 0].round().tolist()
    [[2.0, 4.0], [1.0, 3.0]]
    """

    def __init__(
        self,
        factor: Any,
        fill_mode: str = "reflect",
        *,
        seed: int | None = None,
        fill_value: float = 0.0,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        ends = np.asarray(factor, float)
        if ends.shape not in ((), (2,)) or not np.all(abs(ends) <= 1):
            raise ValueError(
                f"RandomRotation: factor is a share of a full turn, or two of them, from -1 to 1, "
                f"but it is {factor!r:.60}. For 30 degrees write 30 / 360."
            )
        self.factor = tuple(sorted(ends.tolist() if ends.ndim else [-float(ends), float(ends)]))
        self.fill_mode = one_of("RandomRotation", "fill_mode", fill_mode, _PAD_MODES)
        self.seed, self.fill_value = seed, fill_value

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        height, width = picture.shape[:2]
        # Surround the picture with enough filling to cover the corners at any angle.
        margins = [
            math.ceil((math.hypot(height, width) - side) / 2) + 1 for side in (height, width)
        ]
        filling: Any = {"mode": _PAD_MODES[self.fill_mode]}
        if self.fill_mode == "constant":
            filling["constant_values"] = self.fill_value
        framed = np.pad(picture, [(margin, margin) for margin in (*margins, 0)], **filling)
        low, high = self.factor
        turned = image.rotate(framed, 360 * random.uniform(low, high))
        return image.resize_with_crop_or_pad(turned, height, width)
