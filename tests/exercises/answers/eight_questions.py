import numpy as np

import datapipe_lib as dp


def weighted_mean(batches):
    means, sizes = zip(*((batch.mean(), len(batch)) for batch in batches), strict=True)
    return np.average(means, weights=sizes)


def with_autotune(count, fetch):
    fetched = dp.Dataset.range(count).map(fetch, dp.AUTOTUNE).cache()
    return fetched.shuffle(10 * count).batch(8).prefetch(dp.AUTOTUNE)


def by_remembering(count, fetch):
    known = {}

    def fetch_once(number):
        if number not in known:
            known[number] = fetch(number)
        return known[number]

    return dp.Dataset.range(count).shuffle(count).map(fetch_once, 2).batch(8).prefetch(2)


def threads_after_the_cache(count, fetch):
    fetched = dp.Dataset.range(count).map(fetch).cache()
    return fetched.shuffle(count).batch(8).map(lambda batch: batch, 4).prefetch(1)


def prefetches_first(count, fetch):
    return dp.Dataset.range(count).map(fetch, 8).prefetch(8).cache().shuffle(count).batch(8)


RIGHT = {
    "streamed_mean": [weighted_mean, lambda data: sum(map(np.sum, data)) / sum(map(len, data))],
    "well_fed": [with_autotune, by_remembering],
    "break_even_speed": [
        lambda plain, packed, seconds: (plain - packed) / seconds if packed < plain else 0,
        lambda plain, packed, seconds: np.clip(plain / seconds - packed / seconds, 0, None),
    ],
}
WRONG = {
    "streamed_mean": [lambda batches: weighted_mean(list(batches))],
    "well_fed": [
        (threads_after_the_cache, "one fetch at a time"),
        (prefetches_first, "while the model trains"),
    ],
    "break_even_speed": [lambda plain, packed, seconds: abs(plain - packed) / seconds],
}
EQUIVALENT = {
    "well_fed": {"num_parallel_calls=8 -> num_parallel_calls=4": "Four threads are several too."}
}
