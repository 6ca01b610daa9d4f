"""A function sees the values that names had when the dataset method was called."""

# ruff: noqa: B023

import functools
from types import SimpleNamespace

import numpy as np

OFFSET = 0


def _shifted(x):
    return x + OFFSET


def _shifted_twice(x):
    return _shifted(_shifted(x))


class _Shifter:
    def __init__(self):
        self.scale = 1

    def shifted(self, x):
        return x + OFFSET

    def __call__(self, x):
        return self.shifted(x) * self.scale


def _for_each_offset(build):
    global OFFSET
    datasets = []
    for offset in (10, 20, 30):
        OFFSET = offset
        datasets.append(build())
    return datasets


def folds_made_in_a_comprehension(tf):
    numbers = tf.data.Dataset.range(9)
    return [numbers.filter(lambda v: v % 3 == k) for k in range(3)]


def one_label_for_each_file(tf):
    def labelled(line, label):
        return line, tf.cast(label, tf.int64)

    datasets = []
    for i in range(3):
        tf.io.write_file(f"{i}.txt", f"line of {i}\n")
        datasets.append(tf.data.TextLineDataset(f"{i}.txt").map(lambda line: labelled(line, i)))
    return datasets


def every_method_that_takes_a_function(tf):
    Dataset, datasets = tf.data.Dataset, []
    for k in (2, 3):
        datasets += [
            Dataset.range(5).take_while(lambda x: x < k),
            Dataset.range(2).flat_map(lambda x: Dataset.from_tensors(x).repeat(k)),
            Dataset.range(2).interleave(lambda x: Dataset.range(2).map(lambda y: x + y * k), 2),
            Dataset.range(3).map(
                map_func=lambda x: [x * n for n in range(k)], num_parallel_calls=2
            ),
            Dataset.range(3).apply(lambda inner: inner.map(lambda x: x * k)),
        ]
    return datasets


def global_name_through_helpers(tf):
    numbers = tf.data.Dataset.range(2)
    table = {"twice": _shifted_twice}
    return [
        _for_each_offset(lambda: numbers.map(function))
        for function in (
            _shifted_twice,
            lambda x: _shifted_twice(x),
            functools.partial(_shifted),
            lambda x, helper=_shifted: helper(x),
            lambda x: table["twice"](x),
            _Shifter(),
            _Shifter().shifted,
        )
    ]


def helper_made_by_tf_function(tf):
    return _for_each_offset(lambda: tf.data.Dataset.range(2).map(tf.function(_shifted)))


def own_keras_layer(tf):
    class Shift(tf.keras.layers.Layer):
        def call(self, inputs):
            return inputs + OFFSET

    return _for_each_offset(lambda: tf.data.Dataset.range(2).batch(2).map(Shift()))


def lambda_layer(tf):
    layer = tf.keras.layers.Lambda(_shifted)
    chain = tf.keras.Sequential([tf.keras.layers.Lambda(_shifted)])
    numbers = tf.data.Dataset.range(2).batch(2)
    return [_for_each_offset(lambda: numbers.map(each)) for each in (layer, chain)]


def helper_that_is_defined_again(tf):
    datasets = []
    for k in (2, 3):

        def scaled(x, factor=k):
            return x * factor

        datasets.append(tf.data.Dataset.range(3).map(lambda x: scaled(x)))
    return datasets


def helper_that_calls_itself(tf):
    def power(x, n):
        return x * power(x, n - 1) if n else k

    datasets = []
    for k in (2, 3):  # noqa: B007
        datasets.append(tf.data.Dataset.range(3).map(lambda x: power(x, 2)))
    return datasets


def settings_that_are_changed_in_place(tf):
    config, options, shifter = {"k": [0]}, SimpleNamespace(k=0), _Shifter()
    weights, datasets = np.zeros(1, np.int64), []
    for k in (2, 3):
        config["k"][0] = options.k = weights[0] = shifter.scale = k
        datasets.append(
            tf.data.Dataset.range(2).map(
                lambda x: (x + config["k"][0], x + options.k, x + weights, x * shifter.scale)
            )
        )
    return datasets


def name_of_the_dataset_itself_is_rebound(tf):
    numbers = tf.data.Dataset.range(2)
    numbers = numbers.flat_map(lambda x: numbers)
    return numbers


def python_functions_stay_live(tf):
    numbers, datasets = tf.data.Dataset.range(2), []
    for k in (2, 3):

        @tf.py_function(Tout=tf.int64)
        def decorated(x):
            return x + k

        datasets += [
            numbers.map(lambda x: (x + k, tf.py_function(lambda v: v + k, [x], tf.int64))),
            numbers.map(lambda x: tf.numpy_function(lambda v: v + k, [x], tf.int64)),
            numbers.map(lambda x: decorated(x) * k),
        ]
    return datasets


def python_functions_read_live_globals(tf):
    numbers, shifter = tf.data.Dataset.range(2), _Shifter()
    return [
        _for_each_offset(lambda: numbers.map(function))
        for function in (
            lambda x: (_shifted(x), tf.py_function(_shifted, [x], tf.int64)),
            lambda x: tf.py_function(lambda v: _shifted(v), [x], tf.int64),
            lambda x: tf.py_function(functools.partial(_shifted), [x], tf.int64),
            lambda x: tf.py_function(shifter.shifted, [x], tf.int64),
            lambda x: tf.py_function(shifter, [x], tf.int64),
        )
    ]


def generators_stay_live(tf):
    Dataset, datasets = tf.data.Dataset, []
    spec = tf.TensorSpec([], tf.int64)
    for k in (2, 3):
        datasets += [
            Dataset.from_generator(lambda: range(k), output_signature=spec),
            Dataset.range(1).flat_map(
                lambda _: Dataset.from_generator(lambda: range(k), output_signature=spec)
            ),
        ]
    return datasets


def variables_stay_live(tf):
    offset = tf.Variable(1, dtype=tf.int64)
    dataset = tf.data.Dataset.range(2).map(lambda x: x + offset)
    offset.assign(5)
    return dataset
