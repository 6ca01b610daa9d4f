"""Short views of a result, as text and as HTML with pictures."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Number
from pathlib import PurePath
from typing import Any

import numpy as np

from datapipe_lib._helpers.wording import counted
from datapipe_lib.widgets.pictures import is_image, thumbnail

MOST_ITEMS = 12
MOST_ROWS = 8
MOST_CHARACTERS = 300
MOST_PICTURES = 6


@dataclass
class Stream:
    """The first elements of a dataset, and whether it has more."""

    elements: list[Any]
    goes_on: bool = False

    @property
    def length(self) -> str:
        count = len(self.elements)
        if self.goes_on:
            return f"a dataset that is still going after {count:,} elements"
        return counted(count)


def kind_of(value: Any) -> str:
    """Name the kind of a value. Two results of different kinds are never equal."""
    kinds: dict[Any, str] = {
        Stream: "a dataset",
        dict: "a dict",
        list | tuple: "a tuple or list",
        set | frozenset: "a set",
        np.ndarray: "an array",
        bool | np.bool_: "`True` or `False`",
        Number: "a number",
        bytes: "`bytes`",
        str: "a `str`",
        type(None): "`None`",
    }
    other = f"an object of type `{type(value).__name__}`"
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), other)


def outline(value: Any) -> str:
    """Describe the structure of a value, without its content.

    >>> outline((np.zeros(3), 2))
    'a tuple of 2 items (an array of shape `(3,)`, a number)'
    """
    match value:
        case Stream([first, *_]):
            return f"a dataset whose first element is {outline(first)}"
        case Stream():
            return "an empty dataset"
        case np.ndarray():
            return f"an array of shape `{value.shape}`"
        case dict():
            return f"a dict with the keys `{brief(list(value))}`"
        case tuple() | list():
            items = [outline(item) for item in value[:3]] + ["…"] * (len(value) > 3)
            count = counted(len(value), "item")
            return f"a {type(value).__name__} of {count} ({', '.join(items)})".removesuffix(" ()")
    return kind_of(value)


def brief(value: Any) -> str:
    """Describe a value on one short line.

    >>> brief({"x": np.arange(3), "image": np.zeros((28, 28), "uint8")})
    "{'x': [0 1 2], 'image': <uint8 array of shape (28, 28)>}"
    >>> brief(np.random.default_rng(0))
    'Generator(PCG64)'
    """
    match value:
        case Stream():
            text = f"Dataset({brief(value.elements)})"
        case dict():
            text = "{" + _listed(f"{key!r}: {brief(item)}" for key, item in value.items()) + "}"
        case tuple():
            text = f"({_listed(map(brief, value))}{',' * (len(value) == 1)})"
        case list():
            text = f"[{_listed(map(brief, value))}]"
        case np.ndarray() if value.size > 40:
            text = f"<{value.dtype} array of shape {value.shape}>"
        case np.ndarray():
            text = re.sub(r"\n\s*", " ", np.array2string(value, precision=5))
        case float() | np.floating():
            text = str(float(f"{value:.6g}"))
        case np.generic():
            text = repr(value.item())
        case np.dtype() | PurePath():
            text = str(value)
        case _ if callable(value):
            text = f"<{getattr(value, '__name__', type(value).__name__)}>"
        case _:
            text = re.sub(r" at 0x\w+(?=>|$)", "", re.sub(r"\n\s*", " ", repr(value)))
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"


def _listed(texts: Iterator[str]) -> str:
    shown = list(islice(texts, MOST_ITEMS + 1))
    return ", ".join(shown[:MOST_ITEMS] + ["…"] * (len(shown) > MOST_ITEMS))


def side_by_side(expected: Any, actual: Any, at: int) -> list[tuple[str, list[Any], list[Any]]]:
    """Line up two results as rows around row `at`: a label, and each side's value if it has one.

    >>> side_by_side(Stream([5, 6]), Stream([5]), at=1)
    [('element 0', [5], [5]), ('element 1', [6], [])]
    """
    first = max(0, at - MOST_ROWS + 2)
    if isinstance(expected, Stream) and isinstance(actual, Stream):
        count = max(len(expected.elements), len(actual.elements))
        return [
            (f"element {i}", expected.elements[i : i + 1], actual.elements[i : i + 1])
            for i in range(first, min(count, first + MOST_ROWS))
        ]
    if isinstance(expected, dict) and isinstance(actual, dict):
        return [
            (
                str(key),
                [expected[key]] if key in expected else [],
                [actual[key]] if key in actual else [],
            )
            for key in islice({**expected, **actual}, first, first + MOST_ROWS)
        ]
    return [("", [expected], [actual])]


def as_html(value: Any, label: str = "") -> str:
    """Show a value as escaped text, after pictures of the first images in it.

    >>> as_html("<b>")
    '<span style="...">&#x27;&lt;b&gt;&#x27;</span>'
    """
    pictures = "".join(
        f'<img src="{thumbnail(image, 56)}" alt="image" height="56" style="margin:0 4px 0 0">'
        for image in islice(_images(value), MOST_PICTURES)
    )
    text = f'<span style="font-family:monospace">{html.escape(label + brief(value))}</span>'
    return f"<div>{pictures}</div>{text}" if pictures else text


def _images(value: Any) -> Iterator[np.ndarray]:
    if is_image(value):
        yield value
    elif isinstance(value, Stream):
        yield from _images(value.elements)
    elif isinstance(value, dict):
        yield from _images(list(value.values()))
    elif isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 2):
        for item in value[:MOST_ITEMS]:
            yield from _images(item)
