import datapipe_lib as dp


def with_parallel_reads(paths, parse):
    records = dp.TFRecordDataset(paths, num_parallel_reads=4).shuffle(200)
    return records.batch(32).map(parse, dp.AUTOTUNE).prefetch(dp.AUTOTUNE)


def interleaved(paths, *lengths):
    return dp.Dataset.from_tensor_slices(paths).interleave(dp.TFRecordDataset, *lengths)


def finished(records, parse):
    return records.batch(32).map(parse).prefetch(1)


def cached(paths, parse, buffer=1000):
    batches = dp.TFRecordDataset(paths).batch(32).map(parse).cache()
    return batches.unbatch().shuffle(buffer).batch(32).prefetch(2)


def parsed_at_once(paths, parse):
    [records] = dp.TFRecordDataset(paths).batch(1_000_000)
    examples = dp.Dataset.from_tensor_slices(parse(records))
    return examples.shuffle(len(examples)).batch(32).prefetch(1)


def shuffled_before_the_cache(paths, parse):
    examples = dp.TFRecordDataset(paths).shuffle(5000).batch(32).map(parse).unbatch()
    return examples.cache().shuffle(10).batch(32).prefetch(1)


RIGHT = {
    "streamed_images": [
        with_parallel_reads,
        lambda paths, parse: finished(interleaved(paths, 4, 64).shuffle(100), parse),
        lambda paths, parse: finished(interleaved(paths, len(paths)).shuffle(100), parse),
    ],
    "cached_images": [cached, parsed_at_once],
}
WRONG = {
    "streamed_images": [
        (lambda paths, parse: finished(interleaved(paths, 2).shuffle(1000), parse), "than four"),
        (lambda paths, parse: finished(interleaved(paths, 3).shuffle(1000), parse), "than four"),
        (lambda paths, parse: finished(interleaved(paths, 4).shuffle(1100), parse), "to 1,000"),
        (lambda paths, parse: finished(interleaved(paths, 4).cache().shuffle(500), parse), "again"),
        lambda paths, parse: finished(interleaved(paths, 4).shuffle(500, 1, False), parse),
    ],
    "cached_images": [
        (lambda paths, parse: cached(paths, parse, buffer=10), "at least 1,000"),
        lambda paths, parse: cached(paths, parse, buffer=500),
        shuffled_before_the_cache,
    ],
}
EQUIVALENT = {
    "streamed_images": {
        "drop cycle_length=": "The default is four files.",
        "1000 -> 500": "The task allows a buffer of 100 to 1,000.",
    },
    "cached_images": {
        "swap .unbatch .cache": "Cached batches are still taken apart before the shuffle.",
        **dict.fromkeys(["500 -> 250", "500 -> 499"], "The parser takes batches of any size."),
        **dict.fromkeys(["5000 -> 2500", "5000 -> 1000"], "The task asks for 1,000 or more."),
    },
}
