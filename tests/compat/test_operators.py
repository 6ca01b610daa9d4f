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
