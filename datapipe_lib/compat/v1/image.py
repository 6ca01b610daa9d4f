"""TensorFlow 1's names in `tf.image`."""

from typing import Any

from datapipe_lib import image
from datapipe_lib.compat.lifting import lift

__all__ = ["resize_image_with_crop_or_pad", "resize_images"]

resize_image_with_crop_or_pad = lift(image.resize_with_crop_or_pad)


@lift
def resize_images(images: Any, size: Any, method: Any = "bilinear") -> Any:
    """Resize as `tf.image.resize` does. TensorFlow 1 sampled half a pixel further up and left.

    >>> resize_images(np.zeros((4, 4, 1)), [2, 2]).shape
    TensorShape([2, 2, 1])
    """
    return image.resize(images, size, {0: "bilinear", 1: "nearest"}.get(method, method))
