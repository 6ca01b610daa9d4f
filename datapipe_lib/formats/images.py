"""Image files to pixels and back, through Pillow and simplejpeg."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib._helpers.values import warn
from datapipe_lib.elements import as_dtype, to_array, to_bytes
from datapipe_lib.errors import InvalidArgumentError

MOST_PIXELS = 2**26  # 8,192 × 8,192; a tiny file can claim any size
_FORMATS = ["PNG", "JPEG", "GIF", "BMP", "WEBP"]
_GREY_WEIGHTS = np.array([9797, 19234, 3737], np.uint32)  # of red, green and blue, in 2**15ths
_PNG_BIT_DEPTH = 24  # the position of that byte in the file
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_JPEG_MODES = {1: "GRAY", 3: "RGB", 4: "RGBA"}


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False) -> np.ndarray:
    """Change the dtype and the scale: white is 1 for floats, and the largest value for integers.

    `saturate` clips floats that lie outside the integers' range, which would wrap round.

    >>> dp.image.convert_image_dtype(np.uint8([0, 255]), "float32")
    array([0., 1.], dtype=float32)
    """
    image, dtype = to_array(image), as_dtype(dtype)
    if image.dtype.kind not in "iuf" or dtype.kind not in "iuf":
        raise TypeError(f"convert_image_dtype: needs numbers, not {image.dtype} to {dtype}.")
    if dtype.kind == "f":
        return image.astype(dtype) * (1 if image.dtype.kind == "f" else 1 / _white(image.dtype))
    if image.dtype.kind == "f":
        scaled = image * (_white(dtype) + 0.5)
        limits = np.iinfo(dtype)
        return (scaled.clip(limits.min, limits.max) if saturate else scaled).astype(dtype)
    old, new = _white(image.dtype) + 1, _white(dtype) + 1
    return (
        (image // (old // new)).astype(dtype) if old > new else image.astype(dtype) * (new // old)
    )


def _white(dtype: np.dtype) -> int:
    return np.iinfo(dtype).max


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = np.uint8,
    expand_animations: bool = True,
) -> np.ndarray:
    """Decode a PNG, JPEG, BMP, GIF or WebP file's bytes to `[height, width, channels]`.

    `channels` is 1 (grey), 3 (colour) or 4 (with opacity); by default, what the file has.
    A GIF or WebP has an axis of frames in front, unless `expand_animations` is false.

    >>> dp.io.decode_image(dp.io.read_file(dp.data_path("photos/china.jpg"))).shape
    (427, 640, 3)
    """
    data = to_bytes(contents)
    channels = one_of("decode_image", "channels", channels or 0, [0, 1, 3, 4])
    pixels = _jpeg_pixels(data, channels, is_accurate=False)
    if pixels is None:
        pixels = _pillow_pixels(data, channels, expand_animations)
    is_8_bit_png = pixels.dtype == np.uint8 and data.startswith(b"\x89PNG")
    if is_8_bit_png and data[_PNG_BIT_DEPTH] == 16 and as_dtype(dtype) != np.uint8:
        warn("decode_image: a 16-bit colour PNG is read at 8 bits, so fine shades are lost.")
    if is_8_bit_png and channels == 4 and data[_PNG_BIT_DEPTH] < 8 and b"tRNS" not in data:
        pixels[..., 3] = 2 ** data[_PNG_BIT_DEPTH] - 1  # TensorFlow does not scale what it adds
    if is_8_bit_png and as_dtype(dtype) == np.uint16:
        return pixels.astype(np.uint16) * 257  # PNG's own rule, which keeps white white
    return pixels if pixels.dtype == as_dtype(dtype) else convert_image_dtype(pixels, dtype)


def _jpeg_pixels(data: bytes, channels: int, is_accurate: bool) -> np.ndarray | None:
    """Give TensorFlow's pixels for a JPEG without faults. Pillow lacks its default method."""
    import simplejpeg  # loaded on first use

    with suppress(ValueError):  # Pillow then reads the file, or says what is wrong with it
        height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
        if height * width <= MOST_PIXELS:
            mode = _JPEG_MODES[channels or (1 if colours == "Gray" else 3)]
            return simplejpeg.decode_jpeg(data, mode, fastdct=not is_accurate)
    return None


def _pillow_pixels(data: bytes, channels: int, expand_animations: bool) -> np.ndarray:
    from PIL import Image  # loaded on first use

    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as picture:
            has_frames = expand_animations and picture.format in ("GIF", "WEBP")
            frames = getattr(picture, "n_frames", 1) if has_frames else 1
            if frames * picture.width * picture.height > MOST_PIXELS:
                raise ValueError(f"it has more than the limit of {MOST_PIXELS:,} pixels")
            if picture.format == "GIF":
                pixels = _gif_frames(picture, frames)
                return pixels if has_frames else _pixels(Image.fromarray(pixels[0]), channels or 3)
            if has_frames:
                channels = channels or (4 if frames > 1 else 0)
                return np.stack([_pixels(each, channels) for each in _frames(picture, frames)])
            is_bitmap = picture.format == "BMP"
            return _pixels(_as_stored(picture, data) if is_bitmap else picture, channels)
    except Image.UnidentifiedImageError:
        raise InvalidArgumentError(
            f"decode_image: these bytes start with {data[:24]!r}, which is no PNG, JPEG, GIF, "
            "BMP or WebP. If that is a file's name, read the file first with read_file."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InvalidArgumentError(f"decode_image: cannot decode this image: {error}.") from None


def _frames(picture: Any, count: int) -> Iterator[Any]:
    for number in range(count):
        picture.seek(number)
        yield picture


def _gif_frames(picture: Any, count: int) -> np.ndarray:
    """A transparent pixel shows the frame before, and is black in the first."""
    shown = [np.zeros((picture.height, picture.width, 3), np.uint8)]
    for frame in _frames(picture, count):
        pixels = _pixels(frame, 4)
        shown.append(np.where(pixels[..., 3:], pixels[..., :3], shown[-1]))
    return np.stack(shown[1:])


def _as_stored(bitmap: Any, data: bytes) -> Any:
    """TensorFlow reads the bytes of a BMP as they are: it ignores a palette, and keeps opacity."""
    from PIL import Image  # loaded on first use

    decoder, _, offset, layout = bitmap.tile[0]
    if decoder == "raw" and layout[0] == "BGRX":
        return Image.frombytes("RGBA", bitmap.size, data[offset:], "raw", "BGRA", *layout[1:])
    if decoder == "raw" and layout[0] == "P":
        warn(
            "decode_image: this BMP has a palette. As in TensorFlow, the result holds each pixel's "
            "index in the palette, and not its colour. Save the image as PNG to get the colours."
        )
        return Image.fromarray(np.array(bitmap))
    return bitmap


def _pixels(picture: Any, channels: int) -> np.ndarray:
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow's convert would clip
        grey = np.array(picture, np.uint16)
        opaque = [np.full_like(grey, 0xFFFF)] * (channels == 4)
        return np.dstack([grey] * min(channels or 1, 3) + opaque)
    is_grey = picture.mode in ("1", "L", "LA")
    channels = channels or (1 if is_grey else 3) + picture.has_transparency_data
    if channels == 1 and not is_grey and picture.format == "PNG":
        # TensorFlow's PNG library rounds down where Pillow rounds to the nearest.
        colours = np.array(picture.convert("RGBA"))[..., :3]
        return (colours @ _GREY_WEIGHTS >> 15).astype(np.uint8)[..., None]
    mode = _MODES[channels]
    return np.atleast_3d(np.array(picture if picture.mode == mode else picture.convert(mode)))


def decode_png(contents: Any, channels: int = 0, dtype: Any = np.uint8) -> np.ndarray:
    """Decode a PNG. Like TensorFlow's, it reads the other formats too.

    >>> dp.io.decode_png(dp.io.encode_png(np.uint8([[[7]]])), channels=3).tolist()
    [[[7, 7, 7]]]
    """
    return decode_image(contents, channels, dtype, expand_animations=False)


def decode_jpeg(contents: Any, channels: int = 0, *, dct_method: str = "") -> np.ndarray:
    """Decode a JPEG. Like TensorFlow's, it reads the other formats too.

    `dct_method="INTEGER_ACCURATE"` rounds less than the default, and gives Pillow's colours.

    >>> dp.io.decode_jpeg(dp.io.read_file(dp.data_path("photos/flower.jpg")), channels=1).shape
    (427, 640, 1)
    """
    one_of("decode_jpeg", "dct_method", dct_method, ["", "INTEGER_ACCURATE", "INTEGER_FAST"])
    if dct_method == "INTEGER_ACCURATE":
        one_of("decode_jpeg", "channels", channels, [0, 1, 3, 4])
        if (pixels := _jpeg_pixels(to_bytes(contents), channels, is_accurate=True)) is not None:
            return pixels
    return decode_image(contents, channels, expand_animations=False)


def encode_png(image: Any, compression: int = -1) -> bytes:
    """Encode a uint8 image of 1 to 4 channels without loss. `compression` is 0 to 9.

    >>> dp.io.encode_png(np.zeros((2, 2, 1), np.uint8))[:4]
    b'\\x89PNG'
    """
    return _encode(image, "PNG", [1, 2, 3, 4], compress_level=compression)


def encode_jpeg(image: Any, format: str = "", quality: int = 95) -> bytes:
    """Encode a uint8 image of 1 or 3 channels. A lower `quality` is smaller, and loses more.

    >>> dp.io.encode_jpeg(np.zeros((2, 2, 3), np.uint8))[6:10]
    b'JFIF'
    """
    allowed = {"": [1, 3], "grayscale": [1], "rgb": [3]}
    channels = allowed[one_of("encode_jpeg", "format", format, allowed)]
    if not 0 <= quality <= 100:
        raise InvalidArgumentError(f"encode_jpeg: quality must be 0 to 100, but it is {quality}.")
    return _encode(image, "JPEG", channels, quality=int(quality))


def _encode(image: Any, kind: str, channels: list[int], **options: int) -> bytes:
    from PIL import Image  # loaded on first use

    where, pixels = f"encode_{kind.lower()}", to_array(image)
    if pixels.ndim != 3 or pixels.shape[-1] not in channels or not pixels.size:
        raise InvalidArgumentError(
            f"{where}: needs the shape [height, width, channels], with channels in {channels}, "
            f"but got {pixels.shape}. Add a missing channel axis with image[..., None]."
        )
    if pixels.dtype != np.uint8:
        raise InvalidArgumentError(
            f"{where}: needs uint8 pixels, but got {pixels.dtype}. "
            'For floats from 0 to 1, use convert_image_dtype(image, "uint8").'
        )
    file = BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, kind, **options)
    return file.getvalue()
