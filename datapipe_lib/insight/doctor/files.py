"""Files that are read without an error, and not as their author meant."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

from datapipe_lib.dataset import Stage
from datapipe_lib.errors import OpError
from datapipe_lib.formats.csv_fields import FieldError, read_records, shown, split_fields
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.spots import until

_MOST_FILES = 200
_MOST_ROWS = 20_000
_GAP_WORDS = {b"na", b"n/a", b"nan", b"null", b"none", b"?", b"-", b"#n/a", b"missing"}


def _readers(patient: Patient, *names: str) -> Iterator[tuple[Stage, list[str]]]:
    """Yield each reader with its files. Those that one `interleave` makes count as one reader."""
    groups: dict[Stage, list[Stage]] = {spot.stage: [spot.stage] for spot in patient.spots(*names)}
    for stage, maker in patient.inner_stages.items():
        if stage.name in names:
            groups.setdefault(maker, []).append(stage)
    for stages in groups.values():
        paths = [path for stage in stages for path in _paths(patient, stage)]
        yield stages[0], list(dict.fromkeys(paths))[:_MOST_FILES]


def _paths(patient: Patient, reader: Stage) -> list[str]:
    paths = reader.arguments["filenames"]
    if paths is None:
        paths = sorted(set(patient.sample(reader.inputs[0], 1, _MOST_FILES, os.fsdecode)[0].items))
    return [path for path in paths[:_MOST_FILES] if os.path.isfile(path)]


def _first_line(reader: Stage, path: str) -> bytes:
    with (
        suppress(OpError),
        closing(read_lines(path, reader.arguments["compression_type"])) as lines,
    ):
        return next(lines, b"")
    return b""


def _table(reader: Stage, path: str, rows: int) -> list[list[bytes]]:
    """Give the first records of a CSV file, its header too, as far as they can be read."""
    arguments, table = reader.arguments, []
    delimiter = (arguments["field_delim"] or ",").encode("latin-1")
    quotes = not arguments["ignore_quotes"]
    records = read_records(path, arguments["compression_type"], delimiter, quotes)
    with suppress(OpError, FieldError), closing(records):
        for _, record in islice(records, rows):
            table.append(split_fields(record.removeprefix(codecs.BOM_UTF8), delimiter, quotes))
    return table


def _is_number(text: bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return text.strip().lower() not in _GAP_WORDS


def header_in_data(patient: Patient) -> Iterator[Finding]:
    """`skip(1)` drops one header, and the other files keep theirs."""
    for spot in patient.spots("TextLineDataset", "interleave", "flat_map"):
        skips = [s for s in until(spot.after, {"filter"}) if s.name == "skip"]
        inner = [stage for stage, maker in patient.inner_stages.items() if maker is spot.stage]
        readers = [stage for stage in (spot.stage, *inner) if stage.name == "TextLineDataset"]
        if not skips or not readers or any(stage.name in ("skip", "filter") for stage in inner):
            continue
        paths = {path for reader in readers for path in _paths(patient, reader)}
        lines = Counter(
            _first_line(readers[0], path).removeprefix(codecs.BOM_UTF8) for path in paths
        )
        header, count = next(iter(lines.most_common()), (b"", 0))
        if header and count > 1 and skips[0].arguments["count"] == 1:
            yield Finding.at(
                skips[0],
                "header-in-data",
                f"{count} files start with {shown(header)}, and skip(1) drops only the first of "
                "these lines. The others are read as data. Skip inside each file.",
                "files.interleave(lambda path: dp.TextLineDataset(path).skip(1))",
            )


def columns_differ(patient: Patient) -> Iterator[Finding]:
    """Columns go by position, and the headers show that the files order them differently."""
    for reader, paths in _readers(patient, "CsvDataset", "TextLineDataset"):
        if reader.name == "TextLineDataset":
            headers = [_first_line(reader, path).split(b",") for path in paths]
        elif reader.arguments["header"]:
            headers = [next(iter(_table(reader, path, 1)), []) for path in paths]
        else:
            continue
        names = [[name.strip().lower() for name in header] for header in headers]
        for path, its in zip(paths, names, strict=True):
            if (
                its != names[0]
                and sorted(its) == sorted(names[0])
                and not any(map(_is_number, its))
            ):
                yield Finding.at(
                    reader,
                    "columns-differ",
                    f"{paths[0]} has the columns {shown(b','.join(names[0]))}, but {path} has "
                    f"{shown(b','.join(its))}. They are read by position, so values swap columns.",
                    "dp.read_csv(paths)  # matches columns by name",
                )
                break


def missing_values(patient: Patient) -> Iterator[Finding]:
    """A gap in a numeric column made it text, or was filled with a 0 that nobody chose."""
    for reader, paths in _readers(patient, "make_csv_dataset"):
        arguments = reader.arguments
        if not arguments["inferred"]:
            continue
        share = _MOST_ROWS // max(len(paths), 1) + 1
        rows = [row for path in paths for row in _table(reader, path, share)[arguments["header"] :]]
        places = arguments["select_cols"] or range(len(arguments["names"]))
        gaps = {b"", arguments["na_value"].encode()}
        for place, name, column in zip(
            places, arguments["names"], arguments["record_defaults"], strict=True
        ):
            fields = [row[place] for row in rows if place < len(row)]
            words = Counter(text for text in fields if text not in gaps and not _is_number(text))
            missing = sum(text in gaps for text in fields)
            if column.dtype != object and missing:
                yield Finding.at(
                    reader,
                    "gaps-as-zero",
                    f"{missing:,} of {len(fields):,} values of {name!r} are missing, and each is "
                    "read as a real 0. Choose the defaults yourself, or keep the gaps as NaN.",
                    "dp.read_csv(paths)  # gaps become NaN",
                )
            elif (
                words
                and all(word.strip().lower() in _GAP_WORDS for word in words)
                and any(map(_is_number, fields))
            ):
                word, count = words.most_common(1)[0]
                yield Finding.at(
                    reader,
                    "numbers-as-text",
                    f"{name!r} holds numbers, but {shown(word)} in {count:,} of {len(fields):,} "
                    "rows has turned the whole column into text.",
                    f"dp.make_csv_dataset(..., na_value={word.decode()!r}, column_defaults=[...])",
                )


def byte_order_mark(patient: Patient) -> Iterator[Finding]:
    """Three invisible bytes at the start of a file end up in the data, or in a column's name."""
    for spot in patient.spots("TextLineDataset", "CsvDataset", "make_csv_dataset"):
        reader = spot.stage
        if reader.name == "make_csv_dataset":
            is_read = not reader.arguments["header"] or reader.arguments["names"][0][:1] == "\ufeff"
        else:
            dropped = any(stage.name in ("skip", "map", "filter") for stage in spot.after)
            is_read = not (reader.arguments.get("header") or dropped)
        paths = _paths(patient, reader) if is_read else []
        for path in paths:
            if _first_line(reader, path).startswith(codecs.BOM_UTF8):
                yield Finding.at(
                    reader,
                    "byte-order-mark",
                    f"{path} starts with a UTF-8 byte-order mark, three invisible bytes that "
                    "become part of its first value or column name.",
                    "dp.read_csv(paths)  # or save the file as UTF-8 without the mark",
                )
                break


def empty_file(patient: Patient) -> Iterator[Finding]:
    """A file has no bytes at all, which usually means that its writer was never closed."""
    readers = ("TFRecordDataset", "TextLineDataset", "FixedLengthRecordDataset", "CsvDataset")
    for reader, paths in _readers(patient, *readers):
        if empty := [path for path in paths if not os.path.getsize(path)]:
            yield Finding.at(
                reader,
                "empty-file",
                f"{empty[0]} is empty ({len(empty)} of {len(paths)} files are). A writer that is "
                "not closed yet may still hold its records in memory.",
                "with dp.io.TFRecordWriter(path) as writer:  # closes the file\n    ..."
                if reader.name == "TFRecordDataset"
                else "with open(path, 'wb') as file:  # closes the file\n    ...",
            )
