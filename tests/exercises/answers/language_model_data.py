import heapq
from itertools import chain, islice

import numpy as np


def by_search(train, test, n):
    def quotes(a, b):
        starts = ((i, j) for i in range(len(a) - n + 1) for j in range(len(b) - n + 1))
        return any(a[i : i + n] == b[j : j + n] for i, j in starts)

    return [a for a in train if not any(quotes(a, b) for b in test)]


def by_zip(train, test, n, run=tuple):
    def runs(tokens):
        return map(run, zip(*(tokens[i:] for i in range(n)), strict=False))

    seen = set(chain.from_iterable(map(runs, test)))
    return list(filter(lambda tokens: seen.isdisjoint(runs(tokens)), train))


def by_heap(sources, shares):
    heap = [(0, place, 0) for place in range(len(sources))]
    while True:
        _, place, given = heapq.heappop(heap)
        yield (document := next(sources[place]))
        given += len(document)
        heapq.heappush(heap, (given / shares[place], place, given))


def by_merge(sources, shares):
    def timed(source, share):
        given = 0
        for document in source:
            yield given / share, document
            given += len(document)

    merged = heapq.merge(*map(timed, sources, shares), key=lambda pair: pair[0])
    return (document for _, document in merged)


def fit_by(choose):
    def answer(documents, length):
        rows, used = np.zeros((len(documents), length), "int32"), np.zeros(len(documents), int)
        for tokens in documents:
            row = choose(np.flatnonzero(used + len(tokens) <= length), used)
            rows[row, used[row] : used[row] + len(tokens)] = tokens
            used[row] += len(tokens)
        return rows[used > 0]

    return answer


def row_by_row(documents, length):
    while documents:
        row, left = [], []
        for tokens in documents:
            if len(row) + len(tokens) <= length:
                row += tokens
            else:
                left.append(tokens)
        documents = left
        yield np.pad(row, (0, length - len(row)))


def mask_by_loop(segments, window):
    mask = np.zeros((len(segments), len(segments)), bool)
    for i, segment in enumerate(segments):
        for j in range(max(0, i - window + 1), i + 1):
            mask[i, j] = segments[j] == segment
    return mask


def band(segments, window):
    return np.triu(np.tri(len(segments), dtype=bool), 1 - window)


def reply_by_places(prompt, reply, length, with_end=1):
    row = np.zeros(length + 1, "int32")
    tokens = [*prompt, *reply, 1][: length + 1]
    row[: len(tokens)] = tokens
    places = np.arange(1, length + 1)
    end = len(prompt) + len(reply) + with_end
    return row[:-1], row[1:], (places >= len(prompt)) & (places < end)


def reply_by_padding(prompt, reply, length):
    inputs, targets, _ = map(list, reply_by_places(prompt, reply, length))
    return inputs, targets, [t != 0 and i >= len(prompt) - 1 for i, t in enumerate(targets)]


def weighted_means(batches):
    pairs = [(losses[mask].mean(), mask.sum()) for losses, mask in batches if mask.any()]
    means, weights = zip(*pairs, strict=True)
    return float(np.average(means, weights=weights))


def without_zeros(batches):
    losses = np.concatenate([(losses * mask).ravel() for losses, mask in batches])
    return losses[losses > 0].mean()


RIGHT = {
    "decontaminated": [by_search, by_zip],
    "mixed_by_tokens": [by_heap, by_merge],
    "first_fit": [fit_by(lambda rows, used: rows[0]), row_by_row],
    "window_mask": [mask_by_loop, lambda s, window: band(s, window) & np.equal.outer(s, s)],
    "reply_example": [reply_by_places, reply_by_padding],
    "loss_per_token": [
        weighted_means,
        lambda batches: np.concatenate([losses[mask] for losses, mask in batches]).mean(),
    ],
}
WRONG = {
    "decontaminated": [
        lambda train, test, n: by_zip(train, [list(chain(*test))], n),
        lambda train, test, n: by_zip(train, test, n, run=frozenset),
        lambda train, test, n: [tokens for tokens in train if tokens not in test],
    ],
    "mixed_by_tokens": [
        (lambda sources, shares: list(by_heap(sources, shares)), "never end"),
        lambda sources, shares: islice(by_heap(sources, shares), 1000),
        lambda sources, shares: by_heap(sources[::-1], shares[::-1]),
    ],
    "first_fit": [
        fit_by(lambda rows, used: rows[used[rows].argmax()]),
        fit_by(lambda rows, used: rows[rows >= np.count_nonzero(used) - 1][0]),
        lambda documents, length: row_by_row(sorted(documents, key=len, reverse=True), length),
    ],
    "window_mask": [band, lambda s, window: mask_by_loop(s, window).T],
    "reply_example": [lambda *arguments: reply_by_places(*arguments, with_end=0)],
    "loss_per_token": [without_zeros],
}
EQUIVALENT = {}
