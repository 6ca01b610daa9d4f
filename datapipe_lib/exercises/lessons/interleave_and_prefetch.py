"""The exercises of `05_interleave_and_prefetch`."""

import threading
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, task, value
from datapipe_lib.exercises.observers import read_watching_files


def _words(answer):
    if isinstance(answer, str):
        return answer.replace(",", " ").split()
    return [word.decode() if isinstance(word, bytes) else word for word in answer]


@value(
    observe=_words,
    hints=[
        "The two slots are read in turn, and each turn asks for two lines. It starts `a1 a2 b1`.",
        "File b ends during its turn, which ends that turn. File c opens in that slot's next turn.",
    ],
)
def interleave_order():
    """The first slot gives a1 a2. The second gives b1, and then b ends, which ends its turn.
    The first gives a3, and then a ends. Only then does the second slot open c."""
    return "a1 a2 b1 a3 c1 c2"


@interleave_order.mistake(
    "When a file ends, its turn ends. The next file must wait for a new turn."
)
def _():
    return "a1 a2 b1 c1 a3 c2"


@interleave_order.mistake("That takes one line in each turn, but `block_length` is 2.")
def _():
    return "a1 b1 a2 a3 c1 c2"


@interleave_order.mistake("That needs three files open at once, but `cycle_length` is 2.")
def _():
    return "a1 a2 b1 c1 c2 a3"


def _shards(rng, preamble=("x,y",)):
    paths = [f"part_{number}.csv" for number in range(rng.integers(5, 9))]
    for path in paths:
        rows = [f"{x},{y}" for x, y in rng.integers(100, size=(rng.integers(4, 9), 2))]
        Path(path).write_text("\n".join([*preamble, *rows, ""]), encoding="utf-8")
    return paths


@task(
    inputs=lambda rng: [
        _shards(rng, (f"Survey {rng.integers(99)}", "x,y")),
        int(rng.integers(1, 6)),
    ],
    trials=6,
    hints=[
        "`dp.Dataset.from_tensor_slices(paths)` gives the paths in their order.",
        "Put the `skip` inside the function for `interleave`, so that it applies to each file.",
    ],
)
def shard_rows(paths, open_files):
    """Each file has its own title and header, so each file's dataset skips two lines."""
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(lambda path: dp.TextLineDataset(path).skip(2), open_files)


@shard_rows.mistake("A `skip` after `interleave` skips two lines in total, not in each file.")
def _(paths, open_files):
    return dp.Dataset.from_tensor_slices(paths).interleave(dp.TextLineDataset, open_files).skip(2)


@shard_rows.mistake("The titles are removed, but the headers are not. Skip two lines.")
def _(paths, open_files):
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(lambda path: dp.TextLineDataset(path).skip(1), open_files)


@shard_rows.mistake("The right rows, but `list_files` shuffles the paths. Pass `shuffle=False`.")
def _(paths, open_files):
    files = dp.Dataset.list_files(paths)
    return files.interleave(lambda path: dp.TextLineDataset(path).skip(2), open_files)


@shard_rows.mistake("This reads one file after another. Pass `open_files` to `interleave`.")
def _(paths, open_files):
    files = dp.Dataset.from_tensor_slices(paths)
    return files.flat_map(lambda path: dp.TextLineDataset(path).skip(2))


def _training(rng):
    x = rng.normal(size=(rng.integers(33, 40), 2))
    batches = dp.Dataset.from_tensor_slices((x, x @ [2, -1])).shuffle(40, seed=1).batch(8)
    return [dp.training.LinearRegression(0.05), batches, int(rng.integers(1, 6))]


@task(
    inputs=_training,
    trials=6,
    hints=[
        "You need two loops: one over `range(epochs)`, and inside it one over `dataset`.",
        "Start a new list of losses in each epoch, and keep its `np.mean`.",
    ],
)
def epoch_losses(model, dataset, epochs):
    """An epoch is one loop over the dataset. Each new loop starts again, in a new order."""
    means = []
    for _ in range(epochs):
        losses = [model.train_step(x, y) for x, y in dataset]
        means.append(np.mean(losses))
    return means


@epoch_losses.mistake("Each mean includes the earlier epochs. Empty the list when an epoch starts.")
def _(model, dataset, epochs):
    losses, means = [], []
    for _ in range(epochs):
        losses += [model.train_step(x, y) for x, y in dataset]
        means.append(np.mean(losses))
    return means


@epoch_losses.mistake("That is the loss of each epoch's last batch. Take the mean of all batches.")
def _(model, dataset, epochs):
    return [[model.train_step(x, y) for x, y in dataset][-1] for _ in range(epochs)]


@epoch_losses.mistake("That is the sum of each epoch's losses. Divide it by their number.")
def _(model, dataset, epochs):
    return [sum(model.train_step(x, y) for x, y in dataset) for _ in range(epochs)]


@epoch_losses.mistake("That is a loss for each batch. Keep one number for each epoch: their mean.")
def _(model, dataset, epochs):
    return [model.train_step(x, y) for _ in range(epochs) for x, y in dataset]


@value(
    hints=[
        "The prefetch thread reads a batch and then maps it. At the same time, the model trains.",
        "When two parts work at the same time, the slower part sets the speed.",
    ]
)
def prefetched_pace():
    """One thread makes a batch in 15 + 25 = 40 ms, while the other trains for 30 ms. The slower
    thread sets the speed. The buffer never becomes full, so its size makes no difference."""
    return 40


@prefetched_pace.mistake("That is the time without prefetch, when only one part works at a time.")
def _():
    return 70


@prefetched_pace.mistake(
    "Training could be that fast, but how long does it take to *make* a batch?"
)
def _():
    return 30


@prefetched_pace.mistake("`prefetch(10)` is one thread with a buffer of ten, not ten threads.")
def _():
    return 4


class _SlowServer:
    """Delays each line of a text file, until two lines are requested at the same time."""

    def __init__(self):
        self.busy, self.overlap = threading.Lock(), threading.Event()

    def delay(self, path):
        if self.busy.acquire(blocking=False):
            self.overlap.wait(0.005)
            self.busy.release()
        else:
            self.overlap.set()


class _CountingParser:
    """A `parse` that notes the thread of each call."""

    def __init__(self):
        self.threads, self.called_twice = [], threading.Event()

    def parse(self, lines):
        self.threads.append(threading.current_thread())
        if len(self.threads) == 2:
            self.called_twice.set()
        return np.stack(dp.io.decode_csv(lines, [0, 0]), axis=-1)


def _works_ahead(answer, paths):
    """Ask for one batch, and tell whether the second is parsed without being asked for."""
    parser = _CountingParser()
    batches = iter(answer(paths, parser.parse))
    next(batches, None)
    in_background = parser.threads and threading.current_thread() not in parser.threads
    return bool(in_background and parser.called_twice.wait(3))


def _reading(answer, paths):
    server, parser = _SlowServer(), _CountingParser()
    batches = read_watching_files(answer(paths, parser.parse), server.delay)
    if len(parser.threads) > len(batches):
        raise Wrong(
            "`parse` must be called once for each batch. Batch first, and then map.",
            expected=f"{len(batches)} calls",
            actual=f"{len(parser.threads)} calls",
        )
    return {
        "batches": [np.asarray(batch).tolist() for batch in batches],
        "the next batch is parsed while the model trains": _works_ahead(answer, paths),
        "several files are read at the same time": server.overlap.is_set(),
    }


def rows_of(path):
    return dp.TextLineDataset(path).skip(1)


@task(
    inputs=lambda rng: [_shards(rng)],
    observe=_reading,
    trials=2,
    hints=[
        "There are three changes: add an argument, swap two stages, and add a stage.",
        "Pass `num_parallel_calls` to `interleave`. Put `batch` before `map`. End with `prefetch`.",
    ],
)
def faster_reader(paths, parse):
    """Threads wait for three files at the same time, and `parse` is called once for each batch.
    `prefetch` comes last, so all of this work is done while the model trains."""
    files = dp.Dataset.from_tensor_slices(paths)
    lines = files.interleave(rows_of, cycle_length=3, num_parallel_calls=3)
    return lines.batch(8).map(parse).prefetch(1)


@faster_reader.mistake("End with `prefetch`. Only the stages *before* it run in advance.")
def _(paths, parse):
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(rows_of, 3, num_parallel_calls=3).prefetch(1).batch(8).map(parse)


@faster_reader.mistake(
    "`cycle_length` opens three files, but you need threads to read them at the same time."
)
def _(paths, parse):
    return (
        dp.Dataset.from_tensor_slices(paths).interleave(rows_of, 3).batch(8).map(parse).prefetch(1)
    )


@faster_reader.mistake(
    "The third argument of `interleave` is `block_length`, which changes the order. "
    "Use the name: `num_parallel_calls=3`."
)
def _(paths, parse):
    lines = dp.Dataset.from_tensor_slices(paths).interleave(rows_of, 3, 3)
    return lines.batch(8).map(parse).prefetch(1)
