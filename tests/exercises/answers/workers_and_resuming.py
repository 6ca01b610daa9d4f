import copy
import heapq
import itertools
import json
import random

import numpy as np

from datapipe_lib.exercises.lessons import workers_and_resuming

Given = workers_and_resuming.SavedShuffle.solution


def share_in_blocks(count, workers, worker, seed, epoch):
    return np.array_split(np.random.default_rng(seed + epoch).permutation(count), workers)[worker]


def share_with_python(count, workers, worker, seed, epoch):
    order = random.Random(f"{seed} {epoch}").sample(range(count), count)
    return [index for place, index in enumerate(order) if place % workers == worker]


def balanced_with_a_heap(sizes, workers):
    heap = [(0, worker, []) for worker in range(workers)]
    for size, file in sorted(zip(sizes, itertools.count()), reverse=True):
        total, worker, files = heap[0]
        heapq.heapreplace(heap, (total + size, worker, [*files, file]))
    return [files for _, _, files in heap]


def balanced_with_min(sizes, workers, largest_first=True):
    shares = [[] for _ in range(workers)]
    for file in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=largest_first):
        min(shares, key=lambda share: sum(sizes[i] for i in share)).append(file)
    return shares


def padded_at_the_end(count, workers):
    return np.append(np.arange(count), np.full(-count % workers, -1)).reshape(workers, -1)


def padded_by_where(count, workers):
    rows = np.arange(workers)[:, None] + np.arange(0, count, workers)
    return np.where(rows < count, rows, -1)


def order(count, seed, epoch):
    return np.random.default_rng([seed, epoch]).permutation(count)


def indices_one_by_one(count, seed, done):
    return (order(count, seed, step // count)[step % count] for step in itertools.count(done))


def indices_by_chaining(count, seed, done):
    epochs = (order(count, seed, epoch) for epoch in itertools.count(done // count))
    return itertools.islice(itertools.chain.from_iterable(epochs), done % count, None)


class AsDict(Given):
    def state(self):
        state = {"at": self.position, "held": self.buffer, "rng": self.rng.bit_generator.state}
        return copy.deepcopy(state)

    def restore(self, state):
        self.position, self.buffer = state["at"], state["held"][:]
        self.rng.bit_generator.state = state["rng"]


class AsText(Given):
    def state(self):
        return json.dumps([self.rng.bit_generator.state, self.position, *self.buffer])

    def restore(self, state):
        self.rng.bit_generator.state, self.position, *self.buffer = json.loads(state)


class PositionOnly(Given):
    def restore(self, state):
        self.position = state[0]


class Replays(Given):
    def state(self):
        return self.position - len(self.buffer)

    def restore(self, state):
        list(itertools.islice(self, state))


class KeepsTheGenerator(Given):
    def state(self):
        return [self.position, list(self.buffer), self.rng]


RIGHT = {
    "repaired_share": [share_in_blocks, share_with_python],
    "balanced_files": [balanced_with_a_heap, balanced_with_min],
    "padded_shares": [padded_at_the_end, padded_by_where],
    "indices_after": [indices_one_by_one, indices_by_chaining],
    "SavedShuffle": [AsDict, AsText],
}
WRONG = {
    "repaired_share": [
        lambda n, workers, w, seed, epoch: np.random.permutation(n)[w::workers],
        lambda n, workers, w, seed, epoch: order(n, seed, epoch)[: n - n % workers][w::workers],
        lambda n, workers, w, seed, e: np.random.default_rng(e).permutation(range(w, n, workers)),
    ],
    "balanced_files": [
        (lambda sizes, n: balanced_with_min(sizes, n, largest_first=False), "largest share"),
        lambda sizes, n: [np.argsort(sizes)[::-1][w::n] for w in range(n)],
    ],
    "padded_shares": [
        (lambda count, n: np.arange(count - count % n).reshape(n, -1), "shape"),
        (lambda count, n: padded_at_the_end(count, n) * 1.0, "integers"),
    ],
    "indices_after": [
        lambda count, seed, done: itertools.cycle(order(count, seed, 0)),
        lambda count, seed, done: indices_by_chaining(count, seed, done % count),
    ],
    "SavedShuffle": [
        (PositionOnly, "lost or repeated"),
        (Replays, "reads no examples"),
        (KeepsTheGenerator, "cannot save"),
    ],
}
EQUIVALENT = {}
