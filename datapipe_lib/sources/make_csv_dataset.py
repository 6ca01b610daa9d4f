"""`make_csv_dataset`: from CSV files to shuffled batches of named columns, in one call."""

import math
import operator
import re
import warnings
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from datapipe_lib._helpers.arguments import optional_integer
from datapipe_lib.dataset import AUTOTUNE, Dataset, Run, effects
from datapipe_lib.elements import STRING, TensorSpec, to_bytes
from datapipe_lib.elements.dtypes import filler_for
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.csv.columns import (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    Column,
    delimiter_for,
    encoding_advice,
    layout_for,
)
from datapipe_lib.formats.csv.fields import (
    MARK_ADVICE,
    FieldError,
    read_records,
    shown,
    split_fields,
)
from datapipe_lib.formats.files import glob, path_list
from datapipe_lib.sources.csv_dataset import describe, header_names, read_rows
from datapipe_lib.sources.files import file_stage

_WHERE = "make_csv_dataset"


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


def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Any = None,
    column_defaults: Any = None,
    label_name: str | None = None,
    select_columns: Any = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10_000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Dataset:
    """Give batches as dicts of columns, or as `(features, label)` pairs with `label_name`.

    >>> dp.io.write_file("a.csv", "size,sold\\n2.5,1\\n,0\\n")
    >>> list(dp.make_csv_dataset("a.csv", 2, label_name="sold", num_epochs=1, shuffle=False))
    [({'size': array([2.5, 0. ], dtype=float32)}, array([1, 0], dtype=int32))]

    As in TensorFlow, it repeats for ever unless `num_epochs` is given. Without `column_defaults`
    it guesses the dtypes from the first rows and fills missing values with 0, unlike `read_csv`.
    """
    paths = glob(file_pattern)
    if not paths:
        raise InvalidArgumentError(f"{_WHERE}: no file matches {path_list(file_pattern, _WHERE)}.")
    compression = compression_name(compression_type, _WHERE)
    files = CsvFiles(
        paths, compression, delimiter_for(_WHERE, field_delim), use_quote_delim, header
    )
    all_names = _column_names(files, column_names, encoding)
    selected = None if select_columns is None else _places(select_columns, all_names)
    places = range(len(all_names)) if selected is None else selected
    names = [all_names[place] for place in places]
    if label_name is not None:
        _place_of(label_name, names, "label_name")
    if is_inferred := column_defaults is None:
        optional_integer(_WHERE, "num_rows_for_inference", num_rows_for_inference, minimum=0)
        missing = to_bytes(na_value)
        column_defaults = files.columns(len(all_names), places, missing, num_rows_for_inference)
    layout = layout_for(_WHERE, column_defaults, field_delim, use_quote_delim, na_value, selected)
    if len(layout.columns) != len(names):
        raise InvalidArgumentError(
            f"{_WHERE}: there are {len(layout.columns)} column_defaults for the {len(names)} "
            f"columns {names!r:.400}."
        )
    effect = effects.ReadCsv(
        compression=compression,
        skips_header=bool(header),
        layout=layout,
        names=names,
        guesses_defaults=is_inferred,
    )

    def labelled(row: Any) -> Any:
        features = dict(zip(names, row, strict=True))
        return features if label_name is None else (features, features.pop(label_name))

    def read(path: str, run: Run) -> Iterator[Any]:
        for row in read_rows(path, run, effect):
            yield labelled(row)

    arguments = describe(effect) | {"filenames": paths, "names": names, "inferred": is_inferred}
    spec = labelled(TensorSpec((), column.dtype) for column in layout.columns)
    order = (
        Dataset.from_tensor_slices(paths).shuffle(len(paths), shuffle_seed) if shuffle else paths
    )
    rows = Dataset(file_stage(_WHERE, order, read, spec, arguments, num_parallel_reads, effect))
    if ignore_errors:
        rows = rows.ignore_errors()
    if shuffle:
        rows = rows.shuffle(shuffle_buffer_size, shuffle_seed)
    if num_epochs is None:
        rows = Dataset(
            replace(rows.repeat().stage, effect=effects.Repeat(count=None, is_implicit=True))
        )
    elif num_epochs != 1:
        rows = rows.repeat(num_epochs)
    batches = rows.batch(batch_size, drop_remainder=num_epochs is None)
    depth = AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size
    return batches.prefetch(depth) if depth else batches


def _column_names(files: CsvFiles, given: Any, encoding: str) -> list[str]:
    if given is None and not files.header:
        raise InvalidArgumentError(f"{_WHERE}: with header=False, pass column_names.")
    names = files.names(encoding) if given is None else list(given)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidArgumentError(
            f"{_WHERE}: more than one column is called {repeated[0]!r:.60}. "
            "Pass column_names, with a different name for each. Is the first line a title?"
        )
    if given is None and len(names) == 1 and (other := re.search("[,;\t|]", names[0])):
        warnings.warn(
            f"{_WHERE}: {files.paths[0]} is read as one column, called {shown(names[0])}. "
            f"It looks as if it needs field_delim={shown(other[0])}.",
            stacklevel=3,
        )
    return names


def _places(select_columns: Any, names: list[str]) -> list[int]:
    places = [
        _place_of(each, names, "select_columns") if isinstance(each, str) else operator.index(each)
        for each in select_columns
    ]
    if len(set(places)) < len(places) or not all(0 <= place < len(names) for place in places):
        raise InvalidArgumentError(
            f"{_WHERE}: select_columns must name each column once, by name or by a number from 0 "
            f"to {len(names) - 1}, but it is {select_columns!r:.200}."
        )
    return sorted(places)


def _place_of(name: str, names: list[str], argument: str) -> int:
    if name in names:
        return names.index(name)
    advice = "Check the spelling and field_delim. dp.read_csv is less strict about a header."
    if f"\ufeff{name}" in names:
        advice = MARK_ADVICE
    raise InvalidArgumentError(
        f"{_WHERE}: {argument} has {name!r}, but the columns are {names!r:.400}. {advice}"
    )


_NARROW_TO_WIDE = [
    Column(each, filler_for(each)) for each in (INT32, INT64, FLOAT32, FLOAT64, STRING)
]


def _holds(column: Column, text: bytes) -> bool:
    if column.dtype.kind != "f":
        return column.accepts(text)
    # TensorFlow asks NumPy if it is below infinity, so "nan", "inf" and "0x1" make a column text.
    return column.accepts(text) and column.parse(text) < math.inf and b"x" not in text.lower()
