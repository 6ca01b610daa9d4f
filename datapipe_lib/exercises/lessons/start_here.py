"""The exercises of `00_start_here`."""

import datapipe_lib as dp
from datapipe_lib.exercises import choice, task, value


@value(hints=["Fill batches of four until the digits run out. What happens to those left over?"])
def batches_of_ten():
    """Two full batches hold eight digits, and the last two make a short batch of their own."""
    return 3


@batches_of_ten.mistake("Two batches hold only eight digits. The other two are not thrown away.")
def _():
    return 2


@batches_of_ten.mistake("Four is the size of each batch, not the number of batches.")
def _():
    return 4


first_to_leave = choice(
    right="b",
    because="The stage picks among the digits that it holds, and it has read only three so far.",
    wrong={
        "a": "Step through the player to the first pick. Where is the eighth digit at that moment?",
        "c": "That would be no shuffle at all. The stage picks at random among those it holds.",
    },
    hints=["Step through the player until the first digit leaves `shuffle`."],
)


@task(
    inputs=lambda rng: [rng.integers(0, 100, 2 * rng.integers(2, 6) + 1)],
    hints=[
        "`dp.Dataset.from_tensor_slices(values)` gives the values one by one.",
        "Add `.batch(2)`, and `return` the result.",
    ],
)
def in_pairs(values):
    """`from_tensor_slices` gives the values one by one, and `batch` packs them in twos."""
    return dp.Dataset.from_tensor_slices(values).batch(2)


@in_pairs.mistake("The values come one at a time. Add a `batch` stage, and return what it gives.")
def _(values):
    return dp.Dataset.from_tensor_slices(values)


@in_pairs.mistake("These are batches of three, as in the first cell. We want pairs.")
def _(values):
    return dp.Dataset.from_tensor_slices(values).batch(3)


@in_pairs.mistake("The values should stay in their own order, so leave out the `shuffle`.")
def _(values):
    return dp.Dataset.from_tensor_slices(values).shuffle(3, seed=1).batch(2)


@in_pairs.mistake("The last value is lost. Let it come alone, in a short batch.")
def _(values):
    return dp.Dataset.from_tensor_slices(values).batch(2, drop_remainder=True)
