"""Parquet and JSON Lines: tables whose values have types of their own, and may be lists."""

import io
import json
from bisect import bisect_left
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from datapipe_lib.elements import STRING, RaggedTensor, TensorSpec
from datapipe_lib.elements.specs import RaggedTensorSpec
from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.formats.files import open_file
from datapipe_lib.formats.table.columns import (
    Names,
    Notation,
    Piece,
    exactly,
    fits_a_float,
    text_values,
    those_that_fit,
)
from datapipe_lib.formats.table.text_files import open_text, refuse_other_format

_BLOCK_BYTES, _MOST_ROWS = 1 << 20, 1 << 14
_JSON_KINDS = {bool: "a boolean", int: "a number", float: "a number", str: "text", list: "a list"}
_JSON = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else float(word))


@contextmanager
def _open_parquet(path: str) -> Iterator[pyarrow.parquet.ParquetFile]:
    with open_file(path) as file:
        if file.read(4) != b"PAR1":
            refuse_other_format(path)
            raise InvalidArgumentError(
                f"{path} is not a Parquet file. For text, use dp.read_csv or dp.read_jsonl."
            )
        try:
            yield pyarrow.parquet.ParquetFile(
                file, buffer_size=_BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
            )
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DataLossError(
                f"{path}: the Parquet file is damaged or cut short ({error}). Get a fresh copy."
            ) from None


def _flat(table: pa.Table) -> pa.Table:
    """Make each field `b` of a struct `a` a column `a.b`."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def parquet_names(path: str) -> Names:
    """Give the names of a Parquet file's columns, without the row labels that pandas adds."""
    with _open_parquet(path) as file:
        names = _flat(pa.Table.from_batches([], file.schema_arrow)).column_names
    return Names([name for name in names if not name.startswith("__index_level_")], path)


def parquet_pieces(path: str, keys: Sequence[str]) -> Generator[Piece]:
    """Yield the columns called `keys`, some rows at a time. The other columns are not read.

    >>> pyarrow.parquet.write_table(pa.table({"x": [1, 2], "y": [3, 4]}), "a.parquet")
    >>> [piece.columns[0].tolist() for piece in parquet_pieces("a.parquet", ["Y"])]
    [[3, 4]]
    """
    names, row = parquet_names(path), 1
    wanted = [names.all[names.place_of(key)] for key in keys]
    with _open_parquet(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((g.total_byte_size // max(g.num_rows, 1) for g in groups), default=0)
        size = min(1 + 4 * _BLOCK_BYTES // max(row_bytes, 1), _MOST_ROWS)
        batches = file.iter_batches(size, columns=wanted, use_threads=False)
        if not file.metadata.num_rows:  # its columns still have types
            batches = [pa.RecordBatch.from_pylist([], file.schema_arrow)]
        for batch in batches:
            table = _flat(pa.table(batch))
            columns = [table[name].combine_chunks() for name in wanted]
            yield Piece(columns, range(row, row + len(table)), path, "row")
            row += len(table)


def _json_blocks(path: str, encoding: str) -> Generator[dict[int, dict[str, Any]]]:
    """Yield the objects of some lines at a time, by the number of the line."""
    with open_text(path, encoding) as text:
        for block in text.blocks(_BLOCK_BYTES):
            lines = zip(block.lines, io.StringIO(block.text), strict=True)
            yield {n: _json_object(line, path, n) for n, line in lines if not line.isspace()}


def _json_object(line: str, path: str, number: int) -> dict[str, Any]:
    # Arrow's own JSON reader turns text into dates and long integers into floats, unasked.
    try:
        if isinstance(row := _JSON.decode(line), dict):
            return dict(_flat_items(row)) if dict in map(type, row.values()) else row
        problem = "it has no names"
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", str(error))
    raise InvalidArgumentError(
        f"{path}, line {number}: {shown(line.strip())} is not a JSON object ({problem}). Each line "
        'must hold one, such as {"age": 7}. For one JSON list of rows use pandas.read_json, '
        "and for CSV dp.read_csv."
    )


def _flat_items(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _flat_items(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def jsonl_names(paths: Sequence[str], encoding: str) -> Names:
    """Give the names that appear in any line of the files."""
    is_filled: dict[str, bool] = {}
    for path in paths:
        for rows in _json_blocks(path, encoding):
            for row in rows.values():
                for name, value in row.items():
                    is_filled[name] = value is not None or is_filled.get(name, False)
    if not is_filled:
        raise InvalidArgumentError(f"{paths[0]} is empty, so it has no columns.")
    # A null in place of a nested object is not a column of its own.
    objects = {name[:i] for name in is_filled for i, each in enumerate(name) if each == "."}
    return Names([name for name in is_filled if is_filled[name] or name not in objects], paths[0])


def jsonl_pieces(
    path: str, names: Sequence[str], encoding: str, dtypes: Mapping[str, np.dtype]
) -> Generator[Piece]:
    """Yield the columns with these names, some rows at a time. What a line lacks is missing.

    A column that has one of the `dtypes` may mix text and numbers. It is then given as text.

    >>> dp.io.write_file("a.jsonl", '{"x": 1}\\n{"y": 2}\\n')
    >>> [piece.columns[0].tolist() for piece in jsonl_pieces("a.jsonl", ["y"], "utf-8", {})]
    [[None, 2]]
    """
    kinds: dict[str, str] = {}
    for rows in filter(None, _json_blocks(path, encoding)):
        piece = Piece([], list(rows), path)
        for name in names:
            values = [row.get(name) for row in rows.values()]
            if name not in dtypes:
                column = _json_column(values, name, kinds, piece)
            elif dtypes[name] == STRING or (column := _as_array(values)) is None:
                column = _json_column(list(map(_json_text, values)), name, {}, piece)
            piece.columns.append(column)
        yield piece


def _json_text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_json_text, value))
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def _json_column(values: list[Any], name: str, kinds: dict[str, str], piece: Piece) -> pa.Array:
    """`kinds` remembers what each column of the file has held so far."""

    def error(row: int, problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(
            f"{piece.place(row)}, column {shown(name)}: {values[row]!r:.60} {problem}. "
            f"To keep the column as text, pass dtype={{{shown(name, 200)}: str}}."
        )

    for row, value in enumerate(values):
        if value is not None and (kind := _JSON_KINDS[type(value)]) != kinds.setdefault(name, kind):
            raise error(row, f"is {kind}, but an earlier line has {kinds[name]}")
    if (column := _as_array(values)) is None:
        row = bisect_left(
            range(len(values)), True, key=lambda n: _as_array(values[: n + 1]) is None
        )
        raise error(row, "does not fit in one dtype with the other values")
    return column


def _as_array(values: list[Any]) -> pa.Array | None:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _numpy_dtype(kind: pa.DataType) -> np.dtype | None:
    """Give the dtype for a type of single values, if there is one."""
    types = pa.types
    if types.is_timestamp(kind) or types.is_duration(kind):
        return np.dtype(f"{'M' if types.is_timestamp(kind) else 'm'}8[{kind.unit}]")
    if types.is_date(kind):
        return np.dtype("datetime64[D]")
    if types.is_decimal(kind):
        return np.dtype(np.float64)
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return np.dtype(kind.to_pandas_dtype())
    is_text = any(word in str(kind) for word in ("string", "binary", "time"))
    return STRING if is_text and not types.is_nested(kind) else None


class TypeSurvey:
    """Finds the shape and the dtype that suit all the values of one column.

    >>> survey = TypeSurvey("sizes")
    >>> survey.add(pa.array([[1, 2], [None]]), "a.parquet")
    >>> survey.spec()
    RaggedRowSpec(shape=(None,), dtype=float64)
    """

    def __init__(self, name: str, given: np.dtype | None = None) -> None:
        self.name, self.given = name, given
        self.dtypes: set[np.dtype] = set()
        self.depth, self.has_missing, self.fits_a_float = 0, False, True
        self.value_depths: set[int] = set()

    def add(self, column: pa.Array, path: str) -> None:
        """Take in some more values."""
        where, depth, whole_type = f"{path}, column {shown(self.name)}", 0, column.type
        while _is_list(column.type):
            column, depth = column.flatten(), depth + 1
        column = _decoded(column)
        if depth > self.depth:  # what was missing so far was a list, and that is just empty
            self.depth, self.has_missing = depth, False
        self.has_missing |= depth == self.depth and column.null_count > 0
        if not pa.types.is_null(column.type):
            if (dtype := _numpy_dtype(column.type)) is None:
                raise InvalidArgumentError(
                    f"{where}: an element cannot hold {whole_type!s:.100}. "
                    "Leave it out with columns=[...]."
                )
            self.dtypes.add(dtype)
            self.value_depths.add(depth)
            self.fits_a_float &= dtype.kind not in "iu" or fits_a_float(column)
        kinds = {"f" if each.kind in "iu" else each.kind for each in self.dtypes}
        if self.value_depths - {self.depth} or (len(kinds) > 1 and self.given is None):
            raise InvalidArgumentError(
                f"{where}: it holds {whole_type}, unlike the rows or files before. "
                "Give it a dtype, or leave it out with columns=[...]."
            )

    def spec(self) -> TensorSpec:
        """Give the spec of the column's value in one row."""
        dtype = self._dtype() if self.given is None else self.given
        if not self.depth:
            return TensorSpec((), dtype)
        return RaggedTensorSpec([None] * (self.depth + 1), dtype).unbatched()

    def _dtype(self) -> np.dtype:
        dtype = np.result_type(*self.dtypes or [np.float64])
        if self.has_missing and dtype.kind in "biu":
            dtype = np.dtype(np.float64)
        return STRING if dtype.kind == "f" and not self.fits_a_float else dtype


def typed_values(column: pa.Array, spec: TensorSpec, notation: Notation) -> tuple[Any, np.ndarray]:
    """Convert a column to an array, or lists to a `RaggedTensor`. Also say which rows fit."""
    if spec.shape:
        if pa.types.is_null(column.type):
            column = pa.nulls(len(column), pa.list_(pa.null()))
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        values, fits = typed_values(column.flatten(), spec.unbatched(), notation)
        rows_that_fail = np.repeat(np.arange(len(column)), lengths)[~fits]
        fits = np.bincount(rows_that_fail, minlength=len(column)) == 0
        return RaggedTensor.from_row_lengths(values, lengths), fits
    column, dtype = _decoded(column), spec.dtype
    own = _numpy_dtype(column.type)
    if dtype == STRING:
        if "binary" not in str(column.type):
            column = column.cast(pa.large_string())
        texts = column.cast(pa.large_binary()).fill_null(b"").to_numpy(zero_copy_only=False)
        return texts, np.ones(len(column), bool)
    if own is None or own == STRING:
        texts = column.cast(pa.string()).fill_null("").dictionary_encode()
        return text_values(texts, spec, notation)
    return those_that_fit(lambda part: _converted(part, own, dtype), column, dtype)


def _converted(column: pa.Array, own: np.dtype, dtype: np.dtype) -> np.ndarray:
    if (own.kind == "M") != (dtype.kind == "M") or (column.null_count and dtype.kind in "biu"):
        raise ValueError("another kind of value")
    if pa.types.is_decimal(column.type):  # by way of text, which gives the nearest float
        column = column.cast(pa.string()).cast(pa.float64())
    elif own.kind == "b" and column.null_count:
        column = column.cast(pa.float64())
    return exactly(column.to_numpy(zero_copy_only=False), dtype)
