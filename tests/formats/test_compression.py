import bz2
import gzip
import lzma
import random
import zlib
from pathlib import Path

import pytest

import datapipe_lib as dp
from datapipe_lib.formats.compression import open_decompressed
from datapipe_lib.formats.tfrecord import frame

PACK = {"": bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}
LINES = [b"%07d" % number for number in range(30_000)]
TEXT = b"".join(line + b"\n" for line in LINES)
READERS = {
    "lines": (TEXT, lambda kind: dp.TextLineDataset("a", kind)),
    "csv": (TEXT, lambda kind: dp.CsvDataset("a", [0], compression_type=kind)),
    "fixed": (TEXT, lambda kind: dp.FixedLengthRecordDataset("a", 8, compression_type=kind)),
    "records": (b"".join(map(frame, LINES)), lambda kind: dp.TFRecordDataset("a", kind)),
}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, kind):
    Path("a").write_bytes(data)
    with open_decompressed("a", kind) as file:
        return file.read()


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("real", "told"), [(a, b) for a in PACK for b in PACK if a != b])
def test_every_reader_names_the_compression_to_pass(reader, real, told):
    data, dataset = READERS[reader]
    Path("a").write_bytes(PACK[real](data))
    advice = f'Pass compression_type="{real}"' if real else "Leave out compression_type"
    with pytest.raises(dp.errors.DataLossError, match=f"a looks .*{advice}"):
        next(iter(dataset(told)))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("ending", "problem"), [(b"", "cut short"), (b"\xff" * 9, "damaged")])
def test_every_reader_delivers_all_that_comes_before_damage(reader, ending, problem):
    data, dataset = READERS[reader]
    stream = zlib.compressobj(wbits=31)
    Path("a").write_bytes(stream.compress(data) + stream.flush(zlib.Z_FULL_FLUSH) + ending)
    seen = []
    with pytest.raises(dp.errors.DataLossError, match=problem):
        seen.extend(dataset("GZIP"))
    assert len(seen) == len(LINES)


@pytest.mark.parametrize(("pack", "name"), [(bz2.compress, "bzip2"), (lzma.compress, "xz")])
def test_other_compressions_are_named(pack, name):
    with pytest.raises(dp.errors.DataLossError, match=f"{name}.*unpack"):
        read(pack(TEXT), "")


@pytest.mark.parametrize("start", [b"x^2", b"80,1", b"HK,1", b"(S", b"hb", b"XG", b"x\x01"])
def test_text_that_starts_like_zlib_is_text(start):
    assert read(start, "") == start
    assert read(start + TEXT, "") == start + TEXT


@pytest.mark.parametrize("kind", ["GZIP", "ZLIB"])
def test_streams_may_follow_one_another_and_be_padded(kind):
    parts = [random.Random(0).randbytes(200_000), b"", bytes(3_000_000), b"end"]
    assert read(b"".join(map(PACK[kind], parts)) + bytes(9), kind) == b"".join(parts)
    assert read(b"", kind) == b""


def test_an_unknown_type_is_refused_with_the_valid_ones():
    with pytest.raises(ValueError, match="'', 'GZIP', 'ZLIB', but it is 'gzip'"):
        dp.TFRecordDataset("a", "gzip")
