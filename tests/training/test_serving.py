"""A model is saved with its front, and predicts from whatever that front accepts."""

import warnings

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib import layers

FRAME = pd.DataFrame(
    {
        "size": [1.0, np.nan, 3.0, 8.0],
        "city": ["a", "b", "", "b"],
        "when": ["2024-03-01 09:00", "2024-03-02 10:00", "", "2024-03-04 23:00"],
    }
)
PAIRS = dp.Dataset.from_tensor_slices((dict(FRAME), [0, 1, 0, 1])).batch(2)


def trained(make):
    columns = {
        "size": [layers.FillMissing(), layers.Normalization()],
        "city": [layers.FillMissing("commonest"), layers.StringLookup(), layers.Embedding(3, 2)],
        "when": layers.DateParts(["weekday"]),
    }
    front = layers.PreprocessingStage([columns, layers.Concatenate()])
    front.adapt(PAIRS)
    model = make(front=front)
    model.fit(PAIRS, epochs=3, verbose=0)
    return model


@pytest.mark.parametrize(
    "make",
    [
        dp.training.LinearRegression,
        lambda front: dp.training.SoftmaxRegression(2, front=front),
        lambda front: dp.training.NeuralNetwork(2, front=front),
    ],
)
def test_a_loaded_model_predicts_alike_from_tables_and_rows_and_trains_on(make, tmp_path):
    model = trained(make)
    model.save(tmp_path / "model")
    loaded, expected = dp.training.load(tmp_path / "model"), model.predict(PAIRS)
    assert type(loaded) is type(model)
    assert loaded.predict(FRAME) == pytest.approx(expected)
    assert loaded.predict(FRAME.iloc[1]) == pytest.approx(expected[1])
    assert loaded.predict({"size": 3, "city": None, "when": None}) == pytest.approx(expected[2])
    assert loaded.predict(FRAME.iloc[1].to_dict() | {"size": None}) == pytest.approx(expected[1])
    loaded.fit(PAIRS, verbose=0)
    assert loaded.predict(FRAME) != pytest.approx(expected)


def test_a_class_weight_counts_like_copies_of_the_examples():
    def slope(labels, **options):
        model = dp.training.SoftmaxRegression(2, learning_rate=len(labels))
        model.fit(dp.Dataset.from_tensors((np.ones(len(labels)), labels)), verbose=0, **options)
        return model.weights

    assert slope([0, 1], class_weight={1: 3}) == pytest.approx(slope([0, 1, 1, 1]))
    with pytest.raises(ValueError, match="class_weight"):
        slope([0, 1], class_weight={2: 3})


def test_sorted_labels_and_reshuffled_predictions_warn():
    pairs = dp.Dataset.from_tensor_slices((np.zeros(200), np.arange(200) // 100))
    model = dp.training.SoftmaxRegression(2)
    with pytest.warns(UserWarning, match="long runs"):
        model.fit(pairs.batch(20), verbose=0)
    with pytest.warns(UserWarning, match="shuffled again"):
        model.predict(pairs.shuffle(200).batch(20))
    with warnings.catch_warnings(action="error"):
        model.fit(pairs.shuffle(200).batch(20), verbose=0)
        model.predict(pairs.shuffle(200, reshuffle_each_iteration=False).batch(20))


def test_none_in_a_row_is_missing_text_or_is_named():
    columns = {"city": layers.StringLookup(vocabulary=["a", ""]), "size": layers.Rescaling(2)}
    front = layers.PreprocessingStage(columns)
    assert front({"city": None, "size": 1})["city"] == front(FRAME)["city"][2] == 2
    with pytest.raises(TypeError, match="FillMissing"):
        front({"city": "a", "size": None})
