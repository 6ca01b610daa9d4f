import gzip
import signal
import struct
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError
from datapipe_lib.formats import files, tfrecord_writer
from datapipe_lib.formats.tfrecord import (
    MAX_RECORD_BYTES,
    checksum,
    fast_read_records,
    frame,
    read_records,
    valid_records,
)

COMPRESSIONS = ["", "GZIP", "ZLIB"]
some_records = st.lists(st.binary(max_size=12), min_size=1, max_size=4)


@pytest.fixture(autouse=True, scope="module")
def _in_empty_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("records"))
        yield


def written(records, options=None):
    with dp.io.TFRecordWriter("a", options) as writer:
        for record in records:
            writer.write(record)
    return Path("a").read_bytes()


def read(data, compression=""):
    """The records that arrive, and the message of the error that follows them."""
    Path("a").unlink(missing_ok=True)  # quicker than truncating it
    Path("a").write_bytes(data)
    plain = arriving(record for _, record in read_records("a", compression))
    assert arriving(fast_read_records("a", compression)) == plain
    return plain


def arriving(records):
    seen = []
    try:
        seen.extend(records)
    except DataLossError as error:
        return seen, str(error)
    return seen, None


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


@given(st.lists(st.binary(max_size=3)), st.sampled_from(COMPRESSIONS))
def test_any_records_round_trip(records, compression):
    assert read(written(records, compression), compression) == (records, None)
    assert written(records) == b"".join(map(frame, records))


@settings(max_examples=200)
@given(
    st.integers(0, 2**32), st.sampled_from([[0], [5], [0, 3, 40], [9] * 9 + [8]]), st.integers(0, 3)
)
def test_reading_in_blocks_gives_the_same_records_and_errors(seed, lengths, flips):
    rng = np.random.default_rng(seed)
    records = [rng.bytes(rng.choice(lengths)) for _ in range(60)]
    data = written(records)
    assert valid_records(data)[0] in (records, records[:-1])
    for _ in range(flips):
        data = flipped(data, int(rng.integers(8 * len(data))))
    with mock.patch.object(files, "_BUFFER_BYTES", int(rng.integers(600, 1000))):
        read(data)
        fast, plain = [], []
        assert arriving(fast_read_records("a", "", fast.append)) == arriving(
            record for _, record in read_records("a", "", plain.append)
        )
    assert repr(fast) == repr(plain)


@settings(max_examples=15)
@given(some_records)
def test_a_cut_anywhere_gives_the_whole_records_and_says_where(records):
    data, starts = written(records), [0, *accumulate(len(record) + 16 for record in records)]
    for size in range(len(data)):
        whole = sum(start <= size for start in starts) - 1
        seen, error = read(data[:size])
        assert seen == records[:whole]
        if size in starts:
            assert error is None
        else:
            assert error.startswith(f"a, record {whole} at byte {starts[whole]}: the file is cut")


@settings(max_examples=5)
@given(some_records)
def test_any_flipped_bit_is_found_and_placed(records):
    data, starts = written(records), [0, *accumulate(len(record) + 16 for record in records)]
    for bit in range(8 * len(data)):
        hit = sum(start <= bit // 8 for start in starts) - 1
        part = "length" if bit // 8 - starts[hit] < 12 else "data"
        seen, error = read(flipped(data, bit))
        assert seen == records[:hit]
        assert error.startswith(
            f"a, record {hit} at byte {starts[hit]}: the checksum of its {part}"
        )


@settings(max_examples=5)
@given(some_records, st.sampled_from(["GZIP", "ZLIB"]))
def test_damage_to_a_compressed_file_never_gives_a_wrong_record(records, compression):
    data = written(records, compression)
    for size in range(1, len(data)):
        seen, error = read(data[:size], compression)
        assert seen == records[: len(seen)] and "cut short" in error
    for bit in range(8 * len(data)):
        seen, error = read(flipped(data, bit), compression)
        # Some bits, such as those of GZIP's timestamp, don't matter.
        assert seen == (records[: len(seen)] if error else records)


@pytest.mark.parametrize("data", [b"name,size\nwren,3\n", b"hello", bytes(100), b"\x89PNG\r\n" * 9])
def test_another_kind_of_file_is_not_called_damaged(data):
    assert "not a TFRecord file" in read(data)[1]
    assert "not a TFRecord file" in read(gzip.compress(data), "GZIP")[1]


@pytest.mark.parametrize("length", [0x088B1F, 0x9C78, 0x0178, 5_000_000])
def test_lengths_that_spell_a_signature_or_need_several_reads(length):
    assert read(written([bytes(length), b"next"])) == ([bytes(length), b"next"], None)


@pytest.mark.parametrize(
    ("length", "problem"),
    [
        (2**64 - 1, "the limit"),
        (MAX_RECORD_BYTES + 1, "the limit"),
        (MAX_RECORD_BYTES, "cut short"),
    ],
)
def test_a_huge_length_takes_no_memory(length, problem):
    header = struct.pack("<Q", length)
    tracemalloc.start()
    seen, error = read(frame(b"good") + header + checksum(header) + b"little")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert seen == [b"good"] and problem in error and peak < 20_000_000


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_threads_that_share_a_writer_lose_no_record(compression):
    records = [b"%05d" % number * 200 for number in range(3000)]
    with dp.io.TFRecordWriter("shared", compression) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(writer.write, records))
    assert sorted(dp.TFRecordDataset("shared", compression)) == records


def test_the_writer_refuses_what_the_reader_would(monkeypatch):
    monkeypatch.setattr(tfrecord_writer, "MAX_RECORD_BYTES", 3)
    with pytest.raises(dp.errors.InvalidArgumentError, match="4 bytes, and the limit is 3"):
        written([b"abc", b"abcd"])


def test_ignore_errors_gets_past_bad_data_and_on_to_the_next_file(capsys):
    data = written([b"1111", b"2222", b"3333"])
    Path("data").write_bytes(flipped(data, 8 * 33))
    Path("length").write_bytes(flipped(data, 8 * 20))
    dataset = dp.TFRecordDataset(["data", "length", "a"]).ignore_errors()
    assert b"".join(record[:1] for record in dataset) == b"13" + b"1" + b"123"
    report = capsys.readouterr().err
    assert "data, record 1 at byte 20" in report and "length, record 1 at byte 20" in report


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_flush_shows_records_and_a_dropped_writer_finishes_its_file(compression):
    writer = dp.io.TFRecordWriter("open", compression)
    writer.write(bytearray(b"one"))
    writer.flush()
    assert read(Path("open").read_bytes(), compression)[0] == [b"one"]
    writer.write("twö")
    del writer
    assert read(Path("open").read_bytes(), compression) == ([b"one", "twö".encode()], None)


def test_the_writers_mistakes_are_named():
    for record in (dp.io.Example(), {"n": 1}, np.zeros(3), 7):
        with pytest.raises(TypeError, match=r"must be bytes.*SerializeToString"):
            written([record])
    with dp.io.TFRecordWriter("a") as writer:
        pass
    with pytest.raises(dp.errors.FailedPreconditionError, match=r"^a: the writer is closed"):
        writer.write(b"late")


def test_the_compression_level_counts():
    stored, packed = (
        written([bytes(9000)], dp.io.TFRecordOptions("GZIP", compression_level=level))
        for level in (0, 9)
    )
    assert len(packed) < 200 < 9000 < len(stored)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_shards_appear_only_when_complete(compression, tmp_path):
    def records(fail):
        for number in range(10):
            assert fail or not list(tmp_path.glob("new/part*"))
            yield b"new" if fail else b"%d" % number
        if fail:
            raise RuntimeError

    paths = dp.io.write_shards(records(False), tmp_path / "new/part", 3, compression)
    with pytest.raises(RuntimeError):
        dp.io.write_shards(records(True), tmp_path / "new/part", 3, compression)
    assert sorted((tmp_path / "new").iterdir()) == list(map(Path, paths))
    assert b"".join(dp.TFRecordDataset(paths, compression, num_parallel_reads=3)) == b"0123456789"


def test_a_new_set_of_shards_replaces_one_with_another_count(tmp_path):
    kept = dp.io.write_shards([b"other"], tmp_path / "train2", 1)
    dp.io.write_shards([b"old"] * 8, tmp_path / "train", 4)
    new = dp.io.write_shards([b"new"] * 8, tmp_path / "train", 2)
    assert dp.io.glob(tmp_path / "*") == new + kept


def test_many_shards_need_few_open_files(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        paths = dp.io.write_shards([b"a"] * 999, tmp_path / "s", 300)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(list(dp.TFRecordDataset(paths))) == 999


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
def test_ctrl_c_during_compression_loses_no_record(compression):
    def interrupt_once(frame, event, function):
        if event == "c_return" and function.__name__ == "compress":
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    records, done = [np.random.default_rng(n).bytes(10_000) for n in range(99)], 0
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), dp.io.TFRecordWriter("cut", compression) as writer:
        sys.setprofile(interrupt_once)
        for record in records:
            writer.write(record)
            done += 1
    signal.signal(signal.SIGINT, before)
    assert list(dp.TFRecordDataset("cut", compression)) == records[: done + 1]
