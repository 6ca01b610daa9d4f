"""CSV files as datasets of tuples, by TensorFlow's strict rules."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from datapipe_lib.dataset import Dataset, Run, effects
from datapipe_lib.elements import TensorSpec
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.csv.columns import column_places, encoding_advice, layout_for
from datapipe_lib.formats.csv.decoding import fast_columns
from datapipe_lib.formats.csv.fields import FieldError, read_records, shown, split_fields
from datapipe_lib.sources.files import file_stage

_BLOCK_BYTES = 1 << 16


class CsvDataset(Dataset):
    """The records of one or more CSV files, each as a tuple of typed values.

    The defaults work as in `dp.io.decode_csv`. Columns go by position, whatever a header calls
    them, and `header=True` skips the first record of *each* file.

    >>> dp.io.write_file("a.csv", 'id,note\\n1,"two\\nlines"\\n,ok\\n')
    >>> list(dp.CsvDataset("a.csv", [-1, ""], header=True))
    [(np.int32(1), b'two\\nlines'), (np.int32(-1), b'ok')]
    """

    def __init__(
        self,
        filenames: Any,
        record_defaults: Any,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        header: bool = False,
        field_delim: str = ",",
        use_quote_delim: bool = True,
        na_value: str = "",
        select_cols: Any = None,
        exclude_cols: Any = None,
    ) -> None:
        name = "CsvDataset"
        compression = compression_name(compression_type, name)
        layout = layout_for(
            name, record_defaults, field_delim, use_quote_delim, na_value, select_cols
        )
        excluded = () if exclude_cols is None else column_places(name, "exclude_cols", exclude_cols)
        if excluded and layout.selected:
            raise InvalidArgumentError(f"{name}: pass select_cols or exclude_cols, but not both.")

        effect = effects.ReadCsv(compression=compression, skips_header=bool(header), layout=layout)
        read = partial(read_rows, effect=effect, excluded=excluded)
        spec = tuple(TensorSpec((), column.dtype) for column in layout.columns)
        arguments = {**describe(effect), "exclude_cols": excluded or None}
        super().__init__(file_stage(name, filenames, read, spec, arguments, effect=effect))


def describe(effect: effects.ReadCsv) -> dict[str, Any]:
    """Give a CSV stage's arguments. `None` stands for the usual value.

    >>> describe(dp.CsvDataset("a.csv", [0.0, np.int32], header=True).stage.effect)
    {'record_defaults': [0.0, int32], 'header': True, 'field_delim': None, ...}
    """
    layout = effect.layout
    return {
        "record_defaults": list(layout.columns),
        "header": effect.skips_header,
        "field_delim": None if layout.delimiter == b"," else layout.delimiter.decode("latin-1"),
        "ignore_quotes": not layout.quotes,
        "na_value": layout.na_value.decode(errors="replace"),
        "select_cols": layout.selected,
        "compression_type": effect.compression,
    }


def read_rows(
    path: str, run: Run, effect: effects.ReadCsv, excluded: tuple[int, ...] = ()
) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of one file. A bad record goes to `run.fail`, and the next one is read."""
    layout, header, unwanted = effect.layout, effect.skips_header, set(excluded)
    names: list[bytes] = []

    def row_by_row(block: list[tuple[int, bytes]]) -> Iterator[tuple[Any, ...]]:
        for line, record in block:
            fields: list[bytes] = []
            try:
                fields = split_fields(record, layout.delimiter, layout.quotes) or [b""]
                if excluded:
                    fields = [field for place, field in enumerate(fields) if place not in unwanted]
                row = tuple(layout.parse(fields))
            except FieldError as error:
                if fields and error.column is not None:
                    _name_column(error, names, excluded)
                advice = _header_advice(header) if layout.is_header(fields) else ""
                advice = advice or encoding_advice(record) or layout.delimiter_advice(names[:1])
                failure = error.at(f"{path}, line {line}", advice)
            else:
                yield row
                continue
            run.fail(failure)

    records = read_records(path, effect.compression, layout.delimiter, layout.quotes)
    with closing(records):
        if header:
            names = header_names(path, records, layout.delimiter, layout.quotes)
        for block in _blocks(records):
            columns = None if excluded else fast_columns([record for _, record in block], layout)
            yield from zip(*columns, strict=True) if columns else row_by_row(block)


def _blocks(records: Iterator[tuple[int, bytes]]) -> Iterator[list[tuple[int, bytes]]]:
    block, size = [], 0
    try:
        for numbered in records:
            block.append(numbered)
            size += len(numbered[1]) + 1
            if size > _BLOCK_BYTES:
                yield block
                block, size = [], 0
    except Exception:
        yield block  # the records before the damage come before its error
        raise
    yield block


def header_names(
    path: str, records: Iterator[tuple[int, bytes]], delimiter: bytes, quotes: bool
) -> list[bytes]:
    """Take the first record, and give its fields.

    >>> header_names("a.csv", iter([(1, b"x,y")]), b",", quotes=True)
    [b'x', b'y']
    """
    for line, record in records:
        try:
            return split_fields(record, delimiter, quotes)
        except FieldError as error:
            raise error.at(f"{path}, line {line}", encoding_advice(record)) from None
    raise InvalidArgumentError(f"{path} is empty, so it has no header.")


def _name_column(error: FieldError, names: list[bytes], excluded: tuple[int, ...]) -> None:
    """Count the excluded columns too, and add what the header calls the faulty one."""
    place = error.column or 0
    for each in excluded:
        place += each <= place
    error.column = place
    error.name = shown(names[place]) if place < len(names) else ""


def _header_advice(header: bool) -> str:
    if not header:
        return "It looks like a header: pass header=True."
    return "It looks like a header, but header=True skips only a file's first line."
