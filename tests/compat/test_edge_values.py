"""Rare inputs. The expected values of the first four tests are TensorFlow 2.22's."""

import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from numpy import inf, nan

from datapipe_lib.compat import tf


@pytest.mark.parametrize(
    ("values", "largest", "smallest"),
    [([nan, 1, 3, nan], 2, 1), ([nan, nan], 0, 0), ([nan, -inf], 0, 1), ([nan, inf], 1, 0)],
)
def test_argmax_and_argmin_skip_nan(values, largest, smallest):
    assert (int(tf.argmax(values)), int(tf.argmin(values))) == (largest, smallest)


@pytest.mark.parametrize(
    ("text", "lines"), [(b"a\rb\r\r\nc\n\r\nd\r", [b"ab", b"c", b"", b"d"]), (b"a\n\r", [b"a"])]
)
def test_every_carriage_return_is_dropped(tmp_path, text, lines):
    (tmp_path / "a").write_bytes(text)
    assert list(tf.data.TextLineDataset(str(tmp_path / "a")).as_numpy_iterator()) == lines


def test_a_float_from_sql_has_15_digits_as_text(tmp_path):
    path, values = str(tmp_path / "a.db"), [0.1 + 0.2, 1 / 3, 2.0, 1e15, 1e-7, inf, -0.0]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE t (x)")
        database.executemany("INSERT INTO t VALUES (?)", zip(values))
    rows = tf.data.experimental.SqlDataset("sqlite", path, "SELECT x FROM t", (tf.string,))
    texts = [text for (text,) in rows.as_numpy_iterator()]
    assert texts == b"0.3 0.333333333333333 2.0 1.0e+15 1.0e-07 Inf 0.0".split()


@pytest.mark.parametrize(("weights", "unknown"), [([1, 2], 1), ([1, 2.0], 1.5)])
def test_the_mean_of_integer_idf_weights_is_an_integer(weights, unknown):
    layer = tf.keras.layers.StringLookup(
        vocabulary=["a", "b"], idf_weights=weights, output_mode="tf_idf"
    )
    assert layer(["z", "b"]).numpy().tolist() == [unknown, 0, 2]


def test_the_early_names_of_vocabulary_sizes_work():
    layers = tf.keras.layers.experimental.preprocessing
    size = layers.StringLookup(vocabulary=["a", "b"]).vocab_size()
    assert layers.CategoryEncoding(max_tokens=size)(np.array([2])).numpy().tolist() == [0, 0, 1]


def test_an_int64_list_takes_booleans_but_no_floats():
    made = tf.train.Int64List(value=[True, np.True_, tf.constant(False), tf.constant(7)])
    assert made.value == [1, 1, 0, 7]
    assert isinstance(made, tf.train.Int64List)
    with pytest.raises(TypeError):
        tf.train.Int64List(value=[np.True_, 1.5])
    with pytest.raises(TypeError):  # and never a list that lacks the first values
        tf.train.Int64List(value=iter([1, np.True_, 2]))


def test_the_result_of_unique_can_be_pickled():
    result = tf.unique([7, 3, 7])
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
