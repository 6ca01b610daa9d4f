"""The exercises of `02_shuffling`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task, value


@value(hints=["Which numbers are in the buffer at the first pick? They start at 0."])
def largest_first():
    """At the first pick the buffer holds the first hundred numbers, 0 to 99."""
    return 99


@largest_first.mistake("Nearly. The buffer holds 100 numbers, and the first of them is 0.")
def _():
    return 100


@largest_first.mistake("That would need a buffer of 1,000. At the first pick, 999 is still unread.")
def _():
    return 999


def _facts_of_training(answer, values, batch_size, epochs):
    batches = elements(answer(values, batch_size, epochs))
    if not batches or any(np.ndim(batch) != 1 for batch in batches):
        raise Wrong("Each element should be one batch of values.", actual=batches[:3])
    stream = np.concatenate(batches)
    if len(stream) != epochs * len(values):
        raise Wrong(
            "The number of values is wrong.", expected=epochs * len(values), actual=len(stream)
        )
    orders = stream.reshape(epochs, -1)
    return {
        "only the last batch may be short": all(len(each) == batch_size for each in batches[:-1]),
        "each epoch has every value once": bool((np.sort(orders) == values).all()),
        "each epoch has a new order": len(np.unique(orders, axis=0)) == epochs,
        "the last values can come first": bool(orders[:, :50].max() >= values[-40]),
        "neighbours are parted": bool((np.diff(orders) == 1).mean() < 0.2),
    }


@task(
    inputs=lambda rng: [np.arange(rng.integers(150, 200) * 8 + 1), int(rng.choice([16, 32])), 5],
    observe=_facts_of_training,
    hints=["Only a buffer of `len(values)` mixes perfectly.", "Shuffle, then repeat, then batch."],
)
def training_batches(values, batch_size, epochs):
    """Shuffling first keeps the epochs apart, and batching last gives new batches every time."""
    dataset = dp.Dataset.from_tensor_slices(values)
    return dataset.shuffle(len(values)).repeat(epochs).batch(batch_size)


@training_batches.mistake("The epochs blur into each other. Shuffle before you repeat.")
def _(values, batch_size, epochs):
    return dp.Dataset.from_tensor_slices(values).repeat(epochs).shuffle(9999).batch(batch_size)


@training_batches.mistake("Whole batches move, but keep their members. Shuffle before you batch.")
def _(values, batch_size, epochs):
    return dp.Dataset.from_tensor_slices(values).batch(batch_size).shuffle(9999).repeat(epochs)


@training_batches.mistake("The buffer is too small to mix everything. Make it `len(values)`.")
def _(values, batch_size, epochs):
    return dp.Dataset.from_tensor_slices(values).shuffle(100).repeat(epochs).batch(batch_size)


@training_batches.mistake("Every epoch ends with a short batch. Repeat before you batch.")
def _(values, batch_size, epochs):
    return dp.Dataset.from_tensor_slices(values).shuffle(9999).batch(batch_size).repeat(epochs)


def _facts_of_split(answer, length, test_size):
    parts = answer(dp.Dataset.range(length), test_size)
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise Wrong("Return two datasets: `return train, test`.", actual=parts)
    trains, tests = ([elements(part) for _ in range(3)] for part in parts)
    trained, tested = set(np.ravel(trains)), set(np.ravel(tests))
    return {
        "sizes of train and test": (len(trains[0]), len(tests[0])),
        "no test element is ever trained on": not trained & tested,
        "every element is used": len(trained | tested) == length,
        "the test set comes from all over": bool(np.ptp(tests[0]) > length / 2),
        "train has a new order each epoch": trains[0] != trains[1],
    }


@task(
    inputs=lambda rng: [int(rng.integers(200, 300)), int(rng.integers(30, 50))],
    observe=_facts_of_split,
    hints=[
        "You need two shuffles: one that decides the split, and one for training.",
        "The first must give the same order on every pass. The second comes after `skip`.",
    ],
)
def leak_free_split(dataset, test_size):
    """One fixed shuffle decides who goes where. A second one reorders the training part alone."""
    fixed = dataset.shuffle(len(dataset), seed=0, reshuffle_each_iteration=False)
    return fixed.skip(test_size).shuffle(len(dataset)), fixed.take(test_size)


@leak_free_split.mistake(
    "Test elements leak into training, because `take` and `skip` each see another order. "
    "A seed does not prevent that; `reshuffle_each_iteration=False` does."
)
def _(dataset, test_size):
    shuffled = dataset.shuffle(len(dataset), seed=0)
    return shuffled.skip(test_size), shuffled.take(test_size)


@leak_free_split.mistake("Nothing leaks. Now shuffle the training part again, after `skip`.")
def _(dataset, test_size):
    fixed = dataset.shuffle(len(dataset), reshuffle_each_iteration=False)
    return fixed.skip(test_size), fixed.take(test_size)


@leak_free_split.mistake(
    "The test set comes only from the start of the sorted data. "
    "Shuffle before you split, with a buffer of `len(dataset)`."
)
def _(dataset, test_size):
    return dataset.skip(test_size).shuffle(len(dataset)), dataset.take(test_size)


@leak_free_split.mistake("The two parts have changed places. Return `train, test`.")
def _(dataset, test_size):
    fixed = dataset.shuffle(len(dataset), reshuffle_each_iteration=False)
    return fixed.take(test_size), fixed.skip(test_size).shuffle(len(dataset))


def _facts_of_sampling(answer, is_fraud):
    sampled = answer(dp.Dataset.from_tensor_slices((np.arange(len(is_fraud)), is_fraud)))
    drawn = elements(sampled.take(800) if hasattr(sampled, "take") else sampled)
    if len(drawn) < 800:
        raise Wrong("The dataset ends. Repeat both parts, so that neither runs out.")
    if not isinstance(drawn[0], tuple) or len(drawn[0]) != 2:
        raise Wrong("Each element should be an `(amount, is_fraud)` pair.", actual=drawn[0])
    amounts, flags = np.transpose(drawn)
    return {
        "share of frauds": ["too few", "about half", "too many"][
            np.digitize(flags.mean(), [0.4, 0.6])
        ],
        "the pairs are the real ones": bool((is_fraud[amounts] == flags).all()),
        "most payments take part": len(set(amounts)) > 0.8 * len(is_fraud),
    }


def _by_class(payments):
    return [payments.filter(lambda _, fraud: fraud), payments.filter(lambda _, fraud: not fraud)]


@task(
    inputs=lambda rng: [rng.permutation(100) < rng.integers(3, 9)],
    observe=_facts_of_sampling,
    hints=[
        "Make one dataset for each class, with `filter`.",
        "Repeat each without end, and give both to `dp.Dataset.sample_from_datasets`.",
    ],
)
def half_frauds(payments):
    """Each class becomes an endless stream, and every draw tosses a coin between the two."""
    frauds = payments.filter(lambda amount, is_fraud: is_fraud)
    honest = payments.filter(lambda amount, is_fraud: not is_fraud)
    return dp.Dataset.sample_from_datasets([frauds.repeat(), honest.repeat()], [0.5, 0.5])


@half_frauds.mistake(
    "Too few frauds come out. Give the two classes equal weights, "
    "and repeat each *before* you sample from them, or the frauds run out early."
)
def _(payments):
    return dp.Dataset.sample_from_datasets(_by_class(payments)).repeat()
