"""Analyse 2,000,000 rows of CSV: peak memory against 200,000, and two Dask workers against one.

    python benchmarks/transform_scale.py

The run fails if ten times the rows need over 20% more memory, or if the workers disagree.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from csv_memory import ALLOWED_GROWTH, peak_bytes

import datapipe_lib as dp

ROWS = (200_000, 2_000_000)
SHARDS = 16


def preprocess(batch):
    """Takes two passes, since the gaps are filled before the column is scaled."""
    t, bedrooms = dp.transform, batch["total_bedrooms"]
    return {
        "bedrooms": t.scale_to_z_score(np.where(np.isnan(bedrooms), t.mean(bedrooms), bedrooms)),
        "income": t.bucketize(batch["median_income"], 10),
        "age": t.scale_to_0_1(batch["housing_median_age"]),
        "ocean": t.compute_and_apply_vocabulary(batch["ocean_proximity"]),
    }


def write_shards(folder, rows):
    """Fill each file with districts drawn at random."""
    header, *lines = dp.io.read_file(dp.data_path("housing.csv")).splitlines(keepends=True)
    random = np.random.default_rng(0)
    paths = [Path(folder, f"{rows}-{shard}.csv") for shard in range(SHARDS)]
    for path in paths:
        drawn = random.integers(len(lines), size=rows // SHARDS)
        path.write_bytes(header + b"".join(lines[line] for line in drawn))
    return paths


def batches(path):
    """pandas parses whole columns, so that the time goes on the analysis and not on rows."""
    with pd.read_csv(os.fsdecode(path), chunksize=4096) as chunks:
        yield from map(dict, chunks)


def read(path):
    return dp.Dataset.from_generator(batches, args=[path])


def analyze(paths, executor=None):
    shards = [dp.Dataset.from_tensors(path).flat_map(read) for path in paths]
    start = time.perf_counter()
    layer = dp.transform.analyze(preprocess, shards, executor, verbose=False)
    return repr(layer.learned), time.perf_counter() - start, peak_bytes()


def in_a_new_process(function, *arguments):
    """A process inherits its parent's peak memory, so the parent does no work of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def on_dask(paths, workers):
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        analyze(paths[:workers], client.get_executor())  # the workers' imports are not timed
        return analyze(paths, client.get_executor())


def main():
    with tempfile.TemporaryDirectory() as folder:
        peaks, seconds = [], []
        for rows in ROWS:
            paths = in_a_new_process(write_shards, folder, rows)
            learned, elapsed, peak = in_a_new_process(analyze, paths)
            peaks.append(peak)
            print(
                f"{rows:9,} rows, one process     {elapsed:6.1f} s {peak / 1e6:6.1f} MB", flush=True
            )
        for workers in (1, 2):
            learned_there, elapsed, _ = on_dask(paths, workers)
            seconds.append(elapsed)
            print(f"{rows:9,} rows, Dask workers: {workers} {elapsed:6.1f} s", flush=True)
            if learned_there != learned:
                sys.exit(f"The workers learned {learned_there}, and one process {learned}.")
    growth = peaks[1] / peaks[0] - 1
    print(
        f"memory {growth:+.1%}; two workers are {seconds[0] / seconds[1]:.2f} times as fast as one"
    )
    print(f"{os.cpu_count()} processor cores")
    if growth > ALLOWED_GROWTH:
        sys.exit(f"Peak memory grew by more than {ALLOWED_GROWTH:.0%}.")


if __name__ == "__main__":
    main()
