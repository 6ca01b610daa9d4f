"""However a loop ends, no reader leaves a file open or a thread running."""

import builtins
import gc
import gzip
import sqlite3
import threading
from contextlib import closing
from itertools import count

import pytest

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.table import csv_files

ROWS = 20_000  # more than a reader takes at once
FILES = ["a.csv", "b.csv"]
READERS = {
    "lines": lambda: dp.TextLineDataset(FILES),
    "gzip": lambda: dp.TextLineDataset("a.gz", "GZIP"),
    "parallel": lambda: dp.TextLineDataset(FILES, num_parallel_reads=2),
    "fixed": lambda: dp.FixedLengthRecordDataset(FILES, 4, num_parallel_reads=2),
    "csv": lambda: dp.CsvDataset(FILES, [0, 0], header=True),
    "make_csv": lambda: dp.make_csv_dataset(
        FILES, 2, num_epochs=1, shuffle_buffer_size=4, num_parallel_reads=2
    ),
    "read_csv": lambda: dp.read_csv(FILES),
    "sql": lambda: dp.SqlDataset("sqlite", "a.db", "SELECT * FROM t", ("int32",)),
}

each_reader = pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
with_and_without_threads = pytest.mark.parametrize("threaded", [False, True])


@pytest.fixture(autouse=True)
def still_open(tmp_path, monkeypatch):
    """List what is open. Holding on to every file stops Python from closing one for us."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(csv_files, "_BLOCK_CHARACTERS", 1 << 14)  # so that read_csv uses threads
    text = b"x,y\n" + b"1,2\n" * ROWS
    for name, contents in [*((name, text) for name in FILES), ("a.gz", gzip.compress(text))]:
        dp.io.write_file(name, contents)
    with closing(sqlite3.connect("a.db")) as database, database:
        database.execute("CREATE TABLE t (x)")
        database.executemany("INSERT INTO t VALUES (?)", [[1]] * ROWS)
    opened, real_open, real_connect = [], open, sqlite3.connect

    class Connection(sqlite3.Connection):
        closed = False

        def close(self):
            super().close()
            self.closed = True

    def noted(file):
        opened.append(file)
        return file

    monkeypatch.setattr(builtins, "open", lambda *a, **k: noted(real_open(*a, **k)))
    monkeypatch.setattr(
        sqlite3, "connect", lambda *a, **k: noted(real_connect(*a, **k, factory=Connection))
    )
    before = set(threading.enumerate())
    gc.disable()
    yield lambda: [f for f in opened if not f.closed] + list(set(threading.enumerate()) - before)
    gc.enable()


@each_reader
@with_and_without_threads
def test_after_break(reader, threaded, still_open):
    for _ in reader().prefetch(2) if threaded else reader():
        assert still_open()
        break
    assert not still_open()


@each_reader
@with_and_without_threads
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_after_an_exception_in_a_map(reader, threaded, error, still_open):
    calls = count()

    def fail_soon(*element):
        if next(calls) == 3:
            raise error
        return 0

    dataset = reader().map(fail_soon, 2).prefetch(2) if threaded else reader().map(fail_soon)
    with pytest.raises(error) as caught:  # Jupyter too keeps the traceback, and so the frames.
        list(dataset)
    assert caught.tb and not still_open()


@each_reader
def test_after_an_interrupt_in_the_loop(reader, still_open):
    with pytest.raises(KeyboardInterrupt) as caught:
        for _ in reader().prefetch(2):
            raise KeyboardInterrupt
    assert caught.tb and not still_open()


@pytest.mark.parametrize("name", ["csv", "make_csv", "read_csv"])
@pytest.mark.parametrize("bad_line", ["1\n", "1,?\n", '1,"2\n'])
@pytest.mark.parametrize("good_lines", [5, 1500])
def test_after_the_readers_own_error(name, bad_line, good_lines, still_open):
    dp.io.write_file("b.csv", "x,y\n" + "1,2\n" * good_lines + bad_line + "1,2\n" * ROWS)
    with pytest.raises(InvalidArgumentError) as caught:
        list(READERS[name]())
    assert caught.tb and not still_open()
