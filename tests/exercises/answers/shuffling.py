import numpy as np

import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices


def permutations(values, batch_size, epochs):
    stream = np.concatenate([np.random.permutation(values) for _ in range(epochs)])
    return slices(stream).batch(batch_size)


def shuffled_positions(values, batch_size, epochs):
    positions = dp.Dataset.range(len(values)).shuffle(2 * len(values), seed=3)
    return positions.repeat(epochs).batch(batch_size).map(lambda batch: values[batch])


def with_buffer(size, **options):
    return lambda values, batch_size, epochs: (
        slices(values).shuffle(size or len(values), **options).repeat(epochs).batch(batch_size)
    )


def permuted_once(values, batch_size, epochs):
    return with_buffer(1000)(np.random.permutation(values), batch_size, epochs)


def at_least_20_000(values, batch_size, epochs):
    return with_buffer(max(len(values), 20_000))(values, batch_size, epochs)


def by_mask(dataset, test_size):
    is_test = np.random.permutation(len(dataset)) < test_size
    train = dataset.enumerate().filter(lambda i, x: not is_test[i]).map(lambda i, x: x)
    test = dataset.enumerate().filter(lambda i, x: is_test[i]).map(lambda i, x: x)
    return train.shuffle(len(dataset)), test


def last_part_for_testing(dataset, test_size):
    fixed = slices(list(dataset.shuffle(len(dataset))))
    count = len(dataset) - test_size
    return fixed.take(count).shuffle(count), fixed.skip(count)


def fixed_buffer_for_training(dataset, test_size):
    fixed = dataset.shuffle(len(dataset), reshuffle_each_iteration=False)
    return fixed.skip(test_size).shuffle(20_000), fixed.take(test_size)


def through_a_cache(dataset, test_size):
    f = dataset.shuffle(len(dataset)).cache()
    return f.skip(test_size).shuffle(len(dataset)), f.take(test_size)


def split_with_buffer(size):
    def split(dataset, test_size):
        fixed = dataset.shuffle(size, reshuffle_each_iteration=False)
        return fixed.skip(test_size).shuffle(len(dataset)), fixed.take(test_size)

    return split


def classes(payments):
    return payments.filter(lambda _, fraud: fraud), payments.filter(lambda _, fraud: not fraud)


def in_turn(payments):
    pairs = dp.Dataset.zip(*[each.cache().repeat() for each in classes(payments)])
    return pairs.flat_map(lambda a, b: slices(([a[0], b[0]], [a[1], b[1]])))


def shuffled_classes(payments):
    return dp.Dataset.sample_from_datasets([c.shuffle(100).repeat() for c in classes(payments)])


def repeated_often(payments):
    parts = [payments.filter(lambda _, fraud, kind=kind: fraud == kind) for kind in (False, True)]
    return dp.Dataset.sample_from_datasets([part.repeat(10_000) for part in parts])


def by_rejection(payments):
    resampled = payments.repeat().rejection_resample(lambda _, fraud: np.int32(fraud), [0.5, 0.5])
    return resampled.map(lambda kind, payment: payment)


def undersampled(payments):
    frauds, honest = classes(payments)
    return frauds.concatenate(honest.take(len(list(frauds)))).cache().repeat()


RIGHT = {
    "training_batches": [permutations, shuffled_positions, at_least_20_000],
    "leak_free_split": [by_mask, last_part_for_testing, fixed_buffer_for_training],
    "half_frauds": [in_turn, shuffled_classes, by_rejection],
}
WRONG = {
    "training_batches": [
        lambda values, size, epochs: permutations(np.arange(len(values)), size, epochs),
        lambda values, size, epochs: permutations(values, size, 5),
        (with_buffer(100), "buffer of"),
        (with_buffer(10_000), "buffer of"),
        (with_buffer(12_000), "fixed size"),
        (with_buffer(100_000), "fixed size"),
        (with_buffer(1_000_000), "fixed size"),
        (with_buffer(None, reshuffle_each_iteration=False), "completely new order"),
        (permuted_once, "completely new order"),
    ],
    "leak_free_split": [
        (through_a_cache, "read first"),
        (split_with_buffer(1000), "random sample"),
        (split_with_buffer(10_000), "random sample"),
        (split_with_buffer(12_000), "fixed size"),
        (split_with_buffer(100_000), "fixed size"),
        (split_with_buffer(1_000_000), "fixed size"),
        lambda dataset, test_size: by_mask(dp.Dataset.range(len(dataset)), test_size),
    ],
    "half_frauds": [
        (lambda payments: in_turn(payments).take(1000), "ends"),
        (lambda payments: shuffled_classes(payments).take(1_000_000), "ends"),
        (repeated_often, "ends"),
        (undersampled, "every payment is used"),
        (lambda payments: payments.repeat(), "too few"),
        lambda payments: payments.repeat().map(lambda amount, _: (amount, np.random.rand() < 0.5)),
    ],
}
_NEW_ORDER = "After the perfect first shuffle, the task asks only for a new training order."
_SAME_STREAM = "Filtering and then repeating gives the same stream as the opposite order."
EQUIVALENT = {
    "leak_free_split": {
        "len(dataset) -> min(len(dataset), 10) #2": _NEW_ORDER,
        "len(dataset) -> min(len(dataset), 1000) #2": _NEW_ORDER,
    },
    "half_frauds": {
        "swap .filter .repeat": _SAME_STREAM,
        "swap .filter .repeat #2": _SAME_STREAM,
        "swap repeat() and repeat()": "The two classes have equal weights.",
    },
}
