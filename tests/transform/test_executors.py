import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import datapipe_lib as dp
from datapipe_lib import transform as t


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        dashboard_address=None,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(params=["here", "threads", "processes", "dask"])
def executor(request):
    if request.param in ("here", "dask"):
        yield request.getfixturevalue("client").get_executor() if request.param == "dask" else None
    else:
        spawn = multiprocessing.get_context("spawn")
        with (
            ThreadPoolExecutor(2)
            if request.param == "threads"
            else ProcessPoolExecutor(2, spawn) as pool
        ):
            yield pool


def assert_same_statistics(one, other):
    assert list(one.learned) == list(other.learned)
    for key, value in one.learned.items():
        assert other.learned[key] == pytest.approx(value, rel=1e-12)


def test_sixteen_shards_anywhere_equal_one_here(housing, shards_of, preprocess, executor, tmp_path):
    whole, shards = t.analyze(preprocess, housing), shards_of(housing, 16)
    layer = t.analyze(lambda batch: preprocess(batch), shards, executor)
    assert_same_statistics(whole, layer)
    assert layer.passes == 2
    there = t.write(layer, shards, tmp_path / "there", executor)
    here = t.write(whole, shards, tmp_path / "here")
    assert [Path(path).read_bytes() for path in there] == [Path(p).read_bytes() for p in here]


def test_a_worker_that_dies_in_mid_shard_changes_nothing(
    housing, shards_of, preprocess, client, tmp_path
):
    def dying_once(marker):
        def step(number, batch):
            if number == 1 and not marker.exists():
                marker.write_text(str(os.getpid()))
                os._exit(1)  # no clean-up and no goodbye, as when the system kills it
            return batch

        shards = shards_of(housing, 16)
        shards[9] = shards[9].enumerate().map(step)
        return shards

    layer = t.analyze(preprocess, dying_once(tmp_path / "first"), client.get_executor())
    assert_same_statistics(t.analyze(preprocess, housing), layer)
    t.write(layer, dying_once(tmp_path / "second"), tmp_path / "out", client.get_executor())
    assert [row["price"] for row in t.read(tmp_path / "out")] == list(housing["median_house_value"])
    victims = {(tmp_path / name).read_text() for name in ("first", "second")}
    assert len(victims) == 2 and str(os.getpid()) not in victims


def test_an_error_on_a_worker_reaches_the_caller(client):
    with pytest.raises(KeyError, match="typo"):
        t.analyze(lambda batch: batch["typo"], [{"x": [1]}], client.get_executor())


def test_what_cannot_be_sent_is_explained(client):
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to a worker"):
        t.analyze(lambda batch: lock and batch, [{"x": [1]}], client.get_executor())
    with pytest.raises(TypeError, match=r"client\.get_executor\(\)"):
        t.analyze(lambda batch: batch, [{"x": [1]}], client)


def test_a_generator_can_be_a_shard(client):
    shard = dp.Dataset.from_generator(lambda: iter([{"x": [1, 2]}, {"x": [7]}]))
    layer = t.analyze(lambda batch: {"x": t.max(batch["x"])}, shard, client.get_executor())
    assert layer({"x": 0}) == {"x": 7}


def test_a_relative_path_names_the_same_file_on_a_worker(executor, tmp_path, monkeypatch):
    def scaled(batch):
        return {"x": t.scale_to_0_1(batch["x"])}

    for top in 2, 4:
        dp.io.write_file(tmp_path / str(top) / "a.csv", f"x\n0\n{top}\n")
        monkeypatch.chdir(tmp_path / str(top))
        rows = dp.Dataset.list_files("*.csv").flat_map(dp.read_csv)
        assert t.analyze(scaled, [rows.batch(2)], executor)({"x": [1]})["x"] == [1 / top]
