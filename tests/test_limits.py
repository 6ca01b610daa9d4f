"""Input past a limit is refused, and input at the limit is read. The largest limits are lowered."""

import gzip
import json
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from fuzz import run_case
from fuzzing import TARGETS

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.csv import fields
from datapipe_lib.formats.table import text_files


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "record", [b"a" * 100, b'"' + b"a\r\n" * 32 + b'aa"'], ids=["line", "lines"]
)
def test_the_longest_csv_record(record, monkeypatch):
    monkeypatch.setattr(fields, "LONGEST_LINE", 100)
    dp.io.write_file("a", b"\r\n".join([record, record.replace(b"a", b"aa", 1), b"ok"]))
    rows = iter(dp.CsvDataset("a", [""]))
    assert next(rows) == (record.strip(b'"'),)
    with pytest.raises(DataLossError, match=r"a, line (2|34): .* limit of 100 bytes"):
        next(rows)


@pytest.mark.parametrize("first", [b"1", b'"1"'])
def test_the_most_fields(first, monkeypatch):
    monkeypatch.setattr(fields, "MOST_FIELDS", 5)
    dp.io.write_file("a", first + b",,,,\n" + first + b",,,,,\n")
    rows = iter(dp.CsvDataset("a", [0], select_cols=[0]))
    assert next(rows) == (1,)
    with pytest.raises(
        InvalidArgumentError, match="line 2: it has more than the limit of 5 fields"
    ):
        next(rows)


@pytest.mark.parametrize("row", ["a," * 10**6, '"a\n",' * 10**6], ids=["line", "lines"])
def test_the_longest_row_of_read_csv(row, monkeypatch):
    monkeypatch.setattr(text_files, "LONGEST_ROW", 1000)
    dp.io.write_file("a", gzip.compress(f"x\n{row}".encode()))
    with pytest.raises(InvalidArgumentError, match="limit of 1,000 characters"):
        dp.read_csv("a")


def test_a_compressed_idx_file_may_not_claim_more_than_a_gibibyte():
    dp.io.write_file("a.gz", gzip.compress(struct.pack(">HBBI", 0, 8, 1, 2**30 + 1)))
    with pytest.raises(DataLossError, match="unpack the file first"):
        dp.io.read_idx("a.gz")


def test_a_small_saved_layer_cannot_claim_much_memory():
    array = {"dtype": "U", "shape": [20_001], "items": ["x" * 20_000] + [""] * 20_000}
    layer = {"class": "layers.Flatten", "state": {"names": {"array": array}}}
    contents = {
        "format": "datapipe_lib layer",
        "version": 1,
        "needs": [],
        "layer": {"layer": layer},
    }
    with zipfile.ZipFile("a", "w") as archive:
        archive.writestr("layer.json", json.dumps(contents))
    with pytest.raises(DataLossError, match="padded past the limit"):
        dp.layers.load("a")
    with zipfile.ZipFile("a", "a") as archive:
        archive.writestr("arrays/0", b"")
        archive.getinfo("arrays/0").compress_size = 2**30
    with pytest.raises(DataLossError, match="claim more bytes"):
        dp.layers.load("a")


def test_a_cache_with_an_impossible_length_is_damaged():
    record = json.dumps([0, ["text", [], [10**30]]]).encode() + b"\n"
    checksum = zlib.crc32(record).to_bytes(4, "little")
    Path("a.dpcache").write_bytes(b"datapipe cache 1\n" + record + checksum + b"end\n")
    with pytest.raises(DataLossError, match="element 0"):
        list(dp.Dataset.range(1).cache("a"))


def test_a_sparse_matlab_matrix_with_a_row_outside_it_is_damaged():
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.csc_matrix(np.eye(2))
    matrix.indices[1] = 10**9
    pytest.importorskip("scipy.io").savemat("a.mat", {"m": matrix})
    with pytest.raises(DataLossError, match="damaged"):
        dp.read_mat("a.mat")


@pytest.mark.parametrize("target", sorted(set(TARGETS) - {"mat"}))
def test_the_first_cases_of_the_fuzzer(target, tmp_path, monkeypatch):
    monkeypatch.setattr(dp.catalog.registry, "DEFINITIONS", {})
    for number in range(25):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        run_case(target, 0, number)
