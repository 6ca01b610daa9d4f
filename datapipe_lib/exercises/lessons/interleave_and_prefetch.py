"""Exercises of the lesson on shards, training, profiling and prefetching."""

from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task, value


def _words(answer):
    if isinstance(answer, str):
        return answer.replace(",", " ").split()
    return [word.decode() if isinstance(word, bytes) else word for word in answer]


@value(
    observe=_words,
    hints=[
        "Two slots take turns, and each turn asks for two lines. It starts `a1 a2 b1`.",
        "File b runs out in the middle of its turn. That turn is over, and c gets the slot's next.",
    ],
)
def interleave_order():
    """The first slot gives a1 a2. The second gives b1 and finds b empty, which ends its turn.
    The first gives a3 and finds a empty. Only then does c move into the second slot."""
    return "a1 a2 b1 a3 c1 c2"


@interleave_order.mistake("A new file does not finish the old one's turn. It waits for the next.")
def _():
    return "a1 a2 b1 c1 a3 c2"


@interleave_order.mistake("That takes one line in each turn, but `block_length` is 2.")
def _():
    return "a1 b1 a2 a3 c1 c2"


@interleave_order.mistake("That needs three files open at once, but `cycle_length` is 2.")
def _():
    return "a1 a2 b1 c1 c2 a3"


def _shards(rng, preamble=("x,y",)):
    paths = [f"part_{number}.csv" for number in range(rng.integers(4, 7))]
    for path in paths:
        rows = [f"{x},{y}" for x, y in rng.integers(100, size=(rng.integers(4, 9), 2))]
        Path(path).write_text("\n".join([*preamble, *rows, ""]), encoding="utf-8")
    return paths


@task(
    inputs=lambda rng: [_shards(rng, ("Survey of homes", "x,y")), int(rng.integers(2, 4))],
    hints=[
        "`dp.Dataset.from_tensor_slices(paths)` gives the paths in their order.",
        "The `skip` belongs to the dataset of one file, inside the function for `interleave`.",
    ],
)
def shard_rows(paths, open_files):
    """Each file has its own title and header, so each file's dataset skips two lines."""
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(lambda path: dp.TextLineDataset(path).skip(2), open_files)


@shard_rows.mistake("A `skip` after `interleave` drops two lines in all, not two of each file.")
def _(paths, open_files):
    return dp.Dataset.from_tensor_slices(paths).interleave(dp.TextLineDataset, open_files).skip(2)


@shard_rows.mistake("The titles are gone, but the headers are still there: skip two lines.")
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
    x = rng.normal(size=(40, 2))
    batches = dp.Dataset.from_tensor_slices((x, x @ [2, -1])).shuffle(40, seed=1).batch(8)
    return [dp.training.LinearRegression(0.05), batches, int(rng.integers(2, 5))]


@task(
    inputs=_training,
    hints=[
        "You need two loops: one over `range(epochs)`, and inside it one over `dataset`.",
        "Start a new list of losses in each epoch, and keep its `np.mean`.",
    ],
)
def epoch_losses(model, dataset, epochs):
    """Each loop over the dataset is a new pass in a new order, so an epoch is just a loop."""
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


@epoch_losses.mistake("That is the loss of each epoch's last batch. Take the mean of them all.")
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
        "The prefetch thread reads a batch and then maps it. Meanwhile the model trains.",
        "Two things that run side by side go at the pace of the slower one.",
    ]
)
def prefetched_pace():
    """One thread makes a batch in 15 + 25 = 40 ms while the other trains for 30 ms. The slower
    sets the pace. A deeper buffer never fills, so its ten places change nothing."""
    return 40


@prefetched_pace.mistake("That is the pace without prefetch, when nothing overlaps.")
def _():
    return 70


@prefetched_pace.mistake(
    "Training could go that fast, but how long does it take to *make* a batch?"
)
def _():
    return 30


@prefetched_pace.mistake("`prefetch(10)` is one thread with room for ten batches, not ten threads.")
def _():
    return 4


def _reading(answer, paths):
    calls = []

    def parse(lines):
        calls.append(lines)
        return np.stack(dp.io.decode_csv(lines, [0, 0]), axis=-1)

    dataset = answer(paths, parse)
    batches = elements(dataset)
    if len(calls) > len(batches):
        raise Wrong(
            "`parse` is still called for each line. Batch first, and then map.",
            expected=f"{len(batches)} calls",
            actual=f"{len(calls)} calls",
        )
    last = dataset.stage
    return {
        "batches": [np.asarray(batch).tolist() for batch in batches],
        "prefetches last": last.name == "prefetch" and last.arguments["buffer_size"] != 0,
        "reads files in parallel": any(
            stage.name == "interleave" and stage.arguments["num_parallel_calls"] not in (None, 1)
            for stage in last.walk()
        ),
    }


def rows_of(path):
    return dp.TextLineDataset(path).skip(1)


@task(
    inputs=lambda rng: [_shards(rng)],
    observe=_reading,
    hints=[
        "There are three changes: one argument, one swap, and one new stage.",
        "Give `interleave` a `num_parallel_calls`, put `batch` before `map`, end with `prefetch`.",
    ],
)
def faster_reader(paths, parse):
    """Threads wait for three files at once, `parse` pays its fixed cost once for each batch, and
    `prefetch` comes last so that all of this overlaps with training. The batches are the same."""
    files = dp.Dataset.from_tensor_slices(paths)
    lines = files.interleave(rows_of, cycle_length=3, num_parallel_calls=3)
    return lines.batch(8).map(parse).prefetch(1)


@faster_reader.mistake("End with `prefetch`: it runs only the stages *before* it ahead of time.")
def _(paths, parse):
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(rows_of, 3, num_parallel_calls=3).prefetch(1).batch(8).map(parse)


@faster_reader.mistake(
    "`cycle_length` opens three files, but it takes threads to read them at once."
)
def _(paths, parse):
    return (
        dp.Dataset.from_tensor_slices(paths).interleave(rows_of, 3).batch(8).map(parse).prefetch(1)
    )


@faster_reader.mistake(
    "The third argument of `interleave` is `block_length`, which changes the order. "
    "Name the one that you mean: `num_parallel_calls=3`."
)
def _(paths, parse):
    lines = dp.Dataset.from_tensor_slices(paths).interleave(rows_of, 3, 3)
    return lines.batch(8).map(parse).prefetch(1)
