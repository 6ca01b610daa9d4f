"""The rows of an SQLite query as a dataset."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import one_of
from datapipe_lib.dataset import Dataset, Run
from datapipe_lib.elements import STRING, TensorSpec, as_dtype, dtype_name, to_bytes
from datapipe_lib.elements.dtypes import filler_for
from datapipe_lib.errors import InvalidArgumentError, UnknownError
from datapipe_lib.formats.files import local_path, open_file
from datapipe_lib.sources.files import file_stage

_DTYPES = ["string", "int8", "int16", "int32", "int64", "uint8", "uint16", "bool", "float64"]


class SqlDataset(Dataset):
    """One tuple for each row that a query gives. The database is opened for reading only.

    >>> import contextlib, sqlite3
    >>> with contextlib.closing(sqlite3.connect("pets.db")) as database:
    ...     _ = database.executescript("CREATE TABLE pets AS SELECT 'Rex' AS name, 4 AS age")
    >>> list(dp.SqlDataset("sqlite", "pets.db", "SELECT name, age FROM pets", (str, "int32")))
    [(b'Rex', np.int32(4))]

    As in TensorFlow, NULL becomes 0 or empty text: choose a better filler with `COALESCE`.
    """

    def __init__(
        self, driver_name: str, data_source_name: Any, query: str, output_types: Any
    ) -> None:
        name = "SqlDataset"
        one_of(name, "driver_name", to_bytes(driver_name).decode(), ["sqlite"])
        path, sql = local_path(data_source_name, name), to_bytes(query).decode()
        is_row = isinstance(output_types, tuple | list)
        dtypes = [as_dtype(each) for each in (output_types if is_row else [output_types])]
        for dtype in dtypes:
            one_of(name, "each of output_types", dtype_name(dtype), _DTYPES)

        def element(values: list[Any]) -> Any:
            return tuple(values) if is_row else values[0]

        def read(path: str, run: Run) -> Iterator[Any]:
            with closing(_query(path, sql, len(dtypes))) as rows:
                for number, row in enumerate(rows, 1):
                    try:
                        values = _converted(row, dtypes, f"{path}, row {number} of the result")
                    except InvalidArgumentError as error:
                        run.fail(error)
                    else:
                        yield element(values)

        spec = element([TensorSpec((), dtype) for dtype in dtypes])
        arguments = {"query": sql, "output_types": list(map(dtype_name, dtypes))}
        super().__init__(file_stage(name, path, read, spec, arguments))


def _query(path: str, sql: str, width: int) -> Generator[tuple[Any, ...]]:
    import sqlite3

    open_file(path).close()  # SQLite's own message would not say why a file cannot be opened
    # SQLite refuses a host in a URI, so the server of a Windows share must be part of the path.
    address = re.sub("^file://(?!/)", "file:////", Path(path).resolve().as_uri()) + "?mode=ro"
    try:
        # One thread at a time uses the connection, but prefetch may hand it to another.
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.text_factory = bytes
            with closing(database.execute(sql)) as cursor:
                names = [column[0] for column in cursor.description or []]
                if len(names) != width:
                    raise InvalidArgumentError(
                        f"{path}: the query gives the {len(names)} columns {names}, but "
                        f"output_types has {width}. Give one dtype for each column."
                    )
                yield from cursor
    except sqlite3.Error as error:
        raise UnknownError(f"{path}: SQLite cannot run {sql!r:.200}: {error}.") from None


def _converted(row: tuple[Any, ...], dtypes: list[np.dtype], place: str) -> list[Any]:
    values = []
    for number, (value, dtype) in enumerate(zip(row, dtypes, strict=True), 1):
        try:
            values.append(_value(value, dtype))
        except (ValueError, OverflowError):
            raise InvalidArgumentError(
                f"{place}, column {number}: {value!r:.60} does not fit in {dtype}. "
                "Change output_types, or convert it with CAST in the query."
            ) from None
    return values


def _float_text(value: float) -> bytes:
    """Write 15 digits and always a decimal point, as the SQLite in TensorFlow does."""
    text = f"{value + 0.0:.15g}".replace("inf", "Inf")  # adding 0.0 turns -0.0 into 0.0
    return re.sub(r"^(-?\d+)(?=e|$)", r"\1.0", text).encode()


def _value(value: Any, dtype: np.dtype) -> Any:
    if value is None:
        return filler_for(dtype)
    if dtype == STRING and isinstance(value, float):
        return _float_text(value)
    if dtype == STRING:
        return value if isinstance(value, bytes) else str(value).encode()
    if isinstance(value, bytes):
        value = int(value) if value.strip().lstrip(b"+-").isdigit() else float(value)
    return dtype.type(value if dtype.kind == "f" else int(value))
