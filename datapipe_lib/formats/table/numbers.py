"""How numbers and gaps are written in a file, and turning a column's text into values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datapipe_lib.elements import STRING
from datapipe_lib.formats.csv.writing import unguarded

# These mean a gap among numbers only: in a column of text, NA may be Namibia.
_GAP_WORDS = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"])


@dataclass(frozen=True)
class Notation:
    """A decimal mark, a thousands separator, and the user's own words for a gap.

    >>> german = Notation(decimal=",", thousands=".")
    >>> german.values(["1.234,5", "", "NA"], np.dtype("float64")).tolist()
    [1234.5, nan, nan]
    """

    decimal: str = "."
    thousands: str | None = None
    na_values: frozenset[str] = frozenset()

    @cached_property
    def gaps(self) -> frozenset[str]:
        """All that stands for a missing number."""
        return _GAP_WORDS | self.na_values | {""}

    @cached_property
    def whole(self) -> re.Pattern[str]:
        """The pattern of an integer."""
        return re.compile(rf"[+\-−]?{self._digits}")

    @cached_property
    def number(self) -> re.Pattern[str]:
        """The pattern of any number."""
        mark = re.escape(self.decimal)
        finite = rf"(?:{self._digits}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"
        return re.compile(rf"[+\-−]?(?:{finite}|inf|Inf|Infinity)")

    @property
    def _digits(self) -> str:
        if self.thousands is None:
            return "[0-9]+"
        return rf"(?:[1-9][0-9]{{0,2}}(?:[{re.escape(self._marks)}][0-9]{{3}})+|[0-9]+)"

    @property
    def _marks(self) -> str:
        # Spreadsheets group digits with spaces that look like the ordinary one.
        return " \u00a0\u202f" if self.thousands == " " else self.thousands or ""

    def plain(self, text: str) -> str:
        """Write a number as Python does."""
        for mark in self._marks:
            text = text.replace(mark, "")
        return text.replace(self.decimal, ".").replace("−", "-")

    def without_gaps(self, texts: Sequence[str]) -> Sequence[str]:
        """Leave out the texts that stand for a missing number."""
        return texts if self.gaps.isdisjoint(texts) else [t for t in texts if t not in self.gaps]

    def values(self, texts: Sequence[str], dtype: np.dtype) -> np.ndarray:
        """Convert a column. Text that does not fit is a `ValueError` or an `ArithmeticError`."""
        with np.errstate(over="raise"):
            return np.fromiter(self._python_values(texts, dtype.kind), dtype, len(texts))

    def _python_values(self, texts: Sequence[str], kind: str) -> Iterator[bytes | int | float]:
        """Bare numbers go straight to `int` or `float`. Other texts are each judged once."""
        if kind != STRING.kind and self._are_bare(numbers := self.without_gaps(texts)):
            if len(numbers) == len(texts) and self.decimal == ".":
                return map(float if kind == "f" else int, texts)
            if kind == "f":
                mark, gaps = self.decimal, self.gaps
                return (np.nan if t in gaps else float(t.replace(mark, ".")) for t in texts)
        known = {text: self._value(text, kind) for text in set(texts)}
        return map(known.__getitem__, texts)

    def _are_bare(self, texts: Sequence[str]) -> bool:
        """Of text with only these characters, Python reads as a number just what `number` does."""
        return not "".join(texts).encode().translate(None, f"0123456789+-eE{self.decimal}".encode())

    def _value(self, text: str, kind: str) -> bytes | int | float:
        if kind == STRING.kind:
            return b"" if text in self.na_values else unguarded(text).encode()
        is_gap = text in self.gaps
        if kind == "f" and (is_gap or self.number.fullmatch(text)):
            return np.nan if is_gap else float(self.plain(text))
        if not is_gap and self.whole.fullmatch(text):
            return int(self.plain(text))
        raise ValueError(text)
