import csv

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp

TEXTS = ["=1+1", "+a", "-b", "@SUM(A1)", "'=kept", "'tis", 'a "b", c', "two\nlines", "Zoë", ""]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_table_comes_back_as_it_was():
    table = {
        "=text": TEXTS,
        "id": np.arange(10) + 2**62,
        "x": [np.nan, *np.random.default_rng(0).normal(size=9)],
    }
    paths = dp.io.write_csv_shards(table, "out/part", 3)
    [columns] = dp.read_csv(paths).batch(99)
    assert [text.decode() for text in columns["=text"]] == TEXTS
    np.testing.assert_array_equal(columns["id"], table["id"], strict=True)
    np.testing.assert_array_equal(columns["x"], table["x"])


def test_no_text_starts_a_formula_and_numbers_stay_numbers():
    [path] = dp.io.write_csv_shards({"=a": [*TEXTS, "\t=1", b"=2"], "n": [-1.5] * 12}, "t", 1)
    with open(path, encoding="utf-8", newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert not [text for text in texts if text.startswith(tuple("=+-@\t\r"))]
    assert set(numbers) == {"n", "-1.5"}


def test_without_the_guard_the_strict_readers_get_every_byte():
    texts = [text.encode() for text in TEXTS] + [b"\xff", b"a\rb", b" c "]
    paths = dp.io.write_csv_shards({"text": texts}, "t", 2, guard_formulas=False)
    assert [text for (text,) in dp.CsvDataset(paths, [""], header=True)] == texts


def test_the_dtypes_of_a_frame_are_written_plainly():
    frame = pd.DataFrame({"f": np.float32([0.1, 2]), "n": pd.array([2**60 + 1, None], "Int64")})
    [path] = dp.io.write_csv_shards(frame.set_axis([5, 5]), "t", 1)
    assert dp.io.read_file(path) == b"f,n\n0.1,1152921504606846977\n2.0,\n"


def test_names_sort_in_order_and_spare_shards_have_a_header():
    paths = dp.io.write_csv_shards({"n": range(5)}, "t", 101)
    assert paths == sorted(paths) and dp.io.read_file(paths[-1]) == b"n\n"


def test_a_shorter_set_does_not_mix_with_an_earlier_one():
    paths = dp.io.write_csv_shards({"n": [1, 2, 3]}, "t", 3)
    with pytest.raises(FileExistsError, match=r"t_02\.csv"):
        dp.io.write_csv_shards({"n": [7, 8]}, "t", 2)
    assert [row["n"] for row in dp.read_csv(paths)] == [1, 2, 3]


@pytest.mark.parametrize("table", [np.eye(2), {}, {"x": np.eye(2)}, {"x": 1}, {"a": [1], "b": []}])
def test_what_is_no_table_is_refused(table):
    with pytest.raises((TypeError, ValueError)):
        dp.io.write_csv_shards(table, "t", 1)
    assert dp.io.glob("*") == []
