"""The exercise of `extras/dask_cluster`."""

from concurrent.futures import ThreadPoolExecutor

import datapipe_lib as dp
from datapipe_lib.exercises import task


class _CountingExecutor(ThreadPoolExecutor):
    tasks = 0

    def submit(self, fn, /, *args, **kwargs):
        self.tasks += 1
        return super().submit(fn, *args, **kwargs)


def _files(rng):
    paths = [f"part_{number}.csv" for number in range(rng.integers(3, 7))]
    for path in paths:
        dp.io.write_file(path, "\n".join(["population", *map(str, rng.integers(1, 5000, 6))]))
    return [paths]


def _tasks_and_results(answer, paths):
    with _CountingExecutor(2) as executor:
        layer = answer(paths, executor)
    if layer is None or layer is ...:
        return layer
    return {"tasks sent to the executor": executor.tasks, "served": layer({"population": 1000})}


@task(
    inputs=_files,
    observe=_tasks_and_results,
    hints=[
        "Make a list with one `dp.read_csv(path).batch(1024)` for each path.",
        "The executor is the third argument of `dp.transform.analyze`.",
    ],
)
def analyze_files(paths, executor):
    """A shard is the unit of work. With one for each file, as many workers as files can help."""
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


@analyze_files.mistake("The answer is right, but this process did the work. Pass the executor on.")
def _(paths, executor):
    return dp.transform.analyze(_scaled, dp.read_csv(paths).batch(1024), verbose=False)
