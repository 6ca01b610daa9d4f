"""The exercise of `extras/dask_cluster`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import task


class _CountingExecutor(ThreadPoolExecutor):
    tasks = 0

    def submit(self, fn, /, *args, **kwargs):
        self.tasks += 1
        return super().submit(fn, *args, **kwargs)


def _files(rng):
    paths = [f"part_{number}.csv" for number in rng.choice(99, rng.integers(5, 9), replace=False)]
    for path, count in zip(paths, [1100, *rng.integers(1, 20, len(paths) - 1)], strict=True):
        populations = np.sort(rng.integers(1, 5000, count))
        dp.io.write_file(path, "id,population\n" + "".join(f"7,{n}\n" for n in populations))
    return [paths]


def _tasks_and_results(answer, paths):
    with _CountingExecutor(2) as executor:
        layer = answer(paths, executor)
    served = layer({"id": [7, 7], "population": [1000, 4000]})
    return {
        "the executor does the work": executor.tasks > 0,
        "the executor gets a task for each file": executor.tasks >= len(paths),
        "z-scores of 1000 and 4000": {name: np.asarray(z, float) for name, z in served.items()},
    }


@task(
    inputs=_files,
    observe=_tasks_and_results,
    trials=2,
    hints=[
        "Make a list with one `dp.read_csv(path).batch(1024)` for each path.",
        "The executor is the third argument of `dp.transform.analyze`.",
    ],
)
def analyze_files(paths, executor):
    """Each shard is one task. With a shard for each file, workers can read different files."""
    shards = [dp.read_csv(path).batch(1024) for path in paths]
    return dp.transform.analyze(
        lambda batch: {"population": dp.transform.scale_to_z_score(batch["population"])},
        shards,
        executor,
        verbose=False,
    )


def _scaled(batch):
    return {"population": dp.transform.scale_to_z_score(batch["population"])}


@analyze_files.mistake("All the files are in one shard, so one worker does everything.")
def _(paths, executor):
    return dp.transform.analyze(_scaled, dp.read_csv(paths).batch(1024), executor, verbose=False)


@analyze_files.mistake("The result is right, but no worker helped. Pass the executor to `analyze`.")
def _(paths, executor):
    return dp.transform.analyze(_scaled, dp.read_csv(paths).batch(1024), verbose=False)
