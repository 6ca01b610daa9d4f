"""The exercises of `02_shuffling`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.dataset import effects
from datapipe_lib.exercises import Wrong, elements, task, value
from datapipe_lib.exercises.results import is_dataset
from datapipe_lib.insight.shuffle_quality import most_places_early, order_correlation


@value(hints=["Which numbers are in the buffer when the first one is chosen? They start at 0."])
def largest_first():
    """When the first output is chosen, the buffer holds the first hundred numbers, 0 to 99."""
    return 99


@largest_first.mistake("Almost. The buffer holds 100 numbers, and the first of them is 0.")
def _():
    return 100


@largest_first.mistake("That needs a buffer of 1,000. At the start, 999 has not been read yet.")
def _():
    return 999


def _is_perfect_shuffle(order):
    """Judge an order of over 10,000 positions. A perfect shuffle almost never fails."""
    return bool(
        most_places_early(order) > 0.94 * len(order) and abs(order_correlation(order)) < 0.06
    )


def _longer_than_fixed_buffers(*datasets):
    """Give numbers that do not fit the largest shuffle buffer of datasets with a few elements.

    The trials are long enough for buffers of up to 10,000. Above a million, reading is too slow.
    In both cases the result is `None`.
    """
    stages = [stage for each in datasets if hasattr(each, "stage") for stage in each.stage.walk()]
    sizes = [each.effect.buffer_size for each in stages if isinstance(each.effect, effects.Shuffle)]
    fixed = [size for size in sizes if size and 10_000 < size <= 1_000_000]
    return np.arange(max(fixed) * 5 // 4) if fixed else None


def _require_last_numbers(sample, numbers):
    """Refuse a sample of 1,000 shuffled numbers that has none from their end."""
    if np.max(elements(sample)) < 0.95 * len(numbers):
        raise Wrong(
            f"With {len(numbers):,} elements, the last ones have no chance to come first. "
            "A buffer of a fixed size is too small for some data. Use the length of the data."
        )


def _epochs_of(answer, values, batch_size, epochs):
    """Return a row of values for each epoch, and whether the batches have the right sizes."""
    batches = elements(answer(values, batch_size, epochs))
    if not batches or any(np.ndim(batch) != 1 for batch in batches):
        raise Wrong("Each element must be one batch of values. Add a `batch` stage, only once.")
    stream = np.concatenate(batches)
    if len(stream) != epochs * len(values):
        raise Wrong(
            "The number of values is wrong.", expected=epochs * len(values), actual=len(stream)
        )
    *sizes, last = map(len, batches)
    return stream.reshape(epochs, -1), set(sizes) <= {batch_size} and last <= batch_size


def _facts_of_training(answer, values, batch_size, epochs):
    _, small_sizes = _epochs_of(answer, values[:9], 4, 1)
    rows, sizes = _epochs_of(answer, values, batch_size, epochs)
    if not np.isin(rows, values).all():
        raise Wrong("The batches hold numbers that are not in `values`.")
    if (many := _longer_than_fixed_buffers(answer(values[:9], 4, 1))) is not None:
        _require_last_numbers(answer(many, 100, 1).take(10), many)
    orders = np.searchsorted(values, rows)
    second_against_first = np.argsort(orders[0])[orders[1]]
    return {
        "each batch but the last has batch_size values": small_sizes and sizes,
        "each epoch has every value once": bool((np.sort(rows) == values).all()),
        "consecutive values are separated": bool((np.diff(orders) == 1).mean() < 0.01),
        "each epoch is perfectly shuffled": all(map(_is_perfect_shuffle, orders)),
        "each epoch has a completely new order": _is_perfect_shuffle(second_against_first),
    }


def _sorted_values(rng):
    # There are more values than the usual fixed buffer sizes, 1,000 and 10,000, can hold.
    values = np.cumsum(rng.integers(1, 4, 2 * rng.integers(6000, 6500) + 1))
    return [values, 2 * int(rng.integers(10, 50)), int(rng.integers(2, 4))]


@task(
    inputs=_sorted_values,
    observe=_facts_of_training,
    trials=2,
    seconds=15,
    hints=[
        "A perfect shuffle needs a buffer of `len(values)`.",
        "Shuffle, then repeat, then batch.",
    ],
)
def training_batches(values, batch_size, epochs):
    """`shuffle` before `repeat` keeps the epochs separate. `batch` comes last, so each epoch
    has different batches."""
    dataset = dp.Dataset.from_tensor_slices(values)
    return dataset.shuffle(len(values)).repeat(epochs).batch(batch_size)


@training_batches.mistake("The epochs are mixed with each other. Shuffle before you repeat.")
def _(values, batch_size, epochs):
    dataset = dp.Dataset.from_tensor_slices(values)
    return dataset.repeat(epochs).shuffle(len(values)).batch(batch_size)


@training_batches.mistake("Each batch always holds the same values. Shuffle before you batch.")
def _(values, batch_size, epochs):
    dataset = dp.Dataset.from_tensor_slices(values)
    return dataset.batch(batch_size).shuffle(len(values)).repeat(epochs)


def _with_buffer(size):
    return lambda values, batch_size, epochs: (
        dp.Dataset.from_tensor_slices(values).shuffle(size).repeat(epochs).batch(batch_size)
    )


_TOO_SMALL = "The order is only partly random. A perfect shuffle needs a buffer of `len(values)`."
for _size in (10, 1000, 10_000):
    training_batches.mistake(_TOO_SMALL)(_with_buffer(_size))


@training_batches.mistake("Every epoch ends with a smaller batch. Repeat before you batch.")
def _(values, batch_size, epochs):
    dataset = dp.Dataset.from_tensor_slices(values)
    return dataset.shuffle(len(values)).batch(batch_size).repeat(epochs)


def _passes_over_parts(answer, numbers, test_size, order):
    """Split the numbers, read part 0 (train) and part 1 (test) in this order, and return both."""
    parts = answer(dp.Dataset.from_tensor_slices(numbers), test_size)
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise Wrong("Return two datasets: `return train, test`.")
    passes = [], []
    for part in order:
        passes[part].append(np.array(elements(parts[part], limit=len(numbers))))
        if passes[part][-1].ndim != 1:
            raise Wrong("Both parts must give the elements of `dataset`, one at a time.")
    return passes


def _is_random_sample(positions, length):
    """Judge a sample of over 300 positions. A random one almost never fails."""
    shares = np.sort(positions) / length
    is_even = np.abs(shares - np.linspace(0, 1, len(shares))).max() < 0.15
    is_irregular = len(set(np.diff(np.sort(positions)))) > 10
    return bool(is_even and is_irregular and shares[0] < 0.05 and shares[-1] > 0.95)


def _are_separate(trains, tests):
    return not np.isin(np.concatenate(tests), np.concatenate(trains)).any()


def _facts_of_split(answer, numbers, test_size):
    # Some splits leak only when the test part is read first, so each order gets a new split.
    test_first = _passes_over_parts(answer, numbers, test_size, [1, 0])
    trains, tests = _passes_over_parts(answer, numbers, test_size, [0, 1, 0, 1])
    if (many := _longer_than_fixed_buffers(*answer(dp.Dataset.range(9), 4))) is not None:
        _, test = answer(dp.Dataset.from_tensor_slices(many), 1000)
        _require_last_numbers(test.take(1000), many)
    return {
        "sizes of train and test": (len(trains[0]), len(tests[0])),
        "they share no element, in two epochs": _are_separate(trains, tests),
        "they share no element when test is read first": _are_separate(*test_first),
        "every element is used": np.array_equal(np.union1d(trains[0], tests[0]), numbers),
        "the test set is a random sample of all the data": _is_random_sample(
            tests[0] - numbers[0], len(numbers)
        ),
        "the training set has a new order in each epoch": not np.array_equal(*trains),
    }


@task(
    inputs=lambda rng: [np.arange(rng.integers(100), 12_000), int(rng.integers(300, 600))],
    observe=_facts_of_split,
    trials=2,
    seconds=15,
    hints=[
        "You need two shuffles: one that decides the split, and one for training.",
        "The first must give the same order in every pass. The second comes after `skip`.",
    ],
)
def leak_free_split(dataset, test_size):
    """One fixed shuffle decides the split. A second shuffle changes only the training order."""
    fixed = dataset.shuffle(len(dataset), seed=0, reshuffle_each_iteration=False)
    return fixed.skip(test_size).shuffle(len(dataset)), fixed.take(test_size)


@leak_free_split.mistake(
    "Test elements are also in the training set, because `take` and `skip` see different orders. "
    "A seed does not prevent that. Use `reshuffle_each_iteration=False`."
)
def _(dataset, test_size):
    shuffled = dataset.shuffle(len(dataset), seed=0)
    return shuffled.skip(test_size), shuffled.take(test_size)


@leak_free_split.mistake(
    "The first epoch is right, but each later epoch has a different split, so test elements get "
    "into the training set. Use `reshuffle_each_iteration=False`."
)
def _(dataset, test_size):
    first, second = (dataset.shuffle(len(dataset), seed=0) for _ in range(2))
    return first.skip(test_size), second.take(test_size)


@leak_free_split.mistake(
    "When the test set is read first, its elements are also in the training set. `cache` stores an "
    "order only after a *complete* pass, and `take` stops early. "
    "Use `reshuffle_each_iteration=False`."
)
def _(dataset, test_size):
    cached = dataset.shuffle(len(dataset)).cache()
    return cached.skip(test_size).shuffle(len(dataset)), cached.take(test_size)


@leak_free_split.mistake("The split is right. Now shuffle the training set again, after `skip`.")
def _(dataset, test_size):
    fixed = dataset.shuffle(len(dataset), reshuffle_each_iteration=False)
    return fixed.skip(test_size), fixed.take(test_size)


@leak_free_split.mistake(
    "The test set is not a random sample of all the sorted data. "
    "Shuffle before you split, with a buffer of `len(dataset)`."
)
def _(dataset, test_size):
    return dataset.skip(test_size).shuffle(len(dataset)), dataset.take(test_size)


@leak_free_split.mistake("The two parts are in the wrong order. Return `train, test`.")
def _(dataset, test_size):
    fixed = dataset.shuffle(len(dataset), reshuffle_each_iteration=False)
    return fixed.take(test_size), fixed.skip(test_size).shuffle(len(dataset))


def _can_be_endless(stage):
    """Tell a dataset that may never end from one that is only too long to read to its end."""
    runs_own_code = isinstance(stage.effect, effects.Generate | effects.Expand)
    return stage.is_endless or runs_own_code or any(map(_can_be_endless, stage.inputs))


def _draws(answer, amounts, is_fraud, count):
    """Return the first `count` pairs that the answer gives for these payments, as two columns."""
    sampled = answer(dp.Dataset.from_tensor_slices((amounts, is_fraud)))
    drawn = elements(sampled.take(count) if is_dataset(sampled) else sampled)
    if len(drawn) < count or sampled.cardinality() >= 0 or not _can_be_endless(sampled.stage):
        raise Wrong("The dataset ends. Use `repeat()` without a number, and no `take`.")
    if not isinstance(drawn[0], tuple) or np.shape(drawn[0]) != (2,):
        raise Wrong("Each element must be one `(amount, is_fraud)` pair.")
    return np.transpose(drawn)


def _in_words(flags):
    return ["too few", "about half", "too many"][np.digitize(flags.mean(), [0.4, 0.6])]


def _facts_of_sampling(answer, amounts, is_fraud):
    # With only two payments, a class that is repeated a fixed number of times is soon used up.
    _, late_flags = _draws(answer, amounts[:2], np.array([False, True]), 2600)
    drawn, flags = _draws(answer, amounts, is_fraud, 2000)
    real = set(zip(amounts, is_fraud, strict=True))
    return {
        "frauds": _in_words(flags),
        "frauds, late in a long run on two payments": _in_words(late_flags[-500:]),
        "each pair is one of the payments": set(zip(drawn, flags, strict=True)) <= real,
        "every payment is used": set(drawn) >= set(amounts),
    }


def _payments(rng):
    count = int(rng.integers(60, 90))
    return [rng.permutation(1000)[:count], rng.permutation(count) < rng.integers(4, 9)]


def _by_class(payments):
    return [payments.filter(lambda _, fraud: fraud), payments.filter(lambda _, fraud: not fraud)]


@task(
    inputs=_payments,
    trials=1,
    seconds=20,
    observe=_facts_of_sampling,
    hints=[
        "Make one dataset for each class, with `filter`.",
        "Repeat each without end, and give both to `dp.Dataset.sample_from_datasets`.",
    ],
)
def half_frauds(payments):
    """Each class becomes an endless dataset, and each element comes from either with equal
    probability."""
    frauds = payments.filter(lambda amount, is_fraud: is_fraud)
    honest = payments.filter(lambda amount, is_fraud: not is_fraud)
    return dp.Dataset.sample_from_datasets([frauds.repeat(), honest.repeat()], [0.5, 0.5])


@half_frauds.mistake(
    "There are too few frauds. Give the two classes equal weights, and repeat each class "
    "*before* you sample from them. Otherwise the frauds are soon used up."
)
def _(payments):
    return dp.Dataset.sample_from_datasets(_by_class(payments)).repeat()
