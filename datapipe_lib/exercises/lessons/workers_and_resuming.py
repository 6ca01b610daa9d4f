"""The exercises of `22_workers_and_resuming`."""

import json
from itertools import islice

import numpy as np

from datapipe_lib.exercises import Wrong, task, value
from datapipe_lib.exercises.observers import first_unmet


def _facts_of_shares(answer, count, workers, seed):
    def shares(seed, epoch, count=count):
        return [list(map(int, answer(count, workers, w, seed, epoch))) for w in range(workers)]

    first, few = shares(seed, 0), shares(seed, 3, count=2)
    sizes = list(map(len, first))
    others = [shares(seed, epoch) for epoch in range(4)] + [shares(seed + 9, 0)]
    return {
        "the shares hold each index once": sorted(i for share in few for i in share) == [0, 1]
        and all(sorted(np.concatenate(each)) == list(range(count)) for each in others),
        "their sizes differ by at most 1": max(sizes) - min(sizes) <= 1,
        "the same arguments give the same share": others[0] == first,
        "each epoch and each seed give a new division": len({frozenset(s[0]) for s in others}) == 5,
        "the division is random": len(set(np.diff(sorted(first[0])))) > 3,
    }


@task(
    inputs=lambda rng: [int(rng.integers(300, 400)), *rng.integers(2, 7, size=2).tolist()],
    observe=_facts_of_shares,
    hints=["All workers must make the same order.", "A seed can be a list: `[seed, epoch]`."],
)
def repaired_share(count, workers, worker, seed, epoch):
    """The order depends on the seed and the epoch. Only the slice depends on the worker."""
    order = np.random.default_rng([seed, epoch]).permutation(count)
    return order[worker::workers]


@repaired_share.mistake("The shares are right, but every epoch has the same ones. Use `epoch`.")
def _(count, workers, worker, seed, epoch):
    return repaired_share(count, workers, worker, seed, 0)


@repaired_share.mistake("The shares overlap. Do all the workers make the same order?")
def _(count, workers, worker, seed, epoch):
    return repaired_share(count, workers, worker, seed + worker, epoch)


def _facts_of_balance(answer, sizes, workers):
    def facts(sizes):
        shares = [list(share) for share in answer(list(sizes), workers)]
        if sorted(file for share in shares for file in share) != list(range(len(sizes))):
            raise Wrong("The lists must hold the index of each file exactly once.", actual=shares)
        yours, ours = (
            max(sum(sizes[file] for file in share) for share in each)
            for each in (shares, balanced_files(sizes, workers))
        )
        return {
            "there is one list for each worker": len(shares) == workers,
            "the largest share is no larger than with the task's method": bool(yours <= ours),
        }

    return first_unmet(map(facts, [sizes, sorted(sizes), sizes[:1], [5, 5, 0, 5, 5, 20]]))


@task(
    inputs=lambda rng: [(rng.integers(2, 30, size=13) ** 2).tolist(), int(rng.integers(2, 6))],
    observe=_facts_of_balance,
    hints=[
        "`np.argsort(sizes)[::-1]` has the indices, from the largest file to the smallest.",
        "Keep each worker's total in a list. `np.argmin` finds the smallest.",
    ],
)
def balanced_files(sizes, workers):
    """The small files come last, so they can correct the differences that the large ones made."""
    shares, totals = [[] for _ in range(workers)], [0] * workers
    for file in np.argsort(sizes)[::-1]:
        worker = np.argmin(totals)
        shares[worker].append(file)
        totals[worker] += sizes[file]
    return shares


@balanced_files.mistake("The shares are uneven. Count examples, and start with the largest file.")
def _(sizes, workers):
    return [range(worker, len(sizes), workers) for worker in range(workers)]


def _facts_of_padding(answer, count, workers):
    def facts(count):
        rows, steps = np.asarray(answer(count, workers)), -(-count // workers)
        if rows.shape != (workers, steps):
            raise Wrong("The shape is wrong.", expected=(workers, steps), actual=rows.shape)
        return {
            "the array holds integers": rows.dtype.kind == "i",
            "each index comes once, and the rest is -1": sorted(rows[rows != -1])
            == list(range(count)),
        }

    return first_unmet(map(facts, [count * workers + 1, count * workers, 1]))


@task(
    inputs=lambda rng: rng.integers(2, 7, size=2).tolist(),
    observe=_facts_of_padding,
    hints=["The number of steps is `count / workers`, rounded up.", "Start with `np.full`."],
)
def padded_shares(count, workers):
    """The transpose puts all the padding into the last step. Score only where `rows >= 0`."""
    steps = int(np.ceil(count / workers))
    indices = np.full(steps * workers, -1)
    indices[:count] = np.arange(count)
    return indices.reshape(steps, workers).T


@padded_shares.mistake("This repeats some examples, so they would count twice. Pad with -1.")
def _(count, workers):
    return padded_shares(count, workers) % count


@value(hints=["Our experiment had a buffer of 100. How many examples did one crash lose?"])
def lost_in_three_crashes():
    """At each checkpoint, one of the buffer's 1,000 examples has just gone to the model."""
    return 3 * 999


@lost_in_three_crashes.mistake("Almost. One example of each buffer had just gone to the model.")
def _():
    return 3000


@lost_in_three_crashes.mistake("Each restart fills a new buffer, and the next crash loses it.")
def _():
    return 999


def _first_indices(answer, count, seed):
    return {
        f"done={done}": [int(index) for index in islice(answer(count, seed, done), 3 * count)]
        for done in (0, 2, count, 2 * count + 3, 10**12 + 1)
    } | {"it does not end": len(list(islice(answer(2, seed, 0), 2500))) == 2500}


@task(
    inputs=lambda rng: [int(rng.integers(5, 9)), int(rng.integers(100))],
    observe=_first_indices,
    trials=3,
    seconds=2,
    hints=[
        "`divmod(done, count)` gives the epoch, and the place in it.",
        "Only the first epoch starts in the middle.",
    ],
)
def indices_after(count, seed, done):
    """Each epoch has its own seed, so its order can be made without the earlier epochs."""
    epoch, place = divmod(done, count)
    while True:
        yield from np.random.default_rng([seed, epoch]).permutation(count)[place:]
        epoch, place = epoch + 1, 0


@indices_after.mistake("You skip the start of every epoch. Skip only in the first one.")
def _(count, seed, done):
    epoch, place = divmod(done, count)
    while True:
        yield from np.random.default_rng([seed, epoch]).permutation(count)[place:]
        epoch += 1


class _Examples(list):
    reads = 0

    def __getitem__(self, index):
        self.reads += 1
        return super().__getitem__(index)


def _facts_of_resuming(answer, examples, buffer_size, seed):
    expected = list(SavedShuffle(examples, buffer_size, seed))

    def facts(done):
        first = answer(examples, buffer_size, seed)
        before, state = list(islice(first, done)), first.state()
        try:
            text = json.dumps(state)
        except TypeError as error:
            raise Wrong("`json.dumps` cannot save your state.", error=str(error)) from None
        if before + list(islice(first, 99)) != expected:
            raise Wrong("The order with no crash has changed. Keep `__init__` and `__next__`.")
        second = answer(source := _Examples(examples), buffer_size, seed)
        second.restore(loaded := json.loads(text))
        reads, after = source.reads, list(islice(second, 2))
        third = answer(examples, buffer_size, seed)
        third.restore(json.loads(json.dumps(second.state())))
        rest = list(islice(second, 99))
        return {
            "no example is lost or repeated": sorted(before + after + rest) == sorted(examples),
            "the order is the same as with no crash": before + after + rest == expected,
            "a second resume works too": list(islice(third, 99)) == rest,
            "restore reads no examples": reads == 0,
            "later steps do not change a state": json.dumps(state) == json.dumps(loaded) == text,
        }

    return first_unmet(map(facts, [7, 0, len(examples) - 2, len(examples)]))


@task(
    inputs=lambda rng: [rng.permutation(99)[:30].tolist(), *rng.integers(3, 9, size=2).tolist()],
    observe=_facts_of_resuming,
    hints=[
        "Which three attributes does `__next__` change?",
        "`list(self.buffer)` makes a copy. Both methods need one.",
    ],
)
class SavedShuffle:
    """The state is everything that `__next__` changes: the position, the buffer and `rng`."""

    def __init__(self, examples, buffer_size, seed):
        self.examples, self.buffer_size = examples, buffer_size
        self.position, self.buffer, self.rng = 0, [], np.random.default_rng(seed)

    def __iter__(self):
        return self

    def __next__(self):
        while len(self.buffer) < self.buffer_size and self.position < len(self.examples):
            self.buffer.append(self.examples[self.position])
            self.position += 1
        if not self.buffer:
            raise StopIteration
        return self.buffer.pop(self.rng.integers(len(self.buffer)))

    def state(self):
        return [self.position, list(self.buffer), self.rng.bit_generator.state]

    def restore(self, state):
        self.position, buffer, self.rng.bit_generator.state = state
        self.buffer = list(buffer)


@SavedShuffle.mistake(  # type: ignore[attr-defined]
    "Nothing is lost, but the order differs. Restore the state of `rng` too."
)
class _FaultySavedShuffle(SavedShuffle.solution):  # type: ignore[name-defined]
    def restore(self, state):
        self.position, self.buffer = state[0], list(state[1])
