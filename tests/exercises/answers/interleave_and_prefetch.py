import numpy as np

import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices


def rows_of(path):
    return dp.TextLineDataset(path).skip(1)


def by_list_files(paths, open_files):
    files = dp.Dataset.list_files(paths, shuffle=False)
    return files.interleave(lambda path: rows_of(path).skip(1), open_files, num_parallel_calls=2)


def by_line_number(paths, open_files):
    numbered = slices(paths).interleave(lambda p: dp.TextLineDataset(p).enumerate(), open_files)
    return numbered.filter(lambda number, line: number >= 2).map(lambda number, line: line)


def by_reading_all(paths, open_files):
    return slices(paths).interleave(
        lambda path: slices(dp.io.read_file(path).splitlines()[2:]), open_files
    )


def in_one_loop(model, dataset, epochs):
    losses = [model.train_step(x, y) for x, y in dataset.repeat(epochs)]
    return np.reshape(losses, (epochs, -1)).mean(axis=1)


def with_a_total(model, dataset, epochs):
    means = []
    while len(means) < epochs:
        total = 0
        for batch in dataset:
            total += model.train_step(*batch)
        means.append(total / len(dataset))
    return means


def prefetch_in_each_file(paths, parse):
    lines = slices(paths).interleave(lambda path: rows_of(path).prefetch(1), 3)
    return lines.batch(8).map(parse).prefetch(1)


def threaded(paths, threads=dp.AUTOTUNE):
    return slices(paths).interleave(rows_of, 3, num_parallel_calls=threads)


RIGHT = {
    "shard_rows": [by_list_files, by_reading_all],
    "epoch_losses": [in_one_loop, with_a_total],
    "faster_reader": [
        prefetch_in_each_file,
        lambda paths, parse: threaded(paths).batch(8).map(parse, 2).prefetch(dp.AUTOTUNE),
        lambda paths, parse: threaded(paths, 2).batch(8).map(parse).prefetch(2).map(np.array),
    ],
}
WRONG = {
    "shard_rows": [
        by_line_number,
        lambda paths, open_files: by_list_files(paths, len(paths)),
    ],
    "epoch_losses": [
        lambda model, dataset, epochs: in_one_loop(model, dataset.cache(), epochs),
        lambda model, dataset, epochs: [model.evaluate(dataset)["loss"] for _ in range(epochs)],
    ],
    "faster_reader": [
        (lambda paths, parse: threaded(paths).map(parse).batch(8).prefetch(1), "Batch first"),
        (lambda paths, parse: threaded(paths).batch(8).prefetch(1).map(parse), "End with"),
        (lambda paths, parse: threaded(paths, 1).batch(8).map(parse).prefetch(1), "threads"),
        lambda paths, parse: threaded(paths).batch(8).map(parse).prefetch(0),
        lambda paths, parse: threaded(paths).batch(8, True).map(parse).prefetch(1),
    ],
}
