"""Three explorers of the layers that encode a category, a sentence and a column of numbers."""

import html
import textwrap
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.figure import Figure

from datapipe_lib import layers
from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.course_files import data_path
from datapipe_lib._helpers.values import readable, text_array
from datapipe_lib.encoders import one_hot
from datapipe_lib.layers.inputs import is_table
from datapipe_lib.widgets.drawing import static_file
from datapipe_lib.widgets.explorer import Code, Explorer, Html, Part, menu, slider
from datapipe_lib.widgets.pictures import COLORS, MONOSPACE, as_png, drawable, new_figure

_PROXIMITIES = ("<1H OCEAN", "INLAND", "NEAR OCEAN", "NEAR BAY", "ISLAND")
_MOST_CATEGORIES = 30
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


@dataclass
class Chip:
    """A text, with a small label under it. `kind` is "", "chosen", "unknown" or "faint".

    >>> Chip("<b>").markup()
    '<span class="dp-tile "><b>&lt;b&gt;</b><small></small></span>'
    """

    text: object
    label: object = ""
    kind: str = ""

    def markup(self) -> str:
        text, label = html.escape(str(self.text)), html.escape(str(self.label))
        return f'<span class="dp-tile {self.kind}"><b>{text}</b><small>{label}</small></span>'


@dataclass
class Card:
    """A title, rows of chips, and a sentence about them.

    >>> Card("Index", [[Chip(4)]], "Known.").markup()
    '<section class="dp-card"><header>Index</header>...<footer>Known.</footer></section>'
    """

    title: str
    rows: list[list[Chip]]
    note: str

    def markup(self) -> str:
        rows = "".join(
            f'<div class="dp-row">{"".join(chip.markup() for chip in row)}</div>'
            for row in self.rows
        )
        return (
            f'<section class="dp-card"><header>{html.escape(self.title)}</header>'
            f'<div class="dp-tiles">{rows}</div><footer>{html.escape(self.note)}</footer></section>'
        )


class CardExplorer(Explorer):
    """An explorer whose `draw` sets `cards`."""

    cards: list[Card]

    def _cards_html(self, layout: str) -> Html:
        """Put the cards side by side ("dp-beside") or one under another ("dp-steps")."""
        body = "".join(card.markup() for card in self.cards)
        return Html(f'<style>{static_file("cards.css")}</style><div class="{layout}">{body}</div>')

    def picture(self) -> bytes:
        lines = []
        for card in self.cards:
            rows = [
                "  ".join(f"{chip.text}" + f" ({chip.label})" * (chip.label != "") for chip in row)
                for row in card.rows
            ]
            lines.append((card.title, "bold"))
            for text in [*rows, card.note]:
                lines += [("  " + line, "normal") for line in textwrap.wrap(text, 88, max_lines=3)]
        figure = new_figure(7.6, 0.2 * len(lines) + 0.2)
        for number, (line, weight) in enumerate(lines, start=1):
            top = 1 - (number + 0.2) / (len(lines) + 1)
            figure.text(0.01, top, line, weight=weight, **MONOSPACE)
        return as_png(figure)


def encoding_explorer(
    categories: Any = _PROXIMITIES,
    category: str | None = None,
    num_oov_indices: int = 1,
    num_bins: int = 6,
) -> "EncodingExplorer":
    """Type a category, known or not, and see its index, one-hot, hash bin and embedding row.

    `categories` is a list or a column of text, with up to 30 different values.

    >>> dp.widgets.encoding_explorer(["cat", "dog"], category="dog")
    Encoding explorer: 'dog' has index 2
    """
    where = "encoding_explorer"
    known = list(
        dict.fromkeys(each.decode() if type(each) is bytes else each for each in categories)
    )
    if isinstance(categories, str | bytes) or not all(isinstance(each, str) for each in known):
        raise TypeError(
            f"{where}: categories must be a list or column of text, with no missing values, but "
            f"it holds {known!r:.60}."
        )
    if not 1 <= len(known) <= _MOST_CATEGORIES:
        raise ValueError(
            f"{where}: it can show 1 to {_MOST_CATEGORIES} categories, but got {len(known):,}."
        )
    return EncodingExplorer(
        known,
        category=ipywidgets.Combobox(
            value=known[0] if category is None else category, options=known, description="Category"
        ),
        num_oov_indices=slider(where, "num_oov_indices", num_oov_indices, 1, 5, "Unknown indices"),
        num_bins=slider(where, "num_bins", num_bins, 1, 30, "Hash bins"),
    )


class EncodingExplorer(CardExplorer):
    """What `encoding_explorer` returns."""

    def __init__(self, known: list[str], **controls: ipywidgets.ValueWidget) -> None:
        self.known = known
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Encoding explorer: {self.values['category']!r} has index {self.index}"

    def draw(self, category: str, num_oov_indices: int, num_bins: int) -> list[Part]:
        lookup = layers.StringLookup(num_oov_indices=num_oov_indices, vocabulary=self.known)
        names, self.index = lookup.get_vocabulary(), int(lookup([category])[0])
        is_known = self.index >= num_oov_indices
        kinds = [""] * len(names)
        kinds[self.index] = "chosen" if is_known else "unknown"
        if is_known:
            note = f"{category!r} is in the vocabulary, at index {self.index}."
        else:
            note = f"{category!r} is unknown. It shares index {self.index} with other unknowns."
        hot = one_hot(self.index, len(names), dtype="int32")
        self.cards = [
            Card("Index", [list(map(Chip, range(len(names)), names, kinds))], note),
            Card(
                "One-hot",
                [list(map(Chip, hot, names, kinds))],
                f"{len(names)} numbers, with the 1 at position {self.index}.",
            ),
            _hash_card(self.known, category, num_bins),
            _embedding_card(names, kinds, self.index),
        ]
        return [self._cards_html("dp-beside")]


def _hash_card(known: list[str], category: str, num_bins: int) -> Card:
    names = list(dict.fromkeys([*known, category]))
    bins = dict(zip(names, layers.Hashing(num_bins)(names).tolist(), strict=True))
    chosen = bins[category]
    chips = []
    for number in range(num_bins):
        inside = [name for name in names if bins[name] == number]
        kind = "chosen" if number == chosen else "" if inside else "faint"
        chips.append(Chip(number, "\n".join(inside), kind))
    others = " and ".join(repr(name) for name in known if name != category and bins[name] == chosen)
    note = f"It collides with {others}." if others else "No other known category is in it."
    return Card("Hashing", [chips], f"Bin {chosen}. {note}")


def _embedding_card(names: list[str], kinds: list[str], index: int) -> Card:
    table = layers.Embedding(len(names), 3, seed=42).embeddings
    rows = [
        [*(Chip(f"{number:+.3f}", kind=kind) for number in row), Chip(name, kind="faint")]
        for row, name, kind in zip(table, names, kinds, strict=True)
    ]
    return Card(
        "Embedding", rows, f"Row {index} of the table, which is random until it is trained."
    )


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
    Text explorer: dp.layers.TextVectorization(max_tokens=1000)
    """
    where = "text_explorer"
    size = integer(where, "max_tokens", max_tokens, minimum=257)
    if corpus is None:
        import pandas as pd

        corpus = pd.read_csv(data_path("imdb_reviews/train.csv.gz"), nrows=300)["text"]
    return TextExplorer(
        text_array(corpus, where).ravel(),
        text=ipywidgets.Textarea(text, description="Your text", rows=2),
        tokens=menu(where, "tokens", tokens, _TOKENS, "Tokens"),
        output_mode=menu(where, "output_mode", output_mode, _OUTPUTS, "Output"),
        max_tokens=ipywidgets.Dropdown(
            options=sorted({size, *_SIZES}), value=size, description="Vocabulary"
        ),
        clean=ipywidgets.Checkbox(True, description="Lowercase, remove punctuation", indent=False),
    )


class TextExplorer(CardExplorer):
    """What `text_explorer` returns."""

    def __init__(self, corpus: np.ndarray, **controls: ipywidgets.ValueWidget) -> None:
        self.corpus = corpus
        self._adapted: dict[str, Any] = {}
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Text explorer: {self.parts[0]}"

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
        kind = layers.BytePairTokenizer if subwords else layers.TextVectorization
        code, layer = self._layer(kind, settings)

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
        return [Code(code), self._cards_html("dp-steps")]

    def _layer(self, kind: Any, settings: dict[str, Any]) -> tuple[str, Any]:
        """Adapt once for each choice of settings, so that typing stays quick."""
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        code = f"dp.layers.{kind.__name__}({arguments})"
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


# Where `Discretization` cuts a column, drawn over its histogram

_SHADES = (COLORS[0], COLORS[4])


def bins_explorer(data: Any = None, column: Any = None, num_bins: int = 5) -> "BinsExplorer":
    """See bin boundaries over a histogram, and how many values land in each bin.

    `data` is a column of numbers or a table of such columns: by default, the housing data.

    >>> dp.widgets.bins_explorer({"age": np.arange(1, 101)}, num_bins=4)
    Bins explorer: dp.layers.Discretization(bin_boundaries=[24.99..., 49.99..., 74.99...])
    """
    if data is None:
        import pandas as pd

        data, column = pd.read_csv(data_path("housing.csv")), column or "median_income"
    table = data if is_table(data) else {getattr(data, "name", None) or "values": data}
    arrays = {str(name): np.ravel(table[name]) for name in table}
    columns = {
        name: values.astype(np.float32)
        for name, values in arrays.items()
        if values.dtype.kind in "iuf" and np.isfinite(values).any()
    }
    column = next(iter(columns or arrays), None) if column is None else str(column)
    if column not in columns:
        raise ValueError(
            f"bins_explorer: {column!r} is not a column of numbers. Those are {list(columns)}."
        )
    return BinsExplorer(
        columns,
        column=ipywidgets.Dropdown(options=list(columns), value=column, description="Column"),
        num_bins=slider("bins_explorer", "num_bins", num_bins, 2, 20, "Bins"),
        spacing=ipywidgets.ToggleButtons(options=["equally full", "equally wide"]),
    )


class BinsExplorer(Explorer):
    """What `bins_explorer` returns."""

    def __init__(self, columns: dict[str, np.ndarray], **controls: ipywidgets.ValueWidget) -> None:
        self.columns = columns
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Bins explorer: {self.parts[0]}"

    def draw(self, column: str, num_bins: int, spacing: str) -> list[Part]:
        values = self.columns[column][np.isfinite(self.columns[column])]
        if spacing == "equally full":
            layer = layers.Discretization(num_bins=num_bins)
            layer.adapt(values)
        else:
            edges = np.linspace(values.min(), values.max(), num_bins + 1)
            layer = layers.Discretization(edges[1:-1])
        bins = layer(values)
        self.counts = counts = np.bincount(bins, minlength=num_bins)
        largest, smallest = counts.max(), counts.min()
        caption = (
            f"{column}: the fullest bin has {largest:,} values, and the emptiest {smallest:,}."
        )
        if missing := len(self.columns[column]) - len(values):
            caption += f" Missing or infinite, and left out: {missing:,}."
        # The layer compares in float32, so these digits give exactly the same bins.
        boundaries = [float(str(np.float32(each))) for each in layer.bin_boundaries or []]
        code = Code(f"dp.layers.Discretization(bin_boundaries={boundaries})")
        return [code, _bins_figure(column, values, bins, boundaries, counts), caption]


def _bins_figure(
    name: str, values: np.ndarray, bins: np.ndarray, boundaries: list[float], counts: np.ndarray
) -> Figure:
    figure = new_figure(8, 3.8)
    above, below = figure.subplots(2, height_ratios=[2, 1])
    edges = np.histogram_bin_edges(values.astype(float), 100)
    for shown, shade in [(values, _SHADES[1]), (values[bins % 2 == 0], _SHADES[0])]:
        above.stairs(np.histogram(shown, edges)[0], edges, fill=True, color=shade)
    for boundary in boundaries:
        above.axvline(boundary, color=COLORS[5], linewidth=1.2, linestyle="--")
    above.set_xlabel(name if drawable(name) == name else "value", parse_math=False)
    above.set_ylabel("count")
    above.grid(False)
    below.bar_label(below.bar(range(len(counts)), counts, color=_SHADES), fontsize=8)
    below.set(xticks=range(len(counts)), xlabel="bin", ylabel="count", ymargin=0.25)
    below.grid(False)
    return figure
