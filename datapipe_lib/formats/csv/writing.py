"""Write a table as several CSV files, each with the header."""

import csv
import io
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.formats.files import drafts_of, local_path, open_file, other_shards

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")  # some spreadsheets trim spaces first
_NEGATIVE_NUMBER = re.compile(r"-\d+\.?\d*")


def write_csv_shards(
    table: Any, prefix: Any, num_shards: int, *, guard_formulas: bool = True
) -> list[str]:
    """Split a DataFrame, or a dict of columns, into files of consecutive rows. Give their paths.

    >>> paths = dp.io.write_csv_shards({"n": [1, 2, 3], "x": [0.5, np.nan, 2]}, "train", 2)
    >>> paths
    ['train_00.csv', 'train_01.csv']
    >>> dp.io.read_file(paths[0])
    b'n,x\\n1,0.5\\n2,\\n'

    Text that a spreadsheet would run as a formula gets an apostrophe in front, which `read_csv`
    takes off again. The strict readers don't: for them, pass `guard_formulas=False`.
    """
    where = "write_csv_shards"
    count = integer(where, "num_shards", num_shards, minimum=1)
    stem, frame = local_path(prefix, where), _as_frame(table)
    digits = max(2, len(str(count - 1)))
    paths = [f"{stem}_{number:0{digits}}.csv" for number in range(count)]
    os.makedirs(os.path.dirname(stem) or os.curdir, exist_ok=True)
    if others := other_shards(stem, r"_\d+\.csv", paths):  # a name like this may be the user's own
        raise FileExistsError(
            f"{where}: {others[0]} belongs to an earlier set of shards, and {stem}_*.csv would "
            "match both sets. Delete those, or change the prefix."
        )
    with drafts_of(paths) as drafts:
        for draft, rows in zip(drafts, np.array_split(np.arange(len(frame)), count), strict=True):
            _write(frame.iloc[rows], draft, guard_formulas)
    return paths


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> guarded("=1+1"), guarded("-5"), guarded("plain")
    ("'=1+1", '-5', 'plain')
    """
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`.

    >>> unguarded("'=1+1"), unguarded("'tis")
    ('=1+1', "'tis")
    """
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _as_frame(table: Any) -> Any:
    import pandas as pd

    if not isinstance(table, Mapping | pd.DataFrame):
        raise TypeError(
            f"write_csv_shards: the table is a DataFrame or a dict of columns, not a "
            f"{type(table).__name__}. For an array, pass pd.DataFrame(array, columns=names)."
        )
    names = list(table)
    if not names or len(set(names)) < len(names) or not all(_is_column(table[n]) for n in names):
        raise ValueError(
            "write_csv_shards: the table needs columns with different names, each with one "
            f"value for each row, but it has {names!r:.200}."
        )
    return pd.DataFrame(table)


def _is_column(values: Any) -> bool:
    return np.ndim(values if hasattr(values, "ndim") else np.asarray(values, object)) == 1


def _write(frame: Any, path: str, guard_formulas: bool) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        return guarded(value) if guard_formulas and isinstance(value, str) else value

    columns = []
    for _, column in frame.items():
        # NumPy writes a float32 with the fewest digits that give the same float32 back.
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
        cells = (
            column.to_numpy().astype(str).tolist() if is_plain else map(cell, column.astype(object))
        )
        columns.append(
            ["" if missing else each for each, missing in zip(cells, column.isna(), strict=True)]
        )
    with open_file(path, "wb") as file:
        line = io.StringIO()
        writer = csv.writer(line)  # with CRLF as its line end, it quotes both CR and LF
        for row in [map(cell, frame.columns), *zip(*columns, strict=True)]:
            writer.writerow(row)
            file.write(line.getvalue()[:-2].encode(errors="surrogateescape") + b"\n")
            line.seek(0)
            line.truncate()
