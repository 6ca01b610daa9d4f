import numpy as np

import datapipe_lib as dp
from datapipe_lib import transform as tft


def z_scores(batch):
    return {"population": tft.scale_to_z_score(batch["population"])}


def z_scores_in_two_passes(batch):
    centred = batch["population"] - tft.mean(batch["population"])
    return {"population": centred / np.sqrt(tft.mean(centred**2))}


def analyzed(shards, executor, function=z_scores):
    return tft.analyze(function, list(shards), executor, verbose=False)


def batches(paths):
    return dp.read_csv(paths).batch(500)


def by_csv_dataset(paths, executor):
    rows = (dp.CsvDataset(path, [0.0], header=True, select_cols=[1]) for path in paths)
    shards = (each.batch(500).map(lambda column: {"population": column}) for each in rows)
    return analyzed(shards, executor)


RIGHT = {
    "analyze_files": [
        by_csv_dataset,
        lambda paths, executor: analyzed(map(batches, paths), executor, z_scores_in_two_passes),
    ]
}
WRONG = {
    "analyze_files": [
        lambda paths, executor: analyzed(map(batches, [paths[:2], paths[2:]]), executor),
        lambda paths, executor: analyzed((batches(path).take(1) for path in paths), executor),
        lambda paths, executor: analyzed(map(batches, paths), executor, lambda b: b | z_scores(b)),
    ]
}
_BATCH_SIZE = "The size of the batches does not change the statistics."
EQUIVALENT = {"analyze_files": dict.fromkeys(["1024 -> 512", "1024 -> 1023"], _BATCH_SIZE)}
