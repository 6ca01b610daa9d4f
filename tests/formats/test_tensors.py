import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.tensors import TensorProto

dtypes = (
    arrays.boolean_dtypes()
    | arrays.integer_dtypes()
    | arrays.unsigned_integer_dtypes()
    | arrays.floating_dtypes()
    | arrays.complex_number_dtypes()
)


def stored(dtype, shape, **values):
    dims = [{"size": size} for size in shape]
    return TensorProto(dtype=dtype, tensor_shape={"dim": dims}, **values).SerializeToString()


@given(arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)))
def test_any_array_round_trips(array):
    native = array.dtype.newbyteorder("=")
    back = dp.io.parse_tensor(dp.io.serialize_tensor(array.T), native)
    np.testing.assert_array_equal(back, array.T.astype(native), strict=True)


def test_the_last_listed_value_fills_the_rest():
    assert dp.io.parse_tensor(stored(3, [4], int_val=[1, 2]), "int32").tolist() == [1, 2, 2, 2]
    assert dp.io.parse_tensor(stored(19, [], half_val=[0x3C00]), "float16") == 1
    assert dp.io.parse_tensor(stored(7, [2]), "string").tolist() == [b"", b""]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (stored(1, [2**40]), "limits"),
        (stored(1, [0, 2**62, 2**62]), "limits"),
        (stored(1, [1] * 65), "limits"),
        (stored(1, [-1]), "negative"),
        (stored(1, [2], tensor_content=b"abcd"), "takes 8 bytes, but 4"),
        (stored(3, []), "stored as int32, but out_type is float32"),
        (b"", "no known dtype"),
    ],
)
def test_an_impossible_tensor_is_refused(data, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dp.io.parse_tensor(data, "float32")
