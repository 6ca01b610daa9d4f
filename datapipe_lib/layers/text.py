"""From raw text to numbers in three steps: standardize, split into tokens, look them up."""

import string
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from datapipe_lib import strings
from datapipe_lib._helpers.arguments import integer, one_of, optional_integer
from datapipe_lib._helpers.values import on_values, text_array
from datapipe_lib.elements import STRING, RaggedTensor
from datapipe_lib.errors import FailedPreconditionError
from datapipe_lib.layers.inputs import one_array
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.lookup import StringLookup
from datapipe_lib.layers.statistics import TokenCounts

_PUNCTUATION = string.punctuation.encode()
_STANDARDIZERS: dict[str, Callable[[bytes], bytes]] = {
    "lower_and_strip_punctuation": lambda text: text.lower().translate(None, _PUNCTUATION),
    "lower": bytes.lower,
    "strip_punctuation": lambda text: text.translate(None, _PUNCTUATION),
}
_SPLITTERS: dict[str, Any] = {"whitespace": strings.split, "character": strings.unicode_split}


class TextVectorization(Layer):
    """Turn each text into token indices, padded with 0, or into one vector of counts or weights.

    `standardize` and `split` may also be functions of a batch, or `None`. `ngrams=2` adds pairs
    of neighbouring tokens; `ngrams=(2,)` keeps only the pairs.

    >>> layer = dp.layers.TextVectorization()
    >>> layer.adapt(["To be, or not to be"])
    >>> layer
    TextVectorization(vocabulary=['', '[UNK]', 'to', 'be', 'or', 'not'])
    >>> layer(["Be good!", "Not to be"]).tolist()
    [[3, 1, 0], [5, 2, 3]]
    """

    def __init__(
        self,
        max_tokens: int | None = None,
        standardize: Any = "lower_and_strip_punctuation",
        split: Any = "whitespace",
        ngrams: Any = None,
        output_mode: str = "int",
        output_sequence_length: int | None = None,
        pad_to_max_tokens: bool = False,
        vocabulary: Any = None,
        idf_weights: Any = None,
        sparse: bool = False,
        ragged: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        where = "TextVectorization"
        if not callable(standardize):
            one_of(where, "standardize", standardize, [*_STANDARDIZERS, None])
        if not callable(split):
            one_of(where, "split", split, [*_SPLITTERS, None])
        if output_mode != "int" and (ragged or output_sequence_length is not None):
            raise ValueError(
                f'{where}: ragged and output_sequence_length are for output_mode="int". '
                f"With {output_mode!r}, set the width with max_tokens."
            )
        self.standardize, self.split, self.ngrams = standardize, split, _widths(ngrams)
        self.output_sequence_length = optional_integer(
            where, "output_sequence_length", output_sequence_length, minimum=1
        )
        self.ragged = ragged
        with _renaming_errors():
            self.lookup = StringLookup(
                max_tokens,
                mask_token="",
                vocabulary=vocabulary,
                idf_weights=idf_weights,
                output_mode=output_mode,
                pad_to_max_tokens=pad_to_max_tokens,
                sparse=sparse,
            )

    def standardized(self, texts: Any) -> Any:
        """Take the first step only.

        >>> dp.layers.TextVectorization().standardized("It's GOOD!")
        b'its good'
        """
        if isinstance(self.standardize, str):
            return strings.each_text(self._where, _STANDARDIZERS[self.standardize], texts)
        texts = on_values(lambda values: text_array(values, self._where), texts)
        if self.standardize is None:
            return texts
        return one_array(self.standardize(texts), "TextVectorization's standardize")

    def tokenize(self, texts: Any) -> Any:
        """Give the tokens that are looked up.

        >>> dp.layers.TextVectorization(ngrams=2).tokenize(["Not good."])
        <RaggedTensor [[b'not', b'good', b'not good']]>
        """
        return self._cut(self.standardized(texts))

    def _cut(self, tokens: Any) -> Any:
        if self.split is not None:
            cut = self.split if callable(self.split) else _SPLITTERS[self.split]
            tokens = cut(one_text_per_row(tokens, self._where))
            if isinstance(tokens, list) and any(isinstance(row, list) for row in tokens):
                tokens = RaggedTensor.from_rows(tokens, STRING)
            tokens = one_array(tokens, "TextVectorization's split")
        if self.ngrams is None:
            return tokens
        return strings.ngrams(tokens if getattr(tokens, "shape", ()) else [tokens], self.ngrams)

    def convert(self, inputs: Any) -> Any:
        return one_array(inputs, self._where)

    def call(self, inputs: Any) -> Any:
        if self._needs_adapting():
            raise FailedPreconditionError(
                "TextVectorization has no vocabulary yet. Call adapt(data), or pass vocabulary=."
            )
        texts, length = self.standardized(inputs), self.output_sequence_length
        if self.lookup.output_mode != "int":
            return self.lookup.call(self._cut(texts))
        if self._has_fast_path(texts):
            ids = fast_word_ids(texts.ravel().tolist(), length, self.lookup._ids_of)
        else:
            ids = self.lookup.call(self._cut(texts))
        return padded_or_cut(ids, length, self.ragged)

    def _has_fast_path(self, texts: Any) -> bool:
        is_batch = type(texts) is np.ndarray and texts.ndim and texts.shape[1:] in [(), (1,)]
        is_usual = self.split == "whitespace" and self.ngrams is None
        return bool(is_usual and is_batch and texts.dtype == STRING)

    def new_summary(self) -> TokenCounts | None:
        return self.lookup.new_summary()

    def update_summary(self, summary: TokenCounts, batch: Any) -> None:
        texts = self.standardized(batch)
        if len(getattr(texts, "shape", ())) < 2:
            texts = text_array(texts, self._where).reshape(-1, 1)  # each text is a document
        if self._has_fast_path(texts):
            fast_count_words(texts.ravel().tolist(), summary)
        else:
            summary.update(self._cut(texts))

    def learn(self, summary: TokenCounts) -> None:
        with _renaming_errors():
            self.lookup.learn(summary)

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[str]:
        """List the tokens in the order of their indices."""
        return self.lookup.get_vocabulary(include_special_tokens)

    def vocabulary_size(self) -> int:
        """Count all indices, with padding and the unknown token: the size for an `Embedding`."""
        return self.lookup.vocabulary_size()

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        """Use these tokens, or the lines of this file, instead of adapting."""
        with _renaming_errors():
            self.lookup.set_vocabulary(vocabulary, idf_weights)

    def describe(self) -> dict[str, Any]:
        shown = super().describe() | self.lookup.describe()
        return {key: value for key, value in shown.items() if key not in ("lookup", "mask_token")}

    def _needs_adapting(self) -> bool:
        return self.lookup.tokens is None


@contextmanager
def _renaming_errors() -> Iterator[None]:
    """The learner wrote TextVectorization, so an error should not name the layer inside."""
    try:
        yield
    except (TypeError, ValueError) as error:
        error.args = (str(error).replace("StringLookup", "TextVectorization", 1),)
        raise


def one_text_per_row(texts: Any, where: str) -> Any:
    """Drop a last axis of length 1.

    >>> one_text_per_row(np.array([["a"], ["b"]]), "here").shape
    (2,)
    """
    shape: Any = getattr(texts, "shape", ())
    if len(shape) < 2:
        return texts
    if shape[-1] != 1:
        raise ValueError(
            f"{where}: expected one text for each example, but got the shape {shape}. Join the "
            "columns with dp.strings.join, or give each a layer of its own."
        )
    return texts[..., 0]


def padded_or_cut(ids: Any, length: int | None, ragged: bool) -> Any:
    """Cut rows of indices to `length`. Unless they may stay ragged, pad them with 0 too.

    >>> padded_or_cut(dp.RaggedTensor.from_rows([[7, 8, 9], [5]]), 2, ragged=False).tolist()
    [[7, 8], [5, 0]]
    """
    if isinstance(ids, RaggedTensor):
        if not ragged:
            return ids.to_tensor(shape=[*[None] * (len(ids.shape) - 1), length])
        return (
            ids if length is None else ids[(*[slice(None)] * (len(ids.shape) - 1), slice(length))]
        )
    if length is None:
        return ids
    ids = np.atleast_1d(ids)[..., :length]
    padding = [(0, 0)] * (ids.ndim - 1) + [(0, length - ids.shape[-1])]
    return ids if ragged else np.pad(ids, padding)


def _widths(ngrams: Any) -> tuple[int, ...] | None:
    if ngrams is None:
        return None
    if isinstance(ngrams, tuple | list):
        return tuple(integer("TextVectorization", "ngrams", n, minimum=1) for n in ngrams)
    return tuple(range(1, 1 + integer("TextVectorization", "ngrams", ngrams, minimum=1)))


# The fast path, for texts that are split at whitespace, with no n-grams. It goes from a text to
# its words without building an array of all words.


def fast_count_words(texts: list[bytes], summary: TokenCounts) -> None:
    """Add the words of each text to the summary, as one document.

    >>> summary = TokenCounts(by_document=False)
    >>> fast_count_words([b"to be or", b"not to be"], summary)
    >>> summary.overall.counts[b"be"]
    2
    """
    for words in map(bytes.split, texts):
        summary.add_document(words)


def fast_word_ids(
    texts: list[bytes], most: int | None, ids_of: Callable[[list[bytes]], np.ndarray]
) -> RaggedTensor:
    """Look up the first `most` words of each text. The rest is not even split.

    >>> fast_word_ids([b"to be or not", b"so"], 3, lambda words: np.array(list(map(len, words))))
    <RaggedTensor [[2, 2, 2], [2]]>
    """
    rows = [text.split(None, most or -1)[:most] for text in texts]
    ids = ids_of(list(chain.from_iterable(rows)))
    return RaggedTensor.from_row_lengths(ids, list(map(len, rows)))
