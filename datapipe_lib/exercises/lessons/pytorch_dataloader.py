"""Exercises of the lesson on PyTorch's DataLoader. PyTorch is imported only when one is checked."""

import copy
import random
from itertools import islice, pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from datapipe_lib.exercises import Wrong, choice, task
from datapipe_lib.exercises.observers import first_unmet, positions, separates_neighbours
from datapipe_lib.exercises.results import kind_of

_SECONDS = 20  # The first trial may have to import PyTorch.


def _text_file(rng):
    words = ["good", "bad", "café", "电影", " film ", "a plot"]
    lines = ["".join(rng.choice(words, rng.integers(1, 5))) for _ in range(rng.integers(6, 12))]
    lines[2] = ""
    path = f"lines-{rng.integers(100)}.txt"
    text = "\n".join(lines) + "\n" * (len(lines) % 2)
    Path(path).write_text(text, encoding="utf-8", newline=str(rng.choice(["\n", "\r\n"])))
    return [path]


def _read_by_index(answer, path):
    dataset = answer(path)
    backwards = [dataset[index] for index in reversed(range(len(dataset)))]
    try:
        in_worker = copy.deepcopy(dataset)
    except TypeError:
        raise Wrong(
            "A worker cannot get a copy of your dataset. Keep no open file in it."
        ) from None
    return {"lines": backwards[::-1], "first line, in a copy": in_worker[0]}


def _reads_one_line(answer, path):
    lines = _read_by_index(answer, path)
    dataset = answer(path)
    # Line 4 changes, and the lines before it become one. Only a read at its position finds it.
    *before, rest = Path(path).read_bytes().split(b"\n", 4)
    Path(path).write_bytes(b" ".join(before) + b"\n" + b"x" * len(rest.split(b"\n")[0]) + b"\n")
    try:
        is_direct = set(dataset[4]) == {"x"}
    except Exception:  # A search for a line that is no longer there can fail in any way.
        is_direct = False
    if not is_direct and lines["lines"][4:5] == [rest.splitlines()[0].decode()]:
        raise Wrong("Do not keep the text, and do not search for the line. Use `seek` to go to it.")
    return lines


@task(
    inputs=_text_file,
    observe=_reads_one_line,
    trials=6,
    hints=[
        "In `__init__`, store the position in the file at which each line starts.",
        'Open the file with `"rb"`, so that `len(line)` counts bytes and not characters.',
        "In `__getitem__`, open the file again. Use `file.seek(position)` and `file.readline()`.",
    ],
)
class IndexedLines:
    """The dataset keeps one number for each line: the position of its first byte. That is enough
    for a perfect shuffle of a file of any size. It opens the file for each read, so it holds
    nothing that `pickle` cannot send."""

    def __init__(self, path):
        self.path = path
        with open(path, "rb") as file:
            self.starts = np.cumsum([0, *map(len, file)])[:-1]

    def __len__(self):
        return len(self.starts)

    def __getitem__(self, index):
        with open(self.path, "rb") as file:
            file.seek(self.starts[index])
            return file.readline().decode().rstrip("\r\n")


@IndexedLines.mistake(  # type: ignore[attr-defined]
    '`strip()` also removes the spaces of the line. Use `rstrip("\\r\\n")`.'
)
class _Stripped:
    def __init__(self, path):
        self.lines = IndexedLines(path)

    def __len__(self):
        return len(self.lines)

    def __getitem__(self, index):
        return self.lines[index].strip()


def _reviews(rng):
    lengths = rng.integers(1, rng.integers(4, 12), size=rng.integers(2, 7))
    return [[(rng.integers(4, size=length), int(rng.integers(3))) for length in lengths]]


def _three_tensors(answer, examples):
    import torch

    batch = answer(examples)
    if not isinstance(batch, tuple | list) or [*map(torch.is_tensor, batch)] != [True] * 3:
        raise Wrong("Return three PyTorch tensors: `(ids, mask, labels)`.")
    return dict(zip(["ids", "mask", "labels"], [part.numpy() for part in batch], strict=True))


@task(
    inputs=_reviews,
    observe=_three_tensors,
    seconds=_SECONDS,
    hints=[
        "Start from `pad` in the lesson. Make the mask from the lengths, not from the ids.",
        "For one review, the mask is `torch.arange(longest) < length`.",
    ],
)
def collate_with_mask(examples):
    """The mask compares each position with each review's length. `ids != 0` would also hide
    every real token that has the index 0."""
    import torch

    rows = [torch.as_tensor(ids) for ids, label in examples]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    lengths = torch.tensor([len(row) for row in rows])
    mask = torch.arange(ids.shape[1]) < lengths[:, None]
    return ids, mask, torch.tensor([label for ids, label in examples])


@collate_with_mask.mistake("`ids != 0` also hides the real tokens with index 0. Use the lengths.")
def _(examples):
    ids, _, labels = collate_with_mask(examples)
    return ids, ids != 0, labels


def _imbalanced(rng):
    counts = [rng.integers(500, 700), *rng.integers(10, 80, size=rng.integers(1, 4))]
    labels = rng.permutation(np.repeat(rng.permutation(len(counts)), counts))
    dataset = [(1000 + index, int(label)) for index, label in enumerate(labels)]
    return [dataset, labels, int(rng.integers(20, 60))]


def _sampled_epochs(answer, dataset, labels, batch_size):
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        loader = answer(dataset, labels, batch_size)
        if not isinstance(loader, torch.utils.data.DataLoader):
            raise Wrong(f"Return a `DataLoader`. I got {kind_of(loader)}.")
        if loader.num_workers:
            raise Wrong("Use no workers in this exercise. Leave `num_workers` at 0.")
        epochs = [[(x - 1000).tolist() for x, _ in islice(loader, 2000)] for _ in range(6)]
    chosen = np.concatenate([batch for epoch in epochs for batch in epoch])
    shares = np.bincount(labels[chosen], minlength=labels.max() + 1) / len(chosen)
    return {
        "examples in an epoch": sum(map(len, epochs[0])),
        "examples in the first batch": len(epochs[0][0]),
        "the classes come equally often": bool(np.all(abs(shares - 1 / len(shares)) < 0.04)),
        "each epoch chooses new examples": sorted(np.hstack(epochs[0]))
        != sorted(np.hstack(epochs[1])),
        "every example has a chance": len(set(chosen)) > 0.75 * len(labels),
    }


@task(
    inputs=_imbalanced,
    observe=_sampled_epochs,
    seconds=_SECONDS,
    hints=[
        "Give the loader a `sampler=`. Then you cannot also pass `shuffle=True`.",
        "`np.bincount(labels)[labels]` gives, for each example, the size of its class.",
    ],
)
def balanced_loader(dataset, labels, batch_size):
    """The weights of each class add up to 1, so the classes are equally likely. The sampler must
    be able to repeat an index, or the rare classes are soon used up. That is its default."""
    from torch.utils.data import DataLoader, WeightedRandomSampler

    weights = 1 / np.bincount(labels)[labels]
    sampler = WeightedRandomSampler(weights, num_samples=len(dataset))
    return DataLoader(dataset, batch_size=batch_size, sampler=sampler)


@balanced_loader.mistake(
    "Each example comes exactly once, so the rare classes stay rare. Use a "
    "`WeightedRandomSampler` that can repeat an index (`replacement=True`)."
)
def _(dataset, labels, batch_size):
    from torch.utils.data import DataLoader

    return DataLoader(dataset, batch_size=batch_size, shuffle=True)


@balanced_loader.mistake(
    "Only a few examples are ever chosen. A `WeightedRandomSampler` needs one weight for each "
    "example, not for each class."
)
def _(dataset, labels, batch_size):
    from torch.utils.data import DataLoader, WeightedRandomSampler

    sampler = WeightedRandomSampler(1 / np.bincount(labels), len(dataset))
    return DataLoader(dataset, batch_size=batch_size, sampler=sampler)


def _files(rng):
    return [[f"part-{number}.txt" for number in range(rng.integers(25, 50))]]


def _shares(answer, paths, count, epoch):
    """Call the answer as each of `count` new workers would: each has other random numbers."""
    import torch

    shares = []
    for number in range(count or 1):
        seed = 1000 * (epoch + 1) + number
        worker = SimpleNamespace(id=number, num_workers=count, seed=seed) if count else None
        random.seed(seed)
        np.random.seed(seed)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            shares.append(list(answer(list(paths), worker, epoch)))
    return shares


def _division(answer, paths):
    def facts(count, paths):
        epochs = [_shares(answer, paths, count, epoch) for epoch in range(3)]
        orders = [tuple(path for share in shares for path in share) for shares in epochs]
        sizes = [len(share) for share in epochs[0]]
        is_short = len(paths) < 10
        is_once = all(sorted(order) == sorted(paths) for order in orders)
        moves = [positions(after, before) for before, after in pairwise(orders) if is_once]
        return {
            "each file is read exactly once": is_once,
            "the numbers of files differ by at most one": max(sizes) - min(sizes) <= 1,
            "each epoch has a new order": is_short or len(set(orders)) == 3,
            "each order is random": is_short or all(map(separates_neighbours, moves)),
        }

    cases = [(2, paths), (0, paths), (1, paths), (7, paths), (4, paths[:3])]
    return first_unmet(facts(*case) for case in cases)


@task(
    inputs=_files,
    observe=_division,
    seconds=_SECONDS,
    hints=[
        "Each worker takes its part of an order. Do they all have the same order?",
        "`worker.seed` is different in each worker. `epoch` is the same in all of them.",
    ],
)
def files_of_worker(paths, worker, epoch):
    """The parts fit together only if all workers cut the same order. So its seed must be
    something that they share, such as the epoch. `DistributedSampler` does the same for ranks.
    A worker's own seed is for choices that concern no other worker, such as augmentation."""
    order = np.random.default_rng(epoch).permutation(len(paths))
    if worker is not None:
        order = order[worker.id :: worker.num_workers]
    return [paths[index] for index in order]


@files_of_worker.mistake("The files are divided correctly, but every epoch has the same order.")
def _(paths, worker, epoch):
    return files_of_worker(paths, worker, 0)


persistent_epoch = choice(
    right="b",
    because="The workers copy the dataset once, when they start. Later, `dataset.epoch = epoch` "
    "changes only the copy in the main process. To fix it, count the epochs in `__iter__`, "
    "which runs in the worker.",
    wrong={
        "a": "That needs new copies of the dataset. When does a persistent worker get its copy?",
        "c": "The workers still agree on the order, so each file still goes to one of them.",
    },
    hints=["Each worker has its own copy of the dataset. Which copy does your loop change?"],
)
