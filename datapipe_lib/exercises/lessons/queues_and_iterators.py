"""The exercises of `13_queues_and_iterators`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, task, value
from datapipe_lib.queues.pipeline import Batches


@value(hints=["Does the example queue know where an epoch ends?", "Is a short batch kept?"])
def batches_from_queues():
    """The two epochs give 60 rows. 56 of them fill seven batches, and the last 4 are dropped."""
    return 7


@batches_from_queues.mistake("A dataset would give the short last batch. `train.batch` drops it.")
def _():
    return 8


@batches_from_queues.mistake("The queue ignores epochs, so a batch can have rows from two epochs.")
def _():
    return 6


@batches_from_queues.mistake("That is only one epoch. Each file is read twice.")
def _():
    return 3


separate_runs = choice(
    right="c",
    because="Each `sess.run` takes a new element: the first gives (10, 1) and keeps the 10, the "
    "second gives (20, 2) and keeps the 2. Ask for both at once, with `sess.run([x, y])`.",
    wrong={
        "a": "That needs both in one run. A second `sess.run` computes `get_next` again.",
        "b": "The very first run takes the first element, so `x` is 10.",
    },
    hints=["How many times is the `get_next` node computed?"],
)


def _hundred_record(rng):
    return [rng.integers(0, 100, 2 + 3072, dtype=np.uint8).tobytes()]


@task(
    inputs=_hundred_record,
    hints=[
        "`dp.io.decode_raw(record, 'uint8')` gives 3,074 numbers.",
        "Reshape the pixels to (3, 32, 32), and then move the first axis to the end.",
    ],
)
def cifar100_example(record):
    """The file stores one colour after another, so the colour axis is first. We move it last."""
    numbers = dp.io.decode_raw(record, "uint8")
    return numbers[2:].reshape(3, 32, 32).transpose(1, 2, 0), numbers[1]


@cifar100_example.mistake("The shape is right, but the file holds all the reds first: transpose.")
def _(record):
    numbers = dp.io.decode_raw(record, "uint8")
    return numbers[2:].reshape(32, 32, 3), numbers[1]


@cifar100_example.mistake("`.T` reverses *all* axes, so rows and columns change places too.")
def _(record):
    numbers = dp.io.decode_raw(record, "uint8")
    return numbers[2:].reshape(3, 32, 32).T, numbers[1]


@cifar100_example.mistake("That is the coarse label. The fine one is the second byte.")
def _(record):
    numbers = dp.io.decode_raw(record, "uint8")
    return numbers[2:].reshape(3, 32, 32).transpose(1, 2, 0), numbers[0]


class _WatchedRunner(dp.queues.QueueRunner):
    """Remembers the coordinator that started it, which knows whether it was joined."""

    coord = None

    def create_threads(self, coord, start=False):
        self.coord = coord
        return super().create_threads(coord, start)


def _on_endless_queues(answer, letters, count):
    names = dp.queues.string_input_producer(letters, shuffle=False)
    examples = dp.queues.FIFOQueue(2, "examples")  # too small to hold the answer after a stop
    runner = _WatchedRunner(examples, [lambda: examples.enqueue(names.dequeue())])
    try:
        taken = answer(names, Batches(examples, batch_size=2), count)
        stopped = names.is_closed() and examples.is_closed()
    except dp.errors.OutOfRangeError:
        raise Wrong("The queues closed too early. Take the batches *before* the stop.") from None
    finally:  # end any threads that the answer has left running
        for queue in (names, examples):
            queue.close(cancel_pending_enqueues=True)
    return {
        "batches": taken,
        "the threads were told to stop": stopped,
        "the coordinator joined them": bool(runner.coord and runner.coord.joined),
    }


@task(
    inputs=lambda rng: [rng.permutation(list("abcde")).tolist(), int(rng.integers(2, 12))],
    observe=_on_endless_queues,
    hints=[
        "`dp.queues.start_queue_runners` needs both queues, and a coordinator.",
        "`batches.dequeue()` gives one batch. Take them inside `with dp.queues.Coordinator()`.",
    ],
)
def start_take_stop(names, batches, count):
    """Leaving the `with` block asks the threads to stop and joins them, even after an error."""
    with dp.queues.Coordinator() as coord:
        dp.queues.start_queue_runners(names, batches, coord=coord)
        return [batches.dequeue() for _ in range(count)]


@start_take_stop.mistake("The batches are right, but the threads still run. Stop and join them.")
def _(names, batches, count):
    dp.queues.start_queue_runners(names, batches, coord=dp.queues.Coordinator())
    return [batches.dequeue() for _ in range(count)]


@start_take_stop.mistake("Call `coord.join()` too: it waits for the threads, and reports errors.")
def _(names, batches, count):
    coord = dp.queues.Coordinator()
    dp.queues.start_queue_runners(names, batches, coord=coord)
    taken = [batches.dequeue() for _ in range(count)]
    coord.request_stop()
    return taken


@start_take_stop.mistake("`batches` is a queue, not a dataset. `batches.dequeue()` gives a batch.")
def _(names, batches, count):
    with dp.queues.Coordinator() as coord:
        dp.queues.start_queue_runners(names, batches, coord=coord)
        return list(batches.take(count))


def _word_files(rng):
    epochs, batch_size = int(rng.integers(1, 4)), int(rng.choice([4, 5, 7]))
    paths = [f"words_{number}.txt" for number in range(rng.integers(3, 7))]
    for path in paths:
        words = [f"w{number}" for number in rng.integers(100, size=rng.integers(2, 7))]
        dp.io.write_file(path, "\n".join([f"header of {path}", *words]))
    return [paths, batch_size, epochs]


@task(
    inputs=_word_files,
    trials=12,
    hints=[
        "`skip_header_lines` works on each file: put `skip(1)` inside a `flat_map`.",
        "`num_epochs` is `repeat`, and comes before `batch`. What about a short last batch?",
    ],
)
def ported_pipeline(paths, batch_size, epochs):
    """Each queue becomes a stage. `drop_remainder` does what `train.batch` does by default."""
    names = dp.Dataset.from_tensor_slices(paths).repeat(epochs)
    lines = names.flat_map(lambda path: dp.TextLineDataset(path).skip(1))
    return lines.batch(batch_size, drop_remainder=True)


def _lines(paths):
    return dp.Dataset.from_tensor_slices(paths).flat_map(lambda p: dp.TextLineDataset(p).skip(1))


@ported_pipeline.mistake("`train.batch` drops a short last batch: pass `drop_remainder=True`.")
def _(paths, batch_size, epochs):
    return _lines(paths).repeat(epochs).batch(batch_size)


@ported_pipeline.mistake("With queues, a batch can mix two epochs. Repeat *before* you batch.")
def _(paths, batch_size, epochs):
    return _lines(paths).batch(batch_size, drop_remainder=True).repeat(epochs)


@ported_pipeline.mistake("One `skip(1)` after all the files skips the first file's header only.")
def _(paths, batch_size, epochs):
    return dp.TextLineDataset(paths).skip(1).repeat(epochs).batch(batch_size, drop_remainder=True)


@ported_pipeline.mistake("`list_files` shuffles the names, unless you pass `shuffle=False`.")
def _(paths, batch_size, epochs):
    names = dp.Dataset.list_files(paths).repeat(epochs)
    lines = names.flat_map(lambda path: dp.TextLineDataset(path).skip(1))
    return lines.batch(batch_size, drop_remainder=True)


@ported_pipeline.mistake("That is one epoch. `num_epochs` becomes `repeat(epochs)`.")
def _(paths, batch_size, epochs):
    return _lines(paths).batch(batch_size, drop_remainder=True)
