"""The two kinds of lookup layer: for text, and for integers that are really names."""

from typing import Any

import numpy as np

from datapipe_lib.elements import STRING
from datapipe_lib.layers.lookup import Lookup


class StringLookup(Lookup):
    """Replace each text by its index in a vocabulary, or by a vector as `output_mode` says.

    `adapt` orders the vocabulary by frequency. `max_tokens` limits its size, counting the
    `num_oov_indices` slots for unknown tokens and the one for `mask_token`, which come first.
    `invert=True` goes from indices back to text.

    >>> layer = dp.layers.StringLookup()
    >>> layer.adapt(["Paris", "Auckland", "Paris"])
    >>> layer
    StringLookup(vocabulary=['[UNK]', 'Paris', 'Auckland'])
    >>> layer(["Auckland", "Montreal"]).tolist()
    [2, 0]
    """

    _dtype = STRING
    _other_kind = "It takes text. For integers use IntegerLookup."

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
        layout = (max_tokens, num_oov_indices, mask_token, oov_token)
        outputs = (invert, output_mode, pad_to_max_tokens, sparse)
        super().__init__(*layout, vocabulary, idf_weights, *outputs, name)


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
        layout = (max_tokens, num_oov_indices, mask_token, oov_token)
        outputs = (invert, output_mode, pad_to_max_tokens, sparse)
        super().__init__(*layout, vocabulary, idf_weights, *outputs, name)
