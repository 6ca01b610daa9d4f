"""Titled cards of chips, for the explorers that turn text into numbers."""

import html
import textwrap
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from datapipe_lib.widgets import assets
from datapipe_lib.widgets.explorer import Html
from datapipe_lib.widgets.pictures import as_png, new_figure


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


def laid_out(cards: Iterable[Card], layout: str) -> Html:
    """Put cards side by side ("dp-beside") or one under another ("dp-steps").

    >>> laid_out([], "dp-steps").endswith('<div class="dp-steps"></div>')
    True
    """
    body = "".join(card.markup() for card in cards)
    return Html(f'<style>{assets.read("cards.css")}</style><div class="{layout}">{body}</div>')


def still(cards: Iterable[Card]) -> bytes:
    """Write the cards into a PNG picture.

    >>> still([Card("Tokens", [[Chip("$数$")]], "")])[1:4]
    b'PNG'
    """
    lines = []
    for card in cards:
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
        figure.text(0.01, top, line, family="monospace", size=9, weight=weight, parse_math=False)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # glyphs the font lacks
        return as_png(figure)
