"""Where a result is not TensorFlow's, or is harmful, the user is told. Side effects stay real."""

import numpy as np
import pytest

from datapipe_lib.compat import tf, tfds

CALLS = 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tf.keras.datasets.fashion_mnist.load_data(), "sample of fashion_mnist"),
        (lambda: tfds.load("mnist"), "sample of mnist"),
        (lambda: tf.data.Dataset.range(2).map(lambda x: np.random.rand()), "draws once"),
        (lambda: tf.keras.layers.Normalization().adapt(np.arange(3.0)), "one axis"),
        (lambda: tf.keras.layers.RandomBrightness(0.1)(np.uint8([[[9]]])), "overflow"),
        (lambda: tf.py_function(lambda: [1, 2], [], tf.int32), "only the first"),
        (lambda: tf.strings.regex_replace("É", "(?i)é", ""), "both cases"),
    ],
)
def test_warns(call, words):
    with pytest.warns(UserWarning, match=words):
        call()


@pytest.mark.parametrize("value", ["plum", ["plum"]])
def test_a_str_in_a_bytes_list_says_to_encode_it(value):
    with pytest.raises(TypeError, match="encode"):
        tf.train.BytesList(value=value)


def test_what_a_function_changes_is_changed_for_the_caller():
    global CALLS
    CALLS, seen, total = 0, [], 0

    def record(x):
        global CALLS
        nonlocal total
        CALLS, total = CALLS + 1, total + int(x)
        seen.append(int(x))
        return x

    dataset = tf.data.Dataset.range(3).map(lambda x: record(x))
    assert str(dataset.element_spec) == "unknown"
    list(dataset)
    assert (CALLS, seen, total) == (3, [0, 1, 2], 3)


@pytest.mark.filterwarnings("error")
def test_tf_function_warns_only_where_tensorflow_would_keep_an_old_value():
    step = 1
    add = tf.function(lambda x: x + step)
    add(tf.constant(1))
    step = 2
    assert add(tf.constant([1])).numpy().tolist() == [3]  # a new shape is traced again
    with pytest.warns(UserWarning, match="step has changed"):
        add(tf.constant(5))
