"""Work out the names and dtypes of CSV columns, as TensorFlow's `make_csv_dataset` does."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from datapipe_lib.elements import STRING
from datapipe_lib.elements.dtypes import filler_for
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.columns import FLOAT32, FLOAT64, INT32, INT64, Column
from datapipe_lib.formats.csv.fields import FieldError, read_records, split_fields
from datapipe_lib.formats.csv.layout import encoding_advice
from datapipe_lib.sources.csv_dataset import header_names

_NARROW_TO_WIDE = [
    Column(each, filler_for(each)) for each in (INT32, INT64, FLOAT32, FLOAT64, STRING)
]


@dataclass(frozen=True)
class CsvFiles:
    """Some CSV files, and how to cut them into fields.

    >>> dp.io.write_file("a.csv", "id,size\\n1,2.5\\n2,\\n")
    >>> files = CsvFiles(["a.csv"], "", b",", quotes=True, header=True)
    >>> files.names("utf-8"), files.columns(2, [0, 1], b"", row_count=100)
    (['id', 'size'], [0, 0.0])
    """

    paths: list[str]
    compression: str
    delimiter: bytes
    quotes: bool
    header: bool

    def names(self, encoding: str) -> list[str]:
        """Give the names in the header, which must be the same in every file."""
        first = self._names(self.paths[0], encoding)
        for path in self.paths[1:]:
            if (names := self._names(path, encoding)) != first:
                raise InvalidArgumentError(
                    f"{path} has the columns {names!r:.400}, but {self.paths[0]} has "
                    f"{first!r:.400}. The headers must be equal. "
                    "dp.read_csv matches columns by name."
                )
        return first

    def columns(
        self, width: int, places: Sequence[int], na_value: bytes, row_count: int | None
    ) -> list[Column]:
        """Give each column the narrowest dtype that holds it in the first rows."""
        ranks: dict[int, int] = {}
        with closing(self._rows(width)) as rows:
            for fields in islice(rows, row_count):
                for place in places:
                    if (text := fields[place]) not in (b"", na_value):
                        while not _holds(_NARROW_TO_WIDE[ranks.setdefault(place, 0)], text):
                            ranks[place] += 1
        return [_NARROW_TO_WIDE[ranks.get(place, -1)] for place in places]

    def _records(self, path: str) -> Generator[tuple[int, bytes]]:
        return read_records(path, self.compression, self.delimiter, self.quotes)

    def _names(self, path: str, encoding: str) -> list[str]:
        with closing(self._records(path)) as records:
            names = header_names(path, records, self.delimiter, self.quotes)
        try:
            return [name.decode(encoding) for name in names]
        except UnicodeDecodeError:
            advice = encoding_advice(names[0]) or 'Pass its encoding, such as encoding="cp1252".'
            raise InvalidArgumentError(f"{path}: the header is not {encoding}. {advice}") from None

    def _rows(self, width: int) -> Generator[list[bytes]]:
        for path in self.paths:
            with closing(self._records(path)) as records:
                for line, record in islice(records, int(self.header), None):
                    try:
                        yield self._fields(record, width)
                    except FieldError as error:
                        raise error.at(f"{path}, line {line}", encoding_advice(record)) from None

    def _fields(self, record: bytes, width: int) -> list[bytes]:
        fields = split_fields(record, self.delimiter, self.quotes)
        if len(fields) != width:
            raise FieldError(
                f"expected {width} fields, one for each column name, but found {len(fields)}.",
                advice="Check field_delim. For titles, empty lines and trailing delimiters, "
                "use dp.read_csv.",
            )
        return fields


def _holds(column: Column, text: bytes) -> bool:
    if column.dtype.kind != "f":
        return column.accepts(text)
    # TensorFlow asks NumPy if it is below infinity, so "nan", "inf" and "0x1" make a column text.
    return column.accepts(text) and column.parse(text) < math.inf and b"x" not in text.lower()
