import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib import transform as t
from datapipe_lib.elements import unstack


def test_a_served_row_gets_exactly_what_it_got_in_training(
    housing, shards_of, preprocess, tmp_path
):
    layer = t.analyze(preprocess, shards_of(housing, 4))
    layer.save(tmp_path / "housing.dplayer")
    served = dp.layers.load(tmp_path / "housing.dplayer", [preprocess])
    requests = json.loads(housing[:300].to_json(orient="records", double_precision=15))
    assert any(request["total_bedrooms"] is None for request in requests)
    for request, trained in zip(requests, unstack(layer(housing[:300])), strict=True):
        assert repr(served(dict(reversed(request.items())))) == repr(trained)
    assert repr(served(housing.iloc[0])) == repr(layer(requests[0]))


def scale(batch):
    return {"x": dp.transform.scale_to_z_score(batch["x"] * 2), "y": batch["y"]}


@pytest.fixture
def layer():
    return t.analyze(scale, [{"x": [1, 3], "y": [0, 1]}])


def test_another_process_loads_the_layer(layer, tmp_path):
    layer.save(tmp_path / "scale.dplayer")
    script = """import datapipe_lib as dp
def scale(batch):
    return {"x": dp.transform.scale_to_z_score(batch["x"] * 2), "y": batch["y"]}
print(dp.layers.load("scale.dplayer", [scale])({"x": 5})["x"])"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"3.0"


def test_a_layer_saved_by_version_0_1_still_loads():
    saved = dp.layers.load(Path(__file__).with_name("scale.dplayer"), [scale])
    assert saved({"x": 5, "y": 1}) == {"x": 3, "y": 1}


def test_a_fraction_in_a_column_of_whole_numbers_is_kept(layer):
    assert layer({"x": 2.5})["x"] == 0.5


def test_only_a_column_that_is_handed_on_may_be_left_out(layer):
    assert layer({"x": 2, "unknown": None}) == {"x": 0}
    with pytest.raises(dp.errors.InvalidArgumentError, match="column 'x', which is missing"):
        layer({"y": 1})


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"x": "3"}, "Column 'x': expected float64 numbers"),
        ({"x": [1, 2], "y": 1}, "neither one row nor one batch"),
        ({"X": 1}, "none of the columns"),
        ([1, 2], "expected a dict"),
    ],
)
def test_a_bad_request_is_explained(layer, request_, message):
    with pytest.raises((TypeError, ValueError), match=message):
        layer(request_)


def test_a_function_with_other_steps_is_refused(layer, tmp_path):
    layer.save(tmp_path / "a")
    changed = dp.layers.load(tmp_path / "a", {"scale": lambda b: {"x": t.scale_to_0_1(b["x"])}})
    with pytest.raises(dp.errors.FailedPreconditionError, match="run analyze again"):
        changed({"x": 1})


def test_a_missing_column_cannot_shift_statistics_to_its_neighbour():
    layer = t.analyze(
        lambda batch: {name: t.scale_to_0_1(x * 2) for name, x in batch.items()},
        [{"a": [0, 1], "b": [0, 100]}],
    )
    assert layer({"b": 50, "a": 1}) == {"a": 1, "b": 0.5}
    with pytest.raises(dp.errors.FailedPreconditionError, match=r"\['a'\] are missing"):
        layer({"b": 50})


def test_a_statistic_of_the_batch_is_warned_of():
    with pytest.warns(UserWarning, match="'x' depends on the rest of its batch"):
        t.analyze(lambda batch: {"x": batch["x"] - batch["x"].mean()}, [{"x": [1.0, 2.0]}])


def test_rows_may_not_be_dropped():
    with pytest.raises(dp.errors.InvalidArgumentError, match="1 rows, for a batch of 2"):
        t.analyze(lambda batch: {"x": batch["x"][1:]}, [{"x": [1, 2]}])


def test_it_goes_in_front_of_a_model(layer):
    pairs = dp.Dataset.from_tensor_slices(({"x": [1, 3]}, [10.0, 20.0])).batch(2)
    model = dp.training.LinearRegression(0.3, front=[layer, dp.layers.Concatenate()])
    model.fit(pairs, epochs=30, verbose=0)
    np.testing.assert_allclose(model.predict({"x": np.array([5])}), [30], rtol=1e-4)


def test_a_label_that_is_popped_may_be_left_out():
    def split_off(batch):
        return {"y": batch.pop("y"), "x": t.scale_to_0_1(batch["x"])}

    assert t.analyze(split_off, {"x": [0, 2], "y": [0, 1]})({"x": 1}) == {"x": 0.5}


@pytest.mark.parametrize("step", [t.scale_to_0_1, t.scale_to_z_score])
def test_a_vector_of_the_wrong_length_is_refused(step):
    layer = t.analyze(lambda batch: {"x": step(batch["x"], True)}, {"x": [[0, 1], [2, 3]]})
    with pytest.raises(dp.errors.InvalidArgumentError, match=r"\(2,\), but .* \(1,\)"):
        layer({"x": [1]})
