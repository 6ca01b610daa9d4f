"""A sentence on its way through a vectorizer: cleaned, cut, looked up and packed."""

from typing import Any

import ipywidgets
import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib._helpers.course_files import data_path
from datapipe_lib._helpers.values import readable, text_array
from datapipe_lib.layers import BytePairTokenizer, TextVectorization
from datapipe_lib.widgets.cards import Card, Chip, laid_out, still
from datapipe_lib.widgets.explorer import Code, Explorer, Part

_TOKENS: dict[str, dict[str, Any]] = {
    "words": {},
    "words and pairs": {"ngrams": 2},
    "characters": {"split": "character"},
    "subwords": {},
}
_OUTPUTS = {
    "int": "One index for each token, in order.",
    "multi_hot": "A 1 for each token that occurs. Order and repeats are lost.",
    "count": "How often each token occurs. Order is lost.",
    "tf_idf": "Each count, times a weight that is larger for rarer tokens.",
}
_SIZES = (300, 1000, 3000, 10_000)
_LONGEST = 1000


def text_explorer(
    text: str = "Not bad, NOT bad at all: a gloriously silly film!",
    corpus: Any = None,
    tokens: str = "words",
    output_mode: str = "int",
    max_tokens: int = 1000,
) -> "TextExplorer":
    """Follow a text of up to 1,000 characters through each step that turns it into numbers.

    The vocabulary is learned from `corpus`, a list of texts: by default, 300 film reviews.
    `tokens` is "words", "words and pairs", "characters" or "subwords".

    >>> dp.widgets.text_explorer("To bee!", corpus=["to be or not to be"])
    Text explorer: TextVectorization(max_tokens=1000)
    """
    where = "text_explorer"
    one_of(where, "tokens", tokens, list(_TOKENS))
    one_of(where, "output_mode", output_mode, list(_OUTPUTS))
    size = integer(where, "max_tokens", max_tokens, minimum=257)
    if corpus is None:
        import pandas as pd

        corpus = pd.read_csv(data_path("imdb_reviews/train.csv.gz"), nrows=300)["text"]
    return TextExplorer(
        text_array(corpus, where).ravel(),
        text=ipywidgets.Textarea(text, description="Your text", rows=2),
        tokens=ipywidgets.Dropdown(options=list(_TOKENS), value=tokens, description="Tokens"),
        output_mode=ipywidgets.Dropdown(
            options=list(_OUTPUTS), value=output_mode, description="Output"
        ),
        max_tokens=ipywidgets.Dropdown(
            options=sorted({size, *_SIZES}), value=size, description="Vocabulary"
        ),
        clean=ipywidgets.Checkbox(True, description="Lower and strip punctuation", indent=False),
    )


class TextExplorer(Explorer):
    """What `text_explorer` returns."""

    def __init__(self, corpus: np.ndarray, **controls: ipywidgets.ValueWidget) -> None:
        self.corpus = corpus
        self._adapted: dict[str, Any] = {}
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Text explorer: {self.parts[0]}"

    def picture(self) -> bytes:
        return still(self.cards)

    def draw(
        self, text: str, tokens: str, output_mode: str, max_tokens: int, clean: bool
    ) -> list[Part]:
        if len(text) > _LONGEST:
            raise ValueError(f"The text has {len(text):,} characters. Cut it to {_LONGEST:,}.")
        subwords = tokens == "subwords"
        self.controls["output_mode"].disabled = self.controls["clean"].disabled = subwords
        if subwords:
            output_mode, clean = "int", False
        settings = {"max_tokens": max_tokens, **_TOKENS[tokens]}
        if not clean and not subwords:
            settings["standardize"] = None
        if output_mode != "int":
            settings["output_mode"] = output_mode
        code, layer = self._layer(BytePairTokenizer if subwords else TextVectorization, settings)

        cleaned = readable(layer.standardized(text)) if clean else text
        pieces = list(map(readable, next(iter(layer.tokenize([text])))))
        vocabulary = layer.get_vocabulary()
        self.cards = [
            Card(
                "1. Standardize",
                [[Chip(cleaned)]],
                "Only ASCII letters and punctuation change." if clean else "Left as it is.",
            ),
            Card(
                "2. Split", [[Chip(_visible(each)) for each in pieces]], f"Tokens: {len(pieces)}."
            ),
            _lookup_card(pieces, vocabulary),
            _output_card(layer([text])[0], vocabulary, output_mode),
        ]
        return [Code(code), laid_out(self.cards, "dp-steps")]

    def _layer(self, kind: Any, settings: dict[str, Any]) -> tuple[str, Any]:
        """Adapt once for each choice of settings, so that typing stays quick."""
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        code = f"{kind.__name__}({arguments})"
        if code not in self._adapted:
            layer = kind(**settings)
            layer.adapt(self.corpus)
            self._adapted[code] = layer
        return code, self._adapted[code]


def _lookup_card(pieces: list[str], vocabulary: list[str]) -> Card:
    places = {token: index for index, token in enumerate(vocabulary)}
    chips = [
        Chip(_visible(piece), places[piece])
        if piece in places
        else Chip(_visible(piece), f"[UNK] {places['[UNK]']}", "unknown")
        for piece in pieces
    ]
    unknown = sum(piece not in places for piece in pieces)
    note = f"Unknown: {unknown} of {len(pieces)}. The vocabulary has {len(vocabulary):,} entries."
    return Card("3. Look up", [chips], note)


def _output_card(row: np.ndarray, vocabulary: list[str], output_mode: str) -> Card:
    note = _OUTPUTS[output_mode]
    if output_mode == "int":
        return Card("4. Output", [[Chip(index, kind="chosen") for index in row]], note)
    chips = [
        Chip(f"{row[place]:.3g}", f"{place}: {_visible(vocabulary[place])}", "chosen")
        for place in np.flatnonzero(row)
    ]
    return Card("4. Output", [chips], f"{note} The other {len(row) - len(chips):,} numbers are 0.")


def _visible(token: str) -> str:
    return token.replace(" ", "·").replace("\n", "↵")
