"""`read_csv`, `read_parquet` and `read_jsonl`: tables as datasets with one dict for each row.

Each reader goes through its files at the call, to give every column one dtype. A pass over the
dataset then reads pieces of some thousand rows, converts them by column, and gives their rows.
"""

import codecs
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.dataset import Dataset, Run, effects, stage_of, threads
from datapipe_lib.dataset.run import Cleanup
from datapipe_lib.elements import STRING, TensorSpec, as_dtype, dtype_name
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.files import current_folder, matching_files
from datapipe_lib.formats.table import typed_files
from datapipe_lib.formats.table.columns import Names, Notation, Piece, Survey, text_values
from datapipe_lib.formats.table.csv_files import CsvFile
from datapipe_lib.sources.files import file_stage

Pieces: TypeAlias = Callable[[str], Generator[Piece]]  # reads the wanted columns of one file

_CSV_THREADS = min(threads.AUTOTUNE_THREADS, 4)  # each holds a block of the file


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
    date_format: str | None = None,
    use_quote_delim: bool | None = None,
) -> Dataset:
    """Stream the rows of one or more CSV files as dicts, matching the columns by name.

    >>> dp.io.write_file("pets.csv", "Name; Age; Chip\\nRex; 4; 007\\nTom; ; 012\\n")
    >>> next(iter(dp.read_csv("pets.csv").batch(2)))
    {'Name': array([b'Rex', b'Tom'], dtype=object), 'Age': array([ 4., nan]),
     'Chip': array([b'007', b'012'], dtype=object)}
    >>> list(dp.read_csv("pets.csv", columns=["chip"], dtype={"chip": int}))
    [{'chip': np.int64(7)}, {'chip': np.int64(12)}]

    The call reads the files through once, so that each column gets one dtype that suits all its
    values: int64, float64 with NaN for a missing value, or text. A `dtype` for every column saves
    that pass. Where a guess could be wrong it raises, and names the argument that is needed.

    `paths` is a name, a pattern or a list of them. `columns` selects, whatever the letter case.
    `na_values` lists words for a missing value. `skiprows` is the number of lines above the header,
    and `names` stands in for a missing header. `sep` is found by itself if it is , ; | or a tab.
    For booleans and dates, give the `dtype` bool or "datetime64[s]", and perhaps a `date_format`.
    """
    where = "read_csv"
    codecs.lookup(encoding)
    notation = replace(_notation(decimal, thousands, na_values), date_format=date_format)
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"{where}: sep must be one character, but it is {sep!r:.60}.")
    skip = None if skiprows is None else integer(where, "skiprows", skiprows, minimum=0)
    given_names = () if names is None else tuple(_texts(where, "names", names))
    files = [
        CsvFile(path, sep or "", encoding, skip, use_quote_delim, given_names).inspected()
        for path in matching_files(paths, where)
    ]
    headers = [Names(file.names, file.path) for file in files]
    keys = _keys(where, columns, headers)
    found, given = [file.path for file in files], _given_dtypes(where, dtype, keys, headers[0])
    surveys = {key: Survey(key, notation) for key in keys if key not in given}
    folder = current_folder()
    layouts = {
        Path(folder, file.path): (file, list(map(header.place_of, keys)))
        for file, header in zip(files, headers, strict=True)
    }

    def pieces(path: str) -> Generator[Piece]:
        file, places = layouts[Path(folder, path)]
        by_place = {
            place: surveys[key] for key, place in zip(keys, places, strict=True) if key in surveys
        }
        with closing(replace(file, path=path).pieces(by_place, _map_ahead)) as whole:
            for piece in whole:
                yield piece._replace(columns=[piece.columns[place] for place in places])

    for piece in (piece for path in found if surveys for piece in pieces(path)):
        for key, column in zip(keys, piece.columns, strict=True):
            if key in surveys:
                surveys[key].add(column, piece.place)
    for survey in surveys.values():
        survey.is_complete = True
    spec = {
        key: TensorSpec((), given[key] if key in given else surveys[key].dtype()) for key in keys
    }
    if decimal is None and thousands is None and files[0].sep == ";":
        _refuse_doubtful_points(list(surveys.values()))
    arguments = {
        "columns": None if columns is None else keys,
        "na_values": sorted(notation.na_values) or None,
    }
    arguments |= _chosen(
        given,
        encoding,
        sep=sep,
        decimal=decimal,
        thousands=thousands,
        skiprows=skip,
        names=list(given_names) or None,
        date_format=date_format,
        use_quote_delim=use_quote_delim,
    )
    return _rows(where, found, pieces, text_values, notation, spec, arguments)


def read_parquet(paths: Any, columns: Any = None, *, dtype: Any = None) -> Dataset:
    """Stream the rows of one or more Parquet files as dicts. Only the `columns` are read.

    >>> import pandas as pd
    >>> pd.DataFrame({"name": ["Rex", None], "tags": [[1, 2], [3]]}).to_parquet("pets.parquet")
    >>> list(dp.read_parquet("pets.parquet"))
    [{'name': b'Rex', 'tags': array([1, 2])}, {'name': b'', 'tags': array([3])}]

    - Numbers and booleans keep their dtype. A missing value is NaN, which makes them float64, or
      text if float64 would round an integer. Decimals are float64.
    - Text, bytes, categories of text and times of day are `bytes`. A missing value is `b""`.
    - Dates and timestamps are `datetime64`, and durations `timedelta64`. A missing value is NaT.
    - A list is a vector, which is empty if it is missing. `batch` gives a `RaggedTensor`.
    - A struct `a` gives the keys `a.field`.
    - Maps and lists of structs cannot be read: leave them out with `columns`.
    """
    where = "read_parquet"
    found = matching_files(paths, where)
    headers = list(map(typed_files.parquet_names, found))
    keys = _keys(where, columns, headers)
    given = _given_dtypes(where, dtype, keys, headers[0])
    pieces = partial(typed_files.parquet_pieces, keys=keys)
    arguments = {"columns": None if columns is None else keys, **_chosen(given)}
    spec = _surveyed(found, pieces, keys, given)
    return _rows(where, found, pieces, typed_files.typed_values, Notation(), spec, arguments)


def read_jsonl(
    paths: Any,
    columns: Any = None,
    *,
    dtype: Any = None,
    encoding: str = "utf-8",
    date_format: str | None = None,
) -> Dataset:
    """Stream JSON Lines files, which have one JSON object in each line, as dicts.

    >>> dp.io.write_file("pets.jsonl", '{"name": "Rex", "age": 4}\\n{"name": "Tom"}\\n')
    >>> list(dp.read_jsonl("pets.jsonl"))
    [{'name': b'Rex', 'age': np.float64(4.0)}, {'name': b'Tom', 'age': np.float64(nan)}]

    `null`, `NaN` and a name that a line lacks are missing values. Numbers are int64 or float64,
    and a column that mixes them with text needs a `dtype`. Lists and nested objects are read as in
    `read_parquet`, and dates and compressed files as in `read_csv`.
    """
    where = "read_jsonl"
    codecs.lookup(encoding)
    found = matching_files(paths, where)
    header = typed_files.jsonl_names(found, encoding)
    keys = _keys(where, columns, [header])
    given = _given_dtypes(where, dtype, keys, header)
    names = {key: header.all[header.place_of(key)] for key in keys}
    dtypes = {names[key]: each for key, each in given.items()}
    pieces = partial(
        typed_files.jsonl_pieces, names=list(names.values()), encoding=encoding, dtypes=dtypes
    )
    arguments = {"columns": None if columns is None else keys}
    arguments |= _chosen(given, encoding, date_format=date_format)
    spec, notation = _surveyed(found, pieces, keys, given), Notation(date_format=date_format)
    return _rows(where, found, pieces, typed_files.typed_values, notation, spec, arguments)


def column_types(rows: Dataset) -> dict[str, str]:
    """Give the dtype of each column by name. Save it as JSON, and pass it as `dtype` when serving.

    >>> dp.io.write_file("train.csv", "zip,country,label\\n01067,DE,1\\n")
    >>> dp.io.write_file("new.csv", "zip,country\\n80331,NA\\n")
    >>> types = dp.column_types(dp.read_csv("train.csv"))
    >>> types
    {'zip': 'string', 'country': 'string', 'label': 'int64'}
    >>> list(dp.read_csv("new.csv", dtype=types))
    [{'zip': b'80331', 'country': b'NA'}]
    """
    spec = stage_of(rows, "column_types").spec
    if not isinstance(spec, dict) or not all(isinstance(s, TensorSpec) for s in spec.values()):
        raise TypeError(
            f"column_types: expected a dataset of dicts with known dtypes, but its element_spec is "
            f"{spec!r:.60}. Pass the dataset that the reader gave, before any map."
        )
    return {name: dtype_name(each.dtype) for name, each in spec.items()}


def _rows(
    where: str,
    paths: list[str],
    pieces: Pieces,
    convert: Callable[[Any, TensorSpec, Notation], tuple[Any, np.ndarray]],
    notation: Notation,
    spec: dict[str, TensorSpec],
    arguments: Mapping[str, Any],
) -> Dataset:
    """Build the dataset. `convert` gives the values of a column, and which of them fit."""

    def read_blocks(path: str, run: Run) -> Generator[dict[str, Any]]:
        with closing(pieces(path)) as of_file:
            for piece in of_file:
                pairs = zip(piece.columns, spec.values(), strict=True)
                values, fits = zip(*(convert(*pair, notation) for pair in pairs), strict=True)
                start, count = 0, len(piece.numbers)
                for row in [*np.flatnonzero(~np.all(fits, axis=0)).tolist(), count]:
                    if start < row:
                        yield {key: each[start:row] for key, each in zip(spec, values, strict=True)}
                    if row < count:
                        run.fail(misfit(piece, row, [each[row] for each in fits].index(False)))
                    start = row + 1

    def misfit(piece: Piece, row: int, place: int) -> InvalidArgumentError:
        key, value = list(spec)[place], piece.columns[place][row].as_py()
        text, dtype = "null" if value is None else str(value), spec[key].dtype
        return InvalidArgumentError(
            f"{piece.place(row)}, column {shown(key)}: {shown(text)} does not fit in {dtype}. "
            + notation.advice(text, dtype)
        )

    def read_rows(path: str, run: Run) -> Iterator[dict[str, Any]]:
        with closing(read_blocks(path, run)) as blocks:
            for block in blocks:
                yield from map(dict, map(partial(zip, block), zip(*block.values(), strict=True)))

    has_lists = any(each.shape for each in spec.values())
    in_blocks = None if has_lists else file_stage(where, paths, read_blocks, spec, arguments)
    effect = effects.ReadFiles(paths=paths, in_blocks=in_blocks)
    return Dataset(file_stage(where, paths, read_rows, spec, arguments, effect=effect))


def _map_ahead(function: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
    """Like `map`, but the next calls run on threads, which end with this generator."""
    cleanup = Cleanup()
    pool = cleanup.new_pool(_CSV_THREADS, "datapipe-read_csv")

    def on_thread(task: Callable[[Any], Any], item: Any) -> Future[Any]:
        try:
            return pool.submit(task, item)
        except RuntimeError:  # a pool refuses work once the program's main thread has ended
            done: Future[Any] = Future()
            done.set_result(task(item))
            return done

    try:
        yield from threads.parallel_map(function, items, _CSV_THREADS, on_thread)
    finally:
        cleanup.close(items)


def _surveyed(
    paths: list[str], pieces: Pieces, keys: list[str], given: dict[str, np.dtype]
) -> dict[str, TensorSpec]:
    surveys = [typed_files.TypeSurvey(key, given.get(key)) for key in keys]
    for path in paths:
        with closing(pieces(path)) as of_file:
            for piece in of_file:
                for survey, column in zip(surveys, piece.columns, strict=True):
                    survey.add(column, path)
    return {survey.name: survey.spec() for survey in surveys}


def _chosen(dtypes: dict[str, np.dtype], encoding: str = "utf-8", **options: Any) -> dict[str, Any]:
    """List the options that were given. They show in the stage, and so in its fingerprint."""
    options["dtype"] = {key: dtype_name(dtype) for key, dtype in dtypes.items()} or None
    options["encoding"] = None if encoding == "utf-8" else encoding
    return {name: value for name, value in options.items() if value is not None}


def _keys(where: str, columns: Any, headers: Sequence[Names]) -> list[str]:
    """The chosen names, or the first file's. A column that only a later file has is an error."""
    if columns is not None:
        return _texts(where, "columns", columns)
    first, *others = headers
    for header in others:
        if len(header.all) > len(first.all):
            for name in header.all:
                header.place_of(name)
                first.place_of(name)
    return first.all


def _texts(where: str, argument: str, value: Any) -> list[str]:
    texts = [value] if isinstance(value, str) or not np.iterable(value) else list(value)
    if not texts or not all(isinstance(t, str) for t in texts) or len(set(texts)) < len(texts):
        raise ValueError(
            f"{where}: {argument} must be a list of different names, but it is {value!r:.100}."
        )
    return texts


def _notation(decimal: str | None, thousands: str | None, na_values: Any) -> Notation:
    where = "read_csv"
    one_of(where, "decimal", decimal, [None, ".", ","])
    one_of(where, "thousands", thousands, [None, *(mark for mark in ",. '’_" if mark != decimal)])
    if isinstance(na_values, Mapping):
        raise TypeError(f"{where}: na_values is one list for all columns, not a dict.")
    is_one = isinstance(na_values, str) or not np.iterable(na_values)
    words = frozenset(str(each).strip() for each in ([na_values] if is_one else na_values))
    return Notation(decimal or ("," if thousands == "." else "."), thousands, words)


def _given_dtypes(where: str, dtype: Any, keys: list[str], header: Names) -> dict[str, np.dtype]:
    if dtype is None:
        return {}
    if not isinstance(dtype, Mapping):
        return dict.fromkeys(keys, _dtype(where, dtype))
    named = {str(name): _dtype(where, kind) for name, kind in dtype.items()}
    by_place = {header.place_of(name): kind for name, kind in named.items() if name in header}
    given = {key: by_place[place] for key in keys if (place := header.place_of(key)) in by_place}
    # When serving, the file lacks the label. But if a dtype is guessed, a name may be misspelled.
    if len(given) < len(keys) and (absent := [name for name in named if name not in header]):
        raise InvalidArgumentError(
            f"{where}: {header.path} has no column {shown(absent[0])}, and dtype has nothing for "
            f"its columns {[key for key in keys if key not in given]!r:.300}. Correct the "
            "spelling, give those columns a dtype, or leave them out with columns=[...]."
        )
    return given


def _dtype(where: str, kind: Any) -> np.dtype:
    if isinstance(kind, TensorSpec):
        kind = kind.dtype
    dtype = np.dtype(np.float64) if kind is float else as_dtype(kind)
    if dtype.kind not in "OiufbMm":
        raise TypeError(
            f"{where}: a dtype must be an integer, a float, bool, datetime64 or str, not {dtype}."
        )
    return np.dtype("datetime64[us]") if dtype == np.dtype("datetime64") else dtype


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
