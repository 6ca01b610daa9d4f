import numpy as np

import datapipe_lib as dp

flip = dp.image.random_flip_left_right


def moved(image, pixels, down, right, mode="constant"):
    padded = np.pad(image, [(pixels, pixels), (pixels, pixels), (0, 0)], mode)
    return padded[pixels - down :, pixels - right :][: image.shape[0], : image.shape[1]]


def distances(pixels):
    return np.random.randint(-pixels, pixels + 1, 2)


def rolled_and_cleared(image, pixels):
    padded = np.pad(image, [(0, pixels), (0, pixels), (0, 0)])
    return np.roll(padded, distances(pixels), axis=(0, 1))[:-pixels, :-pixels]


def along_a_diagonal(image, pixels):
    distance = distances(pixels)[0]
    return moved(image, pixels, distance, distance)


RIGHT = {
    "turn_clockwise": [
        lambda digits: digits.map(lambda x, y: (np.rot90(x, -1)[:, :, np.newaxis], y)),
        lambda digits: digits.map(lambda x, y: (dp.image.flip_left_right(x.T[..., None]), y)),
    ],
    "random_shift": [
        lambda image, pixels: moved(image, pixels, *distances(pixels)),
        rolled_and_cleared,
    ],
    "load_once_flip_often": [
        lambda names, load: dp.Dataset.from_tensor_slices([load(n) for n in names]).map(flip),
        lambda names, load: names.map(load, 2).cache().shuffle(100).batch(8).map(flip).unbatch(),
    ],
}
WRONG = {
    "turn_clockwise": [
        lambda digits: digits.map(lambda x, y: (x.T[..., None], y)),
        lambda digits: digits.map(lambda x, y: (np.rot90(x, -1), y)),
    ],
    "random_shift": [
        (along_a_diagonal, "independent"),
        (lambda image, pixels: moved(image, pixels, *distances(pixels), "edge"), "black"),
        (lambda image, pixels: np.roll(image, distances(pixels), (0, 1)), "np.roll"),
        lambda image, pixels: moved(image, pixels, *np.random.randint(-pixels, pixels, 2)),
        lambda image, pixels: moved(image[..., :1], pixels, *distances(pixels)),
    ],
    "load_once_flip_often": [
        (lambda names, load: names.map(load).map(flip).cache().shuffle(100), "same flips"),
        lambda names, load: names.map(load).cache().map(dp.image.flip_left_right),
        lambda names, load: names.map(load).cache().map(dp.image.random_flip_up_down),
        lambda names, load: names.map(load).take(1).cache().repeat(len(names)).map(flip),
    ],
}
