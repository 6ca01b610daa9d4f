"""Cut text into the pieces that byte-pair encoding has learned."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import id_array, on_values, readable, shaped_like, text_array
from datapipe_lib.elements import STRING, RaggedTensor
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.layers.byte_pairs import BYTES, Pair, glue, merges_of
from datapipe_lib.layers.inputs import exact
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.statistics import Counts
from datapipe_lib.layers.text import checked_length, fitted, one_text_a_row
from datapipe_lib.strings import pieces_of

# A word keeps the space before it, so that no byte is lost. The limit of 64 keeps text without
# spaces quick, and the look-ahead stops it from cutting through a character.
_WORD = re.compile(
    rb" ?[\w\x80-\xff]{1,64}(?![\x80-\xbf])| ?[^\w\s\x80-\xff]{1,64}|.", flags=re.DOTALL
)
_REMEMBERED_WORDS = 100_000


class BytePairTokenizer(Layer):
    """Cut text into subwords. Common words stay whole, rare ones fall apart, and none is unknown.

    Index 0 is padding and the next 256 are the bytes. `adapt` adds pieces up to `max_tokens`.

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
        self.output_sequence_length = checked_length(self._where, output_sequence_length)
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
            return [piece for word in _WORD.findall(text) for piece in self._spell(word)]

        texts = one_text_a_row(text_array(texts, self._where), self._where)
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
        return exact(inputs, self._where)

    def call(self, inputs: Any) -> Any:
        def look_up(pieces: np.ndarray) -> np.ndarray:
            return shaped_like(pieces, map(self._indices.get, pieces.tolist()), np.int64)

        ids = on_values(look_up, self.tokenize(inputs))
        return fitted(ids, self.output_sequence_length, self.ragged)

    def get_vocabulary(self) -> list[str]:
        r"""List the pieces in the order of their indices. Part of a character shows as `\xe6`."""
        return list(map(readable, self._indices))

    def vocabulary_size(self) -> int:
        """Count all indices, with padding: the size for an `Embedding`."""
        return len(self._indices)

    def _spell(self, word: bytes) -> list[bytes]:
        """Repeat the learned merges on one word, the earliest first."""
        if word in self._spellings:
            return self._spellings[word]
        pieces, ranks = [BYTES[value] for value in word], self._ranks
        while known := [pair for pair in pairwise(pieces) if pair in ranks]:
            pieces = glue(pieces, min(known, key=ranks.__getitem__))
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
