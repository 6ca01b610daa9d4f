import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.compat import tf, tfds, tft


def test_load_gives_datasets_of_tensors():
    splits, info = tfds.load(name="mnist", batch_size=32, as_supervised=True, with_info=True)
    images, labels = next(iter(splits["train"].map(lambda x, y: (tf.cast(x, tf.float32), y))))
    assert images.shape == (32, 28, 28, 1) and labels.dtype == tf.int64
    assert isinstance(splits["test"], tf.data.Dataset) and isinstance(info, tfds.core.DatasetInfo)
    assert isinstance(info.features["label"], tfds.features.ClassLabel)
    assert all(word in str(info) for word in ["DatasetInfo(", "FeaturesDict(", "Image(", "SAMPLE"])


def test_the_builder_route():
    builder = tfds.builder("imdb_reviews")
    builder.download_and_prepare()
    reviews = builder.as_dataset(split=tfds.Split.TEST)
    assert isinstance(next(iter(reviews))["text"].numpy(), bytes)
    assert builder.info.features["label"].names == ["neg", "pos"]
    assert len(tfds.as_dataframe(reviews.take(3), builder.info)) == 3


def test_wrong_names_get_advice():
    with pytest.raises(TypeError, match="Did you mean 'as_supervised'"):
        tfds.load("iris", as_supervized=True)
    with pytest.raises(AttributeError, match="Did you mean 'list_builders'"):
        _ = tfds.list_builder
    with pytest.raises(AttributeError, match=r"dp\.transform\.analyze"):
        _ = tft.beam


@pytest.mark.parametrize(("name", "count"), [("mnist", 4000), ("fashion_mnist", 5000)])
def test_keras_images_are_the_callers_own(name, count):
    (x, y), (x_test, _) = getattr(tf.keras.datasets, name).load_data()
    assert (x.shape, y.shape, x_test.shape) == ((count, 28, 28), (count,), (1000, 28, 28))
    assert x.dtype == y.dtype == np.uint8 and x.flags.writeable


def test_keras_housing():
    (x, y), (x_test, _) = tf.keras.datasets.california_housing.load_data()
    assert (x.shape, len(x_test)) == ((16346, 8), 4087) and x.dtype == np.float32
    assert np.isfinite(x).all() and x[:, 0].max() < -114 and y.max() == 500_001


def test_keras_reviews_decode_with_the_word_index():
    (x, y), _ = tf.keras.datasets.imdb.load_data(num_words=500, maxlen=100)
    index = tf.keras.datasets.imdb.get_word_index()
    assert index["the"] == 1 and len(x) == len(y) > 100
    assert {review[0] for review in x} == {1} and max(map(len, x)) == 99
    assert max(map(max, x)) == 499 and any(2 in review for review in x)
    assert y[[index["worst"] + 3 in review for review in x]].mean() < 0.3


def test_a_preprocessing_fn_in_tensorflows_spelling():
    def preprocessing_fn(inputs):
        age = tf.cast(inputs["age"], tf.float32)
        ids = tft.compute_and_apply_vocabulary(tf.strings.split(inputs["text"]), vocab_filename="v")
        return {
            "centred": age - tft.mean(age),
            "z": tft.scale_to_z_score(tf.math.sqrt(age - tft.min(age)), name="z"),
            "town": tf.one_hot(tft.compute_and_apply_vocabulary(inputs["town"]), 2),
            "weights": tft.tfidf(ids, 2)[1],
        }

    table = {"age": [1, 5], "town": ["a", "b"], "text": ["x y", "x"]}
    shard = tf.data.Dataset.from_tensor_slices(table).batch(1)
    row = dp.transform.analyze(preprocessing_fn, [shard])({"age": 10, "town": "a", "text": "x"})
    assert (row["centred"], row["z"], row["town"].tolist()) == (7, 2, [0, 1])
    assert row["weights"].values.tolist() == [1]
