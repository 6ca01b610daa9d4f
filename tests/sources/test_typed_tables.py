import datetime as dt
import gzip
import json
from decimal import Decimal
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.table import typed_files


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["whole", "row by row"])
def block_size(request, monkeypatch):
    if request.param == "row by row":
        monkeypatch.setattr(typed_files, "_BLOCK_BYTES", 1)


def parquet(columns, name="a.parquet"):
    pq.write_table(pa.table(columns), name)
    return name


def jsonl(rows, name="a.jsonl"):
    dp.io.write_file(name, "".join(json.dumps(row) + "\n" for row in rows))
    return name


def from_parquet(values, **options):
    return dp.read_parquet(parquet({"x": values}), **options)


def from_jsonl(values, **options):
    return dp.read_jsonl(jsonl({"x": value} for value in values), **options)


def column(rows, key="x"):
    [batch] = rows.batch(1000)
    return batch[key].to_list() if isinstance(batch[key], dp.RaggedTensor) else batch[key].tolist()


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("read", [from_parquet, from_jsonl])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2**53 + 1], [1, 2**53 + 1]),
        ([1, None], [1.0, np.nan]),
        ([1, 2.5], [1.0, 2.5]),
        ([None, 2**53 + 1], [b"", b"9007199254740993"]),
        ([None, None], [np.nan, np.nan]),
        ([True, False], [True, False]),
        ([True, None], [1.0, np.nan]),
        ([None, "NA", " 007", "Zoë"], [b"", b"NA", b" 007", "Zoë".encode()]),
        (["2024-02-01"], [b"2024-02-01"]),
        ([None, [1, 2], [], [3]], [[], [1, 2], [], [3]]),
        ([[], [1, None]], [[], [1.0, np.nan]]),
        ([["a", None], None], [[b"a", b""], []]),
        ([[[1], [2, 3]], [], None], [[[1], [2, 3]], [], []]),
    ],
)
def test_a_column_gets_the_dtype_that_keeps_its_values(read, values, expected):
    assert repr(column(read(values))) == repr(expected)


@pytest.mark.parametrize("read", [from_parquet, from_jsonl])
def test_nested_values_become_columns(read):
    rows = read([{"a": 1, "b": {"c": "z"}}, None])
    assert repr([column(rows, key) for key in rows.element_spec]) == "[[1.0, nan], [b'z', b'']]"
    assert list(rows.element_spec) == ["x.a", "x.b.c"]


@pytest.mark.parametrize("read", [from_parquet, from_jsonl])
def test_lists_can_be_padded_and_the_dataset_pickled(read):
    [batch] = cloudpickle.loads(cloudpickle.dumps(read([[1, 2], [3]]))).padded_batch(2)
    assert batch["x"].tolist() == [[1, 2], [3, 0]]


@pytest.mark.parametrize("read", [from_parquet, from_jsonl])
@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([80331, None], str, [b"80331", b""]),
        (["1", "2.5"], float, [1.0, 2.5]),
        ([None], str, [b""]),
        (["2024-02-29", None], "datetime64[D]", [dt.date(2024, 2, 29), None]),
    ],
)
def test_a_given_dtype(read, values, dtype, expected):
    assert column(read(values, dtype={"x": dtype})) == expected


@pytest.mark.parametrize("read", [from_parquet, from_jsonl])
@pytest.mark.parametrize("bad", [None, 2.5, 300])
def test_a_value_that_does_not_fit_fails_in_its_turn(read, bad):
    rows = read([1, bad, 3], dtype="int8")
    with pytest.raises(InvalidArgumentError, match=r'(line|row) 2, column "x".*does not fit'):
        list(rows)
    assert column(rows.ignore_errors()) == [1, 3]


def test_what_pandas_saves():
    frame = pd.DataFrame(
        {
            "small": np.float32([0.5, 1]),
            "kind": pd.Categorical(["a", None]),
            "price": [Decimal("0.10"), None],
            "day": [dt.date(2024, 2, 29), None],
            "time": pd.to_datetime(["2024-01-01T01:00+01:00", None]).as_unit("ms"),
            "clock": [dt.time(9, 30), None],
            "image": [b"\xff\0", None],
        },
        index=[7, 3],
    )
    frame.to_parquet("a.parquet")
    [batch] = dp.read_parquet("a.parquet").batch(2)
    assert batch["small"].dtype == np.float32
    assert repr({key: values.tolist() for key, values in batch.items()}) == repr(
        {
            "small": [0.5, 1.0],
            "kind": [b"a", b""],
            "price": [0.1, np.nan],
            "day": [dt.date(2024, 2, 29), None],
            "time": [dt.datetime(2024, 1, 1), None],
            "clock": [b"09:30:00.000000", b""],
            "image": [b"\xff\0", b""],
        }
    )


def test_parquet_files_are_matched_by_name_and_share_their_dtypes():
    parquet({"x": [1], "y": ["a"]})
    parquet({"Y": ["b"], "X": [2.5]}, "b.parquet")
    parquet({"y": pa.array([], pa.string()), "x": pa.array([], pa.int8())}, "c.parquet")
    assert repr(column(dp.read_parquet("*.parquet"))) == "[1.0, 2.5]"
    parquet({"x": ["oops"], "y": ["c"]}, "d.parquet")
    with pytest.raises(InvalidArgumentError, match=r'd\.parquet, column "x"'):
        dp.read_parquet("*.parquet")
    assert column(dp.read_parquet("*.parquet", "Y"), "Y") == [b"a", b"b", b"c"]


def test_a_column_that_no_element_can_hold_is_named():
    name = parquet({"x": [1], "boxes": [[{"top": 1}]]})
    with pytest.raises(InvalidArgumentError, match=r'"boxes".*columns='):
        dp.read_parquet(name)
    assert column(dp.read_parquet(name, ["x"])) == [1]


def test_a_parquet_file_that_is_cut_short():
    name = parquet({"x": [1]})
    dp.io.write_file(name, Path(name).read_bytes()[:-9])
    with pytest.raises(DataLossError, match=r"a\.parquet"):
        dp.read_parquet(name)


def test_a_file_given_to_the_wrong_reader_is_named():
    dp.io.write_file("a.csv", "x,y\n1,2\n")
    dp.io.write_file("a.xls", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600))
    for read, name, message in [
        (dp.read_csv, parquet({"x": [1]}), "is a Parquet file"),
        (dp.read_jsonl, "a.parquet", "is a Parquet file"),
        (dp.read_parquet, "a.csv", "read_csv"),
        (dp.read_jsonl, "a.csv", "read_csv"),
        (dp.read_csv, jsonl([{"x": 1, "y": "a"}]), "read_jsonl"),
        *((read, "a.xls", "Excel") for read in (dp.read_csv, dp.read_parquet, dp.read_jsonl)),
    ]:
        with pytest.raises(InvalidArgumentError, match=message):
            read(name)


def test_an_ordinary_json_file_reads_like_the_clean_one():
    dp.io.write_file("a", gzip.compress('\ufeff{"x": 1}\r\n\r\n {"y": "b", "x": 2} '.encode()))
    assert list(dp.read_jsonl("a")) == [{"x": 1, "y": b""}, {"x": 2, "y": b"b"}]


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"x": "A1"}', "is text, but an earlier line has a number"),
        ('{"x": true}', "is a boolean"),
        ('{"x": 99999999999999999999}', "does not fit"),
        ('{"x": 1', "not a JSON object"),
        ("[1]", "not a JSON object"),
        pytest.param("[" * 10**5, "not a JSON object", id="deep"),
    ],
)
def test_a_bad_line_of_json_is_named(line, message):
    dp.io.write_file("a", f'{{"x": 1}}\n\n{line}\n')
    with pytest.raises(InvalidArgumentError, match=f"a, line 3.*{message}"):
        dp.read_jsonl("a")


def test_json_values_of_several_kinds_can_be_read_as_text():
    assert column(from_jsonl([1, "A1", 10**20], dtype=str)) == [b"1", b"A1", b"1" + b"0" * 20]


@pytest.mark.usefixtures("block_size")
def test_json_that_python_or_a_person_wrote_with_missing_values():
    assert column(from_jsonl(["a", np.nan])) == [b"a", b""]
    assert repr(column(from_jsonl([1.5, "n/a", "2"], dtype=float))) == "[1.5, nan, 2.0]"
