"""What a check says, as HTML for a notebook, and as text for a terminal."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from datapipe_lib.exercises.results import MOST_ITEMS, Stream, brief
from datapipe_lib.widgets.pictures import is_image, thumbnail

Status = Literal["solved", "wrong", "untried"]
Call = dict[str, Any]  # The arguments of one call, by name.

# Styles are inline, and their colours translucent, to survive in any theme and untrusted notebook.
_HEADINGS = {
    "solved": ("✓ Correct.", "0,158,115"),
    "wrong": ("✗ Not yet.", "213,94,0"),
    "untried": ("○ Not tried yet.", "128,128,128"),
}
_CELL = 'style="text-align:left;vertical-align:top;padding:3px 10px"'
_ERROR = 'style="margin:0;white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere"'
_LONGEST_ERROR = 1500
MOST_ROWS = 8
MOST_PICTURES = 6


class Shown(NamedTuple):
    """A value as text and as HTML."""

    text: str
    html: str

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Shown":
        if not values:
            return cls("(nothing)", "<em>nothing</em>")
        return cls(", ".join(map(brief, values)), ", ".join(map(as_html, values)))

    @classmethod
    def of_call(cls, call: Call) -> "Shown":
        text = ", ".join(f"{name}={brief(value)}" for name, value in call.items())
        return cls(text, ", ".join(as_html(value, f"{name}=") for name, value in call.items()))


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of a check. Its `status` is "solved", "wrong" or "untried".

    >>> Verdict("wrong", "The last batch is missing.")
    ✗ Not yet. The last batch is missing.
    """

    status: Status
    message: str
    exercise: str = ""
    finding: str = ""  # What differed, when the message names a known mistake instead.
    error: str = ""
    given: Sequence[Shown] = ()
    rows: Sequence[tuple[str, Shown, Shown]] = ()

    def __repr__(self) -> str:
        lines = [f"{_HEADINGS[self.status][0]} {self.message}".strip(), self.finding, self.error]
        lines += [f"Tried with: {call.text}" for call in self.given]
        for label, expected, actual in self.rows:
            lines.append(f"{label or 'result'}: expected {expected.text}, yours {actual.text}")
        return "\n".join(filter(None, lines))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        return {"text/html": self._as_html()}

    def _as_html(self) -> str:
        heading, color = _HEADINGS[self.status]
        blocks = [
            f"<strong>{heading}</strong> {_prose(self.message)}",
            _prose(self.finding),
            self.error and f"<pre {_ERROR}>{html.escape(self.error)}</pre>",
            *(f"Tried with {call.html}" for call in self.given),
            self._table() if self.rows else "",
        ]
        body = "".join(f'<div style="margin:4px 0">{block}</div>' for block in blocks if block)
        return (
            f'<div class="dp-verdict dp-{self.status}" style="padding:4px 12px;line-height:1.5;'
            f'border-left:4px solid rgb({color});background-color:rgba({color},0.1)">{body}</div>'
        )

    def _table(self) -> str:
        head = "".join(f"<th {_CELL}>{title}</th>" for title in ("", "expected", "yours"))
        body = "".join(
            f"<tr><th {_CELL}>{html.escape(label)}</th><td {_CELL}>{expected.html}</td>"
            f"<td {_CELL}>{actual.html}</td></tr>"
            for label, expected, actual in self.rows
        )
        return (
            f'<table style="margin:0"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        )


class Wrong(Exception):
    """Raised by an exercise's `observe` to tell the learner what is wrong.

    >>> Wrong("An epoch is too short.", expected=10, actual=9).verdict([10])
    ✗ Not yet. An epoch is too short.
    Tried with: 10
    result: expected 10, yours 9
    """

    def __init__(
        self, message: str, *, expected: Any = ..., actual: Any = ..., error: str = "", at: int = 0
    ) -> None:
        super().__init__(message)
        self.message = message
        self.error = error[:_LONGEST_ERROR]
        rows = [] if expected is ... else side_by_side(expected, actual, at)
        self.rows = [(label, Shown.of(left), Shown.of(right)) for label, left, right in rows]

    @property
    def symptoms(self) -> tuple[Any, ...]:
        """What two answers have in common when they fail in the same way."""
        # Notes after the first line name the failing function, which is each answer's own.
        return self.message, self.error.partition("\n")[0], self.rows

    def verdict(self, arguments: Sequence[Any]) -> Verdict:
        """Return the verdict on an answer that failed in this way with these arguments."""
        given = [Shown.of(arguments)] if arguments else []
        return Verdict("wrong", self.message, error=self.error, given=given, rows=self.rows)


class NotTried(Wrong):
    """Raised when an answer turns out to be an untouched stub."""


def _prose(message: str) -> str:
    def mark_up(match: re.Match[str]) -> str:
        return f"<code>{match[1]}</code>" if match[1] else f"<em>{match[2]}</em>"

    return re.sub(r"`([^`]+)`|\*(\w[^*`]*)\*", mark_up, html.escape(message))


def side_by_side(expected: Any, actual: Any, at: int) -> list[tuple[str, list[Any], list[Any]]]:
    """Arrange two results in rows around row `at`: a label, and each side's value if it has one.

    >>> side_by_side(Stream([5, 6]), Stream([5]), at=1)
    [('element 0', [5], [5]), ('element 1', [6], [])]
    """
    if isinstance(expected, Stream) and isinstance(actual, Stream):
        expected = {f"element {i}": each for i, each in enumerate(expected.elements)}
        actual = {f"element {i}": each for i, each in enumerate(actual.elements)}
    if not (isinstance(expected, dict) and isinstance(actual, dict)):
        return [("", [expected], [actual])]

    def value_if_any(side: dict[Any, Any], key: Any) -> list[Any]:
        return [side[key]] if key in side else []

    first = max(0, at - MOST_ROWS + 2)
    keys = islice(expected | actual, first, first + MOST_ROWS)
    return [(str(key), value_if_any(expected, key), value_if_any(actual, key)) for key in keys]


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
