import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib.layers import (
    Concatenate,
    Embedding,
    Flatten,
    PooledEmbedding,
    PreprocessingStage,
    StringLookup,
    TextVectorization,
)
from datapipe_lib.training import LinearRegression, NeuralNetwork, SoftmaxRegression

PADDED = np.array([[1, 2, 2, 0], [0, 0, 0, 0], [4, 0, 3, 0], [1, 1, 4, 3]])
RAGGED = dp.RaggedTensor.from_rows([[1, 2, 2], [], [4, 3], [1, 1, 4, 3]], "int64")
TABLE = np.random.default_rng(0).normal(size=(5, 2))
COLUMNS = {"a": np.array([1, 4, 1, 0]), "x": np.arange(4.0) / 4, "b": PADDED}
LABELS = np.array([0, 1, 1, 0])


def plain(**options):
    return Embedding(5, 2, weights=TABLE, **options)


def pooled(combiner="sqrtn", **options):
    return PooledEmbedding(5, 2, combiner, weights=TABLE, **options)


def joined(columns):
    return PreprocessingStage([columns, Concatenate()])


class Double:
    def __call__(self, inputs):
        return 2 * inputs

    def backward(self, gradient, learning_rate):
        return 2 * gradient


CASES = {
    "one index": (plain(), lambda e: e, COLUMNS["a"]),
    "sequence": (plain(), lambda e: [e, Flatten()], PADDED),
    "own part": (plain(), lambda e: [e, Double()], PADDED),
    "sum": (pooled("sum"), lambda e: e, PADDED),
    "mean": (pooled("mean"), lambda e: e, PADDED),
    "ragged": (pooled(), lambda e: e, RAGGED),
    "no padding": (pooled(mask_zero=False), lambda e: e, PADDED),
    "beside": (pooled(), lambda e: joined({"x": None, "b": e, "a": plain()}), COLUMNS),
    "shared": (plain(), lambda e: joined({"b": [e, Flatten()], "x": np.sqrt, "a": e}), COLUMNS),
    "nested": (
        plain(),
        lambda e: [PreprocessingStage({"x": None, "a": e}), joined({("x", "a"): None, "a": None})],
        COLUMNS,
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("kind", [LinearRegression, lambda **options: NeuralNetwork(2, **options)])
def test_the_gradient_is_the_numerical_one(case, kind):
    dp.set_seed(0)
    embedding, front, features = CASES[case]
    model = kind(learning_rate=1000, front=front(embedding))
    model.layers[0]._squares[embedding] = np.full(5, 1e8)  # so a step is 0.1 times the gradient
    model(features)
    model.weights[:] = np.random.default_rng(1).normal(size=model.weights.shape) / 4
    batch = dp.Dataset.from_tensors((features, LABELS))

    def loss(table):
        embedding.set_weights(table)
        return model.evaluate(batch)["loss"]

    nudges = 2e-4 * np.eye(TABLE.size).reshape(-1, *TABLE.shape)
    slopes = [(loss(TABLE + nudge) - loss(TABLE - nudge)) / 4e-4 for nudge in nudges]
    embedding.set_weights(TABLE)
    model.train_step(features, LABELS)
    assert np.abs(slopes).max() > 0.03
    np.testing.assert_allclose((TABLE - embedding.embeddings).ravel() / 0.1, slopes, atol=3e-3)


@pytest.mark.parametrize(("combiner", "divisor"), [("sum", 1), ("mean", 3), ("sqrtn", 3**0.5)])
def test_pooling_counts_real_words_only(combiner, divisor):
    outputs = pooled(combiner)(PADDED)
    np.testing.assert_allclose(outputs[0], TABLE[[1, 2, 2]].sum(axis=0) / divisor, rtol=1e-5)
    assert outputs[1].tolist() == [0, 0]
    np.testing.assert_array_equal(outputs, pooled(combiner)(RAGGED))
    np.testing.assert_array_equal(outputs, pooled(combiner)(np.pad(PADDED, [(0, 0), (0, 9)])))


@pytest.mark.parametrize("shape", [(2, 0), (2, 3), (0, 3)])
def test_pooling_no_words_gives_zeros(shape):
    assert pooled()(np.zeros(shape, int)).tolist() == [[0, 0]] * shape[0]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [([1, 2], "a row of indices"), ([[5]], r"not in \[0, 5\)"), ([["a"]], "text|string")],
)
def test_pooling_names_bad_input(inputs, message):
    with pytest.raises((dp.errors.InvalidArgumentError, TypeError), match=message):
        pooled()(inputs)


def trained(embedding, *rest):
    model = SoftmaxRegression(2, front=[embedding, *rest])
    model.fit(dp.Dataset.from_tensors((PADDED, LABELS)), epochs=3, verbose=0)
    return (embedding.embeddings != TABLE.astype("float32")).any(axis=1).tolist()


def test_padding_and_frozen_tables_stay_put():
    assert trained(plain(mask_zero=True)) == [False, True, True, True, True]
    assert not any(trained(plain(trainable=False), lambda rows: rows.mean(axis=1)))


def test_a_step_that_would_block_learning_is_refused():
    with pytest.raises(dp.errors.InvalidArgumentError, match="cannot learn through"):
        trained(plain(), lambda rows: rows.mean(axis=1))


def test_categories_are_learned_through_a_lookup():
    front = [StringLookup(vocabulary=["a", "b", "c"]), Embedding(4, 2, seed=0)]
    model = LinearRegression(0.2, front=front)
    model.fit(dp.Dataset.from_tensors((["a", "b", "c"], [1.0, -1.0, 0.5])), epochs=200, verbose=0)
    np.testing.assert_allclose(model.predict(["c", "a", "b"]), [0.5, 1, -1], atol=0.01)


def test_a_front_trained_on_raw_text_saves_and_loads(tmp_path):
    texts = ["good film", "bad film", "so good", "bad"]
    front = [TextVectorization(), PooledEmbedding(6, 4, seed=0)]
    front[0].adapt(texts)
    model = SoftmaxRegression(2, 1.0, front=front)
    model.fit(dp.Dataset.from_tensors((texts, [1, 0, 1, 0])), epochs=50, verbose=0)
    assert model.predict(["good", "so bad"]).argmax(axis=1).tolist() == [1, 0]
    stage = model.layers[0]
    stage.save(tmp_path / "front.dplayer")
    np.testing.assert_array_equal(dp.layers.load(tmp_path / "front.dplayer")(texts), stage(texts))


def test_a_batch_of_only_padding_moves_nothing():
    embedding = pooled()
    SoftmaxRegression(2, front=embedding).train_step(np.zeros((2, 3), int), [0, 1])
    np.testing.assert_array_equal(embedding.embeddings, pooled().embeddings)


def test_one_epoch_on_the_shipped_reviews_beats_80_percent():
    train, test = (
        pd.read_csv(dp.data_path(f"imdb_reviews/{part}.csv.gz")) for part in ("train", "test")
    )
    words = TextVectorization(5000)
    words.adapt(train["text"])
    model = SoftmaxRegression(2, 0.3, front=[words, PooledEmbedding(5000, 16, seed=0)])
    model.fit(dp.Dataset.from_tensor_slices((train["text"], train["label"])).batch(32), verbose=0)
    assert np.mean(model.predict(test["text"]).argmax(axis=1) == test["label"]) > 0.8
