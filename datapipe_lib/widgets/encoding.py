"""One category in four encodings, side by side."""

from typing import Any

import ipywidgets

from datapipe_lib.encoders import one_hot
from datapipe_lib.layers import Embedding, Hashing, StringLookup
from datapipe_lib.widgets.cards import Card, Chip, laid_out, still
from datapipe_lib.widgets.controls import slider
from datapipe_lib.widgets.explorer import Explorer, Part

_PROXIMITIES = ("<1H OCEAN", "INLAND", "NEAR OCEAN", "NEAR BAY", "ISLAND")
_MOST_CATEGORIES = 30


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
        num_oov_indices=slider(where, "num_oov_indices", num_oov_indices, 1, 5, "Unknown slots"),
        num_bins=slider(where, "num_bins", num_bins, 1, 30, "Hash bins"),
    )


class EncodingExplorer(Explorer):
    """What `encoding_explorer` returns."""

    def __init__(self, known: list[str], **controls: ipywidgets.ValueWidget) -> None:
        self.known = known
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Encoding explorer: {self.values['category']!r} has index {self.index}"

    def picture(self) -> bytes:
        return still(self.cards)

    def draw(self, category: str, num_oov_indices: int, num_bins: int) -> list[Part]:
        lookup = StringLookup(num_oov_indices=num_oov_indices, vocabulary=self.known)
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
                f"{len(names)} numbers, with the 1 at place {self.index}.",
            ),
            _hash_card(self.known, category, num_bins),
            _embedding_card(names, kinds, self.index),
        ]
        return [laid_out(self.cards, "dp-beside")]


def _hash_card(known: list[str], category: str, num_bins: int) -> Card:
    names = list(dict.fromkeys([*known, category]))
    bins = dict(zip(names, Hashing(num_bins)(names).tolist(), strict=True))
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
    table = Embedding(len(names), 3, seed=42).embeddings
    rows = [
        [*(Chip(f"{number:+.3f}", kind=kind) for number in row), Chip(name, kind="faint")]
        for row, name, kind in zip(table, names, kinds, strict=True)
    ]
    return Card(
        "Embedding", rows, f"Row {index} of the table, which is random until it is trained."
    )
