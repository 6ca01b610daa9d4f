import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib.layers import (
    Concatenate,
    Discretization,
    HashedCrossing,
    Layer,
    Normalization,
    PreprocessingStage,
    StringLookup,
)

FRAME = pd.DataFrame(
    {"x": [1.0, 2.0, 4.0, 8.0], "y": [4, 3, 2, 1], "city": list("abab"), "price": [9] * 4}
)


class Shift(Layer):
    def adapt(self, data):
        self.lowest = data.min(axis=0)

    def call(self, inputs):
        return inputs - self.lowest


def features():
    bins = {name: Discretization(num_bins=2) for name in "xy"}
    columns = {
        "x": [np.log2, Normalization()],
        "y": None,
        "city": StringLookup(output_mode="one_hot"),
        ("x", "y"): [bins, HashedCrossing(5, output_mode="one_hot")],
    }
    return PreprocessingStage([columns, Concatenate(), PreprocessingStage([Shift()])])


def test_each_layer_learns_from_the_output_of_those_before_it():
    stage = features()
    stage.adapt(FRAME)
    assert stage[0]["x"][1].mean == 1.5
    assert stage[2][0].lowest[:2].tolist() == pytest.approx([-1.5 / 1.25**0.5, 1])
    assert stage(FRAME).shape == (4, 1 + 1 + 3 + 5)


@pytest.mark.parametrize("size", [None, 1, 3])
def test_rows_batches_and_frames_all_give_the_same(size):
    stage, whole, rows = features(), features(), dp.Dataset.from_tensor_slices(dict(FRAME))
    stage.adapt(rows.batch(size) if size else rows)
    whole.adapt(FRAME)
    assert np.array_equal(list(rows.map(stage)), whole(FRAME))
    assert np.array_equal([stage(row) for row in FRAME.to_dict("records")], whole(FRAME))
    assert np.array_equal(stage(FRAME.iloc[1]), whole(FRAME)[1])


def test_layers_side_by_side_share_a_pass():
    passes = []
    dataset = dp.Dataset.from_tensors(dict(FRAME)).map(lambda batch: passes.append(1) or batch)
    features().adapt(dataset)
    assert len(passes) == 2


def test_a_generator_cannot_feed_two_passes():
    with pytest.raises(ValueError, match="is used up"):
        features().adapt(iter([FRAME]))


def test_errors_name_the_column():
    with pytest.raises(dp.errors.InvalidArgumentError, match=r"no column 'city' among \['x'"):
        features().adapt(FRAME[["x", "y"]])
    with pytest.raises(TypeError, match=r"(?s)expected text.*in the column 'city'"):
        features().adapt(FRAME.assign(city=["a", 7, "a", "b"]))


def test_a_warning_names_the_column():
    with pytest.warns(UserWarning, match="zero variance.*in the column 'price'"):
        PreprocessingStage({"x": Normalization(), "price": Normalization()}).adapt(FRAME)
