"""Layers for an image, `[height, width, channels]`, or for a batch of them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from datapipe_lib import image
from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.image.geometry import as_images
from datapipe_lib.image.resizing import interpolate
from datapipe_lib.layers.inputs import converted, numbers, refuse_nest
from datapipe_lib.layers.layer import Layer
from datapipe_lib.random import generator

_FLIP_AXES = {"horizontal": [-2], "vertical": [-3], "horizontal_and_vertical": [-2, -3]}
_CHOICES = {
    "fill_mode": ["reflect", "wrap", "nearest", "constant"],
    "interpolation": ["bilinear", "nearest"],
    "mode": list(_FLIP_AXES),
}


class _ImageLayer(Layer):
    """Each subclass lists its settings. Those of one name are checked in the same way."""

    _factor_advice = ""

    def __post_init__(self: Any) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not setting.default:
                setattr(self, setting.name, self._checked(setting.name, value))

    def _checked(self, name: str, value: Any) -> Any:
        if name in ("height", "width"):
            return integer(self._where, name, value, minimum=1)
        if name in _CHOICES:
            return one_of(self._where, name, value, _CHOICES[name])
        if name.endswith("factor"):
            return _factor_range(self._where, name, value, self._factor_advice)
        return _value_range(self._where, value) if name == "value_range" else value

    def convert(self, inputs: Any) -> np.ndarray:
        return as_images(numbers(inputs, self._where), self._where)


@dataclass(eq=False, repr=False)
class Resizing(_ImageLayer):
    """Scale to a size. `crop_to_aspect_ratio` trims the edges first, so that nothing is stretched.

    Integer pixels keep their dtype here. The other image layers give float32.

    >>> dp.layers.Resizing(14, 7)(np.zeros((32, 28, 28, 1))).shape
    (32, 14, 7, 1)
    """

    height: int
    width: int
    interpolation: str = "bilinear"
    crop_to_aspect_ratio: bool = False
    name: str | None = None

    def convert(self, inputs: Any) -> np.ndarray:
        return as_images(refuse_nest(converted(inputs, self._where), self._where), self._where)

    def call(self, inputs: np.ndarray) -> np.ndarray:
        if self.crop_to_aspect_ratio:
            inputs = crop_to_ratio(inputs, self.height, self.width)
        resized = image.resize(inputs, [self.height, self.width], self.interpolation)
        return (resized.round() if inputs.dtype.kind in "iu" else resized).astype(inputs.dtype)


@dataclass(eq=False, repr=False)
class CenterCrop(_ImageLayer):
    """Keep the middle. An image that is too small is cut to the same proportions and enlarged.

    >>> dp.layers.CenterCrop(1, 1)(np.arange(9).reshape(3, 3, 1)).tolist()
    [[[4.0]]]
    """

    height: int
    width: int
    name: str | None = None

    def call(self, inputs: np.ndarray) -> np.ndarray:
        size = [self.height, self.width]
        if inputs.shape[-3] >= self.height and inputs.shape[-2] >= self.width:
            return image.resize_with_crop_or_pad(inputs, *size)
        return image.resize(crop_to_ratio(inputs, *size), size)


def crop_to_ratio(images: np.ndarray, height: int, width: int) -> np.ndarray:
    """Cut out the largest middle part that has the proportions of `height` to `width`.

    >>> crop_to_ratio(np.zeros((4, 9, 3)), 1, 2).shape
    (4, 8, 3)
    """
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
        return self.augment_all(inputs, generator(self.seed))

    def augment_all(self, images: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        if images.ndim == 3:
            return self.augment(images, random)
        return np.stack([self.augment(each, random) for each in images])

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class RandomFlip(_Augmentation):
    """In training, mirror each image with probability 0.5. Otherwise change nothing.

    >>> layer, pictures = dp.layers.RandomFlip("horizontal", seed=0), [[[[1], [2]]]] * 50
    >>> np.unique(layer(pictures, training=True)[:, 0, 0]), np.unique(layer(pictures)[:, 0, 0])
    (array([1., 2.], dtype=float32), array([1.], dtype=float32))
    """

    mode: str = "horizontal_and_vertical"
    seed: int | None = None
    name: str | None = None

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        axes = tuple(axis for axis in _FLIP_AXES[self.mode] if random.random() < 0.5)
        return np.flip(picture, axes)


@dataclass(eq=False, repr=False)
class RandomCrop(_Augmentation):
    """In training, cut a piece of this size from a random place, the same for a whole batch.

    An image that is not larger in both directions is cut at a fixed place, and enlarged if needed.

    >>> dp.layers.RandomCrop(24, 24)(np.zeros((32, 28, 28, 1)), training=True).shape
    (32, 24, 24, 1)
    """

    height: int
    width: int
    seed: int | None = None
    name: str | None = None

    def augment_all(self, images: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        old, new = np.array(images.shape[-3:-1]), [self.height, self.width]
        if (old > new).all():
            top, left = random.integers(old - new + 1)
        else:
            top, left = (old - crop_to_ratio(images, *new).shape[-3:-1]) // 2
        piece = images[..., top : top + self.height, left : left + self.width, :]
        return piece if list(piece.shape[-3:-1]) == new else image.resize(piece, new)


@dataclass(eq=False, repr=False)
class RandomBrightness(_Augmentation):
    """In training, add or subtract up to `factor` times the width of `value_range`.

    A pair `(low, high)` gives the range itself. Results are clipped to `value_range`.

    >>> dp.layers.RandomBrightness((0.2, 0.2))([[[0], [250]]], training=True).ravel().tolist()
    [51.0, 255.0]
    """

    factor: Any
    value_range: Any = (0, 255)
    seed: int | None = None
    name: str | None = None

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        black, white = self.value_range
        return np.clip(picture + random.uniform(*self.factor) * (white - black), black, white)


@dataclass(eq=False, repr=False)
class RandomContrast(_Augmentation):
    """In training, multiply each pixel's distance from its channel's mean by 1 to `1 + factor`.

    A pair `(low, high)` means `1 - low` to `1 + high`. Results are clipped to `value_range`.

    >>> spread = np.ptp(dp.layers.RandomContrast(0.5)([[[100], [120]]], training=True))
    >>> bool(20 <= spread <= 30)
    True
    """

    factor: Any
    value_range: Any = (0, 255)
    seed: int | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        is_pair = np.ndim(self.factor)
        super().__post_init__()
        self.factor = self.factor if is_pair else (0.0, self.factor[1])

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        low, high = sorted([1 - self.factor[0], 1 + self.factor[1]])
        return np.clip(image.adjust_contrast(picture, random.uniform(low, high)), *self.value_range)


class _Warp(_Augmentation):
    """Moves the pixels. `source` says where in the old image each new pixel comes from."""

    fill_mode: str
    interpolation: str
    fill_value: float

    def source(self, down: Any, across: Any, random: "np.random.Generator") -> tuple[Any, Any]:
        """Map new positions to old ones. Both are measured from the centre of the image."""
        raise NotImplementedError

    def augment(self, picture: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        height, width = picture.shape[:2]
        middle_row, middle_column = (height - 1) / 2, (width - 1) / 2
        down, across = np.arange(height)[:, None] - middle_row, np.arange(width) - middle_column
        down, across = self.source(down, across, random)
        rows, columns = down + middle_row, across + middle_column
        if self.fill_mode == "constant":  # a position outside reads the border that is added here
            source = np.pad(picture, [(1, 1), (1, 1), (0, 0)], constant_values=self.fill_value)
            rows, columns = rows + 1, columns + 1
        else:
            source = picture
            rows, columns = self._inside(rows, height), self._inside(columns, width)
        if self.interpolation == "nearest":
            rows, columns = np.floor(rows + 0.5), np.floor(columns + 0.5)
        return interpolate(source, rows, columns).astype(picture.dtype)

    def _inside(self, positions: np.ndarray, length: int) -> np.ndarray:
        """Move positions that lie outside the image into it, as `fill_mode` says."""
        last = length - 1
        if self.fill_mode == "reflect":
            folded = (positions + 0.5) % (2 * length)
            positions = np.minimum(folded, 2 * length - folded) - 0.5
        elif self.fill_mode == "wrap" and last:  # TensorFlow counts the turns in steps of `last`
            turns = np.trunc(positions / last) - (positions < 0)
            positions = np.where(positions == last, last, positions - turns * length)
        return np.clip(positions, 0, last)


@dataclass(eq=False, repr=False)
class RandomRotation(_Warp):
    """In training, turn each image by up to `factor` of a full turn, either way.

    A pair `(low, high)` gives the range itself; positive is anticlockwise. `fill_mode` says what
    appears in the corners: "reflect", "wrap", "nearest", or "constant" for `fill_value`.

    >>> quarter = dp.layers.RandomRotation((0.25, 0.25))
    >>> quarter([[[1], [2]], [[3], [4]]], training=True)[..., 0].round().tolist()
    [[2.0, 4.0], [1.0, 3.0]]
    """

    factor: Any
    fill_mode: str = "reflect"
    interpolation: str = "bilinear"
    seed: int | None = None
    fill_value: float = 0.0
    name: str | None = None

    _factor_advice = " It is a share of a full turn: for 30 degrees write 30 / 360."

    def source(self, down: Any, across: Any, random: "np.random.Generator") -> tuple[Any, Any]:
        angle = 2 * np.pi * random.uniform(*self.factor)
        cos, sin = np.cos(angle), np.sin(angle)
        return down * cos + across * sin, across * cos - down * sin


@dataclass(eq=False, repr=False)
class RandomZoom(_Warp):
    """In training, zoom each image in or out by up to `height_factor`, around its centre.

    A pair `(low, high)` gives the range itself; positive zooms out. Without `width_factor` the
    proportions stay. `fill_mode` is as in `RandomRotation`.

    >>> dp.layers.RandomZoom((-0.5, -0.5))([[[0], [4], [8]]], training=True).ravel().tolist()
    [2.0, 4.0, 6.0]
    """

    height_factor: Any
    width_factor: Any = None
    fill_mode: str = "reflect"
    interpolation: str = "bilinear"
    seed: int | None = None
    fill_value: float = 0.0
    name: str | None = None

    def source(self, down: Any, across: Any, random: "np.random.Generator") -> tuple[Any, Any]:
        vertical = 1 + random.uniform(*self.height_factor)
        horizontal = 1 + random.uniform(*self.width_factor) if self.width_factor else vertical
        return down * vertical, across * horizontal


@dataclass(eq=False, repr=False)
class RandomTranslation(_Warp):
    """In training, shift each image by up to these fractions of its height and its width.

    A pair `(low, high)` gives the range itself; positive is down or right. `fill_mode` is as in
    `RandomRotation`.

    >>> shift = dp.layers.RandomTranslation(0, (0.5, 0.5), fill_mode="constant")
    >>> shift([[[1], [2], [3], [4]]], training=True).ravel().tolist()
    [0.0, 0.0, 1.0, 2.0]
    """

    height_factor: Any
    width_factor: Any
    fill_mode: str = "reflect"
    interpolation: str = "bilinear"
    seed: int | None = None
    fill_value: float = 0.0
    name: str | None = None

    def source(self, down: Any, across: Any, random: "np.random.Generator") -> tuple[Any, Any]:
        return (
            down - len(down) * random.uniform(*self.height_factor),
            across - len(across) * random.uniform(*self.width_factor),
        )


def _factor_range(where: str, name: str, factor: Any, advice: str) -> tuple[float, float]:
    """Read a pair as `(low, high)`, and one number as `(-factor, factor)`."""
    ends = np.asarray(factor, float)
    if ends.shape not in ((), (2,)) or not np.all(abs(ends) <= 1):
        raise ValueError(
            f"{where}: {name} is a number from -1 to 1, or two of them, but it is "
            f"{factor!r:.60}.{advice}"
        )
    low, high = sorted(ends.tolist() if ends.ndim else [-float(ends), float(ends)])
    return low, high


def _value_range(where: str, value_range: Any) -> tuple[float, float]:
    if np.shape(value_range) != (2,):
        raise ValueError(f"{where}: value_range is (black, white), but it is {value_range!r:.60}.")
    black, white = sorted(map(float, value_range))
    return black, white
