"""A trace as JSON for the browser, with a small face for each token."""

import json
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib.elements import Element, flatten, unstack
from datapipe_lib.insight.tracing.trace import Station, Token, Trace, Tray, brief, window_contents
from datapipe_lib.widgets.pictures import is_image, thumbnail

MOST_ROWS = 8
MOST_PIECES = 3


def pieces(element: Element) -> list[Any]:
    """Split an element into short texts and thumbnails.

    >>> pieces({"word": b"seven", "image": np.zeros((28, 28))})
    ["word: 'seven'", {'image': 'data:image/png;base64,...'}]
    """
    if is_image(element):
        return [{"image": thumbnail(element, 36)}]
    if (
        isinstance(element, np.ndarray)
        and element.ndim > 2
        and element.size
        and is_image(element[0])
    ):
        shown = [piece for image in element[:MOST_PIECES] for piece in pieces(image)]
        return shown + [f"+{len(element) - MOST_PIECES}"] * (len(element) > MOST_PIECES)
    if isinstance(element, tuple):
        found = [piece for part in element[:MOST_PIECES] for piece in pieces(part)]
    elif isinstance(element, dict):
        found = [
            f"{key!s:.16}: {piece}" if isinstance(piece, str) else piece
            for key, part in islice(element.items(), MOST_PIECES)
            for piece in pieces(part)
        ]
    else:
        return [brief(element, 28)]
    return found + [f"+{len(element) - MOST_PIECES}"] * (len(element) > MOST_PIECES)


def face(token: Token, element: Element) -> dict[str, Any]:
    """Draw a token as one cell, or a batch or a window as a cell for each of its first rows.

    >>> face(Token(None, rows=(0.0, 1.0)), np.array([4, 2]))["cells"]
    [[0.0, '4'], [1.0, '2']]
    """
    rows = _rows(element) if token.rows else None
    if rows is None:
        return {"text": brief(element, 200), "cells": [[_rounded(token.tint), *pieces(element)]]}
    cells: list[list[Any]] = []
    for tint, row in zip(token.rows[:MOST_ROWS], rows, strict=False):
        if sum(len(piece) for cell in cells for piece in cell[1:] if isinstance(piece, str)) < 60:
            cells.append([_rounded(tint), *pieces(row)])
    return {"text": brief(element, 200), "cells": cells, "rest": len(token.rows) - len(cells)}


def _rows(element: Element) -> list[Element] | None:
    if all(hasattr(leaf, "shape") for leaf in flatten(element)):
        return list(islice(unstack(element), MOST_ROWS))
    return window_contents(element)


def _rounded(tint: float | None) -> float | None:
    return None if tint is None else round(tint, 3)


def as_json(trace: Trace, **extras: Any) -> str:
    """Write a trace with numbers in place of its stations and tokens.

    >>> trace = Trace("Empty", Station("queue"))
    >>> json.loads(as_json(trace))["stations"]
    [{'label': 'queue', 'inputs': [], 'lanes': []}]
    """
    stations = {station: n for n, station in enumerate(dict.fromkeys(trace.last.walk()))}
    tokens = {token: n for n, token in enumerate(trace.elements)}

    def known(numbers: dict[Any, int], some: Any) -> list[int]:
        return [numbers[each] for each in some if each in numbers]

    def tray(contents: Tray) -> dict[str, Any]:
        held = [None if token is None else tokens[token] for token in contents.tokens]
        notes = {name: value for name, value in contents._asdict().items() if value}
        return {**notes, "tokens": held}

    def station(each: Station) -> dict[str, Any]:
        inputs, lanes = known(stations, each.inputs), known(stations, each.lanes)
        return {"label": each.label, "inputs": inputs, "lanes": lanes}

    steps = [
        {
            "caption": step.caption,
            "kind": step.kind,
            "trays": {stations[at]: tray(now) for at, now in step.trays.items() if at in stations},
            "active": stations.get(step.active) if step.active else None,
            "marked": known(tokens, step.marked),
        }
        for step in trace.steps
    ]
    faces = [
        {**face(token, element), "origins": known(tokens, token.origins)}
        for token, element in trace.elements.items()
    ]
    whole = {"stations": list(map(station, stations)), "steps": steps, "tokens": faces}
    return json.dumps({**whole, "images": _share_images(faces), **extras}, separators=(",", ":"))


def _share_images(faces: list[dict[str, Any]]) -> list[str]:
    """Replace each thumbnail by its place in a list, since a batch repeats those of its rows."""
    places: dict[str, int] = {}
    for piece in (piece for each in faces for cell in each["cells"] for piece in cell):
        if isinstance(piece, dict):
            piece["image"] = places.setdefault(piece["image"], len(places))
    return list(places)
