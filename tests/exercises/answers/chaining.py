import numpy as np

import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices


def two_copies(features, labels, size):
    examples = slices((features, labels))
    return examples.concatenate(examples).batch(size).filter(lambda x, y: len(y) == size)


def cut_first(features, labels, size):
    kept = 2 * len(labels) // size * size
    return slices((features, labels)).repeat().take(kept).batch(size)


def by_position(series, past, future):
    starts = dp.Dataset.range(len(series) - past - future + 1)
    return starts.map(lambda i: (series[i : i + past], series[i + past : i + past + future]))


def by_view(series, past, future):
    windows = np.lib.stride_tricks.sliding_window_view(series, past + future)
    return slices((windows[:, :past], windows[:, past:]))


RIGHT = {
    "squares_of_multiples": [
        lambda n: dp.Dataset.range(0, n, 3).map(np.square),
        lambda n: slices([x * x for x in range(n) if x % 3 == 0]),
    ],
    "full_batches": [two_copies, cut_first],
    "past_and_future": [by_position, by_view],
}
WRONG = {
    "squares_of_multiples": [
        lambda n: dp.Dataset.range(n // 3).map(lambda x: 9 * x * x),
        lambda n: dp.Dataset.range(n // 3 + 1).map(lambda x: 9 * x * x),
        lambda n: dp.Dataset.range(0, n, 3).map(np.square).filter(lambda x: x < n),
    ],
    "full_batches": [
        lambda x, y, size: slices((x, y)).repeat(2).batch(size).take(5),
        lambda x, y, size: slices((x, y)).repeat().batch(size),
    ],
    "past_and_future": [
        lambda series, past, future: by_view(series[:-1], past, future),
        lambda series, past, future: by_view(series, future, past),
        lambda series, past, future: by_view(series, past, future).map(
            lambda before, after: (before, np.squeeze(after))
        ),
    ],
}
EQUIVALENT = {
    "squares_of_multiples": {
        "swap .filter .map": "A square is a multiple of 3 exactly when its root is."
    }
}
