"""`StringLookup` and `IntegerLookup`: replace each token by its index in a vocabulary.

`adapt` counts the tokens, and lists the commonest first. A call looks each token up in a dict.
The indices go to the mask token, then to unknown tokens, and then to the vocabulary.
"""

from collections import Counter
from functools import cached_property
from itertools import repeat
from os import PathLike
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib._helpers.values import category_array, flat_values, id_array, on_values, readable
from datapipe_lib.elements import STRING
from datapipe_lib.encoders.hashing import fingerprint_of
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.formats.files import read_file
from datapipe_lib.layers.categories import MODES, checked_mode, encoded
from datapipe_lib.layers.inputs import integer_codes, refuse_nest
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.statistics import TokenCounts

_UNKNOWN = -2  # marks a token that has no index yet. Not -1, which one-hot encodes as all zeros.


class Lookup(Layer):
    """The algorithm of `StringLookup` and `IntegerLookup`, which differ only in their dtype.

    >>> isinstance(dp.layers.StringLookup(), Lookup)
    True
    """

    tokens: Any  # the vocabulary, without the special tokens
    idf_weights: Any
    _dtype: np.dtype
    _other_kind: str  # advice for a token of the wrong type

    # Learning the vocabulary

    def new_summary(self) -> TokenCounts | None:
        return None if self.given else TokenCounts(self.output_mode == "tf_idf")

    def update_summary(self, summary: TokenCounts, batch: Any) -> None:
        if summary.by_document:
            summary.update(on_values(self._typed, batch))
        else:
            summary.add_document(self._typed(flat_values(batch)).ravel().tolist())

    def learn(self, summary: TokenCounts) -> None:
        for token in (self.mask_token, self.oov_token):
            summary.overall.counts.pop(token, None)
        if not summary.overall.counts:
            raise ValueError(f"{self._where}.adapt: the data holds no tokens.")
        room = self.max_tokens and self.max_tokens - len(self._special)
        tokens, weights = summary.overall.most_common(room), None
        if self.output_mode == "tf_idf":
            weights = self._with_unknown(summary.inverse_document_frequencies(tokens))
        self._keep(np.fromiter(tokens, self._dtype, len(tokens)), weights)

    def _with_unknown(self, weights: np.ndarray) -> np.ndarray:
        average = weights.mean() if weights.size else 1
        return np.pad(weights, (self.num_oov_indices, 0), constant_values=average)

    def _keep(self, tokens: np.ndarray, idf_weights: Any) -> None:
        self.tokens, self.idf_weights = tokens, idf_weights
        vars(self).pop("_indices", None)

    # Looking tokens up

    def call(self, inputs: Any) -> Any:
        if self.tokens is None:
            raise FailedPreconditionError(
                f"{self._where} has no vocabulary yet. Call adapt(data), or pass vocabulary=."
            )
        if self.invert:
            return on_values(self._tokens_at, inputs)
        ids = on_values(self._look_up, inputs)
        depth = (self.pad_to_max_tokens and self.max_tokens) or self.vocabulary_size()
        if self.output_mode != "tf_idf":
            return encoded(ids, self.output_mode, depth, self.sparse, np.int64)
        counts = encoded(ids, "count", depth, self.sparse)
        if self.sparse:
            return counts.with_values(counts.values * self.idf_weights[counts.indices[:, -1]])
        return counts * np.pad(self.idf_weights, (0, depth - len(self.idf_weights)))

    @property
    def _special(self) -> list[Any]:
        """The tokens before the known ones. In a vector the mask needs no column."""
        has_mask = self.mask_token is not None and self.output_mode == "int"
        return [self.mask_token] * has_mask + [self.oov_token] * self.num_oov_indices

    @cached_property
    def _indices(self) -> dict[Any, int]:
        indices = {token: i for i, token in enumerate(self.tokens.tolist(), len(self._special))}
        return indices | {self.mask_token: 0 if self.output_mode == "int" else -1}

    def _look_up(self, inputs: Any) -> np.ndarray:
        tokens = self._typed(inputs)
        return self._ids_of(tokens.ravel().tolist()).reshape(tokens.shape)

    def _ids_of(self, tokens: list[Any]) -> np.ndarray:
        first = len(self._special) - self.num_oov_indices
        unknown = first if self.num_oov_indices == 1 else _UNKNOWN
        ids = np.fromiter(map(self._indices.get, tokens, repeat(unknown)), np.int64, len(tokens))
        if places := np.flatnonzero(ids == _UNKNOWN).tolist():
            ids[places] = [first + self._slot(tokens[place]) for place in places]
        return ids

    def _slot(self, unknown: Any) -> int:
        """Choose one of the out-of-vocabulary indices for an unknown token, by hashing it."""
        if self.num_oov_indices == 0:
            raise InvalidArgumentError(
                f"{self._where}: {readable(unknown)!r:.60} is not in the vocabulary, and "
                "num_oov_indices=0 leaves no index for unknown tokens. Add it, or allow one."
            )
        number = fingerprint_of(unknown) if self._dtype == STRING else unknown
        return number % self.num_oov_indices

    def _tokens_at(self, inputs: Any) -> np.ndarray:
        ids = id_array(inputs, self._where)
        known = (ids >= len(self._special)) & (ids < self.vocabulary_size())
        tokens = np.empty(ids.shape, self._dtype)
        tokens.fill(self.oov_token)
        tokens[known] = self.tokens[ids[known] - len(self._special)]
        if self.mask_token is not None:
            tokens[ids == 0] = self.mask_token
        return tokens

    # Reading and setting the vocabulary

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """List the tokens in the order of their indices."""
        tokens = [] if self.tokens is None else self.tokens.tolist()
        return list(map(readable, self._special * include_special_tokens + tokens))

    def vocabulary_size(self) -> int:
        """Count all indices, with the mask and the unknown ones: the size for an `Embedding`."""
        return len(self._special) + (0 if self.tokens is None else len(self.tokens))

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        """Use these tokens, or the lines of this file, instead of adapting."""
        if vocabulary is None or (idf_weights is None) == (self.output_mode == "tf_idf"):
            raise ValueError(
                f'{self._where}: output_mode="tf_idf" needs both a vocabulary and idf_weights, or '
                "neither. The other modes take no idf_weights."
            )
        if isinstance(vocabulary, str | PathLike):
            lines = read_file(vocabulary).removeprefix(b"\xef\xbb\xbf").splitlines()
            vocabulary = lines if self._dtype == STRING else list(map(int, lines))
        if isinstance(vocabulary, set | frozenset):
            raise TypeError(f"{self._where}: a set has no fixed order. Pass sorted(vocabulary).")
        rows = vocabulary if hasattr(vocabulary, "__array__") else list(vocabulary)
        listed = np.atleast_1d(self._typed(integer_codes(rows, self._where)))
        special = self._special
        skipped = len(special) if listed[: len(special)].tolist() == special else 0
        self._check_vocabulary(listed[skipped:])
        if idf_weights is not None:
            idf_weights = np.asarray(idf_weights)
            if idf_weights.shape != listed.shape:
                raise ValueError(f"{self._where}: {len(listed)} tokens need as many idf_weights.")
            # As in Keras, the mean of integer weights loses its fraction.
            padded = idf_weights if skipped else self._with_unknown(idf_weights)
            idf_weights = padded.astype(np.float32)
        self._keep(listed[skipped:].copy(), idf_weights)

    def describe(self) -> dict[str, Any]:
        shown = {k: v for k, v in super().describe().items() if k not in ("given", "tokens")}
        return shown if self.tokens is None else shown | {"vocabulary": self.get_vocabulary()}

    def _needs_adapting(self) -> bool:
        return self.tokens is None

    # Checking the arguments

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: Any = None,
        oov_token: Any = "[UNK]",
        vocabulary: Any = None,
        idf_weights: Any = None,
        invert: bool = False,
        output_mode: str = "int",
        pad_to_max_tokens: bool = False,
        sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        where = self._where
        self.output_mode = checked_mode(where, output_mode, (*MODES, "tf_idf"), sparse)
        self.num_oov_indices = integer(where, "num_oov_indices", num_oov_indices, minimum=0)
        self.mask_token = None if mask_token is None else self._typed(mask_token).item()
        self.oov_token = self._typed(oov_token).item()
        max_tokens = optional_integer(where, "max_tokens", max_tokens, max(2, len(self._special)))
        if pad_to_max_tokens and max_tokens is None:
            raise ValueError(f"{where}: pad_to_max_tokens=True needs max_tokens.")
        if invert and self.output_mode != "int":
            raise ValueError(f'{where}: invert=True needs output_mode="int".')
        self.max_tokens, self.pad_to_max_tokens = max_tokens, pad_to_max_tokens
        self.invert, self.sparse, self.given = invert, sparse, vocabulary is not None
        self.tokens = self.idf_weights = None
        if self.given or idf_weights is not None:
            self.set_vocabulary(vocabulary, idf_weights)

    def _check_vocabulary(self, tokens: np.ndarray) -> None:
        counts = Counter(tokens.ravel().tolist())
        reserved = [self.mask_token, self.oov_token if self.invert else None]
        if tokens.ndim != 1 or not tokens.size:
            problem = "must be a list with at least one token"
        elif repeated := [readable(token) for token, count in counts.items() if count > 1]:
            problem = f"must list each token once, but repeats {repeated!r:.60}"
        elif taken := [readable(token) for token in reserved if token in counts]:
            problem = f"holds {taken[0]!r}, which is reserved for the mask or for unknown tokens"
        elif self.max_tokens and len(self._special) + len(tokens) > self.max_tokens:
            problem = f"needs max_tokens={len(self._special) + len(tokens)}, with the special ones"
        else:
            return
        raise ValueError(f"{self._where}: the vocabulary {problem}.")

    def convert(self, inputs: Any) -> Any:
        if self._dtype == STRING and not self.invert:
            return refuse_nest(inputs, self._where)  # `_typed` reads the text, just once
        return integer_codes(inputs, self._where)

    def _typed(self, values: Any) -> np.ndarray:
        array = category_array(values, self._where)
        if array.size and array.dtype != self._dtype:
            found = readable(array.item(0))
            raise TypeError(f"{self._where}: got {found!r:.60}. {self._other_kind}")
        return array.astype(self._dtype, copy=False)


class StringLookup(Lookup):
    """Replace each text by its index in a vocabulary, or by a vector as `output_mode` says.

    `adapt` orders the vocabulary by frequency. `max_tokens` limits its size, counting the
    `num_oov_indices` slots for unknown tokens and the one for `mask_token`, which come first.
    `invert=True` goes from indices back to text. The mask has an index only in "int" mode.

    >>> layer = dp.layers.StringLookup()
    >>> layer.adapt(["Paris", "Auckland", "Paris"])
    >>> layer
    StringLookup(vocabulary=['[UNK]', 'Paris', 'Auckland'])
    >>> layer(["Auckland", "Montreal"]).tolist()
    [2, 0]
    """

    _dtype = STRING
    _other_kind = "It takes text. For integers use IntegerLookup."


class IntegerLookup(Lookup):
    """Like `StringLookup`, for integers such as postcodes or product ids.

    >>> dp.layers.IntegerLookup(vocabulary=[75001, 10115])([10115, 99999]).tolist()
    [2, 0]
    """

    _dtype = np.dtype(np.int64)
    _other_kind = "It takes integers. For text use StringLookup."

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: int | None = None,
        oov_token: int = -1,
        vocabulary: Any = None,
        *,
        idf_weights: Any = None,
        invert: bool = False,
        output_mode: str = "int",
        pad_to_max_tokens: bool = False,
        sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            max_tokens,
            num_oov_indices,
            mask_token,
            oov_token,
            vocabulary,
            idf_weights,
            invert,
            output_mode,
            pad_to_max_tokens,
            sparse,
            name,
        )
