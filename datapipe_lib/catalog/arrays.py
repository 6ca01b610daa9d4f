"""Whole image sets as arrays, in the layout and the order of `keras.datasets`."""

from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.catalog.registry import DEFINITIONS, builder
from datapipe_lib.elements import frozen

Pair = tuple[np.ndarray, np.ndarray]


def load_arrays(name: str, *, data_dir: Any = None, full: bool = False) -> tuple[Pair, Pair]:
    """Return `(x_train, y_train), (x_test, y_test)` as read-only uint8 arrays.

    The examples are in the order of their files, and grey images have no channel axis.

    >>> (x_train, y_train), (x_test, y_test) = dp.catalog.load_arrays("mnist")
    >>> x_train.shape, y_test.shape
    ((4000, 28, 28), (1000,))
    """
    one_of("load_arrays", "name", name, ["mnist", "fashion_mnist", "cifar10"])
    paths = builder(name, data_dir=data_dir, full=full).download()
    definition = DEFINITIONS[name]
    splits = definition.sample() if definition.sample and not full else definition.examples(*paths)
    return _arrays(list(splits["train"])), _arrays(list(splits["test"]))


def _arrays(examples: list[dict[str, Any]]) -> Pair:
    images = np.array([example["image"].squeeze() for example in examples])
    return frozen((images, np.array([example["label"] for example in examples])))
