"""Exercises of the lesson on Keras and PyTorch. They need neither library."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import choice, task


def _photos(rng):
    count, height, width = rng.integers(4, 9, size=3)
    images = rng.integers(rng.choice([100, 256]), size=(count, height, width, 3), dtype=np.uint8)
    labels = rng.integers(256, size=count, dtype=np.uint8)
    return [dp.Dataset.from_tensor_slices((images, labels)).batch(int(rng.integers(1, 4)))]


@task(
    inputs=_photos,
    hints=[
        "`images.transpose(0, 3, 1, 2)` lists the old axes in their new order.",
        "`images / 255` is float64. Convert with `.astype(np.float32)`, the labels to `np.int64`.",
    ],
)
def torch_batches(batches):
    """`transpose` moves the channel axis and keeps each pixel's values together, which `reshape`
    would not. The dtypes are the ones that PyTorch's layers and its class loss expect."""

    def convert(images, labels):
        return images.transpose(0, 3, 1, 2).astype(np.float32) / 255, labels.astype(np.int64)

    return batches.map(convert)


@torch_batches.mistake("The shape is right, but `reshape` reorders the pixels. Use `transpose`.")
def _(batches):
    def convert(images, labels):
        count, height, width, channels = images.shape
        scrambled = images.reshape(count, channels, height, width)
        return scrambled.astype(np.float32) / 255, labels.astype(np.int64)

    return batches.map(convert)


@torch_batches.mistake("Dividing integers gives float64, but PyTorch's weights are float32.")
def _(batches):
    return batches.map(lambda x, y: (x.transpose(0, 3, 1, 2) / 255, y.astype(np.int64)))


@torch_batches.mistake("The channels are right, but height and width are swapped.")
def _(batches):
    return batches.map(lambda x, y: (x.swapaxes(1, 3) / np.float32(255), y.astype(np.int64)))


loader_shape = choice(
    right="c",
    because="A `DataLoader` makes batches of one element by default. Our element is a batch of 32, "
    "so it gets one more axis. `batch_size=None` turns that off.",
    wrong={
        "a": "That is what `batch_size=None` gives. Without it the loader batches again.",
        "b": "The loader never splits a batch. For the loader, each of our batches is one element.",
    },
    hints=["A `DataLoader`'s `batch_size` is 1 by default."],
)
