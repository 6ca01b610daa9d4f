import copy
import gzip
import threading

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib.training import LinearRegression, NeuralNetwork, SoftmaxRegression

slices = dp.Dataset.from_tensor_slices
X, Y = np.linspace(-1, 1, 24).reshape(12, 2), np.arange(12) % 3
PAIRS = slices((X, Y))


class Table:
    """A trainable front: one row of weights for each integer."""

    def __init__(self):
        self.weights = np.random.default_rng(1).normal(size=(5, 2))

    def __call__(self, numbers):
        self.numbers = numbers
        return self.weights[numbers]

    def backward(self, gradient, learning_rate):
        np.subtract.at(self.weights, self.numbers, learning_rate * gradient)


def parameters(model):
    names = ("weights", "bias")
    return [getattr(each, name) for each in model.layers for name in names if hasattr(each, name)]


@pytest.mark.parametrize(
    "build",
    [
        LinearRegression,
        lambda front: SoftmaxRegression(3, front=front),
        lambda front: NeuralNetwork(3, hidden_units=4, seed=0, front=front),
        lambda front: NeuralNetwork(hidden_units=4, seed=0, front=front),
    ],
)
def test_a_step_follows_the_numerical_gradient(build):
    features = np.random.default_rng(0).integers(5, size=(12, 3))
    model, batch = build(front=[lambda x: x[:, :2], Table()]), slices((features, Y)).batch(12)
    model.fit(batch, epochs=3, verbose=0)  # away from the zeros that it starts with
    stepped = copy.deepcopy(model)
    stepped.train_step(features, Y)
    for before, after in zip(parameters(model), parameters(stepped), strict=True):
        slopes = np.zeros(before.shape)
        for place in np.ndindex(before.shape):
            for nudge, sign in [(1e-6, 1), (-2e-6, -1), (1e-6, 0)]:
                before[place] += nudge
                slopes[place] += sign * model.evaluate(batch)["loss"] / 2e-6
        assert np.abs(slopes).max() > 1e-5
        np.testing.assert_allclose((before - after) / model.learning_rate, slopes, atol=1e-7)


def digits(part):
    def read(name, header):
        data = gzip.decompress(dp.data_path(f"mnist/{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28) / 255, read("labels-idx1", 8)


def test_a_larger_shuffle_buffer_rescues_sorted_digits_but_not_turned_ones():
    (images, labels), (test_images, test_labels) = digits("train"), digits("t10k")
    order, accuracies = np.argsort(labels, kind="stable"), []
    for size in [1, 100, 400, 1000, 4000]:
        model = SoftmaxRegression(10, learning_rate=0.5)
        model.fit(slices((images[order], labels[order])).shuffle(size, 42).batch(32), verbose=0)
        accuracies.append(model.evaluate(slices((test_images, test_labels)).batch(500))["accuracy"])
    assert accuracies == pytest.approx([0.11, 0.23, 0.49, 0.80, 0.88], abs=0.01)
    turned = slices((np.rot90(test_images, axes=(1, 2)), test_labels)).batch(500)
    assert model.evaluate(turned)["accuracy"] < 0.2


def test_linear_regression_comes_close_to_least_squares_on_housing():
    table = pd.read_csv(dp.data_path("housing.csv")).dropna().select_dtypes("number").to_numpy()
    features = (table[:, :-1] - table[:, :-1].mean(0)) / table[:, :-1].std(0)
    pairs, model = slices((features, table[:, -1])), LinearRegression()
    model.fit(pairs.shuffle(len(table), seed=0).batch(64), epochs=5, verbose=0)
    best = np.linalg.lstsq(np.c_[features, np.ones(len(table))], table[:, -1])[1][0] / len(table)
    assert best < model.evaluate(pairs.batch(5000))["loss"] < 1.04 * best


def test_only_a_hidden_layer_learns_xor():
    xor = slices(([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])).batch(4)
    network, plain = NeuralNetwork(2, seed=0), SoftmaxRegression(2)
    for model in (network, plain):
        model.fit(xor, epochs=200, verbose=0)
    assert network.predict(xor).argmax(axis=1).tolist() == [0, 1, 1, 0]
    assert plain.evaluate(xor)["accuracy"] <= 0.75


def test_fit_is_a_loop_of_train_steps():
    fitted, by_hand = LinearRegression(), LinearRegression()
    history = fitted.fit(PAIRS.batch(5), epochs=2, validation_data=PAIRS.batch(7), verbose=0)
    assert history.step_losses == [by_hand.train_step(*b) for b in PAIRS.batch(5).repeat(2)]
    assert history.epoch_ends == [3, 6]
    assert history.history["val_loss"][-1] == pytest.approx(np.mean((by_hand.predict(X) - Y) ** 2))


def test_steps_per_epoch_goes_on_where_the_last_epoch_stopped():
    seen = []
    model = LinearRegression(front=lambda x: seen.extend(x.tolist()) or x)
    model.fit(slices(([0, 1, 2], [0, 0, 0])).repeat().batch(1), 2, steps_per_epoch=2, verbose=0)
    assert seen == [0, 1, 2, 0]


def test_a_random_layer_in_front_acts_only_in_training():
    seen = []
    front = [dp.layers.RandomFlip("horizontal", seed=0), lambda x: seen.append(x[:, 0, 0, 0]) or x]
    images = slices((np.tile([[[[0.0], [1.0]]]], (40, 1, 1, 1)), np.zeros(40))).batch(40)
    LinearRegression(front=front).fit(images, validation_data=images, verbose=0)
    assert [set(corners) for corners in seen] == [{0, 1}, {0}]


def test_running_out_of_steps_warns():
    with pytest.warns(UserWarning, match="after 3 of this epoch's 5 steps") as caught:
        LinearRegression().fit(PAIRS.batch(4), steps_per_epoch=5, verbose=0)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (PAIRS, r"Add \.batch"),
        (slices((X, Y[:, None])), r"Add \.batch"),
        (PAIRS.batch(2).batch(2), "Batch only once"),
        (PAIRS.repeat().batch(2), "steps_per_epoch"),
        (PAIRS.repeat().filter(lambda x, y: y > 0).batch(2), "steps_per_epoch"),
        (slices(X).batch(2), "pairs"),
        (PAIRS.take(0).batch(2), "no batches"),
        (slices((X, Y + 1)).batch(4), "0 to 2, but a label is 3"),
        (slices((X, Y / 2)).batch(4), "a label is 0.5"),
        (slices((X, Y.astype(str))).batch(4), "text as labels"),
        (slices((X * np.nan, Y)).batch(4), "missing values"),
        (slices((X, Y * np.nan)).batch(4), "label is missing"),
        (slices(({"x": X}, Y)).batch(4), "front="),
        (PAIRS.batch(4).concatenate(slices((X[:, :1], Y)).batch(4)), "has 2 inputs"),
    ],
)
def test_unusable_data_is_explained(dataset, message):
    with pytest.raises(ValueError, match=message):
        SoftmaxRegression(3).fit(dataset, verbose=0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("build", [LinearRegression, lambda: NeuralNetwork(seed=0)])
def test_divergence_is_explained_and_stops_the_threads(build):
    before = set(threading.enumerate())
    with pytest.raises(FloatingPointError, match="Scale the features") as caught:
        build().fit(slices((X * 1000, Y)).batch(2).prefetch(1), epochs=5, verbose=0)
    assert (
        caught.traceback and not {t for t in threading.enumerate() if "datapipe" in t.name} - before
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: SoftmaxRegression(1),
        lambda: LinearRegression(learning_rate=0),
        lambda: LinearRegression(front="scale"),
        lambda: NeuralNetwork(hidden_units=0),
        lambda: LinearRegression().fit(X, Y),
        lambda: LinearRegression().fit(PAIRS.batch(2), validation_data=PAIRS.batch(2).repeat()),
    ],
)
def test_bad_arguments_fail_at_once(call):
    with pytest.raises(
        (TypeError, ValueError), match=r"must be|expected a Dataset|validation_steps"
    ):
        call()


def test_the_plot_has_steps_epochs_and_validation():
    from matplotlib.figure import Figure

    axes, batches = Figure().subplots(), PAIRS.batch(4)
    LinearRegression().fit(batches, 2, validation_data=batches, verbose=0).plot(axes)
    assert [len(line.get_ydata()) for line in axes.lines] == [6, 2, 2]
