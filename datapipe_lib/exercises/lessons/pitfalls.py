"""The exercises of `14_pitfalls`."""

from itertools import islice

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.observers import is_fully_shuffled, stopping_at_a_typo
from datapipe_lib.exercises.results import settle


@task(
    inputs=lambda rng: [rng.integers(0, 10, (rng.integers(5, 12), rng.integers(1, 4)))],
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
    labels[rng.choice(5, 2, replace=False)] = [-1, -2]
    return [dp.Dataset.from_tensor_slices(each) for each in (rng.integers(10, 99, 8), labels)]


@task(
    inputs=_features_and_labels,
    hints=["What happens to the features of an example that is left out?", "Zip first."],
)
def repaired_pairs(features, labels):
    """After `zip`, features and label are one element, so they are kept or dropped together."""
    return dp.Dataset.zip(features, labels).filter(lambda x, label: label >= 0)


@repaired_pairs.mistake("Only labels are dropped, so later labels join the wrong features.")
def _(features, labels):
    return dp.Dataset.zip(features, labels.filter(lambda label: label >= 0))


@repaired_pairs.mistake("The pairs are right, but those with a negative label are still there.")
def _(features, labels):
    return dp.Dataset.zip(features, labels)


@repaired_pairs.mistake("The label 0 is not negative, so keep it: use `>=`.")
def _(features, labels):
    return dp.Dataset.zip(features, labels).filter(lambda x, label: label > 0)


def _files_with_headers(rng):
    paths = [f"day_{day}.csv" for day in range(rng.integers(2, 6))]
    header = rng.choice(["visitors", "tickets", "2024"])
    for path in paths:
        numbers = rng.integers(-9, 99, rng.integers(1, 5))
        dp.io.write_file(path, "\n".join([header, *map(str, numbers)]))
    return [paths]


@task(
    inputs=_files_with_headers,
    observe=stopping_at_a_typo("visitors", "5", "1O"),
    hints=[
        "`skip(1)` drops only one line in total. You need it once for each file.",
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


def _mixes(answer, count):
    two_sources = answer(dp.Dataset.range(2), _read_source)
    if len(list(islice(two_sources, 6000))) < 6000:
        raise Wrong("Your dataset ends. It should repeat for ever.")
    mixes = [settle(answer(dp.Dataset.range(n), _read_source)) for n in (count, 150)]
    return dict(zip([f"{count} sources", "150 sources"], mixes, strict=True))


@task(
    inputs=lambda rng: [int(rng.integers(3, 9))],
    observe=_mixes,
    trials=2,
    hints=[
        "`interleave` opens the next source only when an open one ends. When is that?",
        "`len(sources)` tells how many must be open at once.",
    ],
)
def repaired_mix(sources, read):
    """An endless input stays open for ever, so all the sources must be open at the same time."""
    return sources.interleave(lambda source: read(source).repeat(), cycle_length=len(sources))


@repaired_mix.mistake("The first two sources never end, so no other source is ever opened.")
def _(sources, read):
    return sources.interleave(lambda source: read(source).repeat(), cycle_length=2)


@repaired_mix.mistake("All sources now appear, but two at a time. Open them all at once.")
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


def _training_facts(answer, values):
    loads, rng = [], np.random.default_rng(0)

    def load(value):
        loads.append(value)
        return value * 10

    def augment(value):
        if np.ndim(value):
            raise Wrong("`augment` takes one value, but it got a batch. Map it before `batch`.")
        return value + np.float64(rng.uniform(1, 9))

    batches = elements(answer(values, load, augment), limit=1000)
    if [np.shape(batch) for batch in batches] != [(20,)] * (3 * len(values) // 20):
        raise Wrong("One pass should give three epochs, in batches of 20.")
    results = np.concatenate(batches)
    epochs = (results // 10).reshape(3, -1).tolist()
    are_complete = all(sorted(epoch) == values.tolist() for epoch in epochs)
    return {
        "each value is loaded only once": len(loads) == len(values),
        "each epoch has every loaded value once": are_complete,
        "each epoch has a new augmentation": len(set(results)) > 2.5 * len(values),
        "each epoch has a new order": epochs[0] != epochs[1] != epochs[2],
        "each order is fully random": are_complete and is_fully_shuffled(values.tolist(), *epochs),
    }


@task(
    inputs=lambda rng: [np.arange(20 * rng.integers(100, 130)) + rng.integers(100)],
    observe=_training_facts,
    trials=2,
    hints=[
        "Show `dp.doctor` the faulty pipeline, with `np.arange(200)` and a random `augment`.",
        "The order is: load, cache, shuffle, repeat, augment, batch.",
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


@repaired_training.mistake("The shuffle is fixed, but the cache still stores the augmented values.")
def _(values, load, augment):
    cached = dp.Dataset.from_tensor_slices(values).map(load).map(augment).cache()
    return cached.shuffle(len(values)).repeat(3).batch(20)


@repaired_training.mistake("Every epoch loads every value again. Put the cache after `load`.")
def _(values, load, augment):
    loaded = dp.Dataset.from_tensor_slices(values).map(load)
    return loaded.shuffle(len(values)).repeat(3).map(augment).batch(20)


@repaired_training.mistake("The cache repeats the first epoch's order. Shuffle *after* the cache.")
def _(values, load, augment):
    cached = dp.Dataset.from_tensor_slices(values).map(load).shuffle(len(values)).cache()
    return cached.repeat(3).map(augment).batch(20)


@repaired_training.mistake("One fault is left: the epochs are mixed. Shuffle before you repeat.")
def _(values, load, augment):
    loaded = dp.Dataset.from_tensor_slices(values).map(load).cache()
    return loaded.repeat(3).shuffle(len(values)).map(augment).batch(20)
