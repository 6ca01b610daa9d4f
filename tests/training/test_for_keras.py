import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp

os.environ["KERAS_BACKEND"] = "jax"
keras = pytest.importorskip("keras")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X = np.arange(22, dtype="float32")[:, None]
PAIRS = dp.Dataset.from_tensor_slices((X, 2 * X))


class Recorder(keras.Sequential):
    """Runs eagerly, and keeps the inputs that each epoch was trained on."""

    def __init__(self):
        super().__init__([keras.Input([1]), keras.layers.Dense(1)])
        self.compile(keras.optimizers.SGD(0.002), "mse", run_eagerly=True)

    def epochs(self, dataset, **options):
        seen, step = [], self.train_step
        self.train_step = lambda state, data: (
            seen[-1].extend(data[0][:, 0].tolist()) or step(state, data)
        )
        begin = keras.callbacks.LambdaCallback(on_epoch_begin=lambda *_: seen.append([]))
        self.fit(dp.training.for_keras(dataset), verbose=0, callbacks=[begin], **options)
        return seen


@pytest.mark.parametrize("length_known", [True, False])
def test_each_epoch_has_each_example_once_in_a_new_order(length_known):
    pairs = PAIRS if length_known else PAIRS.filter(lambda x, y: True)
    epochs = Recorder().epochs(pairs.shuffle(22).batch(8), epochs=3)
    assert [sorted(epoch) for epoch in epochs] == [list(range(22))] * 3
    assert len({tuple(epoch) for epoch in epochs}) == 3


def test_an_endless_dataset_goes_on_from_epoch_to_epoch():
    epochs = Recorder().epochs(PAIRS.repeat().batch(8), epochs=2, steps_per_epoch=2)
    assert epochs == [list(range(16)), [*range(16, 22), *range(10)]]


def test_fit_validate_evaluate_and_predict_compiled():
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.002), "mse")
    batches = dp.training.for_keras(PAIRS.filter(lambda x, y: True).batch(11))
    history = model.fit(batches, epochs=5, validation_data=batches, verbose=0).history
    predicted = model.predict(dp.training.for_keras(PAIRS.map(lambda x, y: x).batch(11)), verbose=0)
    error = np.mean((predicted - 2 * X) ** 2)
    assert error < 1
    assert model.evaluate(batches, verbose=0) == pytest.approx(error, abs=1e-3)
    assert history["val_loss"][-1] == pytest.approx(error, abs=1e-3)


def test_unbatched_data_is_refused_at_once():
    with pytest.raises(ValueError, match=r"Add \.batch"):
        dp.training.for_keras(dp.Dataset.from_tensor_slices((X, X[:, 0])))


@pytest.mark.parametrize("given", [{"class_weight": {0: 2.0}}, {"sample_weight": X}, {"y": X}])
def test_an_argument_that_keras_would_ignore_is_refused(given):
    with pytest.raises(ValueError, match=f"would ignore {next(iter(given))}="):
        Recorder().epochs(PAIRS.batch(8), **given)


def test_weights_in_the_batches_count():
    model, weights = Recorder(), np.array([1, 3], "float32")
    model.set_weights([np.zeros((1, 1)), np.zeros(1)])
    pairs = dp.Dataset.from_tensors((X[:2], np.array([0, 1])))
    weighted = pairs.map(lambda x, y: (x, y, weights[y]))
    assert model.evaluate(dp.training.for_keras(weighted), verbose=0) == (1 * 0 + 3 * 1) / 2


@pytest.mark.parametrize("backend", ["jax", "tensorflow", "torch"])
def test_padding_text_and_generators_on_each_backend(backend):
    python = sys.executable
    if backend == "torch":
        pytest.importorskip("torch")
    if backend == "tensorflow":
        python = os.environ.get("DATAPIPE_TENSORFLOW_PYTHON") or pytest.skip("needs TensorFlow")
    script = Path(__file__).with_name("keras_programs.py")
    subprocess.run([python, script], env=os.environ | {"KERAS_BACKEND": backend}, check=True)
