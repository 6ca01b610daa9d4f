"""One array as bytes, with its dtype and shape: TensorFlow's `TensorProto`."""

import math
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, SparseTensor, as_dtype, dtype_name, to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.messages import decode
from datapipe_lib.formats.example.parsing import one_record
from datapipe_lib.formats.proto.schema import define_messages
from datapipe_lib.formats.tfrecord import MAX_RECORD_BYTES

TensorProto = define_messages("""
    package tensorflow;
    message Dim { int64 size = 1; }
    message TensorShapeProto { repeated Dim dim = 2; }
    message TensorProto {
      int32 dtype = 1;
      TensorShapeProto tensor_shape = 2;
      bytes tensor_content = 4;
      repeated float float_val = 5;     repeated double double_val = 6;
      repeated int32 int_val = 7;       repeated bytes string_val = 8;
      repeated float scomplex_val = 9;  repeated int64 int64_val = 10;
      repeated bool bool_val = 11;      repeated double dcomplex_val = 12;
      repeated int32 half_val = 13;     repeated uint32 uint32_val = 16;
      repeated uint64 uint64_val = 17;
    }
""")["TensorProto"]

# TensorFlow's number for each dtype, and the field that may list its values one by one.
_TYPES = {
    "float32": (1, "float_val"),
    "float64": (2, "double_val"),
    "int32": (3, "int_val"),
    "uint8": (4, "int_val"),
    "int16": (5, "int_val"),
    "int8": (6, "int_val"),
    "string": (7, "string_val"),
    "complex64": (8, "scomplex_val"),
    "int64": (9, "int64_val"),
    "bool": (10, "bool_val"),
    "uint16": (17, "int_val"),
    "complex128": (18, "dcomplex_val"),
    "float16": (19, "half_val"),
    "uint32": (22, "uint32_val"),
    "uint64": (23, "uint64_val"),
}
DTYPE_NAMES = {number: name for name, (number, _) in _TYPES.items()}
_MAX_AXES = 64  # NumPy's limit


def serialize_tensor(tensor: Any) -> bytes:
    """Turn an array into bytes that keep its dtype, its shape and every bit of its values.

    >>> dp.io.serialize_tensor(np.array([1, 2], np.uint8)).hex(" ")
    '08 04 12 04 12 02 08 02 22 02 01 02'
    """
    array = to_array(tensor)
    if (name := dtype_name(array.dtype)) not in _TYPES:
        raise TypeError(f"serialize_tensor: TensorFlow has no dtype {name}. Convert the array.")
    shape = {"dim": [{"size": size} for size in array.shape]}
    message = TensorProto(dtype=_TYPES[name][0], tensor_shape=shape)
    if array.dtype == STRING:
        message.string_val.extend(array.flat)
    else:
        message.tensor_content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return message.SerializeToString()


def parse_tensor(serialized: Any, out_type: Any) -> Any:
    """Undo `serialize_tensor`. `out_type` must be the dtype that was stored.

    >>> dp.io.parse_tensor(dp.io.serialize_tensor([[0.5, 2.0]]), "float32")
    array([[0.5, 2. ]], dtype=float32)
    """
    where, dtype = "parse_tensor", as_dtype(out_type)
    message = decode(TensorProto, one_record(serialized, where, "unbatch() first"), where)
    if (stored := DTYPE_NAMES.get(message.dtype)) != dtype_name(dtype):
        raise InvalidArgumentError(
            f"{where}: the tensor is stored as {stored}, but out_type is {dtype_name(dtype)}. "
            f"Parse it as {stored}, and convert afterwards."
            if stored
            else f"{where}: these bytes name no known dtype. Do they come from serialize_tensor?"
        )
    shape = _shape(message, dtype)
    is_raw = message.tensor_content and dtype != STRING
    values = _raw(message, dtype, shape) if is_raw else _listed(message, dtype, math.prod(shape))
    return values.reshape(shape) if shape else values[0]


def serialize_sparse(sp_input: SparseTensor, out_type: Any = "string") -> np.ndarray:
    """Serialize the indices, the values and the dense shape, as three strings.

    >>> parts = dp.io.serialize_sparse(dp.SparseTensor([[1]], [7], [3]))
    >>> dp.io.parse_tensor(parts[2], "int64")
    array([3])
    """
    if not isinstance(sp_input, SparseTensor) or as_dtype(out_type) != STRING:
        raise TypeError(
            f"serialize_sparse: turns a SparseTensor into strings, but got {sp_input!r:.60} "
            f"and the out_type {out_type}."
        )
    parts = sp_input.indices, sp_input.values, sp_input.dense_shape
    return np.array([serialize_tensor(part) for part in parts], STRING)


def _shape(message: Any, dtype: np.dtype) -> list[int]:
    shape = [dim.size for dim in message.tensor_shape.dim[: _MAX_AXES + 1]]
    size = math.prod(filter(None, shape)) * dtype.itemsize
    if len(shape) > _MAX_AXES or min(shape, default=0) < 0 or size > MAX_RECORD_BYTES:
        raise InvalidArgumentError(
            f"parse_tensor: the stored shape {shape!r:.80} is negative, or past the limits of "
            f"{_MAX_AXES} axes and {MAX_RECORD_BYTES:,} bytes."
        )
    return shape


def _raw(message: Any, dtype: np.dtype, shape: list[int]) -> np.ndarray:
    content, needed = message.tensor_content, math.prod(shape) * dtype.itemsize
    if len(content) != needed:
        raise InvalidArgumentError(
            f"parse_tensor: the shape {shape} takes {needed:,} bytes, but {len(content):,} are "
            "stored. The data is damaged."
        )
    return np.frombuffer(content, dtype.newbyteorder("<")).astype(dtype)


def _listed(message: Any, dtype: np.dtype, size: int) -> np.ndarray:
    """Read values that are listed one by one. The last of them stands for any that are left out."""
    listed = getattr(message, _TYPES[dtype_name(dtype)][1])[:]
    if dtype == STRING:
        values = np.array(listed or [b""], STRING)
    elif dtype.kind == "c":
        values = np.array([*map(complex, listed[::2], listed[1::2])] or [0], dtype)
    elif dtype == np.float16:
        values = np.array(listed or [0]).astype(np.uint16).view(dtype)
    else:
        values = np.array(listed or [0]).astype(dtype)
    return np.pad(values[:size], (0, max(size - len(values), 0)), "edge")
