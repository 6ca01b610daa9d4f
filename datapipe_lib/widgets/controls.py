"""Controls that start at the value of an argument."""

from typing import Any

import ipywidgets

from datapipe_lib._helpers.arguments import integer


def slider(
    where: str, name: str, value: Any, low: int, high: int, label: str
) -> ipywidgets.IntSlider:
    """Make a slider for the argument `name` of `where`. ipywidgets would clip a bad value silently.

    >>> slider("explorer", "size", 99, 1, 24, "Dataset size")
    Traceback (most recent call last):
    ValueError: explorer: size must be from 1 to 24, but it is 99.
    """
    number = integer(where, name, value)
    if not low <= number <= high:
        raise ValueError(f"{where}: {name} must be from {low} to {high}, but it is {number}.")
    return ipywidgets.IntSlider(number, min=low, max=high, description=label)


def seed_slider(where: str, seed: Any) -> ipywidgets.IntSlider:
    """Make a slider over a hundred seeds, or as many as it takes to include `seed`.

    >>> seed_slider("explorer", 42).max, seed_slider("explorer", 2024).max
    (99, 2024)
    """
    seed = integer(where, "seed", seed)
    return slider(where, "seed", seed, min(seed, 0), max(seed, 99), "Seed")
