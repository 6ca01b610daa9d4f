"""The exercises of `01_chaining`."""

import datapipe_lib as dp
from datapipe_lib.exercises import task, value
from datapipe_lib.exercises.observers import any_integer_dtype


@value(hints=["Write down the batches of one epoch first. `repeat` then gives those again."])
def batches_in_two_epochs():
    """One epoch is `[0 1 2] [3 4 5] [6 7 8] [9]`, and `repeat` gives those four twice."""
    return 8


@batches_in_two_epochs.mistake("That is `repeat(2).batch(3)`. Here each epoch is batched alone.")
def _():
    return 7


@batches_in_two_epochs.mistake("The short batch `[9]` counts too, in both epochs.")
def _():
    return 6


@task(
    inputs=lambda rng: [int(rng.integers(10, 40))],
    observe=any_integer_dtype,
    hints=[
        "Start from `dp.Dataset.range(n)`. One stage chooses numbers, and another changes them.",
        "A multiple of 3 has `x % 3 == 0`.",
    ],
)
def squares_of_multiples(n):
    """`filter` chooses and `map` changes. Filtering first saves squaring what would be dropped."""
    return dp.Dataset.range(n).filter(lambda x: x % 3 == 0).map(lambda x: x * x)


@squares_of_multiples.mistake("`filter` *keeps* the elements for which its function is true.")
def _(n):
    return dp.Dataset.range(n).filter(lambda x: x % 3 != 0).map(lambda x: x * x)


@squares_of_multiples.mistake(
    "These are the numbers as they came. Each method returns a *new* dataset, so chain the calls."
)
def _(n):
    return dp.Dataset.range(n)


@squares_of_multiples.mistake("These are the right numbers. Now square them, with `map`.")
def _(n):
    return dp.Dataset.range(n).filter(lambda x: x % 3 == 0)


@squares_of_multiples.mistake("The numbers should be *below* `n`, as those of `range(n)` are.")
def _(n):
    return dp.Dataset.range(n + 1).filter(lambda x: x % 3 == 0).map(lambda x: x * x)


def _examples_and_size(rng):
    size = int(rng.integers(5, 8))
    count = 3 * size - 1  # two epochs then fill one more batch together than apart
    return [rng.integers(0, 10, (count, 2)), rng.integers(0, 2, count), size]


@task(
    inputs=_examples_and_size,
    hints=[
        "Pass the tuple `(features, labels)` to `from_tensor_slices`.",
        "`drop_remainder=True` drops a short batch. In which order of stages is there just one?",
    ],
)
def full_batches(features, labels, size):
    """With `repeat` first, one epoch's leftovers start the next batch. Only the end is cut."""
    examples = dp.Dataset.from_tensor_slices((features, labels))
    return examples.repeat(2).batch(size, drop_remainder=True)


@full_batches.mistake("This drops the same examples from both epochs. Repeat before you batch.")
def _(features, labels, size):
    return dp.Dataset.from_tensor_slices((features, labels)).batch(size, True).repeat(2)


@full_batches.mistake("The last batch is short. `batch` has an argument that drops it.")
def _(features, labels, size):
    return dp.Dataset.from_tensor_slices((features, labels)).repeat(2).batch(size)


@full_batches.mistake("That is one epoch. `repeat(2)` makes two.")
def _(features, labels, size):
    return dp.Dataset.from_tensor_slices((features, labels)).batch(size, True)


def _split_windows(series, past, future, **options):
    windows = dp.Dataset.from_tensor_slices(series).window(past + future, **options)
    return windows.flat_map(lambda w: w.batch(past + future)).map(lambda w: (w[:past], w[past:]))


@task(
    inputs=lambda rng: [rng.integers(0, 100, 14), int(rng.integers(3, 6)), int(rng.integers(2, 4))],
    hints=[
        "Start from `past_and_next`. How long must a window be to hold both parts?",
        "The past is `window[:past]`, and the future is the rest.",
    ],
)
def past_and_future(series, past, future):
    """Each window holds the past and the future together, and the last `map` cuts it in two."""
    size = past + future
    return (
        dp.Dataset.from_tensor_slices(series)
        .window(size, shift=1, drop_remainder=True)
        .flat_map(lambda window: window.batch(size))
        .map(lambda window: (window[:past], window[past:]))
    )


@past_and_future.mistake("These windows don't overlap, so most examples are lost. Pass `shift=1`.")
def _(series, past, future):
    return _split_windows(series, past, future, drop_remainder=True)


@past_and_future.mistake("The last windows run off the end. Pass `drop_remainder=True`.")
def _(series, past, future):
    return _split_windows(series, past, future, shift=1)


@past_and_future.mistake("`window[-1]` is one value. The future is all that follows the past.")
def _(series, past, future):
    pairs = _split_windows(series, past, future, shift=1, drop_remainder=True)
    return pairs.map(lambda before, after: (before, after[-1]))
