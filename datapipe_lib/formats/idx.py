"""IDX, the format of MNIST: a few bytes that give the dtype and the shape, and then the values."""

import gzip
import math
import struct
import zlib
from io import BufferedIOBase
from typing import Any

import numpy as np

from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.files import local_path, open_file

_DTYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_MAX_DIMENSIONS = 32
_MOST_UNPACKED_BYTES = 1 << 30  # a small compressed file can hold more than any memory
_CHUNK_BYTES = 1 << 20


def read_idx(filename: Any) -> np.ndarray:
    """Read an IDX file as a read-only array. A name that ends in `.gz` is decompressed.

    >>> dp.io.read_idx(dp.data_path("mnist/t10k-images-idx3-ubyte.gz")).shape
    (1000, 28, 28)
    """
    path = local_path(filename, "read_idx")
    with open_file(path) as file:
        try:
            return _read_array(gzip.GzipFile(fileobj=file) if path.endswith(".gz") else file)
        except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataLossError(f"{path} is not a whole IDX file: {error}.") from None


def _read_array(file: Any) -> np.ndarray:
    magic = _exactly(file, 4, "header")
    zeros, code, rank = struct.unpack(">HBB", magic)
    if zeros or code not in _DTYPES:
        advice = ", as gzip does: add .gz to its name" if zeros == 0x1F8B else ""
        raise ValueError(f"it starts with {magic.hex(' ')}{advice}")
    if rank > _MAX_DIMENSIONS:
        raise ValueError(f"it claims {rank} axes, and the limit is {_MAX_DIMENSIONS}")
    dtype = np.dtype(_DTYPES[code])
    shape = struct.unpack(f">{rank}I", _exactly(file, 4 * rank, "shape"))
    size = math.prod(shape) * dtype.itemsize
    if size > _MOST_UNPACKED_BYTES and isinstance(file, gzip.GzipFile):
        raise ValueError(
            f"the shape {shape} is past the limit of {_MOST_UNPACKED_BYTES:,} bytes for a "
            "compressed file. If the shape is right, unpack the file first"
        )
    values = _exactly(file, size, "values")
    if file.read(1):
        raise ValueError(f"more bytes follow its array of shape {shape}")
    array = np.frombuffer(values, dtype)
    if not dtype.isnative:
        array = array.byteswap(inplace=True).view(dtype.newbyteorder("="))
    array.flags.writeable = False
    return array.reshape(shape)


def _exactly(file: BufferedIOBase, size: int, part: str) -> bytearray:
    """Read in chunks, so that a damaged header cannot claim more memory than the file fills."""
    data = bytearray()
    while len(data) < size and (chunk := file.read(min(size - len(data), _CHUNK_BYTES))):
        data += chunk
    if len(data) < size:
        raise ValueError(f"it ends after {len(data):,} of the {size:,} bytes of its {part}")
    return data
