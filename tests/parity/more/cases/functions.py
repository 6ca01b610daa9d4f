"""Functions on images and text that tutorials use."""

import numpy as np


def _image(*shape, dtype=np.uint8):
    return (np.arange(np.prod(shape)) ** 2 * 7 % 251 + 1).reshape(shape).astype(dtype)


def resize_with_pad_of_odd_sizes(tf):
    images = [_image(3, 7, 1), _image(5, 2, 1), _image(3, 3, 1)]
    return [tf.image.resize_with_pad(x, *size) for x in images for size in [(4, 5), (7, 3)]]


def contrast_is_per_image_and_channel(tf):
    batch = _image(2, 2, 2, 2, dtype=np.float32)
    return tf.image.adjust_contrast(_image(2, 2, 3), 2.0), tf.image.adjust_contrast(batch, 0.5)


def reduce_join_along_each_axis(tf):
    words = [["a", "b"], ["c", "d"]]
    axes = (None, 0, -1)
    return [tf.strings.reduce_join(words, a, keep, "-") for a in axes for keep in (False, True)]


def reduce_join_of_ragged_rows(tf):
    rows = tf.strings.split(["a b", "", "c"])
    return tf.strings.reduce_join(rows, -1, separator="-"), tf.strings.reduce_join(rows, 1, True)


def pipeline_chains_layers(tf):
    layers = tf.keras.layers
    chain = layers.Pipeline([layers.Rescaling(2.0), layers.Discretization([5.0])])
    return chain(np.array([[1.0, 4.0]]))
