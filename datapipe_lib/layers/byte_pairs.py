"""Byte-pair encoding: start from single bytes, and keep gluing the commonest neighbours."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

Pair = tuple[bytes, bytes]

BYTES = [bytes([value]) for value in range(256)]


def glue(pieces: list[bytes], pair: Pair) -> list[bytes]:
    """Join `pair` wherever it occurs, from left to right.

    >>> glue([b"l", b"o", b"w"], (b"l", b"o"))
    [b'lo', b'w']
    """
    glued: list[bytes] = []
    for piece in pieces:
        if glued and (glued[-1], piece) == pair:
            glued[-1] += piece
        else:
            glued.append(piece)
    return glued


def merges_of(word_counts: Counter[bytes]) -> Iterator[Pair]:
    """Yield the commonest pair of neighbours, glue it, and go on while any pair occurs twice.

    >>> list(merges_of(Counter({b"low": 2, b"lot": 1})))
    [(b'l', b'o'), (b'lo', b'w')]
    """
    spellings = {word: [BYTES[value] for value in word] for word in word_counts}
    counts: Counter[Pair] = Counter()
    words_with: defaultdict[Pair, set[bytes]] = defaultdict(set)
    queue: list[tuple[int, Pair]] = []  # the commonest pair first

    def tally(word: bytes, sign: int) -> list[Pair]:
        pairs = list(pairwise(spellings[word]))
        for pair in pairs:
            counts[pair] += sign * word_counts[word]
            words_with[pair].add(word)
        return pairs

    def enqueue(pairs: set[Pair]) -> None:
        for pair in pairs:
            if counts[pair] > 1:
                heapq.heappush(queue, (-counts[pair], pair))

    enqueue({pair for word in spellings for pair in tally(word, +1)})
    while queue:
        negated_count, best = heapq.heappop(queue)
        if -negated_count != counts[best]:
            continue  # the count has changed since, and was queued again if it still matters
        yield best
        changed: set[Pair] = set()
        for word in list(words_with[best]):  # only these need counting again
            changed.update(tally(word, -1))
            spellings[word] = glue(spellings[word], best)
            changed.update(tally(word, +1))
        enqueue(changed)
