from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import datapipe_lib as dp
from datapipe_lib.image.resizing import interpolate

IMAGE = np.random.default_rng(0).integers(0, 256, (9, 9, 3), np.uint8)


@pytest.mark.parametrize("turns", range(-1, 5))
def test_right_angles_agree_with_rot90_and_numpy(turns):
    expected = np.rot90(IMAGE, turns)
    assert np.array_equal(dp.image.rot90(IMAGE, turns), expected)
    assert np.array_equal(dp.image.rotate(IMAGE, 90 * turns), expected)


@pytest.mark.parametrize("degrees", [10, -33.5, 200])
def test_any_angle_agrees_with_pillow_away_from_the_edges(degrees):
    picture = np.pad(IMAGE[:6, :, 0], 5).astype(np.float32)
    theirs = Image.fromarray(picture).rotate(degrees, Image.Resampling.BILINEAR)
    assert np.allclose(dp.image.rotate(picture[..., None], degrees)[..., 0], theirs, atol=1e-3)


def test_each_image_of_a_batch_gets_its_own_angle():
    turned = dp.image.random_rotation(np.stack([IMAGE] * 4), 90, seed=0)
    assert len({image.tobytes() for image in turned}) == 4


def test_one_seed_keeps_an_image_and_its_mask_in_step():
    def augment(image):
        return dp.image.random_rotation(dp.image.random_flip_up_down(image, seed=1), 40, seed=2)

    pairs = list(dp.Dataset.from_tensors(IMAGE).repeat(6).map(lambda x: (augment(x), augment(x))))
    assert all(np.array_equal(image, mask) for image, mask in pairs)
    assert len({image.tobytes() for image, _ in pairs}) == 6


def test_random_crop_reaches_every_place():
    dp.set_seed(0)
    assert {dp.image.random_crop(np.arange(4), [2])[0] for _ in range(50)} == {0, 1, 2}


def test_a_colour_png_turns_grey_as_in_tensorflow():
    colours = np.uint8([[[255, 255, 255], [0, 255, 0], [255, 0, 0]]])
    assert dp.io.decode_png(dp.io.encode_png(colours), 1).ravel().tolist() == [255, 149, 76]


@pytest.mark.parametrize("encode", [dp.io.encode_png, dp.io.encode_jpeg])
def test_a_cut_file_is_an_error_of_ours(encode):
    whole = encode(IMAGE)
    for length in range(0, len(whole) - 30, 7):
        with pytest.raises(dp.errors.InvalidArgumentError, match="decode_image"):
            dp.io.decode_image(whole[:length])


def test_a_huge_image_is_refused_before_it_is_decoded():
    file = BytesIO()
    Image.new("1", (8193, 8193)).save(file, "PNG")
    with pytest.raises(dp.errors.InvalidArgumentError, match="limit of 67,108,864 pixels"):
        dp.io.decode_image(file.getvalue())


@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 5, 3), (2, 30, 9, 2)])
@pytest.mark.parametrize("size", [(1, 1), (4, 11), (13, 3)])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_resizing_axis_by_axis_is_exactly_bilinear_interpolation(shape, size, dtype):
    images = (255 * np.random.default_rng(0).random(shape)).astype(dtype)
    rows, columns = (
        (np.arange(new, dtype="float32") + 0.5) * (np.float32(old) / np.float32(new)) - 0.5
        for old, new in zip(shape[-3:-1], size, strict=True)
    )
    assert (
        dp.image.resize(images, size).tolist()
        == interpolate(images, rows[:, None], columns).tolist()
    )


def test_a_jpeg_with_spare_bytes_before_its_end_is_still_read():
    whole = dp.io.encode_jpeg(IMAGE)
    padded = whole[:-2] + bytes(20) + whole[-2:]
    expected = dp.io.decode_jpeg(whole, dct_method="INTEGER_ACCURATE")
    assert np.array_equal(dp.io.decode_jpeg(padded), expected)


def test_a_huge_jpeg_is_refused_before_it_is_decoded():
    whole = dp.io.encode_jpeg(IMAGE)
    size = whole.index(b"\xff\xc0") + 5
    huge = whole[:size] + (9000).to_bytes(2) * 2 + whole[size + 4 :]
    with pytest.raises(dp.errors.InvalidArgumentError, match="limit of 67,108,864 pixels"):
        dp.io.decode_jpeg(huge)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_read_with_four_channels_is_opaque(mode):
    file = BytesIO()
    Image.fromarray(IMAGE).convert(mode).save(file, "JPEG")
    colours, with_opacity = (dp.io.decode_image(file.getvalue(), n) for n in (3, 4))
    assert np.array_equal(with_opacity, np.dstack([colours, np.full((9, 9), 255)]))
