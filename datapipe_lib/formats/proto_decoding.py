"""`decode_proto`: the fields of any message type as arrays."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.message import DecodeError

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.elements import STRING, as_dtype, dtype_name, to_array, to_bytes
from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.example.messages import Example
from datapipe_lib.formats.files import read_file
from datapipe_lib.formats.proto.schema import define_messages, defined

_Field: Any = descriptor_pb2.FieldDescriptorProto
_READ_AS = {"string": "bytes", "message": "bytes", "enum": "int32"}
_OUTPUT_TYPES = {
    "bytes": ["string"],
    "bool": ["bool"],
    "float": ["float32", "float64"],
    "double": ["float64"],
    **{kind: ["int32", "int64"] for kind in ("int32", "sint32", "sfixed32")},
    **{kind: ["int64"] for kind in ("int64", "sint64", "sfixed64")},
    **{kind: ["uint32", "uint64", "int32", "int64"] for kind in ("uint32", "fixed32")},
    **{kind: ["uint64", "int64"] for kind in ("uint64", "fixed64")},
}


class DecodedProto(NamedTuple):
    """How many values each field has in each message, and one padded array for each field."""

    sizes: np.ndarray
    values: list[np.ndarray]


def decode_proto(
    bytes: Any,
    message_type: Any,
    field_names: Sequence[str],
    output_types: Sequence[Any],
    descriptor_source: Any = "local://",
    message_format: str = "binary",
    sanitize: bool = False,
) -> DecodedProto:
    """Take the named fields from one serialized message, or from an array of them.

    Each field gains a last axis for its values, padded with its default. A field that is itself a
    message comes as bytes. `message_type` is a class, or a full name that is looked up in
    `descriptor_source`: among the classes defined so far, in a file that `protoc` wrote with
    `--descriptor_set_out`, or in `b"bytes://"` followed by the contents of such a file.

    >>> Bird = dp.io.define_messages("message Bird { repeated int32 eggs = 1; }")["Bird"]
    >>> records = [Bird(eggs=[4, 5]).SerializeToString(), Bird(eggs=[2]).SerializeToString()]
    >>> sizes, [eggs] = dp.io.decode_proto(records, Bird, ["eggs"], ["int32"])
    >>> sizes.tolist(), eggs.tolist()
    ([[2], [1]], [[4, 5], [2, 0]])
    """
    one_of("decode_proto", "message_format", message_format, ["binary"])
    if len(field_names) != len(output_types) or len(set(field_names)) != len(field_names):
        raise InvalidArgumentError(
            f"decode_proto: each field needs one name and one type, but field_names is "
            f"{field_names!r:.80} and there are {len(output_types)} output_types."
        )
    if not hasattr(message_type, "DESCRIPTOR"):
        descriptor = _find(to_bytes(message_type).decode(), to_bytes(descriptor_source))
    else:
        descriptor = message_type.DESCRIPTOR
    dtypes = [as_dtype(kind) for kind in output_types]
    wanted = [_field(descriptor, *pair) for pair in zip(field_names, dtypes, strict=True)]
    records = to_array(bytes, STRING)
    reader = _reader(tuple((field.number, _kind(field)) for field in wanted))
    messages = [_decode(reader, record, descriptor) for record in records.flat]
    sizes, values = np.zeros((len(messages), len(wanted)), np.int32), []
    for column, (field, dtype) in enumerate(zip(wanted, dtypes, strict=True)):
        sizes[:, column], array = _column(messages, field, dtype)
        values.append(array.reshape(*records.shape, array.shape[1]))
    return DecodedProto(sizes.reshape(*records.shape, len(wanted)), values)


def _find(name: str, source: bytes) -> Any:
    if source == b"local://":
        if name in defined:
            return defined[name].DESCRIPTOR
        pools = [Example.DESCRIPTOR.file.pool, descriptor_pool.Default()]
    else:
        is_inline = source.startswith(b"bytes://")
        pools = [_pool(source.removeprefix(b"bytes://") if is_inline else read_file(source))]
    for pool in pools:
        with suppress(KeyError):
            return pool.FindMessageTypeByName(name)
    raise InvalidArgumentError(
        f"decode_proto: no message type {name!r} is known. Include its package in the name, "
        "or pass the class itself."
    )


@functools.lru_cache(16)
def _pool(descriptor_set: bytes) -> Any:
    pool = descriptor_pool.DescriptorPool()
    try:
        for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
            pool.Add(file)
    except (DecodeError, TypeError) as error:
        raise InvalidArgumentError(
            f"decode_proto: descriptor_source is no complete descriptor set ({error}). "
            "Make one with protoc --include_imports --descriptor_set_out=FILE."
        ) from None
    return pool


def _kind(field: Any) -> str:
    kind = _Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    return _READ_AS.get(kind, kind)


def _field(descriptor: Any, name: str, dtype: np.dtype) -> Any:
    if name not in descriptor.fields_by_name:
        raise InvalidArgumentError(
            f"decode_proto: {descriptor.full_name} has no field {name!r}. "
            f"It has {list(descriptor.fields_by_name)}."
        )
    field = descriptor.fields_by_name[name]
    if dtype_name(dtype) not in (allowed := _OUTPUT_TYPES.get(_kind(field), [])):
        raise InvalidArgumentError(
            f"decode_proto: the output type of {field.full_name} must be one of {allowed}, "
            f"but it is {dtype_name(dtype)}."
        )
    return field


@functools.lru_cache(64)
def _reader(fields: tuple[tuple[int, str], ...]) -> Any:
    """A message type in which each field is repeated, so that it shows all that was stored."""
    lines = " ".join(f"repeated {kind} field{number} = {number};" for number, kind in fields)
    return define_messages(f"package datapipe_lib; message Reader {{ {lines} }}")["Reader"]


def _decode(reader: Any, record: bytes, descriptor: Any) -> Any:
    try:
        return reader.FromString(record)
    except DecodeError:
        raise DataLossError(
            f"decode_proto: the {len(record):,} bytes that begin with {record[:24]!r} are no "
            f"serialized {descriptor.full_name}."
        ) from None


def _column(messages: list[Any], field: Any, dtype: np.dtype) -> tuple[list[int], np.ndarray]:
    rows = [getattr(message, f"field{field.number}")[:] for message in messages]
    default = field.default_value
    if isinstance(default, list):  # a repeated field
        default = None
    else:
        rows = [row[-1:] for row in rows]  # the last value wins
    default = to_bytes(default or b"") if dtype == STRING else default or 0
    sizes = [len(row) for row in rows]
    width = max([1, *sizes])
    padded = [row + [default] * (width - len(row)) for row in rows]
    stored = np.array(padded, as_dtype(_OUTPUT_TYPES[_kind(field)][0]))
    return sizes, stored.astype(dtype).reshape(len(rows), width)
