"""The exercises of `15_exercises`."""

import tracemalloc
from itertools import takewhile

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, elements, task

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
        "A mean is a total divided by a count. Both can be kept up to date as the batches go by.",
        "In a `for` loop, add `batch.sum()` to one variable and `batch.size` to another.",
    ],
)
def streamed_mean(batches):
    """Two numbers are all that has to be remembered, however long the stream is. A layer's `adapt`
    and a transform's analyzers work in just this way."""
    total, count = 0.0, 0
    for batch in batches:
        total += batch.sum()
        count += batch.size
    return total / count


@streamed_mean.mistake(
    "The mean is right, but you hold every batch at once. Keep a running total instead."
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
    because="The stream holds one batch and some file buffers, however many batches follow.",
    wrong={
        "a": "Both ways end up with the same float32 pixels. The stream just doesn't keep them.",
        "b": "Nothing here measured speed, and an array in memory is hard to beat. Look at what "
        "the vertical axis shows.",
        "d": "The two means are the same, so both ways saw every image.",
    },
    hints=["Follow each line to the right. Where will it be with a thousand files?"],
)

# 2. What is gained by splitting data into many files?

why_many_files = choice(
    right="b",
    because="Each open file is a window on another part of the data, and a wait of its own that "
    "can overlap with the others.",
    wrong={
        "a": "Compare the rows with one open file. More files alone helped only a little: each "
        "batch still comes from a few stretches of the sorted data.",
        "c": "A record takes the same bytes in whichever file it lies. Sharding saves no space.",
        "d": "Each file is still read in its own order, and the open ones in a fixed rotation. It "
        "takes a buffer to part neighbours.",
    },
    hints=["Which rows of the table are good? What do they have that the others lack?"],
)

# 3. How do you tell that input is the bottleneck, and fix it?


def _two_epochs(answer, count):
    fetched = []

    def fetch(number):
        fetched.append(number)
        return 10 * number

    dataset = answer(count, fetch)
    first, second = elements(dataset), elements(dataset)
    if [np.shape(batch) for batch in first] != [(8,)] * (count // 8):
        raise Wrong("One pass should be one epoch, in batches of 8.")
    if sorted(np.concatenate(second)) != list(range(0, 10 * count, 10)):
        raise Wrong("Each epoch should hold what `fetch` gives for every number, once.")
    last = dataset.stage
    fetching = takewhile(lambda stage: stage.name != "cache", last.walk())
    return {
        "fetches of each element in two epochs": len(fetched) / count,
        "fetches on several threads": any(
            stage.arguments.get("num_parallel_calls") not in (None, 1) for stage in fetching
        ),
        "new batches in the second epoch": set(map(frozenset, first))
        != set(map(frozenset, second)),
        "prefetches last": last.name == "prefetch" and last.arguments["buffer_size"] != 0,
    }


@task(
    inputs=lambda rng: [8 * int(rng.integers(5, 9))],
    observe=_two_epochs,
    trials=2,
    hints=[
        "`fetch` only waits, and waits can overlap. It also gives the same result in every epoch.",
        "You need `num_parallel_calls`, `cache` and `prefetch`. What must *not* be cached?",
        "The order is: the parallel `map`, `cache`, `shuffle`, `batch`, `prefetch`.",
    ],
)
def well_fed(count, fetch):
    """Eight threads share the waiting of the first epoch, and the cache spares later epochs all of
    it. The shuffle has moved behind the cache, which would otherwise replay one order for ever."""
    fetched = dp.Dataset.range(count).map(fetch, num_parallel_calls=8).cache()
    return fetched.shuffle(count).batch(8).prefetch(1)


@well_fed.mistake(
    "`prefetch` lets fetching overlap with training, but the fetches still wait in single file, "
    "and in every epoch. A buffer cannot hand out batches faster than they are made."
)
def _(count, fetch):
    return dp.Dataset.range(count).shuffle(count).map(fetch).batch(8).prefetch(1)


@well_fed.mistake("Much better. But the second epoch fetches what the first already had: keep it.")
def _(count, fetch):
    return dp.Dataset.range(count).shuffle(count).map(fetch, 8).batch(8).prefetch(1)


@well_fed.mistake("It is quick, but the cache has frozen the order. Shuffle *after* the cache.")
def _(count, fetch):
    return dp.Dataset.range(count).shuffle(count).map(fetch, 8).cache().batch(8).prefetch(1)


@well_fed.mistake("Later epochs are quick now. The first still waits for one fetch at a time.")
def _(count, fetch):
    return dp.Dataset.range(count).map(fetch).cache().shuffle(count).batch(8).prefetch(1)


sign_of_starving = choice(
    right="d",
    because="If ready-made batches make training quicker, it was waiting for the real ones.",
    wrong={
        "a": "The loss tells you what the model learns from each batch. It would be the very "
        "same if each batch took an hour to arrive.",
        "b": "A pipeline that takes a minute is quick enough for a model that needs ten, since "
        "`prefetch` hides it. Only the comparison counts.",
        "c": "That is the opposite sign. A full buffer means that batches wait for the model.",
    },
    hints=["Which observation compares the pipeline's pace with the model's, and finds it slower?"],
)

# 4. Can a TFRecord hold any bytes, or only protocol buffers?

what_a_record_holds = choice(
    right="a",
    because="The file adds a length and two checksums to each record, and never looks inside.",
    wrong={
        "b": "The JPEG and the JSON came back unchanged, and neither is a protocol buffer. What "
        "failed was the *parser*, after the reading.",
        "c": "Look at the sizes in the output: every record has another, and one is 0. Each "
        "record's length is stored in front of it.",
        "d": "We mixed four kinds in one file, and it made no objection. It doesn't know what "
        "kind a record is.",
    },
    hints=["Two things happened to each record: reading and parsing. Which one ever failed?"],
)

# 5. Why Example, rather than a message type of your own?

why_example = choice(
    right="c",
    because="Every reader already has the definition of `Example`, and the names travel with the "
    "data.",
    wrong={
        "a": "It is the larger of the two, since every record spells out every feature's name.",
        "b": "It has only three: bytes, 32-bit floats and 64-bit ints. A message of your own can "
        "have doubles, booleans and messages within messages.",
        "d": "The checksums belong to the file's framing, and guard both kinds of record alike.",
    },
    hints=["What did the stranger need in order to make sense of each record?"],
)

# 6. When does compression pay?


def _three_files(answer, plain_mb, packed_mb, unpack_seconds):
    return {
        "this file": float(answer(plain_mb, packed_mb, unpack_seconds)),
        "a file that does not shrink": float(answer(plain_mb, plain_mb, unpack_seconds)),
        "a file that grows by 1 MB": float(answer(plain_mb, plain_mb + 1, unpack_seconds)),
    }


@task(
    inputs=lambda rng: [int(rng.integers(60, 99)), int(rng.integers(11, 29)), rng.uniform(2, 5)],
    observe=_three_files,
    hints=[
        "At `speed` MB a second, the plain file takes `plain_mb / speed` seconds. And the other?",
        "Set `plain_mb / speed` equal to `packed_mb / speed + unpack_seconds`. Solve for `speed`.",
        "If nothing is saved, no link is slow enough. `max(..., 0)` takes care of that.",
    ],
)
def break_even_speed(plain_mb, packed_mb, unpack_seconds):
    """Compression saves `plain_mb - packed_mb` megabytes, and costs `unpack_seconds`. It breaks
    even on the link that would carry the saved megabytes in just that time."""
    return max(plain_mb - packed_mb, 0) / unpack_seconds


@break_even_speed.mistake("The formula is right. But a speed cannot be negative: return 0 then.")
def _(plain_mb, packed_mb, unpack_seconds):
    return (plain_mb - packed_mb) / unpack_seconds


@break_even_speed.mistake(
    "That is the speed of unpacking. The packed file has to travel too, so only the megabytes "
    "that you *save* count."
)
def _(plain_mb, packed_mb, unpack_seconds):
    return plain_mb / unpack_seconds


@break_even_speed.mistake("The packed megabytes travel either way. Which ones are saved?")
def _(plain_mb, packed_mb, unpack_seconds):
    return packed_mb / unpack_seconds


when_to_compress = choice(
    right="b",
    because="It breaks even at 600 MB / 4 s = 150 MB a second. The network is slower than that "
    "(24 s against 50), and the disk is faster (4.2 s against 0.5).",
    wrong={
        "a": "From the disk, the plain file takes half a second. Unpacking alone takes four.",
        "c": "It is the other way round. The slower the link, the more each saved byte is worth.",
        "d": "Over the network, the 600 MB that you save would take 30 s, and unpacking takes 4.",
    },
    hints=["Work out the break-even speed, and see on which side of it each link lies."],
)

# 7. Where should preprocessing happen?


def _incomes_and_values(rng):
    incomes = rng.uniform(1, 9, 2000).astype(np.float32)
    return [incomes, incomes * rng.uniform(0.3, 0.9)]


def _work_and_answers(answer, incomes, values):
    prepared = []

    def prepare(income):
        prepared.append(np.size(income))
        return (income - 5) / 2

    serve = answer(incomes, values, prepare)
    if not callable(serve) or isinstance(serve, dp.training.Model):
        raise Wrong("Return a function for the app to call, such as `lambda raw: ...`.")
    times_each = sum(prepared) / len(incomes)
    answers = np.ravel([serve(np.float32([income])) for income in incomes[:5]])
    return {
        "times each income is prepared for training": times_each,
        "a raw income gets the right value": np.allclose(answers, values[:5], atol=0.1),
    }


@task(
    inputs=_incomes_and_values,
    observe=_work_and_answers,
    trials=2,
    hints=[
        "Call `prepare` on the whole array before you make the dataset, or `map` it and `cache`.",
        "The model has only ever seen prepared incomes. What must happen before `model.predict`?",
    ],
)
def prepared_once(incomes, values, prepare):
    """The one function is used in two places: ahead of training on all the rows, and in the app on
    each request. A transform arranges just that, and works out the statistics for you too."""
    examples = dp.Dataset.from_tensor_slices((prepare(incomes), values))
    model = dp.training.LinearRegression(0.05)
    model.fit(examples.shuffle(len(values)).batch(100), epochs=5, verbose=0)
    return lambda raw: model.predict(prepare(raw))


@prepared_once.mistake(
    "An uncached `map` runs again in every epoch, and the app does not use it. Prepare the "
    "incomes before training, and call `prepare` in your function too."
)
def _(incomes, values, prepare):
    examples = dp.Dataset.from_tensor_slices((incomes, values))
    return _fitted(examples.map(lambda income, value: (prepare(income), value))).predict


def _fitted(examples, front=None):
    model = dp.training.LinearRegression(0.05, front=front)
    model.fit(examples.batch(100), epochs=5, verbose=0)
    return model


@prepared_once.mistake(
    "The work is done once, but the app's raw incomes reach a model that expects prepared ones. "
    "That is skew: call `prepare` in your function too."
)
def _(incomes, values, prepare):
    return _fitted(dp.Dataset.from_tensor_slices((prepare(incomes), values))).predict


@prepared_once.mistake(
    "The app gets the right answers, but a `front` or an uncached `map` runs again in every epoch. "
    "Prepare the incomes before training."
)
def _(incomes, values, prepare):
    return _fitted(dp.Dataset.from_tensor_slices((incomes, values)), front=prepare).predict


where_to_preprocess = choice(
    right="d",
    because="Only the transform both did its work before training and gave us a layer to serve.",
    wrong={
        "a": "The work is done once, but the app's raw rows would reach a model that expects "
        "prepared ones. Someone would have to write the preprocessing again, and keep it in step.",
        "b": "That repeats the costly work in all 50 epochs. A `cache` could mend this, but the "
        "app would still need its own copy of the code.",
        "c": "Serving is safe, but the costly work is repeated in all 50 epochs, and inside the "
        "training step, where `prefetch` cannot hide it.",
    },
    hints=["You need a small count of rows *and* a sensible answer for a raw row."],
)

# 8. How can categories be encoded, and text?

encode_income_band = choice(
    right="ordinal",
    because="The bands have a true order, so one number does about as well as five.",
    wrong={
        "one-hot": "It works, but spends five inputs to forget the order, and the experiment "
        "shows next to no gain. Which encoding keeps the order?",
        "embedding": "It would have to learn from the data what you know already: the order.",
        "hashing": "That scrambles the order, and may put the poorest band with the richest.",
    },
    hints=["Does it make sense to say that one band lies *between* two others?"],
)

encode_ocean_proximity = choice(
    right="one-hot",
    because="There are few values and no clear order, so each can have a weight of its own.",
    wrong={
        "ordinal": "Is ISLAND more than INLAND, or less? A made-up order cost accuracy above.",
        "embedding": "It works, but its purpose is to shorten a long vector, and this has five "
        "places.",
        "hashing": "Five known values are easy to list. Hashing could only make two collide.",
    },
    hints=["How many values are there, and can you put them in an order that means something?"],
)

encode_review_word = choice(
    right="embedding",
    because="A short, learned vector for each word lets words of like meaning lie close together.",
    wrong={
        "ordinal": "Word 501 is not a little more than word 500. The index is only a name.",
        "one-hot": "Each word would take tens of thousands of inputs, and *superb* would be as "
        "far from *excellent* as from *dull*.",
        "hashing": "Words would share buckets by chance, not by meaning.",
    },
    hints=["In which encoding can the distance between two values be *learned*?"],
)

encode_map_square = choice(
    right="hashing",
    because="A hash needs no list of values, so a new square has a bucket at once. The price is "
    "that some squares share one. An embedding of the buckets often follows.",
    wrong={
        "ordinal": "A map has two directions, so no single order keeps neighbours together. And a "
        "new square would have no number.",
        "one-hot": "That needs a list of the squares, and all new ones would share one slot.",
        "embedding": "A good second step. But it looks up an index, and where does a square that "
        "is on no list get its index?",
    },
    hints=["Which encoding works without `adapt`, and without a vocabulary?"],
)

encode_word_order = choice(
    right="c",
    because="*not good* becomes a token with a weight of its own, at the price of a larger "
    "vocabulary.",
    wrong={
        "a": "TF-IDF changes how much each word counts. Both reviews still have the same words.",
        "b": "A sum is the same in any order, and so is an average. Both get the same vector.",
        "d": "Every word of these two is in the vocabulary already. It is their order that is "
        "lost.",
    },
    hints=["Change the arguments in the experiment, and see when the two rows differ."],
)
