"""Bad arguments that TensorFlow reports as InvalidArgumentError."""

from pathlib import Path

import numpy as np


def unknown_compression_raises(tf):
    Path("a").write_text("line")
    return tf.data.TextLineDataset("a", "BZ2")


def unknown_unit_raises(tf):
    return tf.strings.length("a", unit="WORD")


def five_channels_raises(tf):
    return tf.io.decode_png(tf.io.encode_png(np.zeros((2, 2, 1), np.uint8)), channels=5)


def sql_dataset_of_float32_raises(tf):
    return tf.data.experimental.SqlDataset("sqlite", "a.db", "SELECT 1.5", (tf.float32,))


def table_with_fewer_values_than_keys_raises(tf):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1]), 0).size()


def unsorted_bin_boundaries_raises(tf):
    return tf.keras.layers.Discretization([2.0, 1.0])(np.array([1.5]))
