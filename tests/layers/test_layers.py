import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib import layers

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.normal([5, -2000], [1, 300], (500, 2)).astype("float32")
WORDS = [f"w{number}" for number in RANDOM.zipf(1.5, 500)]
TEXTS = [" ".join(WORDS[start : start + start % 7]) for start in range(500)]


def adapted(layer, data, **options):
    layer.adapt(data, **options)
    return layer


@pytest.mark.parametrize("size", [None, 1, 7, 499])
@pytest.mark.parametrize(
    ("make", "data"),
    [
        (layers.Normalization, TABLE),
        (layers.Normalization, TABLE[:, 0]),
        (lambda: layers.StringLookup(max_tokens=20), WORDS),
        (layers.IntegerLookup, list(map(len, TEXTS))),
        (lambda: layers.TextVectorization(30, ngrams=2, output_mode="tf_idf"), TEXTS),
        (lambda: layers.BytePairTokenizer(280), TEXTS),
    ],
)
def test_any_batch_size_learns_what_the_whole_array_does(make, data, size):
    dataset = dp.Dataset.from_tensor_slices((data, np.zeros(500))).shuffle(500, seed=1)
    streamed = adapted(make(), dataset.batch(size) if size else dataset)
    assert np.array_equal(streamed(data), adapted(make(), data)(data))


def test_pandas_columns_and_frames():
    frame = pd.DataFrame({"a": [1, 3], "b": [0.0, 4.0], "c": pd.Categorical(["x", "y"])})
    assert adapted(layers.Normalization(), frame["a"])(frame["a"]).tolist() == [-1, 1]
    assert adapted(layers.Normalization(), frame[["a", "b"]]).mean.tolist() == [[2, 2]]
    assert adapted(layers.StringLookup(), frame["c"])(frame[["c"]]).tolist() == [[2], [1]]
    with pytest.raises(TypeError, match="both text and numbers"):
        layers.Normalization().adapt(frame)


def test_adapt_reads_a_dataset_once_and_an_endless_one_only_with_steps():
    seen = []
    dataset = dp.Dataset.range(4).map(lambda x: seen.append(x) or x)
    layers.IntegerLookup().adapt(dataset)
    assert seen == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="never ends"):
        layers.IntegerLookup().adapt(dataset.repeat())
    assert adapted(layers.IntegerLookup(), dataset.repeat(), steps=2).get_vocabulary() == [-1, 1, 0]


def test_a_second_adapt_starts_afresh_and_a_failed_one_changes_nothing():
    layer = adapted(layers.StringLookup(), ["a"])
    assert layer(["a", "b"]).tolist() == [1, 0]
    assert adapted(layer, ["b"])(["a", "b"]).tolist() == [0, 1]
    with pytest.raises(TypeError, match="missing value"):
        layer.adapt(iter([["c"], ["c", None]]))
    assert layer.get_vocabulary() == ["[UNK]", "b"]


def test_an_embedding_that_forgot_the_unknown_token_says_so():
    ids = layers.StringLookup(vocabulary=["cat", "dog"])(["cat", "dog"])
    message = r"indices\[1\] = 2 is not in \[0, 2\).*index 0.*vocabulary_size.*num_oov_indices=0"
    with pytest.raises(dp.errors.InvalidArgumentError, match=message):
        layers.Embedding(2, 4)(ids)


def test_a_constant_column_warns_and_keeps_tensorflows_numbers():
    with pytest.warns(UserWarning, match="column 1 had zero variance.*ten million"):
        layer = adapted(layers.Normalization(), [[1.0, 5.0], [3.0, 5.0]])
    assert layer([[1.0, 5.0], [3.0, 6.0]]).tolist() == [[-1, 0], [1, 1e7]]


def test_missing_numbers_never_pass_in_silence():
    with pytest.warns(UserWarning, match="column 0 had missing"):
        layer = adapted(layers.Normalization(), [[np.nan, 1], [2, 3]])
    assert np.array_equal(layer([[2, 3]]), [[np.nan, 1]], equal_nan=True)
    with pytest.warns(UserWarning, match="1 missing"):
        bins = adapted(layers.Discretization(num_bins=2), [1, 2, np.nan, 3, 4])
    with pytest.warns(UserWarning, match="last bin"):
        assert bins([1, np.nan]).tolist() == [0, 1]
    with pytest.raises(dp.errors.InvalidArgumentError, match="missing values"):
        layers.IntegerLookup().adapt(pd.Series([1, None], dtype="Int64"))


@pytest.mark.parametrize(
    "layer",
    [
        layers.StringLookup(),
        layers.TextVectorization(),
        layers.BytePairTokenizer(),
        layers.Discretization(num_bins=2),
    ],
)
def test_use_before_adapt(layer):
    assert "not adapted yet" in repr(layer)
    with pytest.raises(dp.errors.FailedPreconditionError, match=r"adapt\(data\)"):
        layer(["a"])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: layers.Discretization(5), "write num_bins="),
        (lambda: layers.Discretization([2, 1]), "increasing"),
        (lambda: layers.RandomRotation(30), "30 / 360"),
        (lambda: layers.Hashing(5)([0.5]), "Discretization"),
        (lambda: layers.Hashing(5).adapt(["a"]), "nothing to learn"),
        (lambda: layers.StringLookup().adapt([1]), "IntegerLookup"),
        (lambda: layers.StringLookup().adapt([]), "no tokens"),
        (lambda: layers.StringLookup(vocabulary={"a"}), "no fixed order"),
        (lambda: layers.TextVectorization(1), "TextVectorization: max_tokens"),
        (lambda: layers.Embedding(2, 2)(["a"]), "StringLookup"),
        (lambda: layers.Rescaling(2)(dp.Dataset.range(2)), r"dataset.map\(layer\)"),
        (lambda: adapted(layers.Normalization(), TABLE)(TABLE[:, :1]), "adapted on"),
        (lambda: layers.Concatenate()({"a": ["x"], "b": [1]}), "text into numbers"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_a_long_code_in_a_float_column_is_not_rounded():
    layer = layers.IntegerLookup(vocabulary=[123456789])
    assert layer(np.array([123456789.0, 123456790.0])).tolist() == [1, 0]


def test_a_vocabulary_file_as_windows_saves_it(tmp_path):
    (path := tmp_path / "words.txt").write_bytes("cat\r\ncafé\r\n".encode("utf-8-sig"))
    assert layers.StringLookup(vocabulary=path)(["cat", "café"]).tolist() == [1, 2]


def test_a_sparse_one_hot_can_be_wider_than_memory():
    encoded = layers.Hashing(10**12, output_mode="one_hot", sparse=True)(["a", "b"])
    assert (encoded.shape, encoded.values.tolist()) == ((2, 10**12), [1, 1])


@pytest.mark.parametrize("layer", [layers.RandomFlip(seed=1), layers.RandomRotation(0.2, seed=1)])
def test_augmentation_only_in_training_and_anew_for_each_image(layer):
    images = np.tile(np.arange(9, dtype="float32").reshape(3, 3, 1), (20, 1, 1, 1))
    stage = layers.PreprocessingStage([layer])
    assert np.array_equal(stage(images), images)
    assert len(np.unique(stage(images, training=True), axis=0)) > 3


@pytest.mark.filterwarnings("error")
def test_bins_that_drifted_in_small_batches_warn():
    values = dp.Dataset.from_tensor_slices(np.random.default_rng(0).lognormal(size=20_000))
    layers.Discretization(num_bins=5).adapt(values.batch(2000))
    with pytest.warns(UserWarning, match="not equally full"):
        layers.Discretization(num_bins=5).adapt(values.batch(32))


def test_your_own_standardize_and_split_may_loop_over_a_batch():
    layer = layers.TextVectorization(
        standardize=lambda texts: [text.decode().lower() for text in texts],
        split=lambda texts: [text.split(b"|") for text in texts],
    )
    assert adapted(layer, ["É|é|a b", "é"])(["a b|É", "c"]).tolist() == [[3, 2], [1, 0]]


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (layers.Resizing, (0, 4), "Resizing: height must be at least 1"),
        (layers.RandomCrop, (4, None), "RandomCrop: width must be an integer"),
        (layers.RandomFlip, ("diagonal",), "RandomFlip: mode must be one of"),
        (layers.RandomRotation, (30,), "for 30 degrees write 30 / 360"),
        (layers.RandomRotation, (0.1, "mirror"), "RandomRotation: fill_mode must be one of"),
        (layers.RandomZoom, (0.1, 2), "RandomZoom: width_factor is a number from -1 to 1"),
        (layers.RandomTranslation, (0.1, None), "RandomTranslation: width_factor is a number"),
        (layers.RandomContrast, (0.1, 255), "RandomContrast: value_range is"),
    ],
)
def test_an_image_layer_names_the_setting_that_is_wrong(kind, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kind(*settings)


def test_an_image_layer_shows_only_the_settings_that_were_changed():
    assert repr(layers.RandomContrast(0.5)) == "RandomContrast(factor=(0.0, 0.5))"
    assert repr(layers.RandomFlip(seed=1, name="flip")) == "RandomFlip(seed=1, name='flip')"
