from itertools import cycle

import numpy as np

import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices


def by_mask(features, labels):
    x, y = np.array(list(features)), np.array(list(labels))
    return slices((x[y >= 0], y[y >= 0]))


def filtered_twice(features, labels):
    kept = dp.Dataset.zip(features, labels).filter(lambda x, y: not y < 0).map(lambda x, y: x)
    return dp.Dataset.zip(kept, labels.filter(lambda y: y > -1))


def one_file_at_a_time(paths):
    files = dp.Dataset.list_files(paths, shuffle=False)
    return files.interleave(lambda path: dp.TextLineDataset(path).skip(1).map(int), 1)


def by_zip(sources, read):
    endless = tuple(read(source).repeat() for source in sources)
    return dp.Dataset.zip(endless).map(lambda *turn: np.array(turn)).unbatch()


def by_generator(sources, read):
    def in_turn():
        return map(next, cycle([cycle(read(source)) for source in sources]))

    return dp.Dataset.from_generator(in_turn, "int64")


def repeated_last(values, load, augment, buffer=100_000):
    loaded = slices(values).map(load).cache()
    return loaded.map(augment).shuffle(buffer).batch(20).repeat(3).prefetch(1)


def loaded_at_once(values, load, augment):
    loaded = slices([load(value) for value in values])
    return loaded.shuffle(len(loaded), seed=1).repeat(3).map(augment).batch(20)


def one_order(values, load, augment):
    loaded = slices(values).map(load).cache()
    fixed = loaded.shuffle(len(values), reshuffle_each_iteration=False)
    return fixed.repeat(3).map(augment).batch(20)


RIGHT = {
    "repaired_rows": [
        lambda table: dp.Dataset.from_tensors(table).unbatch().batch(4),
        lambda table: dp.Dataset.range(0, len(table), 4).map(lambda row: table[row : row + 4]),
    ],
    "repaired_pairs": [by_mask, filtered_twice],
    "repaired_lines": [
        one_file_at_a_time,
        lambda paths: dp.CsvDataset(paths, [0], header=True).map(lambda number: number),
    ],
    "repaired_mix": [by_zip, by_generator],
    "repaired_training": [repeated_last, loaded_at_once],
}
WRONG = {
    "repaired_rows": [lambda table: slices(table).batch(4, drop_remainder=True)],
    "repaired_pairs": [lambda x, y: dp.Dataset.zip(x, y).filter(lambda x, y: y != -1)],
    "repaired_lines": [
        (lambda paths: dp.TextLineDataset(paths).map(int).ignore_errors(), "mistyped"),
        (lambda paths: dp.TextLineDataset(paths).filter(bytes.isdigit).map(int), "1O"),
        lambda paths: dp.TextLineDataset(paths).filter(lambda line: line != b"visitors").map(int),
    ],
    "repaired_mix": [
        lambda sources, read: sources.interleave(lambda each: read(each).repeat(), 100),
    ],
    "repaired_training": [(lambda *given: repeated_last(*given, 1000), "too small"), one_order],
}
EQUIVALENT = {
    "repaired_training": {"swap .repeat .map": "`repeat` runs the `map` again in each epoch."}
}
