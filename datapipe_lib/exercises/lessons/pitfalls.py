"""The exercises of `14_pitfalls`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.observers import stopping_at_a_typo


@task(
    inputs=lambda rng: [rng.integers(0, 10, (rng.integers(6, 12), 2))],
    hints=["How many elements does the source have?", "Two methods have very similar names."],
)
def repaired_rows(table):
    """`from_tensors` makes the whole table one element. `from_tensor_slices` gives its rows."""
    return dp.Dataset.from_tensor_slices(table).batch(4)


@repaired_rows.mistake("This is still one batch, of one element, which is the whole table.")
def _(table):
    return dp.Dataset.from_tensors(table).batch(4)


def _features_and_labels(rng):
    labels = rng.integers(0, 3, 8)
    labels[rng.integers(0, 4, 2)] = -1
    return [dp.Dataset.from_tensor_slices(each) for each in (rng.integers(10, 99, 8), labels)]


@task(
    inputs=_features_and_labels,
    hints=["What happens to the features of an example that is left out?", "Zip first."],
)
def repaired_pairs(features, labels):
    """Once zipped, features and their label are one element, and are kept or dropped together."""
    return dp.Dataset.zip(features, labels).filter(lambda x, label: label >= 0)


@repaired_pairs.mistake("Only labels are dropped, so later labels slide onto the wrong features.")
def _(features, labels):
    return dp.Dataset.zip(features, labels.filter(lambda label: label >= 0))


@repaired_pairs.mistake("The pairs are right, but those with a negative label are still there.")
def _(features, labels):
    return dp.Dataset.zip(features, labels)


@repaired_pairs.mistake("The label 0 is not negative, so keep it: use `>=`.")
def _(features, labels):
    return dp.Dataset.zip(features, labels).filter(lambda x, label: label > 0)


def _files_with_headers(rng):
    paths = [f"day_{day}.csv" for day in range(3)]
    for path in paths:
        dp.io.write_file(path, "\n".join(["visitors", *map(str, rng.integers(10, 99, 3))]))
    return [paths]


@task(
    inputs=_files_with_headers,
    observe=stopping_at_a_typo("visitors", "5", "1O"),
    hints=[
        "`skip(1)` drops one line in all. You need it once for each file.",
        "Make a dataset of the paths, and `flat_map` each to its lines without the first.",
    ],
)
def repaired_lines(paths):
    """Inside `flat_map` each file is a dataset of its own, so each loses its own header."""
    files = dp.Dataset.from_tensor_slices(paths)
    return files.flat_map(lambda path: dp.TextLineDataset(path).skip(1)).map(int)


@repaired_lines.mistake("The second file's header is read as a number. Skip inside each file.")
def _(paths):
    return dp.TextLineDataset(paths).skip(1).map(int)


@repaired_lines.mistake("The headers are gone, but `interleave` mixes the files. Use `flat_map`.")
def _(paths):
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(lambda path: dp.TextLineDataset(path).skip(1)).map(int)


@repaired_lines.mistake("`list_files` shuffles the names, unless you pass `shuffle=False`.")
def _(paths):
    files = dp.Dataset.list_files(paths)
    return files.flat_map(lambda path: dp.TextLineDataset(path).skip(1)).map(int)


def _read_source(source):
    return dp.Dataset.range(10 * source, 10 * source + 2 + source % 3)


@task(
    inputs=lambda rng: [dp.Dataset.range(int(rng.integers(5, 9))), _read_source],
    hints=[
        "`interleave` opens the next source only when an open one ends. When is that?",
        "`len(sources)` tells how many must be open at once.",
    ],
)
def repaired_mix(sources, read):
    """An endless input never gives up its slot, so there must be a slot for every source."""
    return sources.interleave(lambda source: read(source).repeat(), cycle_length=len(sources))


@repaired_mix.mistake("The first two sources never end, so no other ever gets a slot.")
def _(sources, read):
    return sources.interleave(lambda source: read(source).repeat(), cycle_length=2)


@repaired_mix.mistake("All sources now show up, but two at a time. Open them all at once.")
def _(sources, read):
    return sources.interleave(read, cycle_length=2).repeat()


@repaired_mix.mistake("A short source ends early and misses its turn. Repeat *each* source.")
def _(sources, read):
    return sources.interleave(read, cycle_length=len(sources)).repeat()


@repaired_mix.mistake(
    "`flat_map` finishes one source before it starts the next. They should take turns."
)
def _(sources, read):
    return sources.flat_map(read).repeat()


def _examined(answer, count):
    loads = []

    def load(value):
        loads.append(value)
        return value * 10

    dataset = answer(np.arange(count), load, lambda value: value + dp.random.uniform())
    if isinstance(dataset, dp.Dataset) and dataset.cardinality() == dp.INFINITE_CARDINALITY:
        raise Wrong("This dataset never ends. We want three epochs: `repeat(3)`.")
    batches = elements(dataset)
    if [np.shape(batch) for batch in batches] != [(20,)] * (3 * count // 20):
        raise Wrong(
            "We want three epochs, in batches of 20.", expected=3 * count // 20, actual=len(batches)
        )
    values = np.concatenate(batches)
    loads_each = len(loads) / count  # before the doctor runs the pipeline too
    findings = [finding.code for finding in dp.doctor(dataset).findings]
    return {
        "loads for each value": loads_each,
        "every value is loaded and then augmented": set(values // 10) == set(range(count))
        and bool((values % 10).any()),
        "each epoch is augmented afresh": len(set(values)) > count,
        "the sorted values are well mixed": bool(values[:40].max() > 8 * count),
        "what the doctor finds": ", ".join(findings) or "nothing",
    }


@task(
    inputs=lambda rng: [20 * int(rng.integers(8, 14))],
    observe=_examined,
    trials=2,  # the doctor takes its time
    hints=[
        "Show `dp.doctor` the faulty pipeline, with `np.arange(200)` and a random `augment`.",
        "The order is: steady work, cache, shuffle, repeat, random work, batch.",
        "The values are sorted, so the buffer must hold them all.",
    ],
)
def repaired_training(values, load, augment):
    """Only the loading is cached, the buffer holds a whole epoch, and `repeat` comes after it."""
    loaded = dp.Dataset.from_tensor_slices(values).map(load).cache()
    return loaded.shuffle(len(values)).repeat(3).map(augment).batch(20)


@repaired_training.mistake("The order is right, but the buffer is too small for sorted values.")
def _(values, load, augment):
    loaded = dp.Dataset.from_tensor_slices(values).map(load).cache()
    return loaded.shuffle(10).repeat(3).map(augment).batch(20)


@repaired_training.mistake("The shuffling is mended, but the cache still freezes the augmentation.")
def _(values, load, augment):
    cached = dp.Dataset.from_tensor_slices(values).map(load).map(augment).cache()
    return cached.shuffle(len(values)).repeat(3).batch(20)


@repaired_training.mistake("Every epoch loads every value again. Put the cache after `load`.")
def _(values, load, augment):
    loaded = dp.Dataset.from_tensor_slices(values).map(load)
    return loaded.shuffle(len(values)).repeat(3).map(augment).batch(20)


@repaired_training.mistake("The cache replays the first epoch's order. Shuffle *after* the cache.")
def _(values, load, augment):
    cached = dp.Dataset.from_tensor_slices(values).map(load).shuffle(len(values)).cache()
    return cached.repeat(3).map(augment).batch(20)


@repaired_training.mistake("One fault is left: the epochs run together. Shuffle before you repeat.")
def _(values, load, augment):
    loaded = dp.Dataset.from_tensor_slices(values).map(load).cache()
    return loaded.repeat(3).shuffle(len(values)).map(augment).batch(20)
