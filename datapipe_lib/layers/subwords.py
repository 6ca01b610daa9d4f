"""Byte-pair encoding: start from single bytes, and repeatedly merge the commonest neighbours."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib._helpers.values import id_array, readable, text_array
from datapipe_lib.elements import STRING, RaggedTensor
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.layers.inputs import one_array
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.statistics import Counts
from datapipe_lib.layers.text import one_text_per_row, padded_or_cut
from datapipe_lib.strings import each_text, pieces_of

Pair = tuple[bytes, bytes]

BYTES = [bytes([value]) for value in range(256)]


def merge_pair(pieces: list[bytes], pair: Pair) -> list[bytes]:
    """Join `pair` wherever it occurs, from left to right.

    >>> merge_pair([b"l", b"o", b"w"], (b"l", b"o"))
    [b'lo', b'w']
    """
    merged: list[bytes] = []
    for piece in pieces:
        if merged and (merged[-1], piece) == pair:
            merged[-1] += piece
        else:
            merged.append(piece)
    return merged


def merges_of(word_counts: Counter[bytes]) -> Iterator[Pair]:
    """Yield the commonest pair of neighbours, merge it, and continue while any pair occurs twice.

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
            spellings[word] = merge_pair(spellings[word], best)
            changed.update(tally(word, +1))
        enqueue(changed)


# A word keeps the space before it, so that no byte is lost. The limit of 64 keeps text without
# spaces quick, and the look-ahead stops it from cutting through a character.
_WORD = re.compile(
    rb" ?[\w\x80-\xff]{1,64}(?![\x80-\xbf])| ?[^\w\s\x80-\xff]{1,64}|.", flags=re.DOTALL
)
_REMEMBERED_WORDS = 100_000


class BytePairTokenizer(Layer):
    """Cut text into subwords. Common words stay whole, rare ones are split, and none is unknown.

    Index 0 is padding and the next 256 are the bytes. `adapt` adds pieces up to `max_tokens`.
    `detokenize` restores every byte of the text.

    >>> layer = dp.layers.BytePairTokenizer(max_tokens=300)
    >>> layer.adapt(["low lower lowest", "slow slower"])
    >>> layer.tokenize("lowly").tolist()
    [b'low', b'l', b'y']
    >>> layer.detokenize(layer(["slowest 数"]))[0].decode()
    'slowest 数'
    """

    def __init__(
        self,
        max_tokens: int = 1000,
        output_sequence_length: int | None = None,
        ragged: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.max_tokens = integer(self._where, "max_tokens", max_tokens, minimum=257)
        self.output_sequence_length = optional_integer(
            self._where, "output_sequence_length", output_sequence_length, minimum=1
        )
        self.ragged = ragged
        self.merges: list[Pair] | None = None

    def new_summary(self) -> Counts:
        return Counts()

    def update_summary(self, summary: Counts, batch: Any) -> None:
        summary.update(pieces_of(self._where, _WORD.findall, batch))

    def learn(self, summary: Counts) -> None:
        merges: list[Pair] = []
        pieces: set[bytes] = set()  # two merges may spell the same piece
        for pair in merges_of(summary.counts):
            if 1 + len(BYTES) + len(pieces) >= self.max_tokens:
                break
            merges.append(pair)
            pieces.add(b"".join(pair))
        self.merges = merges
        for derived in ("_ranks", "_indices", "_spellings"):
            vars(self).pop(derived, None)

    def tokenize(self, texts: Any) -> Any:
        """Give the pieces of each text, as bytes."""
        if self.merges is None:
            raise FailedPreconditionError(f"{self._where} has no pieces yet. Call adapt(data).")

        def cut(text: bytes) -> list[bytes]:
            return [piece for word in _WORD.findall(text) for piece in self._split_word(word)]

        texts = one_text_per_row(text_array(texts, self._where), self._where)
        return pieces_of(self._where, cut, texts)

    def detokenize(self, ids: Any) -> Any:
        """Turn each row of indices back into its text."""
        rows = ids if isinstance(ids, RaggedTensor) else id_array(ids, "detokenize")
        pieces = np.array(list(self._indices), STRING)

        def text_of(row: Any) -> Any:
            if len(row.shape) > 1:
                return np.array(list(map(text_of, row)), STRING)
            if np.any((row < 0) | (row >= len(pieces))):
                raise InvalidArgumentError(f"detokenize: an index is not in [0, {len(pieces)}).")
            return b"".join(pieces[np.atleast_1d(row)])

        return text_of(rows)

    def convert(self, inputs: Any) -> Any:
        return one_array(inputs, self._where)

    def call(self, inputs: Any) -> Any:
        ids = each_text(self._where, self._indices.get, self.tokenize(inputs), np.int64)
        return padded_or_cut(ids, self.output_sequence_length, self.ragged)

    def get_vocabulary(self) -> list[str]:
        r"""List the pieces in the order of their indices. Part of a character shows as `\xe6`."""
        return list(map(readable, self._indices))

    def vocabulary_size(self) -> int:
        """Count all indices, with padding: the size for an `Embedding`."""
        return len(self._indices)

    def _split_word(self, word: bytes) -> list[bytes]:
        """Repeat the learned merges on one word, the earliest first."""
        if word in self._spellings:
            return self._spellings[word]
        pieces, ranks = [BYTES[value] for value in word], self._ranks
        while known := [pair for pair in pairwise(pieces) if pair in ranks]:
            pieces = merge_pair(pieces, min(known, key=ranks.__getitem__))
        if len(self._spellings) < _REMEMBERED_WORDS:
            self._spellings[word] = pieces
        return pieces

    @cached_property
    def _spellings(self) -> dict[bytes, list[bytes]]:
        return {}

    @cached_property
    def _ranks(self) -> dict[Pair, int]:
        return {pair: rank for rank, pair in enumerate(self.merges or [])}

    @cached_property
    def _indices(self) -> dict[bytes, int]:
        pieces = dict.fromkeys([b"", *BYTES, *map(b"".join, self.merges or [])])
        return {piece: index for index, piece in enumerate(pieces)}

    def describe(self) -> dict[str, Any]:
        shown = super().describe()
        return shown | {"merges": list(map(b"".join, self.merges))} if self.merges else shown

    def _needs_adapting(self) -> bool:
        return self.merges is None
