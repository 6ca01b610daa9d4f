"""Go through the wanted columns of a CSV file: once to survey them, and then for their values."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.table.header import Table
from datapipe_lib.formats.table.numbers import Notation
from datapipe_lib.formats.table.survey import Survey

Piece: TypeAlias = tuple[Sequence[int], list[Sequence[str]]]  # some lines, and their columns
Fail: TypeAlias = Callable[[Exception], None]


class TableColumns:
    """The columns of a table that are called `keys`, read some rows at a time.

    >>> from datapipe_lib.formats.table.header import TableFile, table_in
    >>> dp.io.write_file("a.csv", "x,y\\n1,2\\n")
    >>> columns = TableColumns(table_in(TableFile("a.csv")), ["y"], Notation())
    >>> list(columns.rows([np.dtype("int8")], fail=print))
    [{'y': np.int8(2)}]
    """

    def __init__(self, table: Table, keys: list[str], notation: Notation) -> None:
        self.table, self.keys, self.notation = table, keys, notation
        self.places = [table.place_of(key) for key in keys]

    def survey(self, surveys: dict[str, Survey]) -> None:
        """Show each survey all the values of its column."""
        with closing(self._pieces()) as pieces:
            for lines, columns in pieces:
                for key, texts in zip(self.keys, columns, strict=True):
                    if key in surveys:
                        surveys[key].add(texts, lines, self.table.file.path)

    def rows(self, dtypes: list[np.dtype], fail: Fail) -> Iterator[dict[str, Any]]:
        """Yield a dict for each row. A row with a value that does not fit goes to `fail`."""
        with closing(self._pieces()) as pieces:
            for lines, columns in pieces:
                try:
                    values = list(map(self.notation.values, columns, dtypes))
                except (ValueError, ArithmeticError):
                    yield from self._one_by_one((lines, columns), dtypes, fail)
                else:
                    rows = zip(*values, strict=True)
                    yield from map(dict, map(partial(zip, self.keys), rows))

    def _pieces(self) -> Generator[Piece]:
        with closing(self.table.pieces()) as pieces:
            for lines, rows in pieces:
                columns = list(zip(*rows, strict=False))
                yield lines, [columns[place] for place in self.places]

    def _one_by_one(self, piece: Piece, dtypes: list[np.dtype], fail: Fail) -> Iterator[Any]:
        lines, columns = piece
        for line, texts in zip(lines, zip(*columns, strict=True), strict=True):
            cells = zip(self.keys, texts, dtypes, strict=True)
            try:
                row = {key: self._value(line, key, text, dtype) for key, text, dtype in cells}
            except InvalidArgumentError as error:
                fail(error)
            else:
                yield row

    def _value(self, line: int, key: str, text: str, dtype: np.dtype) -> Any:
        try:
            return self.notation.values([text], dtype)[0]
        except (ValueError, ArithmeticError):
            advice = "Check dtype, na_values, decimal and thousands."
            if text in self.notation.gaps:
                advice = "Only a float can be NaN: give the column a float dtype."
            raise InvalidArgumentError(
                f"{self.table.file.path}, line {line}, column {shown(key)}: "
                f"{shown(text)} does not fit in {dtype}. {advice}"
            ) from None
