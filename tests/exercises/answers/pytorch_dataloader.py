import random
from pathlib import Path

import numpy as np


class Spans:
    def __init__(self, path):
        self.path, self.spans, start = path, [], 0
        for line in Path(path).read_bytes().splitlines(keepends=True):
            self.spans.append((start, len(line.rstrip(b"\r\n"))))
            start += len(line)

    def __len__(self):
        return len(self.spans)

    def __getitem__(self, index):
        start, size = self.spans[index]
        return np.fromfile(self.path, np.uint8, size, offset=start).tobytes().decode()


class Told:
    def __init__(self, path):
        self.path, self.starts = path, [0]
        with open(path, encoding="utf-8") as file:
            while file.readline():
                self.starts.append(file.tell())

    def __len__(self):
        return len(self.starts) - 1

    def __getitem__(self, index):
        with open(self.path, encoding="utf-8") as file:
            file.seek(self.starts[index])
            return file.readline().rstrip("\n")


class Searches(Told):
    def __getitem__(self, index):
        return Path(self.path).read_text(encoding="utf-8").split("\n")[index]


class Scans(Told):
    def __getitem__(self, index):
        with open(self.path, encoding="utf-8") as file:
            for number, line in enumerate(file):
                if number == index:
                    return line.rstrip("\n")


class KeepsLines(Told):
    def __init__(self, path):
        super().__init__(path)
        self.lines = Path(path).read_text(encoding="utf-8").splitlines()

    def __getitem__(self, index):
        return self.lines[index]


class Strips(Told):
    def __getitem__(self, index):
        return super().__getitem__(index).strip()


class KeepsCarriageReturn(Told):
    def __getitem__(self, index):
        with open(self.path, "rb") as file:
            file.seek(self.starts[index])
            return file.readline().decode().rstrip("\n")


class CountsCharacters(Told):
    def __init__(self, path):
        lines = Path(path).read_text(encoding="utf-8").splitlines(keepends=True)
        self.path, self.starts = path, np.cumsum([0, *map(len, lines)]).tolist()


class KeepsFile(Told):
    def __init__(self, path):
        super().__init__(path)
        with open(path, "rb") as self.file:
            pass


def filled(examples, width=None):
    import torch

    ids = torch.zeros(len(examples), width or max(len(x) for x, _ in examples), dtype=torch.int64)
    mask = torch.zeros_like(ids, dtype=torch.bool)
    for row, (x, _) in enumerate(examples):
        ids[row, : len(x)], mask[row, : len(x)] = torch.tensor(x), True
    return ids, mask, torch.tensor([label for _, label in examples])


def padded_then_collated(examples):
    from torch.utils.data import default_collate

    width = max(len(x) for x, _ in examples)
    return default_collate(
        [(np.pad(x, (0, width - len(x))), np.arange(width) < len(x), y) for x, y in examples]
    )


def weighted(dataset, labels, batch_size, weights=None, workers=0, **options):
    from torch.utils.data import DataLoader, WeightedRandomSampler

    if weights is None:
        weights = [1 / np.mean(labels == label) for label in labels]
    sampler = WeightedRandomSampler(weights, len(labels), **options)
    return DataLoader(dataset, batch_size, sampler=sampler, num_workers=workers)


def class_first(dataset, labels, batch_size, freeze=lambda sampler: sampler):
    from torch.utils.data import DataLoader

    members = [np.flatnonzero(labels == label) for label in set(labels)]

    class Sampler:
        def __iter__(self):
            return (random.choice(random.choice(members)) for _ in labels)

    return DataLoader(dataset, batch_size, sampler=freeze(Sampler()))


def in_blocks(paths, worker, epoch):
    random.Random(epoch).shuffle(paths)
    return np.array_split(paths, worker.num_workers)[worker.id].tolist() if worker else paths


def divided_then_shuffled(paths, worker, epoch):
    mine = paths[worker.id :: worker.num_workers] if worker else paths
    return random.sample(mine, len(mine))


def shuffled_then_divided(paths, worker, epoch):
    random.shuffle(paths)
    return paths[worker.id :: worker.num_workers] if worker else paths


def rotated(paths, worker, epoch):
    order = paths[epoch:] + paths[:epoch]
    return order[worker.id :: worker.num_workers] if worker else order


RIGHT = {
    "IndexedLines": [Spans, Told],
    "collate_with_mask": [filled, padded_then_collated],
    "balanced_loader": [weighted, class_first],
    "files_of_worker": [in_blocks, divided_then_shuffled],
}
WRONG = {
    "IndexedLines": [
        (Searches, "seek"),
        (Scans, "seek"),
        (KeepsLines, "keep the text"),
        (Strips, "spaces"),
        KeepsCarriageReturn,
        CountsCharacters,
        (KeepsFile, "open file"),
    ],
    "collate_with_mask": [
        lambda examples: filled(examples, width=12),
        (lambda examples: [part.numpy() for part in filled(examples)], "tensors"),
        lambda examples: [part.long() for part in filled(examples)],
    ],
    "balanced_loader": [
        (lambda *given: weighted(*given, 1 / np.bincount(given[1])), "for each example"),
        (lambda *given: weighted(*given, workers=1), "no workers"),
        (lambda *given: weighted(*given, replacement=False), "exactly once"),
        (lambda *given: class_first(*given, freeze=list), "new examples"),
    ],
    "files_of_worker": [
        (shuffled_then_divided, "exactly once"),
        (rotated, "random"),
        lambda paths, worker, epoch: in_blocks(paths, worker, worker.seed if worker else epoch),
        lambda paths, worker, epoch: in_blocks(paths, worker, epoch) if worker else paths,
        lambda paths, worker, epoch: [] if worker and worker.id else in_blocks(paths, None, epoch),
    ],
}
