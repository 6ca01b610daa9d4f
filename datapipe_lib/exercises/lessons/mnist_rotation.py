"""The exercises of `03_mnist_rotation`."""

from itertools import product

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, elements, task


def _some_digits(rng):
    (images, labels), _ = dp.catalog.load_arrays("mnist")
    chosen = rng.integers(len(images), size=rng.integers(2, 5))
    cropped = images[chosen, rng.integers(3) :, 4 : rng.integers(22, 28)]
    return [dp.Dataset.from_tensor_slices((cropped, labels[chosen]))]


@task(
    inputs=_some_digits,
    hints=[
        "`image[..., None]` adds the channel axis.",
        "`rot90(image, k)` rotates by 90° anticlockwise, `k` times. Which `k` is clockwise?",
    ],
)
def turn_clockwise(digits):
    """Three rotations of 90° anticlockwise equal one clockwise. `k=-1` works too."""
    return digits.map(lambda image, label: (dp.image.rot90(image[..., None], k=3), label))


@turn_clockwise.mistake("That is anticlockwise, the default of `rot90`. Pass a `k`.")
def _(digits):
    return digits.map(lambda image, label: (dp.image.rot90(image[..., None]), label))


@turn_clockwise.mistake("The images are right, but the labels are lost. Return both.")
def _(digits):
    return digits.map(lambda image, label: dp.image.rot90(image[..., None], k=3))


@turn_clockwise.mistake("`rotate` keeps the old shape, so it loses some pixels. Use `rot90`.")
def _(digits):
    return digits.map(lambda image, label: (dp.image.rotate(image[..., None], -90), label))


harmful_augmentation = choice(
    right="c",
    because="A mirrored 25 is no longer a 25, so its label is wrong.",
    wrong={
        "a": "A camera is rarely exactly straight, and a slightly rotated 25 is still a 25.",
        "b": "Real photos are taken in sun and in shade, and the number stays the same.",
        "d": "A number is rarely in the exact centre, and a small move does not change it.",
    },
    hints=["For each change, ask: would a person still read the same number?"],
)


_NOT_A_MOVE = (
    "The result is not the image, moved by up to `pixels`, with black in the empty area. "
    "Pixels that leave on one side must not return on the other side, as they do with `np.roll`."
)


def _moves(answer, image, pixels):
    height, width, _ = image.shape
    padded = np.pad(image.astype(float), [(pixels, pixels), (pixels, pixels), (0, 0)])
    move_of = {
        padded[pixels - down :, pixels - right :][:height, :width].tobytes(): (down, right)
        for down, right in product(range(-pixels, pixels + 1), repeat=2)
    }
    seen = set()
    for _ in range(25 * len(move_of)):  # Enough calls for every move to appear.
        result = np.asarray(answer(image, pixels), float)
        if result.shape != image.shape:
            raise Wrong("The shape must not change.", expected=image.shape, actual=result.shape)
        if result.tobytes() not in move_of:
            raise Wrong(_NOT_A_MOVE)
        seen.add(move_of[result.tobytes()])
    downs, rights = (sorted(set(distances)) for distances in zip(*seen, strict=True))
    return {
        "distances that it moved down": downs,
        "distances that it moved right": rights,
        "the two distances are independent": len(seen) == len(downs) * len(rights),
    }


def _image_and_distance(rng):
    shape = (*rng.integers(10, 20, 2), rng.choice([1, 3]))
    return [rng.integers(1, 256, shape, np.uint8), int(rng.integers(1, 5))]


@task(
    inputs=_image_and_distance,
    observe=_moves,
    trials=3,
    seconds=15,
    hints=[
        "First add a black border. Then cut out a part with the shape `image.shape`.",
        "To move in both directions, you need `pixels` of black on *each* side.",
    ],
)
def random_shift(image, pixels):
    """With a border of `pixels` on every side, the crop can move that far in each direction."""
    height, width, _ = image.shape
    padded = dp.image.resize_with_crop_or_pad(image, height + 2 * pixels, width + 2 * pixels)
    return dp.image.random_crop(padded, image.shape)


@random_shift.mistake("It moves only half as far. The border is divided between the two sides.")
def _(image, pixels):
    padded = dp.image.resize_with_crop_or_pad(image, *np.add(image.shape[:2], pixels))
    return dp.image.random_crop(padded, image.shape)


@random_shift.mistake("It never moves. The crop is as large as the image, so add a border first.")
def _(image, pixels):
    return dp.image.random_crop(image, image.shape)


@random_shift.mistake(_NOT_A_MOVE)
def _(image, pixels):
    return np.roll(image, -pixels, axis=0)


def _loads_and_flips(answer, names):
    loaded = []

    def load(name):
        loaded.append(name)
        return np.array([[[name], [0]]])  # Two pixels, which show its name and its direction.

    dataset = answer(dp.Dataset.from_tensor_slices(names), load)
    flips = []
    for _ in range(3):
        images = np.array(elements(dataset))
        if images.shape != (len(names), 1, 2, 1):
            message = "An epoch must have one image for each name. These are the shapes of epochs."
            raise Wrong(message, expected=(len(names), 1, 2, 1), actual=images.shape)
        left, right = images.reshape(-1, 2).T
        if not np.array_equal(np.sort(left + right), names):
            raise Wrong("An epoch must have each image from `load` exactly once.")
        flips.append((left == 0)[np.argsort(left + right)])  # by name, in any order of the epoch
    changes = np.diff(flips, axis=0)
    return {
        "calls of load in three epochs": len(loaded),
        "about half of the images are flipped": _about_half(flips),
        "each image gets a new random flip in each epoch": _about_half(changes),
    }


def _about_half(rows):
    return all(0.25 < row.mean() < 0.75 for row in rows)


@task(
    inputs=lambda rng: [np.cumsum(rng.integers(1, 4, rng.integers(100, 130)))],
    observe=_loads_and_flips,
    hints=[
        "You need two `map` stages and a `cache`.",
        "After the first epoch, the stages before a cache do not run again.",
    ],
)
def load_once_flip_often(names, load):
    """The cache is after the slow work, whose result never changes, and before the random work."""
    return names.map(load).cache().map(dp.image.random_flip_left_right)


@load_once_flip_often.mistake(
    "Every epoch has the same flips. Put the *random* flip after the cache."
)
def _(names, load):
    return names.map(load).map(dp.image.random_flip_left_right).cache()


@load_once_flip_often.mistake(
    "Every epoch loads the images again. Put a `cache` after the loading."
)
def _(names, load):
    return names.map(load).map(dp.image.random_flip_left_right)
