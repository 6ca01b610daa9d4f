"""Columns of text: decide the dtype from all of the values, and convert the values to it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datapipe_lib.elements import STRING, TensorSpec
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.csv.writing import unguarded

# These mean a missing value everywhere but in a column of text, where NA may be Namibia.
MISSING = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", ""])
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MANY_WORDS = 20
_SPACES = " \u00a0\u202f"  # spreadsheets group digits with spaces that look like the ordinary one
_OTHER_NOTATIONS = [
    {"decimal": ","},
    *({"thousands": mark} for mark in ", '’_"),
    *({"decimal": ",", "thousands": mark} for mark in ". "),
]
_SPACE, _GROUP = f"[{_SPACES}]", f"[,.'’_{_SPACES}]"
_FORMATTED_NUMBER = (  # a person would read it as a number: 1,5 or 1 234 or $5 or 5%
    rf"[(+\-−]?[$€£¥]?{_SPACE}?-?(\d{{1,3}}({_GROUP}\d{{2,3}})*{_GROUP}\d{{3}}|\d+)([.,]\d+)?"
    rf"([eE][+-]?\d+)?{_SPACE}?[$€£¥%]?[)-]?"
)


class Piece(NamedTuple):
    """Some rows of a table, as Arrow columns, and the place of each row in its file."""

    columns: list[pa.Array]
    numbers: Sequence[int]
    path: str
    unit: str = "line"

    def place(self, row: int) -> str:
        """Say where a row is, for a message."""
        return f"{self.path}, {self.unit} {self.numbers[row]}"


def folded(name: str) -> str:
    """Give the form of a name in which letter case does not matter."""
    return unicodedata.normalize("NFC", name.strip().casefold())


class Names:
    """The names of a file's columns.

    >>> Names(["Age", "Zip"], "a.csv").place_of("zip")
    1
    """

    def __init__(self, names: Sequence[str], path: str) -> None:
        self.all, self.path = list(names), path
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._places.setdefault(folded(name), []).append(place)

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._places

    def place_of(self, name: str) -> int:
        """Find a column by its exact name, or else whatever the letter case."""
        alike = self._places.get(folded(name), [])
        places = [place for place in alike if self.all[place] == name] or alike
        if not places:
            raise InvalidArgumentError(
                f"{self.path} has no column {shown(name)}. Its columns are "
                f"{self.all!r:.400}. Choose among them with columns=[...]."
            )
        if len(places) > 1 or not name:
            problem = f"more than one column called {shown(name)}" if name else "a nameless column"
            raise InvalidArgumentError(
                f"{self.path} has {problem}, at position {places[-1] + 1}. Choose the others with "
                "columns=[...]. In a CSV file, you can also rename them all with names=[...] and "
                "skiprows. If a title stands above the header, skip it with skiprows."
            )
        return places[0]


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers, dates and missing values.

    >>> german = Notation(decimal=",", thousands=".")
    >>> german.values(pa.array(["1.234,5", "", "NA"]), np.dtype("float64")).tolist()
    [1234.5, nan, nan]
    """

    decimal: str = "."
    thousands: str | None = None
    na_values: frozenset[str] = frozenset()
    date_format: str | None = None

    @cached_property
    def missing(self) -> frozenset[str]:
        """All that stands for a missing number or date."""
        return MISSING | self.na_values

    @cached_property
    def integer(self) -> str:
        """The pattern of an integer."""
        return rf"[+\-−]?{self._digits}"

    @cached_property
    def number(self) -> str:
        """The pattern of any number."""
        mark = re.escape(self.decimal)
        finite = rf"(?:{self._digits}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"
        return rf"[+\-−]?(?:{finite}|inf|Inf|Infinity)"

    @property
    def _digits(self) -> str:
        if self.thousands is None:
            return "[0-9]+"
        return rf"(?:[1-9][0-9]{{0,2}}(?:[{self._marks}][0-9]{{3}})+|[0-9]+)"

    @property
    def _marks(self) -> str:
        return _SPACES if self.thousands == " " else self.thousands or ""

    @cached_property
    def _missing_array(self) -> pa.Array:
        return pa.array(self.missing, pa.string())

    def is_missing(self, texts: pa.Array) -> pa.Array:
        """Say which texts stand for a missing number or date."""
        return pc.is_in(texts, self._missing_array)

    def plain(self, texts: pa.Array) -> pa.Array:
        """Write numbers as Python does."""
        for old, new in [*((mark, "") for mark in self._marks), (self.decimal, "."), ("−", "-")]:
            if old != new and old.encode() in _bytes_of(texts):
                texts = pc.replace_substring(texts, old, new)
        return pc.ascii_ltrim(texts, "+") if b"+" in _bytes_of(texts) else texts

    def values(self, texts: pa.Array, dtype: np.dtype) -> np.ndarray:
        """Convert texts. One that does not fit is a `ValueError` or an `ArithmeticError`."""
        if dtype == STRING:
            return self._texts(texts)
        if dtype.kind == "M":
            return exactly(np.array(list(map(self._date, texts.tolist())), "M8[us]"), dtype)
        if dtype.kind == "b":
            words = pc.ascii_lower(texts).tolist()
            if not _BOOLEANS.keys() >= set(words):
                raise ValueError("not a boolean")
            return np.array([_BOOLEANS[word] for word in words], bool)
        if (missing := self.is_missing(texts)).true_count:
            if dtype.kind != "f":
                raise ValueError("a missing integer")
            texts = pc.if_else(missing, None, texts)
        # Arrow accepts more than we do, such as 0x1F, but not among these characters.
        is_plain = not _bytes_of(texts).translate(None, f"0123456789-{self.decimal}".encode())
        pattern = self.number if dtype.kind == "f" else self.integer
        if not is_plain and _matches(texts, pattern).false_count:
            raise ValueError("not a number")
        wide = pa.float64() if dtype.kind == "f" else pa.from_numpy_dtype(dtype)
        with np.errstate(over="raise"):
            return self.plain(texts).cast(wide).to_numpy(zero_copy_only=False).astype(dtype)

    def _texts(self, texts: pa.Array) -> np.ndarray:
        if self.na_values or pc.starts_with(texts, "'").true_count:
            kept = ["" if text in self.na_values else unguarded(text) for text in texts.tolist()]
            texts = pa.array(kept, pa.string())
        return texts.cast(pa.binary()).to_numpy(zero_copy_only=False)

    def _date(self, text: str) -> datetime | None:
        if text in self.missing or text == "NaT":
            return None
        form = self.date_format
        date = datetime.strptime(text, form) if form else datetime.fromisoformat(text)
        return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date

    def advice(self, text: str, dtype: np.dtype) -> str:
        """Say what to do about a value that does not fit in `dtype`."""
        if dtype.kind == "M":
            return (
                'Check the unit, and say how dates are written: date_format="%d/%m/%Y" reads '
                "31/12/2024. Without it they must look like 2024-12-31 or 2024-12-31 23:59:00."
            )
        if dtype.kind == "b":
            return "A boolean is true, false, yes, no, 1 or 0. Otherwise read the column as str."
        if text in self.missing:
            return "Only a float can be NaN: give the column a float dtype."
        return "Check dtype and, for a CSV file, na_values, decimal and thousands."


def _matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def _bytes_of(texts: pa.Array) -> bytes:
    """Give at least the bytes of all the texts. One search there is quicker than one in each."""
    return bytes(texts.buffers()[-1] or b"")


def exactly(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Change the dtype, or raise `ValueError` if that would change a value. Floats may round."""
    with np.errstate(over="raise", invalid="raise"):
        result = values.astype(dtype)
    if dtype.kind == "f":
        return result
    changed = (result != values) | (result.astype(values.dtype) != values)
    if np.any(changed & (values == values)):  # NaT never equals itself
        raise ValueError("a value would change")
    return result


def those_that_fit(
    convert: Callable[[pa.Array], np.ndarray], column: pa.Array, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """Convert a column, and say which values fit. Halving finds the few that do not."""
    try:
        return convert(column), np.ones(len(column), bool)
    except (ValueError, ArithmeticError):
        if len(column) == 1:
            return np.zeros(1, dtype), np.zeros(1, bool)
    half = len(column) // 2
    halves = [those_that_fit(convert, part, dtype) for part in (column[:half], column[half:])]
    values, fits = map(np.concatenate, zip(*halves, strict=True))
    return values, fits


def text_values(
    column: pa.DictionaryArray, spec: TensorSpec, notation: Notation
) -> tuple[np.ndarray, np.ndarray]:
    """Convert each different text once. Give the value of each row, and whether it fits."""
    dtype = spec.dtype
    if not isinstance(column, pa.DictionaryArray):  # Arrow has converted it already
        if column.null_count and dtype.kind != "f":
            return column.fill_null(0).to_numpy(), column.is_valid().to_numpy(zero_copy_only=False)
        values = column.to_numpy(zero_copy_only=False).astype(dtype, copy=False)
        return values, np.ones(len(values), bool)
    values, fits = those_that_fit(lambda t: notation.values(t, dtype), column.dictionary, dtype)
    rows = column.indices.to_numpy()
    return values.take(rows), np.ones(len(rows), bool) if fits.all() else fits.take(rows)


@dataclass
class Survey:
    """What one column of text holds, gathered a piece at a time in a fixed amount of memory.

    >>> survey = Survey("age", Notation())
    >>> survey.add(pa.array(["36", "51"]).dictionary_encode(), str)
    >>> survey.dtype()
    dtype('int64')
    >>> survey.add(pa.array([""]).dictionary_encode(), str)
    >>> survey.dtype()
    dtype('float64')
    """

    name: str
    notation: Notation
    counts: Counter[str] = field(default_factory=Counter)  # of each kind of value
    first: dict[str, tuple[str, str]] = field(default_factory=dict)  # a kind's first place and text
    words: set[str] = field(default_factory=set)
    is_complete: bool = False  # it has seen all rows of all files

    def add(self, column: pa.DictionaryArray, place: Callable[[int], str]) -> None:
        """Take in some more values. `place` says where a row is."""
        if not isinstance(column, pa.DictionaryArray):  # numbers of the `number_type`
            kind = "decimal" if self.counts["decimal"] else "integer"
            self.counts += {kind: len(column) - column.null_count, "missing": column.null_count}
            return
        texts, rows = column.dictionary, column.indices.to_numpy()
        counts = np.bincount(rows, minlength=len(texts))
        for kind, found in self._kinds(texts):
            self.counts[kind] += int(counts[found].sum())
            if kind not in self.first:  # the texts are in the order of their first rows
                self.first[kind] = place(int(np.argmax(rows == found[0]))), texts[found[0]].as_py()
            if kind == "word" and len(self.words) <= _MANY_WORDS:
                self.words.update(texts.take(found).tolist())

    def number_type(self) -> pa.DataType | None:
        """Give Arrow's type for the column, if so far it holds only numbers that Arrow reads."""
        kinds = set(self.counts) - {"missing", "point or group"}
        notation = self.notation
        if notation.decimal != "." or notation.thousands or notation.na_values:
            return None
        if "decimal" in kinds and kinds <= {"decimal", "integer"}:
            return pa.float64()
        return pa.int64() if kinds == {"integer"} else None

    def _kinds(self, texts: pa.Array) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each kind of text, and its positions. The first test that passes decides."""
        notation, left = self.notation, np.arange(len(texts))
        number, mark = notation.number, re.escape(notation.decimal)
        word = "word", lambda rest: pc.invert(_matches(rest, f"{number}|{_FORMATTED_NUMBER}"))
        tests: list[tuple[str, Callable[[pa.Array], pa.Array]]] = [  # the usual kinds are first
            ("missing", notation.is_missing),
            *([word] if self.words else []),
            ("integer", lambda rest: _matches(rest, r"-?(?:[1-9]\d{0,14}|0)")),
            ("point or group", lambda rest: _matches(rest, rf"[+-]?[1-9]\d{{0,2}}{mark}\d{{3}}")),
            ("decimal", lambda rest: _matches(rest, rf"-?\d+{mark}\d+")),
            word,
            ("formatted", lambda rest: pc.invert(_matches(rest, number))),
            ("other integer", lambda rest: _matches(rest, notation.integer)),
            ("decimal", pc.is_valid),
        ]
        for kind, test in tests:
            if (passed := test(texts)).true_count:
                mask = passed.to_numpy(zero_copy_only=False)
                yield (
                    self._widest(texts.filter(passed)) if kind == "other integer" else kind,
                    left[mask],
                )
                if passed.false_count == 0:
                    return
                texts, left = texts.filter(pc.invert(passed)), left[~mask]

    def _widest(self, integers: pa.Array) -> str:
        """Say what it takes to keep integers that are long, or have a sign, zeros or separators."""
        if _matches(integers, "0[0-9]+").true_count:
            return "code"
        try:
            numbers = self.notation.plain(integers).cast(pa.int64())
        except ValueError:
            return "code"
        return "exact integer" if fits_a_float(numbers) else "long integer"

    def dtype(self) -> np.dtype:
        """Give the dtype that keeps every value as it is: int64, float64 or text."""
        kinds = set(self.counts)
        if "code" in kinds or self._is_mostly_words():
            return STRING
        if "formatted" in kinds:
            raise self.error("formatted", _notation_advice(self.first["formatted"][1]))
        if "word" in kinds:
            word = shown(self.first["word"][1])
            raise self.error(
                "word",
                "is not a number, but other values in the column are. If it marks a missing "
                f"value, pass na_values=[{word}]. Skip a title with skiprows, and remove a row "
                "of units or totals.",
            )
        if kinds and kinds <= {"integer", "exact integer", "long integer"}:
            return np.dtype(np.int64)
        return STRING if "long integer" in kinds else np.dtype(np.float64)

    def error(self, kind: str, problem: str) -> InvalidArgumentError:
        """Make an error about the first value of some kind."""
        place, text = self.first[kind]
        return InvalidArgumentError(
            f"{place}, column {shown(self.name)}: {shown(text)} {problem} "
            f"To keep the column as text, pass dtype={{{shown(self.name, 200)}: str}}."
        )

    def _is_mostly_words(self) -> bool:
        words = self.counts["word"]
        numbers = self.counts.total() - words - self.counts["missing"]
        if len(self.words) > _MANY_WORDS:  # ticket numbers, say, some of which have letters
            return 10 * words > numbers
        # One word among numbers stands for "unknown", however often it comes.
        return words > numbers and (len(self.words) > 1 or not numbers)


def fits_a_float(integers: pa.Array) -> bool:
    """Say whether float64 holds all these integers exactly."""
    return all(abs(end or 0) <= 2**53 for end in pc.min_max(integers).as_py().values())


def _notation_advice(text: str) -> str:
    """List the ways to read a number that is written with other marks."""
    options = []
    for marks in _OTHER_NOTATIONS:
        notation = Notation(marks.get("decimal", "."), marks.get("thousands"))
        has_mark = marks.get("thousands", "") in re.sub(r"\s", " ", text)
        if has_mark and re.fullmatch(notation.number, text):
            arguments = ", ".join(f"{name}={shown(mark)}" for name, mark in marks.items())
            options.append(f"{arguments} reads it as {notation.plain(pa.array([text]))[0]}")
    if not options:
        return "is not a plain number. Check decimal and thousands, or remove its unit in a map."
    return f"has a decimal comma or a thousands separator. Say which: {'; '.join(options)}."
