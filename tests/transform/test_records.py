import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib import transform as t
from datapipe_lib.elements import unstack


def test_the_files_hold_exactly_what_the_layer_gives(housing, shards_of, preprocess, tmp_path):
    shards = shards_of(housing[:200], 3)
    layer = t.analyze(preprocess, shards)
    paths = t.write(layer, shards, tmp_path / "out")
    assert [sum(1 for _ in dp.TFRecordDataset(path)) for path in paths] == [67, 67, 66]
    assert repr(list(t.read(tmp_path / "out"))) == repr(list(unstack(layer(housing[:200]))))


def doubled(batch):
    return {"x": batch["x"] * 2}


def test_after_a_crash_only_the_rest_is_written(tmp_path):
    def shards(crash_at):
        def source(x):
            read.append(int(x))
            if x == crash_at:
                raise KeyboardInterrupt
            return {"x": x}

        return [dp.Dataset.range(n, n + 2).map(source).batch(1) for n in (0, 2, 4)]

    read = []
    with pytest.raises(KeyboardInterrupt):
        t.write(t.analyze(doubled, shards(None)), shards(crash_at=3), tmp_path)
    assert sorted(path.name[:10] for path in tmp_path.iterdir()) == ["part-00000", "transform."]
    with pytest.raises(dp.errors.FailedPreconditionError, match="lacks 2 of its 3 shards"):
        t.read(tmp_path)

    layer = t.analyze(doubled, shards(None))
    read.clear()
    t.write(layer, shards(None), tmp_path)
    assert read == [2, 3, 4, 5]
    assert [row["x"] for row in t.read(tmp_path)] == [0, 2, 4, 6, 8, 10]


@pytest.mark.parametrize(
    ("function", "shards"),
    [
        (doubled, [{"x": [1, 3]}]),
        (doubled, [{"x": [1, 2]}, {"x": [3]}]),
        (lambda batch: {"x": batch["x"] * 3}, [{"x": [1, 2]}]),
    ],
)
def test_shards_of_something_else_are_not_taken_as_done(tmp_path, function, shards):
    t.write(t.analyze(doubled, [{"x": [1, 2]}]), [{"x": [1, 2]}], tmp_path)
    layer = t.analyze(function, shards)
    with pytest.raises(dp.errors.FailedPreconditionError, match="overwrite=True"):
        t.write(layer, shards, tmp_path)
    assert [row["x"] for row in t.read(tmp_path)] == [2, 4]
    paths = t.write(layer, shards, tmp_path, overwrite=True)
    assert sorted(tmp_path.glob("*.tfrecord")) == list(map(Path, paths))
    assert [row["x"] for row in t.read(tmp_path)] == [x for s in shards for x in layer(s)["x"]]


def test_a_shard_that_is_cut_between_records_is_refused_and_written_again(tmp_path):
    shards = [{"x": [1, 2]}, {"x": [3]}]
    layer = t.analyze(doubled, shards)
    first, _ = map(Path, t.write(layer, shards, tmp_path))
    first.write_bytes(first.read_bytes()[: first.stat().st_size // 2])
    assert len(list(dp.TFRecordDataset(first))) == 1
    with pytest.raises(dp.errors.DataLossError, match=first.name):
        t.read(tmp_path)
    t.write(layer, shards, tmp_path)
    assert [row["x"] for row in t.read(tmp_path)] == [2, 4, 6]


def test_a_changed_source_file_is_noticed(tmp_path):
    def write():
        shard = dp.read_csv(tmp_path / "a.csv").batch(8)
        t.write(t.analyze(doubled, shard), shard, tmp_path / "out")

    (tmp_path / "a.csv").write_text("x\n1\n")
    write()
    write()
    (tmp_path / "a.csv").write_text("x\n1\n2\n")
    with pytest.raises(dp.errors.FailedPreconditionError, match="other data"):
        write()


def test_rounding_to_float32_is_announced(housing, tmp_path):
    shard = {"x": housing["latitude"][:2].astype("float64")}
    with pytest.warns(UserWarning, match=r"float64 outputs \['x'\]"):
        t.write(t.analyze(doubled, shard), shard, tmp_path)


def test_a_column_may_be_whole_numbers_in_one_shard_and_have_gaps_in_another(tmp_path):
    shards = [{"x": np.int64([1])}, {"x": np.float64([np.nan, 3])}]
    layer = t.analyze(lambda batch: {"x": t.scale_to_z_score(batch["x"])}, shards)
    t.write(layer, shards, tmp_path)
    np.testing.assert_equal([row["x"] for row in t.read(tmp_path)], [-1, np.nan, 1])


def test_a_new_process_finishes_what_a_killed_one_began(tmp_path):
    script = """import os, sys, datapipe_lib as dp
def source(x):
    print(x, flush=True)
    if str(x) in sys.argv:
        os._exit(1)
    return {"x": x}
layer = dp.transform.analyze(lambda b: {"x": b["x"] - dp.transform.max(b["x"])}, {"x": [3]})
shards = [dp.Dataset.from_tensor_slices(x).map(source).batch(1) for x in ([0, 1], [2, 3])]
dp.transform.write(layer, shards, "out")"""

    def rows_read(*crash_at):
        command = [sys.executable, "-c", script, *crash_at]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.split()

    assert rows_read("3") == [b"0", b"1", b"2", b"3"]
    assert len(list(tmp_path.glob("out/*.tfrecord"))) == 1
    assert rows_read() == [b"2", b"3"]
    assert [row["x"] for row in t.read(tmp_path / "out")] == [-3, -2, -1, 0]


@pytest.mark.parametrize(
    "option",
    [{"encoding": "cp1252"}, {"decimal": ","}, {"dtype": {"y": "S"}}, {"use_quote_delim": False}],
)
def test_shards_are_stale_once_an_option_of_the_reader_changes(option, tmp_path):
    dp.io.write_file(path := tmp_path / "a.csv", "x,y\n1,é\n")
    before, after = ([dp.read_csv(path, **each).batch(2)] for each in ({}, option))
    layer = t.analyze(doubled, before)
    t.write(layer, before, tmp_path / "out")
    with pytest.raises(dp.errors.FailedPreconditionError, match="other data"):
        t.write(layer, after, tmp_path / "out")


def test_a_date_column_can_be_served_as_text():
    def weekday(batch):
        return {"weekday": (batch["day"].astype("int64") + 3) % 7}

    layer = t.analyze(weekday, [{"day": np.array(["2024-01-01"], "datetime64[D]")}])
    assert layer({"day": "2024-01-03"}) == {"weekday": 2}
