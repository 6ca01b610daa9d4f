"""Draw what threads do as rows of blocks along a time axis, in plain HTML for either theme."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

WAITING = ("#88888855", "W")  # the fill and the text of a wait
MOST_LANES = 16

_GRID = "display:grid;grid-template-columns:max-content minmax(0,1fr);gap:3px 8px;font-size:12px"
_TRACK = "position:relative;height:22px;background:#8881;font:11px/22px monospace;text-align:center"


class Block(NamedTuple):
    """A period of time in one lane. `fill` is a CSS colour, and `text` shows if there is room."""

    start: float
    end: float
    fill: str
    text: str


def tint(color: str) -> str:
    """Make a colour translucent, so that the theme's text can be read on it.

    >>> tint("#0072b2")
    '#0072b288'
    """
    return color + "88"


def swatch(fill: str, text: str = "") -> str:
    """Draw a block as a legend shows it.

    >>> "&lt;" in swatch("red", "<")
    True
    """
    style = "display:inline-block;min-width:22px;font:11px/18px monospace;text-align:center"
    return f'<span style="{style};background:{fill}">{escape(text) or "&nbsp;"}</span>'


def lanes_html(lanes: Sequence[tuple[str, Sequence[Block]]], length: float, unit: str) -> str:
    """Draw named lanes above an axis that runs from 0 to `length`.

    >>> "width:50.00%" in lanes_html([("loop", [Block(1, 3, "red", "a")])], 4, "ms")
    True
    """
    rows = [
        f'<div style="line-height:22px">{escape(name)}</div>'
        f'<div class="dp-lane" style="{_TRACK}">{"".join(_block(b, length) for b in blocks)}</div>'
        for name, blocks in lanes[:MOST_LANES]
    ]
    hidden = f"and {len(lanes) - MOST_LANES} more" if len(lanes) > MOST_LANES else ""
    ticks = f"<span>0</span><span>{length / 2:,.0f}</span><span>{length:,.0f} {unit}</span>"
    axis = "display:flex;justify-content:space-between;border-top:1px solid #8888;opacity:.8"
    rows.append(f'<div>{hidden}</div><div style="{axis}">{ticks}</div>')
    return f'<div style="{_GRID}">{"".join(rows)}</div>'


def _block(block: Block, length: float) -> str:
    left, width = (100 * each / (length or 1) for each in (block.start, block.end - block.start))
    text = escape(block.text) if width > 1.1 * len(block.text) else ""
    gap = ";overflow:hidden;clip-path:inset(0 1px 0 0)" if width > 0.7 else ""
    return (
        f'<div style="position:absolute;height:100%;left:{left:.2f}%;width:{width:.2f}%;'
        f'background:{block.fill}{gap}">{text}</div>'
    )
