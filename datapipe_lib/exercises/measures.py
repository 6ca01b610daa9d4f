"""Measure what an answer does: how it shuffles, whether it works ahead, what it trains on."""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from datapipe_lib.elements import flatten
from datapipe_lib.exercises.preview import kind_of
from datapipe_lib.exercises.project import LentSteps
from datapipe_lib.exercises.results import elements
from datapipe_lib.exercises.verdict import Wrong
from datapipe_lib.training import Model

Facts = dict[str, bool]
Examples = tuple[np.ndarray, np.ndarray]  # inputs and labels
GOAL = 0.8  # the accuracy that both projects ask for
_MOST_BATCHES = 200  # more than a project's epoch; `fit` may be given an endless dataset


def first_unmet(cases: Iterable[Facts]) -> Facts:
    """Return the facts of the first case that fails a requirement, or else of the last case.

    >>> first_unmet({"is small": n < 2} for n in range(5))
    {'is small': False}
    """
    for facts in cases:
        if not all(facts.values()):
            break
    return facts


def read_parts(parts: Any, order: Sequence[int]) -> list[list[Any]]:
    """Read the datasets of a split in this order. Some splits leak in only one order.

    >>> [len(part) for part in read_parts([dp.Dataset.range(3), dp.Dataset.range(1)], [1, 0])]
    [3, 1]
    """
    if not isinstance(parts, tuple | list) or len(parts) != len(order):
        raise Wrong(f"Return {len(order)} datasets, in the order that the task gives.")
    found = {index: elements(parts[index]) for index in order}
    return [found[index] for index in sorted(found)]


def positions(order: Iterable[Any], reference: Iterable[Any]) -> np.ndarray:
    """Give the position that each item of `order` has in `reference`.

    >>> positions("cab", "abc").tolist()
    [2, 0, 1]
    """
    position_of = {item: position for position, item in enumerate(reference)}
    return np.array([position_of[item] for item in order])


def separates_neighbours(moved: np.ndarray) -> bool:
    """Tell from `positions` whether single items have moved, and not only whole batches.

    >>> separates_neighbours(np.array([3, 4, 5, 0, 1, 2]))
    False
    """
    return bool(np.mean(abs(np.diff(moved)) == 1) < 0.5)


def is_fully_shuffled(*orders: Sequence[Any]) -> bool:
    """Tell whether each order of the same items is unrelated to the order before it.

    >>> numbers = dp.Dataset.range(2000)
    >>> [is_fully_shuffled(range(2000), list(numbers.shuffle(n, seed=1))) for n in [1000, 2000]]
    [False, True]
    """
    for before, after in pairwise(orders):
        moved = positions(after, before)
        correlation = np.corrcoef(moved, np.arange(len(moved)))[0, 1]
        # A true shuffle is this many standard deviations from 0 less than once in a million tries.
        if abs(correlation) > 5 / np.sqrt(len(moved)) or not separates_neighbours(moved):
            return False
    return True


def is_made_ahead(batches: Any) -> bool:
    """Tell whether another thread makes the finished batches, as it does after a `prefetch`.

    >>> numbers = dp.Dataset.range(8)
    >>> is_made_ahead(numbers.batch(4).prefetch(1)), is_made_ahead(numbers.prefetch(1).batch(4))
    (True, False)
    """
    made: list[np.ndarray] = []

    def note(frame: Any, event: str, result: Any) -> None:
        if event == "return":
            parts = result if type(result) is tuple else (result,)
            made.extend(part for part in parts if isinstance(part, np.ndarray))

    previous = threading.getprofile()
    threading.setprofile(note)  # It sees what functions return, on new threads only.
    try:
        first = np.asarray(flatten(next(iter(batches)))[0])
    finally:
        threading.setprofile(previous)
    return any(np.array_equal(first, each) for each in list(made))


def examine_model(
    train: Callable[[], Any],
    steps: LentSteps,
    needed: Sequence[str],
    held_out: Examples,
    test_inputs: Iterable[Any],
    advice: str,
) -> None:
    """Raise `Wrong` unless the last step of a project trains a good model by a sound method.

    The score comes from `held_out`. The test set only serves to see that it was not used.
    """
    from unittest import mock  # slow to import, and only the projects need it

    with mock.patch.object(Model, "fit", autospec=True, side_effect=Model.fit) as fit:
        model = train()
    if not isinstance(model, Model):
        raise Wrong(f"Return the model. I got {kind_of(model)}.")
    if unused := [name for name in needed if name not in steps.used]:
        raise Wrong(f"Use the earlier steps: `steps.{unused[0]}` was never used.")
    try:
        accuracy = np.mean(model.predict(held_out[0]).argmax(axis=1) == held_out[1])
    except (IndexError, TypeError, ValueError):
        raise Wrong("The model cannot read raw examples. Put your layers in its `front`.") from None

    fits = [_examples_in_fit(*call.args, **call.kwargs) for call in fit.call_args_list]
    forbidden = {*map(_identity, held_out[0]), *map(_identity, test_inputs)}
    if any(forbidden & (training | validation) for training, validation in fits):
        raise Wrong(
            "`fit` got examples that your function was not given. Use only its arguments: "
            "not the test set, and not datasets from other cells."
        )
    if not any(validation and not validation & training for training, validation in fits):
        raise Wrong("Give `fit` a `validation_data` that shares no example with the training data.")
    if accuracy < GOAL:
        raise Wrong(
            f"The accuracy on the check's validation set is too low. {advice}",
            expected=f"{GOAL:.0%} or more",
            actual=f"{accuracy:.1%}",
        )


def _examples_in_fit(
    model: Model,
    dataset: Any,
    epochs: Any = None,
    steps_per_epoch: Any = None,
    validation_data: Any = None,
    *others: Any,
    **options: Any,
) -> list[set[bytes]]:
    return [
        {_identity(each) for batch in islice(part, _MOST_BATCHES) for each in np.asarray(batch[0])}
        for part in (dataset, () if validation_data is None else validation_data)
    ]


def _identity(example: Any) -> bytes:
    """Name a text or an image, whatever its dtype and shape have become."""
    if isinstance(example, str):
        return example.encode()
    return example if isinstance(example, bytes) else np.asarray(example, "float32").tobytes()
