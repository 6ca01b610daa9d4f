"""Whole image sets as arrays, in the layout of `keras.datasets`."""

import numpy as np

from datapipe_lib.arguments import one_of
from datapipe_lib.formats.idx import read_idx
from datapipe_lib.shipped import data_path

Pair = tuple[np.ndarray, np.ndarray]


def load_arrays(name: str) -> tuple[Pair, Pair]:
    """Return `(x_train, y_train), (x_test, y_test)` as read-only arrays.

    >>> (x_train, y_train), (x_test, y_test) = dp.catalog.load_arrays("mnist")
    >>> x_train.shape, y_test.shape
    ((4000, 28, 28), (1000,))
    """
    folder = data_path(one_of("load_arrays", "name", name, ["mnist", "fashion_mnist"]))
    train, test = (
        (
            read_idx(folder / f"{part}-images-idx3-ubyte.gz"),
            read_idx(folder / f"{part}-labels-idx1-ubyte.gz"),
        )
        for part in ("train", "t10k")
    )
    return train, test
