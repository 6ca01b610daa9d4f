"""Dataset methods that keep state, regroup, choose or store."""

import numpy as np


def scan_keeps_a_nested_state(tf):
    def step(state, x):
        return (state[0] + x, state[1] * 2), {"before": state[0], "power": state[1]}

    totals = tf.data.Dataset.range(5).scan((np.int64(0), 1.0), step)
    return totals, totals, totals.cardinality()


def scan_of_pairs_gets_each_pair_as_one_argument(tf):
    pairs = tf.data.Dataset.from_tensor_slices(([1, 2, 3], [4, 5, 6]))
    return pairs.scan(0, lambda total, pair: (total + pair[0] * pair[1], total))


def unique_numbers_and_text(tf):
    slices = tf.data.Dataset.from_tensor_slices
    numbers = slices([3, 1, 3, 2, 1]).unique()
    return numbers, slices(["b", "a", "b", ""]).unique(), numbers.cardinality()


def unique_floats_raises(tf):
    return list(tf.data.Dataset.from_tensor_slices([0.5]).unique())


def rebatch_to_one_size_or_a_cycle(tf):
    batches = tf.data.Dataset.range(11).batch(4)
    sizes = [(3, False), (3, True), (6, False), ([2, 1, 4], False), ([2, 1, 4], True)]
    return [batches.rebatch(size, drop) for size, drop in sizes]


def rebatch_of_pairs(tf):
    pairs = tf.data.Dataset.from_tensor_slices(({"x": np.eye(5)}, list("abcde")))
    return pairs.batch(2).rebatch(3), pairs.batch(2).rebatch(3).cardinality()


def rebatch_of_single_values_raises(tf):
    return list(tf.data.Dataset.range(4).rebatch(2))


def group_by_window_gives_leftovers_in_order_of_key(tf):
    numbers = tf.data.Dataset.range(20, 3, -1)
    return numbers.group_by_window(lambda x: x % 3 - 1, lambda key, rows: rows.batch(9), 4)


def group_by_window_with_a_size_for_each_key(tf):
    pairs = tf.data.Dataset.range(9).map(lambda x: (x, x * x))
    return pairs.group_by_window(
        lambda x, y: x % 2,
        lambda key, rows: rows.map(lambda x, y: y + 100 * key).batch(9),
        window_size_func=lambda key: key + 2,
    )


def group_by_window_without_a_size_raises(tf):
    return tf.data.Dataset.range(3).group_by_window(lambda x: x, lambda key, rows: rows)


def choose_from_datasets_stops_or_skips(tf):
    dataset = tf.data.Dataset
    parts, choices = [dataset.range(2), dataset.range(10, 15)], dataset.range(2).repeat()
    choose = dataset.choose_from_datasets
    return choose(parts, choices), choose(parts, choices, False), choose(parts, choices.take(3))


def choose_from_datasets_out_of_range_raises(tf):
    dataset = tf.data.Dataset
    return list(dataset.choose_from_datasets([dataset.range(3)] * 2, dataset.range(3)))


def counter_counts_without_end(tf):
    dataset, old = tf.data.Dataset, tf.data.experimental.Counter
    counters = [
        dataset.counter(),
        dataset.counter(5, -2, tf.int32),
        old(2, 3),
        dataset.counter(1, 0),
    ]
    return [each.take(4) for each in counters], counters[0].cardinality()


def ragged_batch_joins_what_varies(tf):
    rows = tf.data.Dataset.range(5).map(lambda x: (tf.range(x), x))
    return rows.ragged_batch(2), rows.ragged_batch(2, drop_remainder=True)


def ragged_batch_keeps_a_known_shape_dense(tf):
    return tf.data.Dataset.from_tensor_slices(np.eye(3)).ragged_batch(2)


def ragged_batch_of_rows_with_columns(tf):
    return tf.data.Dataset.range(1, 4).map(lambda x: tf.ones([x, 2])).ragged_batch(3)


def rejection_resample_reaches_the_target(tf):
    labels = tf.data.Dataset.from_tensor_slices([0] * 9 + [1]).repeat()
    found = []
    for initial in ([0.9, 0.1], None):
        pairs = labels.rejection_resample(lambda x: x, [0.4, 0.6], initial, seed=1)
        classes, elements = next(iter(pairs.skip(100).batch(3000)))
        share = float(np.mean(classes.numpy()))
        found += [abs(share - 0.6) < 0.05, np.array_equal(classes, elements), classes.dtype.name]
    return found


def save_and_load(tf):
    tf.data.Dataset.range(9).save("saved")
    rows = tf.data.Dataset.from_tensor_slices(({"x": np.eye(3)}, list("abc"))).batch(2)
    rows.save("saved")
    loaded = tf.data.Dataset.load("saved")
    return loaded, loaded.cardinality(), loaded.element_spec[0]["x"].shape.as_list()


def load_of_nothing_raises(tf):
    return list(tf.data.Dataset.load("missing"))


def snapshot_is_read_in_later_passes(tf):
    calls = []

    def noted(x):
        calls.append(x)
        return x

    numbers = tf.data.Dataset.range(4).map(lambda x: tf.numpy_function(noted, [x], tf.int64))
    stored = numbers.snapshot("snapshots")
    return [[int(x) for x in stored] for _ in range(2)], len(calls)


def snapshots_of_two_pipelines_share_a_folder(tf):
    numbers = tf.data.Dataset.range(4)
    pipelines = [numbers, numbers.map(lambda x: x + 1), numbers.map(lambda x: x + 2)]
    return [[int(x) for x in each.snapshot("snapshots")] for each in pipelines]
