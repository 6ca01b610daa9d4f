"""Run as a script, on whichever backend KERAS_BACKEND names."""

import numpy as np

import datapipe_lib as dp


def padded_batches_whose_first_ones_are_equally_long(keras):
    lengths = dp.Dataset.from_tensor_slices([3] * 20 + [5, 7, 2, 9])
    batches = lengths.map(lambda n: (np.ones(n, "int32"), 1.0)).padded_batch(2)
    layers = keras.layers
    model = keras.Sequential(
        [layers.Embedding(2, 2), layers.GlobalAveragePooling1D(), layers.Dense(1)]
    )
    model.compile("sgd", "mse")
    model.fit(dp.training.for_keras(batches), epochs=2, verbose=0)
    assert len(model.predict(dp.training.for_keras(batches), verbose=0)) == 24


def a_generator_that_can_be_read_once(keras):
    for count in (5, 30):
        numbers = (np.full((1, 1), n, "float32") for n in range(count))
        batches = dp.training.for_keras(dp.Dataset.from_generator(lambda once=numbers: once))
        predicted = keras.Sequential([keras.layers.Identity()]).predict(batches, verbose=0)
        assert predicted.ravel().tolist() == list(range(count))


def text(keras):
    vectors = keras.layers.TextVectorization(vocabulary=["good", "bad"], output_mode="count")
    model = keras.Sequential([keras.Input([], dtype="string"), vectors, keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    batches = dp.Dataset.from_tensor_slices((["good", "so bad", "bad"], [1.0, 0, 0])).batch(2)
    losses = model.fit(dp.training.for_keras(batches), epochs=3, verbose=0).history["loss"]
    assert losses[-1] < losses[0]


if __name__ == "__main__":
    import keras

    padded_batches_whose_first_ones_are_equally_long(keras)
    a_generator_that_can_be_read_once(keras)
    if keras.backend.backend() == "tensorflow":
        text(keras)
