"""The file behind `Dataset.cache(filename)`.

The first line is `datapipe cache 1`, which names the format and its version. Each element is a
line of JSON with its byte count and layout, then the bytes of its arrays, then a CRC-32 of both.
The line "end" closes the file.
"""

import json
import re
import zlib
from collections import namedtuple
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, Element, RaggedTensor, SparseTensor, to_array
from datapipe_lib.errors import DataLossError, PermissionDeniedError
from datapipe_lib.formats.files import open_file, replacing

_HEADER = b"datapipe cache 1\n"
_END = b"end\n"


def write(path: str, elements: Iterator[Element], may_exist: bool = False) -> Iterator[Element]:
    """Pass the elements on while writing them. The file appears only if they all arrive.

    With `may_exist`, a file that another pass has finished meanwhile may stay. Windows refuses to
    replace it while it is being read.

    >>> list(write("words", iter([(b"a", np.int64(1))]))) == list(read("words"))
    True
    """
    is_complete = False
    try:
        with replacing(path) as file:
            file.write(_HEADER)
            for element in elements:
                payload = BytesIO()
                layout = _encode(element, payload)
                record = f"{json.dumps([payload.tell(), layout])}\n".encode() + payload.getvalue()
                file.write(record + _checksum(record))
                yield element
            is_complete = bool(file.write(_END))
    except PermissionDeniedError:
        if not (is_complete and may_exist):
            raise


def read(path: str) -> Iterator[Element]:
    """Yield the elements of a finished file.

    >>> _ = list(write("empty", iter([])))
    >>> list(read("empty"))
    []
    """
    with open_file(path) as file:
        _check_header(path, file.readline(len(_HEADER)))
        size = file.seek(0, 2)
        file.seek(len(_HEADER))
        for number, line in enumerate(iter(file.readline, _END)):
            try:
                length, layout = json.loads(line)
                payload = file.read(min(length, size))
                if file.read(4) != _checksum(line + payload):
                    raise ValueError("wrong checksum")
                element = _decode(layout, BytesIO(payload))
            except (ValueError, TypeError, OverflowError, RecursionError):
                raise DataLossError(
                    f"{path}, element {number}: the cache is damaged or cut short. "
                    "Delete the file, and the next pass writes it again."
                ) from None
            yield element


def _check_header(path: str, header: bytes) -> None:
    if header != _HEADER:
        is_newer = re.fullmatch(rb"datapipe cache ([2-9]\n|[1-9][0-9])", header)
        problem = "is from a newer datapipe_lib" if is_newer else f"starts with {header!r}"
        raise DataLossError(
            f"{path} {problem}, so it is not a cache that this version can read. "
            "Delete it, or give cache another name."
        )


def _checksum(record: bytes) -> bytes:
    return zlib.crc32(record).to_bytes(4, "little")


def _encode(value: Element, payload: BytesIO) -> Any:
    def each(parts: Any) -> list[Any]:
        return [_encode(part, payload) for part in parts]

    if value is None:
        return None
    if isinstance(value, dict):
        return ["dict", list(value), each(value.values())]
    if hasattr(value, "_fields"):
        return ["named", type(value).__name__, value._fields, each(value)]
    if isinstance(value, tuple):
        return ["tuple", each(value)]
    if isinstance(value, SparseTensor):
        return ["sparse", each([value.indices, value.values, value.dense_shape])]
    if isinstance(value, RaggedTensor):
        return ["ragged", each([value.values, value.row_splits])]
    if hasattr(value, "element_spec"):
        raise TypeError("cache: a file cannot hold windows. Batch them first, with flat_map.")
    array = to_array(value)
    if array.dtype == STRING:
        return ["text", array.shape, [payload.write(item) for item in array.flat]]
    return ["array", array.shape, array.dtype.str, payload.write(array.tobytes())]


def _decode(layout: Any, payload: BytesIO) -> Element:
    def each(parts: Any) -> list[Element]:
        return [_decode(part, payload) for part in parts]

    match layout:
        case None:
            return None
        case ["dict", keys, parts]:
            keys = [tuple(key) if isinstance(key, list) else key for key in keys]
            return dict(zip(keys, each(parts), strict=True))
        case ["named", name, fields, parts]:
            return _named_tuple(name, tuple(fields))(*each(parts))
        case ["tuple", parts]:
            return tuple(each(parts))
        case ["sparse", parts]:
            return SparseTensor(*each(parts))
        case ["ragged", parts]:
            return RaggedTensor(*each(parts))
        case ["text", shape, lengths]:
            return np.fromiter(map(payload.read, lengths), STRING).reshape(shape)[()]
        case ["array", shape, dtype, length]:
            return np.frombuffer(payload.read(length), dtype).reshape(shape)[()]
    raise ValueError("unknown layout")


@cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields)
