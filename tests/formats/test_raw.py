import gzip

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.raw import read_fixed_length


def test_decode_raw_gives_a_writable_array_in_the_machines_byte_order():
    numbers = dp.io.decode_raw([[b"\x01\x02"], [b"\x03\x00"]], "uint16", little_endian=False)
    assert numbers.tolist() == [[[258]], [[768]]]
    assert numbers.dtype == np.uint16 and numbers.flags.writeable


def test_decode_raw_says_which_lengths_differ():
    with pytest.raises(InvalidArgumentError, match="from 1 to 3 bytes"):
        dp.io.decode_raw([b"abc", b"d"], "uint8")


@pytest.mark.parametrize("compression", ["", "GZIP"])
@pytest.mark.parametrize(("size", "header", "footer"), [(7, 70_000, 3), (70_001, 1, 70_000)])
def test_records_that_cross_the_reading_buffer(tmp_path, compression, size, header, footer):
    records = [np.random.default_rng(n).bytes(size) for n in range(3)] * (1 + 50_000 // size)
    data = bytes(header) + b"".join(records) + bytes(footer)
    path = tmp_path / "a.bin"
    path.write_bytes(gzip.compress(data) if compression else data)
    dataset = dp.FixedLengthRecordDataset(path, size, header, footer, None, compression)
    assert list(dataset) == records


def test_a_hop_may_be_longer_than_a_record(tmp_path):
    (tmp_path / "a").write_bytes(b"aa--bb--c")
    assert list(read_fixed_length(str(tmp_path / "a"), 2, hop_bytes=4)) == [b"aa", b"bb"]


def test_leftover_bytes_fail_at_once_or_when_compressed_at_the_end(tmp_path):
    (tmp_path / "a").write_bytes(b"aab")
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"aab"))
    with pytest.raises(InvalidArgumentError, match="its 3 bytes"):
        next(iter(dp.FixedLengthRecordDataset(tmp_path / "a", 2)))
    records = iter(dp.FixedLengthRecordDataset(tmp_path / "a.gz", 2, compression_type="GZIP"))
    assert next(records) == b"aa"
    with pytest.raises(DataLossError, match="its 3 bytes"):
        next(records)
