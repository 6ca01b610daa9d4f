import csv
import io
import zlib
from unittest import mock

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv import fields


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(contents, name="a.csv"):
    dp.io.write_file(name, contents)
    return name


def one_batch(name, **options):
    return next(iter(dp.make_csv_dataset(name, 999, shuffle=False, num_epochs=1, **options)))


@given(st.lists(st.tuples(*[st.text('a,"\r\n é', max_size=5)] * 2), max_size=4))
def test_reads_whatever_pythons_csv_module_writes(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    dataset = dp.CsvDataset(saved(text.getvalue()), ["", ""])
    assert [(a.decode(), b.decode()) for a, b in dataset] == rows


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_end(end):
    assert list(dp.CsvDataset(saved(f"n{end}1{end}2"), [0], header=True)) == [(1,), (2,)]


@given(st.text("a\r\n", max_size=12).map(str.encode), st.integers(1, 5))
def test_where_a_block_ends_changes_no_line(text, size):
    with mock.patch.object(fields, "_BLOCK_BYTES", size):
        assert list(fields.read_records(saved(text))) == list(enumerate(text.splitlines(), 1))


def test_text_lines_warn_of_a_file_whose_lines_end_in_cr():
    with pytest.warns(UserWarning, match="CR alone"):
        assert list(dp.TextLineDataset(saved("n\r1\r"))) == [b"n1"]  # as in TensorFlow


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ("x,y\n1,2\n", {}, r'a\.csv, line 1, column 1: "x" is not a number.*header=True'),
        ("\ufeff1,2\n", {}, "line 1, column 1.*byte-order mark"),
        ('\ufeff"x",y\n', {"header": True}, "byte-order mark"),
        ("x,y\n1,\n", {"header": True}, r'line 2, column 2 \("y"\): the field is empty'),
        ('"1\n",2\n3,?\n', {}, r'line 3, column 2: "\?"'),
        ('1,2\n3,"4\n5,6\n', {}, "line 2, column 2: the quote.*never closes"),
        ("x;y\n1,5;2\n", {"header": True}, 'field_delim=";"'),
        ("Title\nx,y\n", {"header": True}, "line 2.*only a file's first line"),
        ("a,1,b,?\n", {"exclude_cols": [0, 2]}, "column 4"),
        ("1,2\n".encode("utf-16"), {}, "UTF-16"),
        ("", {"header": True}, "is empty"),
    ],
)
def test_an_error_names_the_place_and_the_cause(contents, options, message):
    with pytest.raises(InvalidArgumentError, match=message):
        list(dp.CsvDataset(saved(contents), [0.0, np.float32], **options))


def test_ignore_errors_loses_only_the_bad_records():
    dataset = dp.CsvDataset(saved('1,a\nx,b\n3,"c"d"\n4\n5,e\n'), [0, ""]).ignore_errors()
    assert list(dataset) == [(1, b"a"), (5, b"e")]


def test_the_recipe_shows_its_settings_and_survives_pickling():
    dataset = dp.CsvDataset(saved("x,y\n1,NA\n"), [np.int64, 0.5], header=True, na_value="NA")
    assert "'a.csv', record_defaults=[int64, 0.5], header=True, na_value='NA'" in repr(dataset)
    assert list(cloudpickle.loads(cloudpickle.dumps(dataset))) == [(1, 0.5)]


def test_make_csv_dataset_keeps_tensorflows_guesses():
    name = saved("id,size,big\n1,2.5,1e39\n2,,1\n3,NA,2\n")
    assert one_batch(name)["size"].tolist() == [b"2.5", b"", b"NA"]
    batch = one_batch(name, na_value="NA")
    assert batch["size"].tolist() == [2.5, 0, 0]
    assert [column.dtype for column in batch.values()] == [np.int32, np.float32, np.float64]


def test_make_csv_dataset_guesses_from_the_first_rows_only():
    name = saved("n\n" + "1\n" * 100 + "2.5\n")
    with pytest.raises(InvalidArgumentError, match=r'line 102, column 1 \("n"\)'):
        one_batch(name)
    assert one_batch(name, num_rows_for_inference=None)["n"][-1] == 2.5
    assert len(one_batch(name, ignore_errors=True)["n"]) == 100


def test_make_csv_dataset_shuffles_as_tensorflow_does():
    for shard in range(3):
        saved("n\n" + "".join(f"{10 * shard + n}\n" for n in range(3)), f"{shard}.csv")
    options = {"shuffle_seed": 3, "shuffle_buffer_size": 2, "num_parallel_reads": 2}
    batches = dp.make_csv_dataset("*.csv", 9, **options).take(2)
    assert [batch["n"].tolist() for batch in batches] == [
        [0, 10, 1, 11, 2, 12, 20, 21, 22],
        [0, 1, 20, 2, 22, 21, 10, 12, 11],
    ]


def test_make_csv_dataset_reads_zlib_and_selects_by_number():
    name = saved(zlib.compress(b"a,b,c\n1,2,3\n"))
    assert one_batch(name, compression_type="ZLIB", select_columns=[2, "a"]) == {"a": 1, "c": 3}


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ("\ufeffy,x\n1,2\n", {"label_name": "y"}, "byte-order mark"),
        ("x,x\n1,2\n", {}, "more than one column is called 'x'"),
        ("x,y\n1\n", {}, "line 2: expected 2 fields"),
        ("x,y\n", {"select_columns": ["x", 0]}, "each column once"),
        ("x,y\n", {"column_defaults": [0]}, "1 column_defaults"),
        ("1,2\n", {"header": False}, "pass column_names"),
        (b"caf\xe9\n1\n", {}, "cp1252"),
    ],
)
def test_make_csv_dataset_refuses_at_the_call(contents, options, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dp.make_csv_dataset(saved(contents), 1, **options)


def test_make_csv_dataset_refuses_headers_that_differ():
    with pytest.raises(InvalidArgumentError, match=r"b\.csv has the columns"):
        dp.make_csv_dataset([saved("x,y\n"), saved("y,x\n", "b.csv")], 1)


def test_make_csv_dataset_warns_when_another_delimiter_makes_one_column(tmp_path):
    dp.io.write_file(tmp_path / "a.csv", "x;y\n1;2\n")
    with pytest.warns(UserWarning, match='needs field_delim=";"'):
        dp.make_csv_dataset(tmp_path / "a.csv", 1)


def test_a_bad_record_in_a_long_file_costs_no_other_row(tmp_path):
    lines = [f'{n},"a, {n}"' for n in range(20_000)]
    lines[12_345] = "oops,b"
    (tmp_path / "a.csv").write_text("\n".join(lines))
    rows = dp.CsvDataset(tmp_path / "a.csv", [0, ""])
    with pytest.raises(dp.errors.InvalidArgumentError, match="line 12346, column 1"):
        list(rows)
    expected = [(np.int32(n), b"a, %d" % n) for n in range(20_000) if n != 12_345]
    assert repr(list(rows.ignore_errors())) == repr(expected)
