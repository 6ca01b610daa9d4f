import collections
import functools
import hashlib
import http.server
import io
import pickle
import tarfile
import threading
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.compat import tf

layers = tf.keras.layers


class Center(layers.Layer):
    def adapt(self, sample):
        self.mean = np.mean(sample)

    def call(self, inputs):
        return tf.constant(inputs.numpy()) - self.mean


def test_a_sequential_adapts_your_own_layer_and_pickles():
    model = tf.keras.Sequential([layers.InputLayer(input_shape=[1]), Center()])
    model.add(tf.keras.Sequential([layers.Normalization(), layers.Lambda(tf.abs)]))
    model.adapt(tf.data.Dataset.from_tensor_slices([[1.0], [5.0]]).batch(1))
    for each in (model, pickle.loads(cloudpickle.dumps(model))):
        assert each(np.array([[-1.0]])).numpy().tolist() == [[2]]


def test_a_saved_sequential_loads_as_a_stage(tmp_path):
    tf.keras.Sequential([layers.StringLookup(vocabulary=["a"])]).save(tmp_path / "model")
    assert dp.layers.load(tmp_path / "model")(["a", "b"]).tolist() == [1, 0]


def test_a_model_of_inputs_and_layers():
    number, word = layers.Input(shape=[1], name="n"), layers.Input([], dtype=tf.string, name="w")
    encoded = layers.StringLookup(vocabulary=["a"], output_mode="one_hot")(word)
    model = tf.keras.Model([number, word], layers.concatenate([number, encoded]))
    numbers, words = np.array([[7]]), tf.constant(["a"])
    for inputs in ([numbers, words], {"w": words, "n": numbers}):
        assert model.predict(inputs).tolist() == [[7, 0, 1]]


def test_a_subclass_of_a_built_in_layer_keeps_its_call():
    class Negated(layers.Rescaling):
        def call(self, inputs):
            return -super().call(inputs)

    assert tf.keras.Sequential([Negated(2)])([3]).numpy().tolist() == [-6]


def test_a_sequential_adapts_a_subclass_of_a_built_in_layer_if_it_can_learn():
    class Doubled(layers.Normalization):
        def call(self, inputs):
            return 2 * super().call(inputs)

    model = tf.keras.Sequential([Doubled(mean=0, variance=1), Doubled()])
    model.adapt(np.array([[1.0], [3.0]]))
    assert model(np.array([[4.0]])).numpy().tolist() == [[4]]


@pytest.mark.parametrize(
    ("attempt", "advice"),
    [
        (lambda: layers.Dense, "dp.training"),
        (lambda: tf.keras.optimizers, "dp.training"),
        (lambda: tf.keras.Sequential().compile(loss="mse"), "dp.training"),
        (lambda: layers.DenseFeatures, "PreprocessingStage"),
        (lambda: layers.Normalisation, "Did you mean 'Normalization'"),
        (lambda: layers.Hashing(num_bin=3), "Did you mean 'num_bins'"),
    ],
)
def test_what_is_left_out_names_its_replacement(attempt, advice):
    with pytest.raises((AttributeError, TypeError, dp.errors.UnimplementedError), match=advice):
        attempt()


@pytest.fixture
def get_file(tmp_path):
    """`get_file` on a local server of the folder `served`, which holds two archives."""
    (served := tmp_path / "served").mkdir()
    for name, member in [("good.tar.gz", "data/a.txt"), ("bad.tar.gz", "../../a.txt")]:
        with tarfile.open(served / name, "w:gz") as archive:
            (info := tarfile.TarInfo(member)).size = 2
            archive.addfile(info, io.BytesIO(b"hi"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield lambda name, **options: tf.keras.utils.get_file(
            name, f"{address}/{name}", cache_dir=tmp_path, **options
        )
        server.shutdown()


def test_get_file_downloads_once_and_unpacks(get_file, tmp_path):
    source = tmp_path / "served" / "good.tar.gz"
    checksum = hashlib.sha256(source.read_bytes()).hexdigest()
    folder = get_file("good.tar.gz", extract=True, file_hash=checksum)
    assert Path(folder) == tmp_path / "datasets" / "good_extracted"
    source.unlink()
    with pytest.raises(dp.errors.NotFoundError, match="save it as"):
        get_file("good.tar.gz", force_download=True)
    assert Path(get_file("good.tar.gz", extract=True), "data", "a.txt").read_text() == "hi"


def test_get_file_keeps_nothing_that_is_wrong(get_file, tmp_path):
    with pytest.raises(dp.errors.DataLossError, match="hash"):
        get_file("good.tar.gz", file_hash="0" * 64)
    with pytest.raises(dp.errors.DataLossError, match="cannot be unpacked"):
        get_file("bad.tar.gz", extract=True)
    assert [path.name for path in (tmp_path / "datasets").iterdir()] == ["bad.tar.gz"]


def test_a_table_refuses_a_file_with_an_empty_line(tmp_path):
    (tmp_path / "words").write_bytes(b"a\n\nb\n")
    with pytest.raises(tf.errors.InvalidArgumentError, match="line 2 is empty"):
        tf.lookup.TextFileInitializer(tmp_path / "words", tf.string, -2, tf.int64, -1)


def test_predict_refuses_an_endless_dataset():
    with pytest.raises(ValueError, match="Pass steps="):
        tf.keras.Sequential([layers.Rescaling(2)]).predict(
            tf.data.Dataset.range(2).batch(1).repeat()
        )


def test_a_layer_receives_a_named_tuple_as_it_was_given():
    class Area(layers.Layer):
        def call(self, size):
            return size.width * size.height

    size = collections.namedtuple("Size", "width height")(tf.constant([2.0]), tf.constant([3.0]))
    assert Area()(size).numpy().tolist() == [6.0]
