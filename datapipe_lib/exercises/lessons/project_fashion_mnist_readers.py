"""Steps 4 and 6 of `16_project_fashion_mnist`: the two readers.

They are checked on records that are only numbers, since any `parse` can be passed in.
"""

from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.observers import is_made_ahead, positions, separates_neighbours


def _numbered_shards(rng):
    """Write record n to file n % files. Two files hold more than the largest allowed buffer."""
    files = int(rng.integers(6, 9))
    records = (b"%d" % number for number in range(rng.integers(4800, 5000)))
    return [dp.io.write_shards(records, "part", files)]


class _Reading:
    """Two epochs of a reader: the numbers in each, and what `parse` was given."""

    def __init__(self, answer, paths):
        self.paths, self.parsed = paths, []
        count = sum(1 for _ in dp.TFRecordDataset(paths))
        self.dataset = answer(paths, self.parse)
        self.first, self.second = self._epoch(count), self._epoch(count)

    def parse(self, records):
        if np.ndim(records) != 1:
            raise Wrong("`parse` takes a batch of records, but it got a single record.")
        self.parsed.append(len(records))
        numbers = np.array([int(record) for record in np.asarray(records)])
        return numbers, numbers % 10

    def reads_again(self):
        """Empty the files for one more epoch, and see whether the reader notices."""
        contents = {Path(path): Path(path).read_bytes() for path in self.paths}
        for path in contents:
            path.write_bytes(b"")
        batches = elements(self.dataset)
        for path, content in contents.items():
            path.write_bytes(content)
        return not batches

    def _epoch(self, count):
        batches = elements(self.dataset)
        if not batches or not all(isinstance(batch, tuple) for batch in batches):
            raise Wrong("Each element should be what `parse` gives: `(images, labels)`.")
        if any(np.shape(numbers) != (32,) for numbers, _ in batches[:-1]):
            raise Wrong(
                "Every batch except the last should have 32 examples. (A `shuffle` after `batch` "
                "moves the short batch, and does not mix the examples.)"
            )
        order = [number for numbers, _ in batches for number in numbers.tolist()]
        if sorted(order) != list(range(count)):
            raise Wrong("One pass should give every record once, including the last few.")
        return order


# Step 4


def _most_waiting(order, files):
    """Count the records that must have been read, but were not yet given, at the fullest time."""
    read, most = [0] * files, 0
    for given, number in enumerate(order):
        row, file = divmod(number, files)
        read[file] = max(read[file], row + 1)
        most = max(most, sum(read) - given)
    return most


def _streaming_facts(answer, paths):
    reading = _Reading(answer, paths)
    first, second, files = reading.first, reading.second, len(paths)
    buffer = _most_waiting(first, files)  # This can be a little below the real size.
    in_one_file = [[n for n in epoch if n % files == 0] for epoch in (first, second)]
    start = first[:192]  # Up to here, a reader with two open files cannot have opened a third.
    return {
        "reads four or more files at a time": len({n % files for n in start}) >= 4,
        "has a shuffle buffer of 100 to 1,000 records": 80 <= buffer <= 1000,
        "gives new batches in each epoch": separates_neighbours(positions(*in_one_file)),
        "calls `parse` once for each batch": len(reading.parsed) == 2 * len(first[::32]),
        "makes batches while the model trains": is_made_ahead(reading.dataset),
        "reads the files again in each epoch": reading.reads_again(),
    }


@task(
    inputs=_numbered_shards,
    observe=_streaming_facts,
    trials=2,
    seconds=30,
    hints=[
        "The elements change like this: file names, records, shuffled records, batches, arrays.",
        "`dp.Dataset.list_files(paths).interleave(dp.TFRecordDataset, cycle_length=5)` gives the "
        "records of five files in turn.",
        "After that come `shuffle`, `batch`, `map` and `prefetch`, in this order.",
    ],
)
def streamed_images(paths, parse):
    """`list_files` and `interleave` mix distant records, and the buffer mixes nearby records.
    `parse` comes after `batch`, so one call handles 32 records. If the files are on a server,
    also give `interleave` a `num_parallel_calls`."""
    files = dp.Dataset.list_files(paths)
    records = files.interleave(dp.TFRecordDataset, cycle_length=5)
    return records.shuffle(1000).batch(32).map(parse).prefetch(1)


def _interleaved(paths):
    return dp.Dataset.list_files(paths).interleave(dp.TFRecordDataset, cycle_length=5)


@streamed_images.mistake("Put `batch` before `map(parse)`. Then one call handles 32 records.")
def _(paths, parse):
    return _interleaved(paths).shuffle(1000).map(parse).batch(32).prefetch(1)


@streamed_images.mistake(
    "Fewer than four files are read at a time. Use `interleave`, with a `cycle_length` of 4 or "
    "more."
)
def _(paths, parse):
    return dp.TFRecordDataset(paths).shuffle(1000).batch(32).map(parse).prefetch(1)


@streamed_images.mistake(
    "You read the files in turn, but the records of each file stay in order. Shuffle the records, "
    "*before* `batch`."
)
def _(paths, parse):
    return _interleaved(paths).batch(32).map(parse).prefetch(1)


# Step 6


def _caching_facts(answer, paths):
    reading = _Reading(answer, paths)
    moved = positions(reading.second, reading.first)
    # Between two epochs, a buffer of 1,000 moves these records about 850 positions on average.
    distance = np.mean(abs(moved - np.arange(len(moved))))
    return {
        "parses each record only once": sum(reading.parsed) == len(moved),
        "shuffles each epoch with a buffer of 1,000 or more": distance > 700
        and separates_neighbours(moved),
        "makes batches while the model trains": is_made_ahead(reading.dataset),
        "reads the files only once": not reading.reads_again(),
    }


@task(
    inputs=_numbered_shards,
    observe=_caching_facts,
    trials=2,
    seconds=30,
    hints=[
        "Reading and parsing give the same result in every epoch, so they go before `cache`. "
        "Shuffling must differ, so it goes after.",
        "`parse` needs batches, but the shuffle needs single examples. `unbatch` undoes a `batch`.",
        "Read, `batch`, `map`, `unbatch`, `cache`, `shuffle`, `batch`, `prefetch`.",
    ],
)
def cached_images(paths, parse):
    """The first `batch` is only for the parser, so it can be large. The cache holds single
    examples, and the shuffle puts them into new batches in every epoch. This buffer holds all our
    photos, so we do not need `interleave`."""
    examples = dp.TFRecordDataset(paths).batch(500).map(parse).unbatch().cache()
    return examples.shuffle(5000).batch(32).prefetch(1)


@cached_images.mistake(
    "Every epoch gets the same or very similar batches. `unbatch` before the cache. After the "
    "cache, shuffle with a buffer of at least 1,000, and then batch."
)
def _(paths, parse):
    return _interleaved(paths).shuffle(1000).batch(32).map(parse).cache().prefetch(1)


@cached_images.mistake("Every epoch still parses every record. Put the cache after `map(parse)`.")
def _(paths, parse):
    return dp.TFRecordDataset(paths).cache().shuffle(5000).batch(32).map(parse).prefetch(1)
