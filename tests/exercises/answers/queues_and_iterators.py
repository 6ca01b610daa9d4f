from itertools import islice

import numpy as np

import datapipe_lib as dp


def by_moveaxis(record):
    pixels = np.frombuffer(record, np.uint8, offset=2)
    return np.moveaxis(pixels.reshape(3, 32, 32), 0, -1), np.uint8(record[1])


def by_stacking(record):
    numbers = dp.io.decode_raw(record, "uint8")
    return np.dstack([plane.reshape(32, 32) for plane in np.split(numbers[2:], 3)]), numbers[1]


def stops_by_hand(names, batches, count):
    coord = dp.queues.Coordinator()
    threads = dp.queues.start_queue_runners(names, batches, coord=coord)
    try:
        return [batches.dequeue() for _ in range(count)]
    finally:
        coord.request_stop()
        coord.join(threads)


def by_iterating(names, batches, count):
    with dp.queues.Coordinator() as coord:
        dp.queues.start_queue_runners(batches, names, coord=coord)
        return list(islice(batches, count))


def stops_first(names, batches, count):
    with dp.queues.Coordinator() as coord:
        dp.queues.start_queue_runners(names, batches, coord=coord)
    return [batches.dequeue() for _ in range(count)]


def by_interleave(paths, batch_size, epochs, cycle_length=1):
    files = dp.Dataset.list_files(paths, shuffle=False)
    lines = files.interleave(lambda path: dp.TextLineDataset(path).skip(1), cycle_length)
    return lines.repeat(epochs).batch(batch_size, drop_remainder=True).prefetch(1)


def from_a_list(paths, batch_size, epochs):
    lines = [line for path in paths * epochs for line in dp.TextLineDataset(path).skip(1)]
    return dp.Dataset.from_tensor_slices(lines).batch(batch_size, True)


RIGHT = {
    "cifar100_example": [by_moveaxis, by_stacking],
    "start_take_stop": [stops_by_hand, by_iterating],
    "ported_pipeline": [by_interleave, from_a_list],
}
WRONG = {
    "cifar100_example": [lambda record: (by_stacking(record)[0] / 255, record[1])],
    "start_take_stop": [stops_first],
    "ported_pipeline": [
        lambda paths, size, epochs: by_interleave(paths, size, 3),
        lambda paths, size, epochs: by_interleave(paths, size, epochs, cycle_length=3),
    ],
}
EQUIVALENT = {
    "ported_pipeline": {"swap .repeat .flat_map": "Repeating the lines gives the same lines."}
}
