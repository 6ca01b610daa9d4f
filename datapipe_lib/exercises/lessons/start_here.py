"""The exercises of `00_start_here`."""

import datapipe_lib as dp
from datapipe_lib.exercises import choice, task, value


@value(hints=["Make batches of four. What happens to the digits that remain?"])
def batches_of_ten():
    """Two full batches hold eight digits, and the last two make a smaller batch."""
    return 3


@batches_of_ten.mistake("Two batches hold only eight digits. The other two are not dropped.")
def _():
    return 2


@batches_of_ten.mistake("Four is the size of each batch, not the number of batches.")
def _():
    return 4


first_to_leave = choice(
    right="b",
    because="The stage chooses among the digits that it holds, and it has read only three.",
    wrong={
        "a": "Use the player. Where is the eighth digit when the first one leaves `shuffle`?",
        "c": "Then nothing would be shuffled. The stage chooses a random digit that it holds.",
    },
    hints=["In the player, go step by step until the first digit leaves `shuffle`."],
)


@task(
    inputs=lambda rng: [rng.integers(0, 100, rng.integers(1, 16))],
    trials=8,
    hints=[
        "`dp.Dataset.from_tensor_slices(values)` gives the values one by one.",
        "Add `.batch(2)`, and `return` the result.",
    ],
)
def in_pairs(values):
    """`from_tensor_slices` gives the values one by one, and `batch` joins them in pairs."""
    return dp.Dataset.from_tensor_slices(values).batch(2)


@in_pairs.mistake("The values come one at a time. Add a `batch` stage, and return its result.")
def _(values):
    return dp.Dataset.from_tensor_slices(values)


@in_pairs.mistake("These are batches of three, as in the first cell. We want pairs.")
def _(values):
    return dp.Dataset.from_tensor_slices(values).batch(3)


@in_pairs.mistake("The values must keep their original order, so remove the `shuffle`.")
def _(values):
    return dp.Dataset.from_tensor_slices(values).shuffle(3, seed=1).batch(2)


@in_pairs.mistake("The last value is lost. Keep it, in a smaller batch.")
def _(values):
    return dp.Dataset.from_tensor_slices(values).batch(2, drop_remainder=True)
