import json
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib import layers
from datapipe_lib.layers.saving import STORED_NAMES

FIXTURES = Path(__file__).with_name("fixtures")
DATA = {
    "age": [10.0, 35.0, 61.5, 80.0],
    "city": ["Oslo", "Lima", "Oslo", "東京"],
    "code": [7, 7, 2**40, -3],
    "text": ["a low cat", "the lower cat", "", "slow, slow"],
    "image": np.arange(4 * 9, dtype="uint8").reshape(4, 3, 3, 1),
}


class Clip(layers.Layer):
    def adapt(self, data):
        self.limits = {"low": data.min(), "high": (data.max(),)}

    def call(self, inputs):
        return np.clip(inputs, self.limits["low"], *self.limits["high"])


def double(x):
    return 2 * x


def one_of_each():
    """A stage with many kinds of layer. The fixture of version 1 is this, saved."""
    pictures = [layers.Resizing(4, 4), layers.CenterCrop(2, 2), layers.RandomFlip()]
    pictures += [layers.RandomRotation(0.1), layers.Rescaling(0.5), layers.Flatten()]
    columns = {
        "age": [Clip(), double, layers.Normalization()],
        ("age", "code"): [layers.Concatenate(), layers.Discretization(num_bins=2)],
        "city": [layers.StringLookup(num_oov_indices=2), layers.Embedding(5, 2, seed=1)],
        "code": [layers.IntegerLookup(), layers.CategoryEncoding(4, "one_hot")],
        ("city", "code"): [layers.HashedCrossing(50), layers.Hashing(9, mask_value=3)],
        "text": layers.TextVectorization(ngrams=2, output_mode="tf_idf"),
        ("text", "city"): {"text": layers.BytePairTokenizer(output_sequence_length=4)},
        "image": pictures,
    }
    stage = layers.PreprocessingStage([columns, layers.Concatenate()])
    stage.adapt(DATA)
    return stage


def test_the_file_of_version_1_still_gives_its_outputs():
    stage = layers.load(FIXTURES / "stage_v1.dplayer", [Clip, double])
    expected = json.loads((FIXTURES / "stage_v1_outputs.json").read_text())
    np.testing.assert_allclose(stage(DATA), expected, rtol=1e-6)


def test_a_new_process_gives_identical_outputs(tmp_path):
    (stage := one_of_each()).save(tmp_path / "stage")
    code = (
        "import runpy, sys, datapipe_lib as dp; here = runpy.run_path(sys.argv[1]);"
        "print(dp.layers.load(sys.argv[2], here)(here['DATA']).tobytes().hex())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, __file__, tmp_path / "stage"])
    assert printed.strip().decode() == stage(DATA).tobytes().hex()


def test_a_loaded_or_pickled_stage_looks_the_same_and_adapts_again(tmp_path):
    (stage := one_of_each()).save(tmp_path / "stage")
    other = {name: column[:2] for name, column in DATA.items()}
    copies = [
        layers.load(tmp_path / "stage", [Clip, double]),
        pickle.loads(cloudpickle.dumps(stage)),
    ]
    assert {repr(copy) for copy in copies} == {repr(stage)}
    for each in (stage, *copies):
        each.adapt(other)
        assert np.array_equal(each(DATA), stage(DATA))


def test_load_names_all_that_is_missing():
    with pytest.raises(ValueError, match="needs your own Clip, double"):
        layers.load(FIXTURES / "stage_v1.dplayer")


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    layers.Rescaling(3).save(path := tmp_path / "layer")
    with pytest.raises(ValueError, match=r"Lambda\.function.*write it with def"):
        layers.Lambda(lambda x: x).save(path)
    (clip := Clip()).limits = range(3)
    with pytest.raises(TypeError, match=r"Clip\.limits holds a range"):
        clip.save(path)

    def full_disk(*_):
        raise OSError("No space left")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full_disk)
    with pytest.raises(OSError, match="No space"):
        layers.Rescaling(4).save(path)
    assert (list(tmp_path.iterdir()), layers.load(path)(1)) == ([path], 3)


def test_two_functions_with_one_name_are_refused(tmp_path):
    def times(factor):
        def scale(x):
            return factor * x

        return scale

    with pytest.raises(ValueError, match=r"two different .* called scale"):
        layers.PreprocessingStage([times(2), times(3)]).save(tmp_path / "stage")


def test_a_layer_that_is_used_twice_stays_one_layer(tmp_path):
    shared = layers.Embedding(3, 2)
    layers.PreprocessingStage({"a": shared, "b": shared}).save(tmp_path / "stage")
    stage = layers.load(tmp_path / "stage")
    assert stage["a"] is stage["b"]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"version": 2}, dp.errors.UnimplementedError),
        ({"needs": [1.5]}, dp.errors.DataLossError),
        ({"layer": {"layer": {"class": "layers.load", "state": {}}}}, dp.errors.DataLossError),
        ({"layer": {"layer": {"class": "os.system", "state": {}}}}, dp.errors.DataLossError),
    ],
)
def test_a_newer_version_or_a_foreign_class_is_refused(tmp_path, change, error):
    contents = {"format": "datapipe_lib layer", "version": 1, "needs": []} | change
    with zipfile.ZipFile(tmp_path / "layer", "w") as archive:
        archive.writestr("layer.json", json.dumps(contents))
    with pytest.raises(error):
        layers.load(tmp_path / "layer")


def test_a_damaged_file_is_refused_or_unharmed(tmp_path):
    layers.Rescaling([2, 3]).save(path := tmp_path / "layer")
    whole, draw = path.read_bytes(), random.Random(0)
    for place in range(0, len(whole), 3):
        for damaged in (whole[:place], whole[:place] + draw.randbytes(1) + whole[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert layers.load(path)([1, 1]).tolist() == [2, 3]
            except dp.errors.DataLossError as error:
                assert str(path) in str(error)


def test_every_public_layer_has_a_stored_name():
    public = [name for name in dp.layers.__all__ if isinstance(getattr(dp.layers, name), type)]
    assert {f"layers.{name}" for name in public} <= set(STORED_NAMES)
