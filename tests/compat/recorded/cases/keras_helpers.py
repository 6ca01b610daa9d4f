"""The helpers and small layers of Keras that tutorials use round their input code."""

import numpy as np

ROWS = [[1], [], [2, 3, 4], [5, 6]]


def to_categorical_of_lists_and_arrays(tf):
    encode = tf.keras.utils.to_categorical
    column, grid = np.array([[1], [0]], "uint8"), [[0, 1], [2, 0]]
    return [encode([0, 2], 4), encode(column), encode(grid), encode(1, 3), encode([1.0, -1.0], 3)]


def to_categorical_of_tensors(tf):
    return [tf.keras.utils.to_categorical(tf.constant(x), 3) for x in (1, [0, 2], [[1], [-1]])]


def to_categorical_of_too_large_a_label_raises(tf):
    return tf.keras.utils.to_categorical([3], 3)


def pad_sequences_at_either_end(tf):
    ends = ("pre", "post")
    return [
        tf.keras.utils.pad_sequences(ROWS, maxlen, padding=padding, truncating=truncating)
        for maxlen in (None, 2, 4)
        for padding in ends
        for truncating in ends
    ]


def pad_sequences_of_other_kinds(tf):
    pad = tf.keras.utils.pad_sequences
    return [
        pad([[0.5], [1.5, 2.5]], dtype="float32", value=-1),
        pad([[0.5], [1.5, 2.5]]),
        pad([[], [[1, 2]], [[3, 4], [5, 6]]]),
        pad([["a"], ["b", "c"]], dtype=object, value="").tolist(),
        pad(np.array(ROWS, object)),
    ]


def pad_sequences_of_one_row_raises(tf):
    return tf.keras.utils.pad_sequences([1, 2])


def embedding_starts_from_a_constant(tf):
    starts = [tf.keras.initializers.Constant(each) for each in (np.arange(6).reshape(3, 2), 0.5)]
    layers = [tf.keras.layers.Embedding(3, 2, embeddings_initializer=each) for each in starts]
    return [layer(tf.constant([2, 0])) for layer in layers]


def reshape_keeps_the_batch(tf):
    pixels = np.arange(8, dtype="uint8").reshape(2, 4)
    chain = tf.keras.Sequential([tf.keras.layers.Rescaling(2), tf.keras.layers.Reshape([2, 2, 1])])
    return tf.keras.layers.Reshape((2, -1))(pixels), chain(pixels)


def normalization_lists_its_weights(tf):
    layers = [tf.keras.layers.Normalization(axis) for axis in (-1, 1, None, (1, 2))]
    for layer in layers:
        layer.adapt(np.arange(12, dtype="float32").reshape(2, 3, 2) ** 2)
    layers.append(tf.keras.layers.Normalization(mean=1.0, variance=2.0))
    return [layer.get_weights() for layer in layers]


def predict_joins_the_batches_of_each_output(tf):
    number = tf.keras.Input([1])
    outputs = {name: tf.keras.layers.Rescaling(n)(number) for name, n in [("a", 2), ("b", 3)]}
    batches = tf.data.Dataset.from_tensor_slices([[1.0], [2.0], [3.0]]).repeat().batch(2)
    return tf.keras.Model(number, outputs).predict(batches, steps=2, verbose=0)
