"""Lists that a function returns, ragged rows, and values that do not fit."""

import numpy as np


def map_keeps_an_inner_list_as_one_tensor(tf):
    numbers = tf.data.Dataset.range(2)
    return [
        numbers.map(lambda x: (x, [x, x], [1.0, 2.0])),
        numbers.map(lambda x: {"a": [x, x], "b": ([x], 1)}),
        numbers.map(lambda x: [[x, x], ["a", "b"], []]),
    ]


def python_numbers_in_an_inner_list_follow_the_tensor(tf):
    pairs = tf.data.Dataset.from_tensor_slices((np.arange(2), [0.5, 1.5]))
    return pairs.map(lambda n, x: ([1, n], [x, 1.0], [x, 1]))


def map_stacks_a_slice_of_csv_fields(tf):
    def parse(line):
        fields = tf.io.decode_csv(line, [0.0, 0.0, 0])
        return fields[:-1], fields[-1]

    return tf.data.Dataset.from_tensor_slices(["1,2,0", "3,4,1"]).map(parse).batch(2)


def map_with_an_inner_list_of_text_and_numbers_raises(tf):
    return tf.data.Dataset.range(2).map(lambda x: (x, [x, "a"]))


def reduce_keeps_an_inner_list_as_one_tensor(tf):
    return tf.data.Dataset.range(3).reduce({"a": [0, 0]}, lambda s, _: {"a": [s["a"][0] + 1, 0]})


def ragged_rows_are_batched_as_ragged(tf):
    rows = tf.ragged.constant([[1, 2], [], [3]])
    pairs = tf.data.Dataset.from_tensor_slices((rows, ["a", "b", "c"]))
    rebatched = pairs.batch(2).unbatch().batch(3)
    return [pairs.shuffle(3, seed=1).batch(2), pairs.batch(2, drop_remainder=True), rebatched]


def ragged_rows_batched_after_a_map_raises(tf):
    rows = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[1, 2], [3]]))
    return rows.map(lambda x: x + 1).batch(2)


def padding_integers_with_a_fraction_raises(tf):
    return tf.data.Dataset.range(1, 3).map(tf.range).padded_batch(2, padding_values=1.5)


def generator_yielding_none_raises(tf):
    return tf.data.Dataset.from_generator(lambda: iter([None]), tf.float32)


def category_encoding_gives_its_dtype(tf):
    return tf.keras.layers.CategoryEncoding(3, dtype="int32")(np.array([[1]]))


def cache_of_known_length_is_finished_by_its_last_element(tf):
    offset = tf.Variable(0, dtype=tf.int64)
    shifted = tf.data.Dataset.range(3).map(lambda x: x + offset)
    whole, zipped, part = shifted.cache(), shifted.cache(), shifted.cache()
    list(whole.take(3)), list(tf.data.Dataset.zip((shifted, zipped))), list(part.take(2))
    offset.assign(10)
    return [whole, zipped, part]
