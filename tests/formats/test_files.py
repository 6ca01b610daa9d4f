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
