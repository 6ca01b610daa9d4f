"""The exercises of `15_exercises`, questions 1 to 6."""

import threading
import tracemalloc

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, elements, task
from datapipe_lib.exercises.observers import is_fully_shuffled, is_made_ahead

# 1. Why use a data API at all?


def _rising_batches(rng):
    sizes = [*[4000] * 100, int(rng.integers(5, 50))]
    start = rng.uniform(1, 9)
    numbers = dp.Dataset.range(len(sizes))
    return numbers.map(lambda n: np.linspace(start, start + n * n / 100, sizes[n]))


def _mean_and_memory(answer, seed):
    batches = _rising_batches(np.random.default_rng(seed))
    answer(batches.take(2))  # Whatever the answer imports should not count as its memory.
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        mean = answer(batches)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        if not was_tracing:
            tracemalloc.stop()
    half_the_data = 100 * 4000 * 8 / 2
    return {"mean": float(mean), "holds less than half the data": peak - before < half_the_data}


@task(
    inputs=lambda rng: [int(rng.integers(1000))],
    observe=_mean_and_memory,
    trials=2,
    seconds=30,
    hints=[
        "A mean is a total divided by a count. You can update both after each batch.",
        "In a `for` loop, add `batch.sum()` to one variable and `batch.size` to another.",
    ],
)
def streamed_mean(batches):
    """We remember only two numbers, even for a very long stream. `Normalization.adapt` also
    updates a few numbers after each batch."""
    total, count = 0.0, 0
    for batch in batches:
        total += batch.sum()
        count += batch.size
    return total / count


@streamed_mean.mistake(
    "The mean is right, but you hold every batch at once. Update a total instead."
)
def _(batches):
    return np.concatenate(list(batches)).mean()


@streamed_mean.mistake(
    "That is the mean of the batches' means, in which the short last batch counts as much as a "
    "full one. Count the numbers, not the batches."
)
def _(batches):
    return np.mean([batch.mean() for batch in batches])


why_a_data_api = choice(
    right="c",
    because="The stream holds only one batch and some file buffers, for any amount of data.",
    wrong={
        "a": "Both ways make the same float32 pixels. The stream does not keep them.",
        "b": "This experiment did not measure speed. Look at the vertical axis.",
        "d": "The two means are the same, so both ways saw every image.",
    },
    hints=["Follow each line to the right. Where will it be with a thousand files?"],
)

# 2. Why split data into many files?

why_many_files = choice(
    right="b",
    because="Each open file brings another part of the data, and threads can wait for several "
    "files at the same time.",
    wrong={
        "a": "Compare the rows with one open file. More files alone helped only a little: each "
        "batch still comes from a few parts of the sorted data.",
        "c": "A record has the same size in any file. Sharding saves no space.",
        "d": "Each file is still read from start to end. Only a buffer changes that order.",
    },
    hints=["Which lines of the output are close to a perfect shuffle? What do they share?"],
)

# 3. Is the input pipeline the bottleneck?


def _two_epochs(answer, count):
    fetched, running, overlap = [], [], threading.Event()

    def fetch(number):
        fetched.append(number)
        running.append(number)
        if len(running) > 1:
            overlap.set()
        if len(fetched) <= 8:  # The first calls are slow, until two of them run together.
            overlap.wait(0.02)
        running.pop()
        return 10 * number

    dataset = answer(count, fetch)
    passes = [elements(dataset), elements(dataset)]
    if any(np.shape(batch) != (8,) for batch in passes[0][:-1]):
        raise Wrong("Every batch except the last should have 8 elements.")
    results = list(range(0, 10 * count, 10))
    epochs = [[each for batch in batches for each in batch.tolist()] for batches in passes]
    if any(sorted(epoch) != results for epoch in epochs):
        raise Wrong("One pass should give the result of `fetch` for every number, once.")
    return {
        "each number is fetched only once": len(fetched) == count,
        "several fetches run at the same time": overlap.is_set(),
        "each epoch has a new, fully random order": is_fully_shuffled(results, *epochs),
        "batches are made while the model trains": is_made_ahead(dataset),
    }


@task(
    inputs=lambda rng: [8 * int(rng.integers(200, 230)) + 3],
    observe=_two_epochs,
    trials=2,
    hints=[
        "`fetch` only waits, and threads can wait together. Its result is the same in every epoch.",
        "You need `num_parallel_calls`, `cache` and `prefetch`. What must *not* be cached?",
        "The order is: the parallel `map`, `cache`, `shuffle`, `batch`, `prefetch`.",
    ],
)
def well_fed(count, fetch):
    """In the first epoch, eight threads wait at the same time. Later epochs read the cache. The
    shuffle comes after the cache, because a cache repeats the same order in every epoch."""
    fetched = dp.Dataset.range(count).map(fetch, num_parallel_calls=8).cache()
    return fetched.shuffle(count).batch(8).prefetch(1)


@well_fed.mistake(
    "With `prefetch`, fetching and training happen at the same time. But there is still only one "
    "fetch at a time, and every epoch fetches again."
)
def _(count, fetch):
    return dp.Dataset.range(count).shuffle(count).map(fetch).batch(8).prefetch(1)


@well_fed.mistake("That is faster. But the second epoch fetches everything again. Add a cache.")
def _(count, fetch):
    return dp.Dataset.range(count).shuffle(count).map(fetch, 8).batch(8).prefetch(1)


@well_fed.mistake("It is fast, but the cache repeats one order. Shuffle *after* the cache.")
def _(count, fetch):
    return dp.Dataset.range(count).shuffle(count).map(fetch, 8).cache().batch(8).prefetch(1)


@well_fed.mistake("Later epochs are fast now. The first still waits for one fetch at a time.")
def _(count, fetch):
    return dp.Dataset.range(count).map(fetch).cache().shuffle(count).batch(8).prefetch(1)


sign_of_starving = choice(
    right="d",
    because="If a cached batch makes training faster, the model was waiting for its input.",
    wrong={
        "a": "The loss tells you what the model learns from each batch. It would be the "
        "same if each batch took an hour to arrive.",
        "b": "With `prefetch`, one minute is fast enough if the model needs ten minutes. You must "
        "compare the two times.",
        "c": "That shows the opposite. A full buffer means that batches wait for the model.",
    },
    hints=["Which observation shows that the pipeline is slower than the model?"],
)

# 4. Can a TFRecord hold any bytes, or only protocol buffers?

what_a_record_holds = choice(
    right="a",
    because="The file adds a length and two checksums to each record, and never reads its content.",
    wrong={
        "b": "The JPEG and the JSON came back unchanged, and neither is a protocol buffer. What "
        "failed was the *parser*, after the reading.",
        "c": "Look at the output: all four sizes differ. The file stores each record's length in "
        "front of it.",
        "d": "We wrote four kinds to one file, with no error. The format ignores what a record is.",
    },
    hints=["Two things happened to each record: reading and parsing. Which one ever failed?"],
)

# 5. Why Example, rather than a message type of your own?

why_example = choice(
    right="c",
    because="Standard tools already have the definition of `Example`, and each record contains the "
    "names of its features.",
    wrong={
        "a": "It is the larger one, because every record contains the name of every feature.",
        "b": "It has only three: bytes, 32-bit floats and 64-bit integers. Your own message can "
        "have doubles, booleans and messages within messages.",
        "d": "The checksums are part of the file format, so both kinds of record have them.",
    },
    hints=["What does a reader need in order to understand each record?"],
)

# 6. When does compression save time?


def _three_files(answer, plain_mb, packed_mb, unpack_seconds):
    return {
        "this file": float(answer(plain_mb, packed_mb, unpack_seconds)),
        "a file that stays the same size": float(answer(plain_mb, plain_mb, unpack_seconds)),
        "a file that grows by 1 MB": float(answer(plain_mb, plain_mb + 1, unpack_seconds)),
    }


@task(
    inputs=lambda rng: [int(rng.integers(60, 99)), int(rng.integers(11, 29)), rng.uniform(2, 5)],
    observe=_three_files,
    hints=[
        "The plain file takes `plain_mb / speed` seconds. How long does the compressed file take?",
        "Set `plain_mb / speed` equal to `packed_mb / speed + unpack_seconds`. Solve for `speed`.",
        "If the file does not get smaller, return 0. You can use `max(..., 0)`.",
    ],
)
def break_even_speed(plain_mb, packed_mb, unpack_seconds):
    """Compression saves `plain_mb - packed_mb` megabytes, and costs `unpack_seconds`. At the
    break-even speed, transferring the saved megabytes would take exactly that time."""
    return max(plain_mb - packed_mb, 0) / unpack_seconds


@break_even_speed.mistake("The formula is right. But a speed cannot be negative: return 0 then.")
def _(plain_mb, packed_mb, unpack_seconds):
    return (plain_mb - packed_mb) / unpack_seconds


@break_even_speed.mistake(
    "That is the speed of decompression. The compressed file must be transferred too, so count "
    "only the megabytes that you *save*."
)
def _(plain_mb, packed_mb, unpack_seconds):
    return plain_mb / unpack_seconds


@break_even_speed.mistake("That is the compressed size. How many megabytes do you *save*?")
def _(plain_mb, packed_mb, unpack_seconds):
    return packed_mb / unpack_seconds


when_to_compress = choice(
    right="b",
    because="The break-even speed is 600 MB / 4 s = 150 MB per second. The network is slower "
    "(24 s against 50), and the disk is faster (4.2 s against 0.5).",
    wrong={
        "a": "From the disk, the plain file takes half a second. Decompression takes four.",
        "c": "The opposite is true. On a slow connection, each saved byte saves more time.",
        "d": "Over the network, you save 600 MB, or 30 s. Decompression takes only 4 s.",
    },
    hints=["Compute the break-even speed. Then compare each of the two speeds with it."],
)
