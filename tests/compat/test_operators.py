import operator

import numpy as np
import pytest

from datapipe_lib.compat import tf
from datapipe_lib.compat.tensor import _binary

NAMES = "add sub mul floordiv mod pow and_ or_ xor lt le gt ge eq ne"


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except Exception as error:
        return repr(error)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("operation", [getattr(operator, name) for name in NAMES.split()])
def test_the_fast_path_for_python_numbers_equals_the_plain_one(operation):
    for dtype in ("uint8", "int32", "float32", "bool"):
        for tensor in (tf.constant(np.array(value, dtype)) for value in (0, 5, [1, 2])):
            for number in (-2, 0, 3, 300, 0.0, 0.5, True):
                plain = outcome(_binary(operation), tensor, number)
                assert outcome(operation, tensor, number) == plain


@pytest.mark.parametrize("operation", [getattr(operator, name) for name in NAMES.split()[:-2]])
def test_ragged_tensors_nodes_and_keras_inputs_have_the_operators_of_a_tensor(operation):
    values = np.array([1, 2, 3], np.int32)
    for apply in (lambda x: operation(x, 2), lambda x: operation(2, x)):
        expected = apply(tf.constant(values)).numpy().tolist()
        ragged = apply(tf.RaggedTensor.from_row_lengths(values, [1, 2]))
        assert ragged.to_list() == [expected[:1], expected[1:]]
        node = tf.placeholder(tf.int32)
        with tf.Session() as sess:
            assert sess.run(apply(node), {node: values}).tolist() == expected
        symbol = tf.keras.Input([], dtype="int32")
        assert tf.keras.Model(symbol, apply(symbol)).predict(values).tolist() == expected


@pytest.mark.parametrize("add", [operator.add, tf.add])
def test_ragged_tensors_are_combined_only_with_scalars_and_equal_rows(add):
    rows = tf.ragged.constant([[1], [2, 3]])
    assert add(rows, rows).to_list() == [[2], [4, 6]]
    assert add(tf.constant(1), rows).to_list() == [[2], [3, 4]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="differ in length"):
        add(rows, tf.ragged.constant([[1, 2], [3]]))
    with pytest.raises(tf.errors.UnimplementedError, match="with a scalar"):
        add(rows, tf.constant([1, 2, 3]))
