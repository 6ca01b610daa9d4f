"""Decide a column's dtype from all of its values, or refuse when a guess could be wrong."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from datapipe_lib.elements import STRING
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.columns import FLOAT64, INT64
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.table.numbers import Notation

_MANY_WORDS = 20
_NOTATIONS = [
    {"decimal": ","},
    *({"thousands": mark} for mark in ", '’_"),
    *({"decimal": ",", "thousands": mark} for mark in ". "),
]
_SHORT_WHOLE = "-?(?:[1-9][0-9]{0,14}+|0)"  # no code, and exact as a float
_LEADING_ZERO = re.compile(r"0[0-9]")
_POINT_OR_GROUP = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_DRESSED_NUMBER = re.compile(  # a person would read it as a number: 1,5 or 1 234 or $5 or 5%
    r"[(+\-−]?[$€£¥]?\s?-?(\d{1,3}([,.'’_\s]\d{2,3})*[,.'’_\s]\d{3}|\d+)([.,]\d+)?"
    r"([eE][+-]?\d+)?\s?[$€£¥%]?[)-]?"
)


@dataclass
class Survey:
    """What one column holds, gathered a piece at a time in a fixed amount of memory.

    >>> survey = Survey("age", Notation())
    >>> survey.add(["36", "51"], lines=[2, 3], path="a.csv")
    >>> survey.dtype()
    dtype('int64')
    >>> survey.add([""], lines=[4], path="a.csv")
    >>> survey.dtype()
    dtype('float64')
    """

    name: str
    notation: Notation
    counts: Counter[str] = field(default_factory=Counter)  # of each kind of value
    first: dict[str, tuple[str, str]] = field(default_factory=dict)  # a kind's first place and text
    words: set[str] = field(default_factory=set)

    def add(self, texts: Sequence[str], lines: Sequence[int], path: str) -> None:
        """Take in some more values, and the lines of the file that they are on."""
        usual = "decimal" if self.counts["decimal"] else "whole"
        if self.counts[usual] and self._are_all(
            usual, numbers := self.notation.without_gaps(texts)
        ):
            self.counts += {usual: len(numbers), "gap": len(texts) - len(numbers)}
            return
        for text, count in Counter(texts).items():
            kind = self._kind(text)
            self.counts[kind] += count
            if kind not in self.first:
                self.first[kind] = f"{path}, line {lines[texts.index(text)]}", text
            if kind == "word" and len(self.words) <= _MANY_WORDS:
                self.words.add(text)

    def _are_all(self, kind: str, texts: Sequence[str]) -> bool:
        """Say, with one match for them all, if these are numbers that such a column takes."""
        number = _SHORT_WHOLE
        if kind == "decimal":
            number += rf"(?:{re.escape(self.notation.decimal)}[0-9]*+)?(?:[eE][+-]?[0-9]++)?"
        joined = " ".join([*texts, ""])
        return joined.count(" ") == len(texts) and bool(re.fullmatch(rf"(?>{number} )*+", joined))

    def _kind(self, text: str) -> str:
        if text in self.notation.gaps:
            return "gap"
        if not self.notation.number.fullmatch(text):
            return "dressed" if len(text) < 40 and _DRESSED_NUMBER.fullmatch(text) else "word"
        if not self.notation.whole.fullmatch(text):
            return "point or group" if _POINT_OR_GROUP.fullmatch(text) else "decimal"
        if _LEADING_ZERO.match(text) or len(text) > 30:
            return "code"
        number = int(self.notation.plain(text))
        if not -(2**63) <= number < 2**63:
            return "code"
        return "whole" if abs(number) <= 2**53 else "too long for a float"

    def dtype(self) -> np.dtype:
        """Give the dtype that keeps every value as it is: int64, float64 or text."""
        kinds = set(self.counts)
        if "code" in kinds or self._is_mostly_words():
            return STRING
        if "dressed" in kinds:
            raise self.error("dressed", _notation_advice(self.first["dressed"][1]))
        if "word" in kinds:
            word = shown(self.first["word"][1])
            raise self.error(
                "word",
                "is not a number, but other values in the column are. If it marks a gap, pass "
                f"na_values=[{word}]. Skip a title with skiprows, and remove a row of "
                "units or totals.",
            )
        if kinds and kinds <= {"whole", "too long for a float"}:
            return INT64
        return STRING if "too long for a float" in kinds else FLOAT64

    def error(self, kind: str, problem: str) -> InvalidArgumentError:
        """Make an error about the first value of some kind."""
        place, text = self.first[kind]
        return InvalidArgumentError(
            f"{place}, column {shown(self.name)}: {shown(text)} {problem} "
            f"To keep the column as text, pass dtype={{{shown(self.name, 200)}: str}}."
        )

    def _is_mostly_words(self) -> bool:
        words = self.counts["word"]
        numbers = self.counts.total() - words - self.counts["gap"]
        if len(self.words) > _MANY_WORDS:  # ticket numbers, say, some of which have letters
            return 10 * words > numbers
        # One word among numbers stands for "unknown", however often it comes.
        return words > numbers and (len(self.words) > 1 or not numbers)


def _notation_advice(text: str) -> str:
    """List the ways to read a number that is written with other marks."""
    options = []
    for marks in _NOTATIONS:
        notation = Notation(marks.get("decimal", "."), marks.get("thousands"))
        if notation.number.fullmatch(text) and marks.get("thousands", "") in re.sub(
            r"\s", " ", text
        ):
            arguments = ", ".join(f"{name}={shown(mark)}" for name, mark in marks.items())
            options.append(f"{arguments} reads it as {notation.plain(text)}")
    if not options:
        return "is not a plain number. Check decimal and thousands, or remove its unit in a map."
    return f"has a decimal comma or a thousands separator. Say which: {'; '.join(options)}."
