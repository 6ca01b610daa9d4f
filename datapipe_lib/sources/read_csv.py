"""`read_csv`: the CSV files that people really have, as a dataset with one dict for each row."""

import codecs
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.dataset import Dataset, Run
from datapipe_lib.elements import STRING, TensorSpec, as_dtype
from datapipe_lib.errors import NotFoundError
from datapipe_lib.formats.csv.columns import FLOAT64
from datapipe_lib.formats.files import glob, path_list
from datapipe_lib.formats.table.columns import TableColumns
from datapipe_lib.formats.table.header import Table, table_in
from datapipe_lib.formats.table.numbers import Notation
from datapipe_lib.formats.table.rows import TableFile
from datapipe_lib.formats.table.survey import Survey
from datapipe_lib.sources.files import file_stage

_WHERE = "read_csv"


def read_csv(
    paths: Any,
    columns: Any = None,
    *,
    dtype: Any = None,
    na_values: Any = (),
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
    skiprows: int | None = None,
    names: Any = None,
) -> Dataset:
    """Stream the rows of one or more CSV files as dicts, matching the columns by name.

    >>> dp.io.write_file("pets.csv", "Name; Age; Chip\\nRex; 4; 007\\nTom; ; 012\\n")
    >>> next(iter(dp.read_csv("pets.csv").batch(2)))
    {'Name': array([b'Rex', b'Tom'], dtype=object), 'Age': array([ 4., nan]),
     'Chip': array([b'007', b'012'], dtype=object)}
    >>> list(dp.read_csv("pets.csv", columns=["chip"], dtype={"chip": int}))
    [{'chip': np.int64(7)}, {'chip': np.int64(12)}]

    The call reads the files through once, so that each column gets one dtype that suits all its
    values: int64, float64 with NaN for a gap, or text. A `dtype` for every column saves that pass.
    Where a guess could be wrong it raises, and names the argument that settles the matter.

    `paths` is a name, a pattern or a list of them. `columns` selects, whatever the letter case.
    `na_values` lists words that mean a gap. `skiprows` is the number of lines above the header,
    and `names` stands in for a missing header. `sep` is found by itself if it is , ; | or a tab.
    """
    notation = _notation(decimal, thousands, na_values)
    tables = _tables(paths, sep, encoding, skiprows, names)
    keys = _shared_names(tables) if columns is None else _texts("columns", columns)
    sources = {table.file.path: TableColumns(table, keys, notation) for table in tables}
    given = _given_dtypes(dtype, keys, tables[0])
    surveys = {key: Survey(key, notation) for key in keys if key not in given}
    if surveys:
        for source in sources.values():
            source.survey(surveys)
    dtypes = [given[key] if key in given else surveys[key].dtype() for key in keys]
    if decimal is None and thousands is None and tables[0].file.sep == ";":
        _refuse_doubtful_points(list(surveys.values()))

    def read(path: str, run: Run) -> Iterator[dict[str, Any]]:
        return sources[path].rows(dtypes, run.fail)

    spec = {key: TensorSpec((), each) for key, each in zip(keys, dtypes, strict=True)}
    arguments = {
        "columns": None if columns is None else keys,
        "na_values": sorted(notation.na_values) or None,
    }
    return Dataset(file_stage(_WHERE, [table.file.path for table in tables], read, spec, arguments))


def _tables(paths: Any, sep: str | None, encoding: str, skiprows: Any, names: Any) -> list[Table]:
    codecs.lookup(encoding)
    skip = integer(_WHERE, "skiprows", skiprows or 0, minimum=0)
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"{_WHERE}: sep must be one character, but it is {sep!r:.60}.")
    given = None if names is None else _texts("names", names)
    files = [TableFile(path, sep, encoding, skip) for path in _matching(paths)]
    return [
        table_in(replace(file, sep=file.separator()), given, trusted=skiprows is not None)
        for file in files
    ]


def _matching(patterns: Any) -> list[str]:
    paths = []
    for pattern in path_list(patterns, _WHERE):
        if not (matches := glob(pattern)):
            raise NotFoundError(
                f"{_WHERE}: no file matches {pattern}. "
                "Check the spelling, and the folder that you are in (os.getcwd())."
            )
        paths += matches
    if not paths:
        raise ValueError(f"{_WHERE}: the list of paths is empty.")
    return paths


def _shared_names(tables: list[Table]) -> list[str]:
    """The first file's names. A column that only a later file has must not vanish unnoticed."""
    first, *others = tables
    for table in others:
        if len(table.names) > len(first.names):
            for name in table.names:
                table.place_of(name)
                first.place_of(name)
    return list(first.names)


def _texts(argument: str, value: Any) -> list[str]:
    texts = [value] if isinstance(value, str) or not np.iterable(value) else list(value)
    if (
        not texts
        or not all(isinstance(each, str) for each in texts)
        or len(set(texts)) < len(texts)
    ):
        raise ValueError(
            f"{_WHERE}: {argument} must be a list of different names, but it is {value!r:.100}."
        )
    return texts


def _notation(decimal: str | None, thousands: str | None, na_values: Any) -> Notation:
    one_of(_WHERE, "decimal", decimal, [None, ".", ","])
    one_of(_WHERE, "thousands", thousands, [None, *(mark for mark in ",. '’_" if mark != decimal)])
    if isinstance(na_values, Mapping):
        raise TypeError(f"{_WHERE}: na_values is one list for all columns, not a dict.")
    is_one = isinstance(na_values, str) or not np.iterable(na_values)
    words = frozenset(str(each).strip() for each in ([na_values] if is_one else na_values))
    return Notation(decimal or ("," if thousands == "." else "."), thousands, words)


def _given_dtypes(dtype: Any, keys: list[str], table: Table) -> dict[str, np.dtype]:
    if dtype is None:
        return {}
    if not isinstance(dtype, Mapping):
        return dict.fromkeys(keys, _dtype(dtype))
    by_place = {table.place_of(str(name)): _dtype(kind) for name, kind in dtype.items()}
    return {key: by_place[place] for key in keys if (place := table.place_of(key)) in by_place}


def _dtype(kind: Any) -> np.dtype:
    dtype = FLOAT64 if kind is float else as_dtype(kind)
    if dtype != STRING and dtype.kind not in "iuf":
        raise TypeError(f"{_WHERE}: a dtype must be an integer, a float or str, not {dtype}.")
    return dtype


def _refuse_doubtful_points(surveys: list[Survey]) -> None:
    """Where semicolons separate the fields, 1.234 usually means 1234."""
    numeric = [survey for survey in surveys if survey.dtype() != STRING]
    if not any(survey.counts["decimal"] for survey in numeric):
        for survey in numeric:
            if survey.counts["point or group"]:
                raise survey.error(
                    "point or group",
                    'may have a decimal point or a thousands separator. Say which: decimal="." '
                    'or thousands=".".',
                )
