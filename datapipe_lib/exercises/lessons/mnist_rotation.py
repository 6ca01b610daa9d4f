"""The exercises of `03_mnist_rotation`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, elements, task


def _some_digits(rng):
    (images, labels), _ = dp.catalog.load_arrays("mnist")
    chosen = rng.integers(len(images), size=3)
    return [dp.Dataset.from_tensor_slices((images[chosen, :, 2:-2], labels[chosen]))]


@task(
    inputs=_some_digits,
    hints=[
        "`image[..., None]` adds the channel axis.",
        "`rot90(image, k)` makes `k` quarter turns anticlockwise. How many make one clockwise?",
    ],
)
def turn_clockwise(digits):
    """Three quarter turns anticlockwise are one clockwise, and so is `k=-1`."""
    return digits.map(lambda image, label: (dp.image.rot90(image[..., None], k=3), label))


@turn_clockwise.mistake("That is anticlockwise, which is `rot90`'s own direction. Pass it a `k`.")
def _(digits):
    return digits.map(lambda image, label: (dp.image.rot90(image[..., None]), label))


@turn_clockwise.mistake("The images are right, but the labels are gone. Return both.")
def _(digits):
    return digits.map(lambda image, label: dp.image.rot90(image[..., None], k=3))


@turn_clockwise.mistake("`rotate` keeps the frame, and cuts off what sticks out. Use `rot90`.")
def _(digits):
    return digits.map(lambda image, label: (dp.image.rotate(image[..., None], -90), label))


harmful_augmentation = choice(
    right="c",
    because="A mirrored 25 is not a 25, and no street photo will ever show one.",
    wrong={
        "a": "Cameras are rarely held level, and a slightly tilted 25 is still a 25.",
        "b": "Real photos are taken in sun and in shade, and the number stays the same.",
        "d": "A number is rarely in the exact centre, and moving it a little keeps its label true.",
    },
    hints=["For each change, ask: is the label still true, and could a real photo look like this?"],
)


_WRAPS_ROUND = "What leaves the image at the top comes back at the bottom. Fill with black."


def _moves_of_a_dot(answer, height, width, pixels):
    image = np.zeros((height, width, 1), np.uint8)
    image[5, 5] = 255
    results = [answer(image, pixels) for _ in range(150)]
    if np.shape(results[0]) != image.shape:
        raise Wrong(
            "The shape should stay as it is.", expected=image.shape, actual=np.shape(results[0])
        )
    corner = np.zeros_like(image)
    corner[0, 0] = 255
    if any(np.asarray(answer(corner, pixels))[-pixels:].any() for _ in range(30)):
        raise Wrong(_WRAPS_ROUND)
    moves = np.argwhere(np.stack(results))[:, 1:3] - 5
    return {
        "rows it moved down by": np.unique(moves[:, 0]).tolist(),
        "columns it moved right by": np.unique(moves[:, 1]).tolist(),
    }


@task(
    inputs=lambda rng: [*rng.integers(12, 20, 2).tolist(), int(rng.choice([2, 4]))],
    observe=_moves_of_a_dot,
    hints=[
        "Pad first, and then crop back to `image.shape`.",
        "To move both ways you need `pixels` of black on *each* side.",
    ],
)
def random_shift(image, pixels):
    """A border of `pixels` on every side leaves the crop that much room in each direction."""
    height, width, _ = image.shape
    padded = dp.image.resize_with_crop_or_pad(image, height + 2 * pixels, width + 2 * pixels)
    return dp.image.random_crop(padded, image.shape)


@random_shift.mistake("It moves only half as far. The padding is shared between the two sides.")
def _(image, pixels):
    padded = dp.image.resize_with_crop_or_pad(image, *np.add(image.shape[:2], pixels))
    return dp.image.random_crop(padded, image.shape)


@random_shift.mistake("It never moves. A crop as large as the image has no room: pad first.")
def _(image, pixels):
    return dp.image.random_crop(image, image.shape)


@random_shift.mistake(_WRAPS_ROUND)
def _(image, pixels):
    return np.roll(image, -pixels, axis=0)


def _loads_and_flips(answer, count):
    loaded = []

    def load(name):
        loaded.append(name)
        return np.array([[[name], [-1]]])

    dataset = answer(dp.Dataset.range(count), load)
    first, second = (np.array(elements(dataset)) for _ in range(2))
    return {
        "shape of an epoch": first.shape,
        "loads in two epochs": len(loaded),
        "some images are flipped": bool((first.ravel()[::2] == -1).any()),
        "the flips differ between epochs": not np.array_equal(first, second),
    }


@task(
    inputs=lambda rng: [int(rng.integers(30, 50))],
    observe=_loads_and_flips,
    hints=["You need two `map` stages and a `cache`.", "Nothing before a cache runs twice."],
)
def load_once_flip_often(names, load):
    """The cache stands between the slow work, which never changes, and the random work."""
    return names.map(load).cache().map(dp.image.random_flip_left_right)


@load_once_flip_often.mistake(
    "The flips are frozen: every epoch has the same. Put the *random* flip after the cache."
)
def _(names, load):
    return names.map(load).map(dp.image.random_flip_left_right).cache()


@load_once_flip_often.mistake(
    "Every epoch loads the images again. Put a `cache` after the loading."
)
def _(names, load):
    return names.map(load).map(dp.image.random_flip_left_right)
