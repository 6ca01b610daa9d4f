import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError, NotFoundError, UnknownError


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "pets #1 100%.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "CREATE TABLE pets (name, age);"
            "INSERT INTO pets VALUES ('Zoë', 300), (NULL, NULL), (7, '12');"
        )
    return path


def test_null_is_zero_or_empty_and_values_are_converted(path):
    rows = dp.SqlDataset("sqlite", path, "SELECT * FROM pets", (str, np.int32))
    assert list(rows.prefetch(1)) == [("Zoë".encode(), 300), (b"", 0), (b"7", 12)]


def test_a_single_dtype_gives_single_values(path):
    assert list(dp.SqlDataset("sqlite", path, "SELECT age FROM pets", np.float64)) == [300, 0, 12]


def test_a_value_that_does_not_fit_is_not_wrapped_round(path):
    ages = dp.SqlDataset("sqlite", path, "SELECT age FROM pets", np.int8)
    with pytest.raises(InvalidArgumentError, match="row 1 of the result, column 1: 300"):
        list(ages)
    assert list(ages.ignore_errors()) == [0, 12]


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("SELECT age FROM cats", UnknownError, "no such table"),
        ("SELECT * FROM pets", InvalidArgumentError, "the 2 columns"),
        ("DELETE FROM pets RETURNING age", UnknownError, "readonly"),
    ],
)
def test_a_bad_query(path, query, error, message):
    with pytest.raises(error, match=message):
        list(dp.SqlDataset("sqlite", path, query, (np.int64,)))


def test_a_missing_database_is_not_created(tmp_path):
    with pytest.raises(NotFoundError):
        list(dp.SqlDataset("sqlite", tmp_path / "no.db", "SELECT 1", (np.int64,)))
    assert not list(tmp_path.iterdir())


def test_float32_is_refused_as_in_tensorflow(path):
    with pytest.raises(ValueError, match="float64"):
        dp.SqlDataset("sqlite", path, "SELECT 1", (np.float32,))


def test_the_server_of_a_windows_share_is_not_given_as_a_host(path, monkeypatch):
    addresses, connect = [], sqlite3.connect
    monkeypatch.setattr(Path, "resolve", lambda _: PureWindowsPath("//nas/share/a.db"))
    monkeypatch.setattr(
        sqlite3, "connect", lambda name, **_: addresses.append(name) or connect(path)
    )
    list(dp.SqlDataset("sqlite", path, "SELECT age FROM pets", "int32"))
    assert addresses == ["file:////nas/share/a.db?mode=ro"]
