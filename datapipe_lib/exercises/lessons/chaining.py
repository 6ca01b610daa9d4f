"""The exercises of `01_chaining`."""

import datapipe_lib as dp
from datapipe_lib.exercises import task, value
from datapipe_lib.exercises.observers import any_integer_dtype


@value(hints=["First write the batches of one epoch. `repeat` then gives those again."])
def batches_in_two_epochs():
    """One epoch is `[0 1 2] [3 4 5] [6 7 8] [9]`, and `repeat` gives those four twice."""
    return 8


@batches_in_two_epochs.mistake("That is for `repeat(2).batch(3)`. Here `batch` comes first.")
def _():
    return 7


@batches_in_two_epochs.mistake("Count the smaller batch `[9]` too, in both epochs.")
def _():
    return 6


@task(
    inputs=lambda rng: [int(rng.integers(1, 60))],
    trials=8,
    observe=any_integer_dtype,
    hints=[
        "Start from `dp.Dataset.range(n)`. One stage selects numbers, and another changes them.",
        "A multiple of 3 has `x % 3 == 0`.",
    ],
)
def squares_of_multiples(n):
    """`filter` selects and `map` changes. With `filter` first, fewer numbers are squared."""
    return dp.Dataset.range(n).filter(lambda x: x % 3 == 0).map(lambda x: x * x)


@squares_of_multiples.mistake("`filter` *keeps* the elements for which its function is true.")
def _(n):
    return dp.Dataset.range(n).filter(lambda x: x % 3 != 0).map(lambda x: x * x)


@squares_of_multiples.mistake(
    "These are the original numbers. Each method returns a *new* dataset, so chain the calls."
)
def _(n):
    return dp.Dataset.range(n)


@squares_of_multiples.mistake("These are the right numbers. Now square them, with `map`.")
def _(n):
    return dp.Dataset.range(n).filter(lambda x: x % 3 == 0)


@squares_of_multiples.mistake("The numbers must be *smaller* than `n`, as in `range(n)`.")
def _(n):
    return dp.Dataset.range(n + 1).filter(lambda x: x % 3 == 0).map(lambda x: x * x)


def _examples_and_size(rng):
    size, count = int(rng.integers(2, 9)), int(rng.integers(6, 25))
    return [rng.integers(0, 10, (count, 2)), rng.integers(0, 2, count), size]


@task(
    inputs=_examples_and_size,
    trials=8,
    hints=[
        "Pass the tuple `(features, labels)` to `from_tensor_slices`.",
        "`drop_remainder=True` drops a smaller batch. Which order of stages makes only one?",
    ],
)
def full_batches(features, labels, size):
    """With `repeat` first, a batch can hold the end of one epoch and the start of the next.
    So examples are dropped only at the very end."""
    examples = dp.Dataset.from_tensor_slices((features, labels))
    return examples.repeat(2).batch(size, drop_remainder=True)


@full_batches.mistake("This drops the same examples from both epochs. Repeat before you batch.")
def _(features, labels, size):
    return dp.Dataset.from_tensor_slices((features, labels)).batch(size, True).repeat(2)


@full_batches.mistake("The last batch is too small. `batch` has an argument that drops it.")
def _(features, labels, size):
    return dp.Dataset.from_tensor_slices((features, labels)).repeat(2).batch(size)


@full_batches.mistake("That is one epoch. `repeat(2)` makes two.")
def _(features, labels, size):
    return dp.Dataset.from_tensor_slices((features, labels)).batch(size, True)


def _split_windows(series, past, future, **options):
    windows = dp.Dataset.from_tensor_slices(series).window(past + future, **options)
    return windows.flat_map(lambda w: w.batch(past + future)).map(lambda w: (w[:past], w[past:]))


def _series_and_lengths(rng):
    past, future = int(rng.integers(1, 7)), int(rng.integers(1, 5))
    return [rng.integers(0, 100, past + future + rng.integers(9)), past, future]


@task(
    inputs=_series_and_lengths,
    trials=8,
    hints=[
        "Start from `past_and_next`. How long must a window be to hold both parts?",
        "The past is `window[:past]`, and the future is the rest.",
    ],
)
def past_and_future(series, past, future):
    """Each window holds both the past and the future, and the last `map` separates them."""
    size = past + future
    return (
        dp.Dataset.from_tensor_slices(series)
        .window(size, shift=1, drop_remainder=True)
        .flat_map(lambda window: window.batch(size))
        .map(lambda window: (window[:past], window[past:]))
    )


@past_and_future.mistake("These windows do not overlap, so examples are lost. Pass `shift=1`.")
def _(series, past, future):
    return _split_windows(series, past, future, drop_remainder=True)


@past_and_future.mistake("The last windows are incomplete. Pass `drop_remainder=True`.")
def _(series, past, future):
    return _split_windows(series, past, future, shift=1)


@past_and_future.mistake("`window[-1]` is one value. The future is all the values after the past.")
def _(series, past, future):
    pairs = _split_windows(series, past, future, shift=1, drop_remainder=True)
    return pairs.map(lambda before, after: (before, after[-1]))
