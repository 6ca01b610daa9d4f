"""Bytes with no structure of their own: records of one size, and the numbers stored in them."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import warn
from datapipe_lib.elements import STRING, as_dtype, to_array
from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.compression import open_decompressed

_CHUNK = 1 << 16


def decode_raw(
    input_bytes: Any, out_type: Any, little_endian: bool = True, fixed_length: int | None = None
) -> np.ndarray:
    """Read the bytes of each string as numbers, which make a new last axis.

    >>> dp.io.decode_raw(b"\\x01\\x00\\x00\\x01", "int16")
    array([  1, 256], dtype=int16)

    The strings must be equally long, unless `fixed_length` cuts them or pads them with zeros.

    >>> dp.io.decode_raw([b"abc", b"d"], "uint8", fixed_length=2).tolist()
    [[97, 98], [100, 0]]
    """
    dtype = as_dtype(out_type)
    if dtype.kind not in "biufc":
        raise InvalidArgumentError(
            f"decode_raw: out_type must be a dtype of numbers, not {out_type!r:.60}."
        )
    if type(input_bytes) is bytes and dtype.itemsize == 1 and fixed_length is None:
        _warn_of_image_file(input_bytes)
        return np.frombuffer(bytearray(input_bytes), dtype)  # single bytes have no byte order
    array = to_array(input_bytes, STRING)
    strings, shape = array.ravel().tolist(), array.shape
    _warn_of_image_file(strings[0] if strings else b"")
    if fixed_length is None:
        size = _common_length(strings)
    else:
        size = integer("decode_raw", "fixed_length", fixed_length, minimum=1)
        strings = [string[:size].ljust(size, b"\0") for string in strings]
    if size % dtype.itemsize:
        raise InvalidArgumentError(
            f"decode_raw: {size} bytes do not divide into {dtype} numbers of {dtype.itemsize} "
            "bytes each. Pass the dtype that the data was written with."
        )
    as_stored = dtype.newbyteorder("<" if little_endian else ">")
    stored = np.frombuffer(bytearray().join(strings), as_stored)
    return stored.astype(dtype, copy=False).reshape(*shape, size // dtype.itemsize)


def _warn_of_image_file(data: bytes) -> None:
    if data.startswith(b"\x89PNG\r\n") or (
        data[:3] == b"\xff\xd8\xff" and data[-2:] == b"\xff\xd9"
    ):
        warn(
            f"decode_raw: these {len(data):,} bytes are a JPEG or PNG file, not raw pixels. "
            "Decode them with io.decode_image."
        )


def _common_length(strings: list[bytes]) -> int:
    lengths = set(map(len, strings))
    if len(lengths) > 1:
        raise InvalidArgumentError(
            f"decode_raw: the strings must be equally long, but they have from {min(lengths)} to "
            f"{max(lengths)} bytes. Decode before you batch, or pass fixed_length."
        )
    return max(lengths, default=0)


def read_fixed_length(
    path: str,
    record_bytes: int,
    header_bytes: int = 0,
    footer_bytes: int = 0,
    compression: str = "",
    hop_bytes: int | None = None,
) -> Iterator[bytes]:
    """Yield the records between a file's header and its footer.

    >>> dp.io.write_file("a.bin", b"HEADaabb!")
    >>> list(read_fixed_length("a.bin", 2, header_bytes=4, footer_bytes=1))
    [b'aa', b'bb']

    Bytes left over are an error. With `hop_bytes`, the distance from the start of one record to
    the start of the next, they are dropped, as TensorFlow 1's reader drops them.

    >>> list(read_fixed_length("a.bin", 4, hop_bytes=3))
    [b'HEAD', b'Daab']
    """

    def check(size: int, error: type[Exception]) -> None:
        body = size - header_bytes - footer_bytes
        if hop_bytes is None and (body < 0 or body % record_bytes):
            raise error(
                f"{path}: its {size:,} bytes are not a header of {header_bytes:,}, whole records "
                f"of {record_bytes:,} and a footer of {footer_bytes:,}. Check record_bytes, "
                "header_bytes, footer_bytes and compression_type, or the file is cut short."
            )

    with open_decompressed(path, compression) as file:
        if not compression:
            check(os.path.getsize(path), InvalidArgumentError)
        held, start, size = bytearray(), header_bytes, 0
        while chunk := file.read1(_CHUNK):
            held += chunk
            size += len(chunk)
            while start + record_bytes + footer_bytes <= len(held):
                yield bytes(held[start : start + record_bytes])
                start += hop_bytes or record_bytes
            used = min(start, len(held))
            del held[:used]
            start -= used
        check(size, DataLossError)
