import gzip
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp

WHOLE = b"\0\0\x08\x02" + struct.pack(">II", 2, 3) + bytes(range(6))


@pytest.mark.parametrize(
    ("code", "dtype"), [(8, "u1"), (9, "i1"), (11, "i2"), (12, "i4"), (13, "f4"), (14, "f8")]
)
def test_every_dtype_is_read_from_big_endian(tmp_path, code, dtype):
    values = np.arange(6).astype(f">{dtype}").tobytes()
    (tmp_path / "a").write_bytes(struct.pack(">HBBII", 0, code, 2, 2, 3) + values)
    array = dp.io.read_idx(tmp_path / "a")
    assert array.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert array.dtype == dtype and not array.flags.writeable


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a", b"", "0 of the 4 bytes of its header"),
        ("a", WHOLE[:-1], "5 of the 6 bytes of its values"),
        ("a", WHOLE + b"x", "more bytes follow"),
        ("a", WHOLE[:4] + b"\xff" * 8, "ends after 0 of"),
        ("a", gzip.compress(WHOLE, mtime=0), "add .gz"),
        ("a.gz", gzip.compress(WHOLE, mtime=0)[:-3], "ended before"),
        ("a.gz", WHOLE, "Not a gzipped file"),
    ],
)
def test_damage_is_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(dp.errors.DataLossError, match=message):
        dp.io.read_idx(tmp_path / name)


@given(place=st.integers(0, 11), byte=st.integers(0, 255))
def test_a_changed_header_gives_all_the_bytes_or_an_error(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "changed.idx"
    path.write_bytes(WHOLE[:place] + bytes([byte]) + WHOLE[place + 1 :])
    try:
        array = dp.io.read_idx(path)
    except dp.errors.DataLossError as error:
        assert "changed.idx" in str(error)
    else:
        assert 4 + 4 * array.ndim + array.nbytes == len(WHOLE)
