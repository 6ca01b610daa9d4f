import os
from pathlib import Path

import pytest

import datapipe_lib as dp
from datapipe_lib.formats.files import replacing


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("d/*", [".hidden", "a.csv", "b.csv", "sub"]),
        ("d/[^a].csv", ["b.csv"]),
        ("d/**/*.csv", ["c.csv"]),
        ("old [1]/e.csv", ["e.csv"]),
        ("old [1]/*.csv", ["e.csv"]),
    ],
)
def test_patterns(pattern, names):
    for name in "d/.hidden", "d/a.csv", "d/b.csv", "d/sub/c.csv", "old [1]/e.csv":
        dp.io.write_file(name, "")
    assert [os.path.basename(path) for path in dp.io.glob(pattern)] == names


def test_a_failed_write_leaves_the_old_file_and_no_draft():
    dp.io.write_file("notes", "old")
    with pytest.raises(KeyboardInterrupt), replacing("notes") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("gs://bucket/a", "only local files"), ("*.csv", "list_files"), (".", "is a folder")],
)
def test_what_cannot_be_read_says_why(name, message):
    with pytest.raises(dp.errors.OpError, match=message):
        dp.io.read_file(name)


def test_names_come_back_as_the_system_spells_them():
    name = os.fsdecode("é.txt".encode())  # whatever the locale
    dp.io.write_file(name, "text")
    assert list(dp.Dataset.list_files("*.txt").map(dp.io.read_file)) == [b"text"]


def numbers_in(pattern):
    return [row["x"] for row in dp.read_csv(pattern)]


def test_a_name_that_exists_means_that_file():
    for number, name in enumerate(["d[1]/a[1].csv", "d[1]/a1.csv", "d1/a1.csv"]):
        dp.io.write_file(name, f"x\n{number}\n")
    assert numbers_in("d[1]/a[1].csv") == [0]
    assert numbers_in("d[1]/*.csv") == [1, 0]
    assert dp.io.glob("d[1]/a[1].csv") == ["d[1]/a[1].csv"]
    assert len(dp.io.glob("d[1]/*")) == 2


def test_a_table_reader_goes_to_any_depth_and_skips_hidden_files():
    names = ["r/0.csv", "r/a/1.csv", "r/a/b.csv/2.csv", "r/._0.csv", "r/.old/0.csv"]
    for number, name in enumerate(names):
        dp.io.write_file(name, f"x\n{number}\n")
    assert numbers_in("r/**/*.csv") == numbers_in("r/**") == [0, 1, 2]
    assert numbers_in("r/._0.csv") == [3]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    dp.io.write_file("~/a.csv", "x\n1\n")
    records = dp.io.write_shards([b"r"], "~/records/r", 1)
    assert os.listdir() == ["home"]
    assert numbers_in("~/*.csv") == [1]
    assert list(dp.TFRecordDataset(dp.Dataset.list_files("~/records/*"))) == [b"r"]
    assert Path(records[0]).is_file()


def test_a_reader_keeps_its_file_after_a_change_of_folder():
    dp.io.write_file("a.csv", "x\n1\n")
    dp.io.write_file("other/a.csv", "x\n2\n")
    rows, lines = dp.read_csv("a.csv"), dp.TextLineDataset("a.csv")
    os.chdir("other")
    assert (list(rows), list(lines)) == ([{"x": 1}], [b"x", b"1"])


def test_a_file_that_windows_holds_open_is_kept_and_named(monkeypatch):
    def refuse(*_):
        raise PermissionError

    dp.io.write_file("a.csv", "old")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(dp.errors.PermissionDeniedError, match=r"a\.csv.*open in another program"):
        dp.io.write_file("a.csv", "new")
    assert os.listdir() == ["a.csv"] and dp.io.read_file("a.csv") == b"old"
