"""Recognize the pictures among stored bytes, and make thumbnails of them."""

import io
import math
import warnings
from contextlib import suppress

import numpy as np
from PIL import Image

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.messages import decode
from datapipe_lib.formats.tensors import DTYPE_NAMES, TensorProto, parse_tensor
from datapipe_lib.insight.records.previews import image_format, is_text
from datapipe_lib.widgets.pictures import is_image, thumbnail

MAX_PIXELS = 50_000_000
_SIZE = 48


def stored_image(value: bytes) -> tuple[str, str] | None:
    """Give a thumbnail and a caption, if these bytes are an image file, a tensor or raw pixels.

    >>> stored_image(bytes(784))[1], stored_image(b"a review")
    ('raw bytes, if they are 28×28', None)
    """
    if name := image_format(value):
        return _from_file(value, name)
    with suppress(InvalidArgumentError):
        tensor = decode(TensorProto, value, "")
        if tensor.tensor_content and tensor.dtype in DTYPE_NAMES:
            array = np.asarray(parse_tensor(value, DTYPE_NAMES[tensor.dtype]))
            caption = f"{array.dtype} tensor, {'×'.join(map(str, array.shape))}"
            return (thumbnail(array, _SIZE), caption) if is_image(array) else None
    for channels in (1, 3):
        side = math.isqrt(len(value) // channels)
        is_square = side >= 16 and side * side * channels == len(value)
        if is_square and not is_text(value[:256].decode(errors="replace")[:64]):
            pixels = np.frombuffer(value, np.uint8).reshape(side, side, channels)
            return thumbnail(pixels, _SIZE), f"raw bytes, if they are {side}×{side}"
    return None


def _from_file(value: bytes, name: str) -> tuple[str, str] | None:
    # Pillow has many errors for a damaged file. Such an image goes without a thumbnail.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(value), formats=[name])
        if image.width * image.height <= MAX_PIXELS:
            caption = f"{name}, {image.width} wide and {image.height} high"
            image.thumbnail((_SIZE, _SIZE))
            return thumbnail(np.asarray(image.convert("RGB")), _SIZE), caption
    return None
