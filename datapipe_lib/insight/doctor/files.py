"""Faults in the files that a pipeline reads: headers, missing values and empty files."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.effects import Expand, Filter, Map, ReadCsv, ReadFiles, ReadLines, Slice
from datapipe_lib.errors import OpError
from datapipe_lib.formats.csv.fields import FieldError, read_records, shown, split_fields
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.insight.doctor.examination import Examination, Kind, filters, matches, only, until
from datapipe_lib.insight.doctor.report import Finding

_MOST_FILES = 200  # of one reader
_MOST_ROWS = 20_000  # of all of a reader's files together
_MISSING_WORDS = {b"na", b"n/a", b"nan", b"null", b"none", b"?", b"-", b"#n/a", b"missing"}


def header_in_data(exam: Examination) -> Iterator[Finding]:
    """`skip(1)` drops the header of the first file only."""
    for place in exam.places(ReadLines, Expand):
        stages = [place.stage, *exam.built_by(place.stage)]
        readers: list[Any] = only(stages, ReadLines)
        skips = only(until(place.after, filters), _skips_one)
        if not (readers and skips) or readers[0].effect.skips_header or only(stages, Filter):
            continue
        effect = readers[0].effect
        paths = sorted({path for reader in readers for path in _paths(exam, reader)})
        starts = [_first_line(effect, path).removeprefix(codecs.BOM_UTF8) for path in paths]
        header, count = Counter(starts or [b""]).most_common(1)[0]
        if header and count > 1:
            yield Finding.at(
                skips[0],
                "header-in-data",
                f"{count} files start with {shown(header)}, and skip(1) drops only the first of "
                "these lines. The others are read as data. Skip inside each file.",
                "dp.CsvDataset(paths, record_defaults, header=True)"
                if isinstance(effect, ReadCsv)
                else "files.interleave(lambda path: dp.TextLineDataset(path).skip(1))",
            )


def _skips_one(stage: Stage) -> bool:
    return stage.effect == Slice(start=1, can_end_early=False)


def columns_differ(exam: Examination) -> Iterator[Finding]:
    """Columns are read by position, and the headers show that the files order them differently."""
    for reader, effect, paths in _readers(exam, ReadLines):
        if not isinstance(effect, ReadCsv):
            headers = [re.split(rb"[,;\t]", _first_line(effect, path)) for path in paths]
        elif effect.skips_header:
            headers = [next(iter(_rows(effect, path, 1)), []) for path in paths]
        else:
            continue
        names = [
            [name.removeprefix(codecs.BOM_UTF8).strip(b' "').lower() for name in each]
            for each in headers
        ]
        for path, its in zip(paths, names, strict=True):
            is_reordered = its != names[0] and sorted(its) == sorted(names[0])
            if is_reordered and not any(map(_is_number, its)):
                yield Finding.at(
                    reader,
                    "columns-differ",
                    f"{paths[0]} has the columns {shown(b','.join(names[0]))}, but {path} has "
                    f"{shown(b','.join(its))}. They are read by position, so values swap columns.",
                    "dp.read_csv(paths)  # matches columns by name",
                )
                break


def missing_values(exam: Examination) -> Iterator[Finding]:
    """A missing value made a numeric column text, or was filled with a 0 that nobody chose."""
    for reader, effect, paths in _readers(exam, ReadCsv):
        if not effect.guesses_defaults:
            continue
        layout, share = effect.layout, _MOST_ROWS // max(len(paths), 1) + 1
        rows = [row for path in paths for row in _rows(effect, path, share)[effect.skips_header :]]
        indices = layout.selected or range(len(effect.names))
        for index, name, column in zip(indices, effect.names, layout.columns, strict=True):
            fields = [row[index] for row in rows if index < len(row)]
            present = [text for text in fields if text not in (b"", layout.na_value)]
            if column.dtype == object:
                yield from _numbers_as_text(reader, name, present, len(fields))
            elif missing := len(fields) - len(present):
                yield Finding.at(
                    reader,
                    "gaps-as-zero",
                    f"{missing:,} of {len(fields):,} values of {name!r} are missing, and each is "
                    "read as a real 0. Choose the defaults yourself, or read them as NaN.",
                    "dp.read_csv(paths)  # missing values become NaN",
                )


def _numbers_as_text(reader: Stage, name: str, fields: list[bytes], rows: int) -> Iterator[Finding]:
    words = Counter(text for text in fields if not _is_number(text))
    spellings = {word.strip().lower() for word in words}
    if words and spellings <= _MISSING_WORDS and words.total() < len(fields):
        word, count = words.most_common(1)[0]
        yield Finding.at(
            reader,
            "numbers-as-text",
            f"{name!r} holds numbers, but {shown(word)} in {count:,} of {rows:,} "
            "rows has turned the whole column into text.",
            f"dp.read_csv(paths, na_values=[{word.decode()!r}])  # missing values become NaN",
        )


def blank_rows(exam: Examination) -> Iterator[Finding]:
    """A spreadsheet saves a row that was emptied as a line of delimiters."""
    if exam.places(filters) or only(exam.inner_stages, filters):
        return
    for reader, effect, paths in _readers(exam, ReadLines):
        delimiter = effect.layout.delimiter if isinstance(effect, ReadCsv) else b","
        for path in paths:
            first, *rest = _lines(effect, path, _MOST_ROWS // len(paths)) or [b""]
            blank = delimiter * first.count(delimiter)
            if blank and blank in rest:
                yield Finding.at(
                    reader,
                    "blank-rows",
                    f"{path} has lines that hold only {shown(blank)}: {rest.count(blank):,}, from "
                    f"line {rest.index(blank) + 2:,} on. Each becomes an example made of defaults.",
                    "dp.read_csv(paths)  # leaves such lines out",
                )
                break


def byte_order_mark(exam: Examination) -> Iterator[Finding]:
    """Three invisible bytes at the start of a file become part of the data, or of a name."""
    for place in exam.places(ReadLines):
        effect = place.effect
        if isinstance(effect, ReadCsv) and effect.names:
            is_removed = effect.skips_header and not effect.names[0].startswith("\ufeff")
        else:
            is_removed = effect.skips_header or bool(only(place.after, _skips_one, filters, Map))
        for path in [] if is_removed else _paths(exam, place.stage):
            if _first_line(effect, path).startswith(codecs.BOM_UTF8):
                yield Finding.at(
                    place.stage,
                    "byte-order-mark",
                    f"{path} starts with a UTF-8 byte-order mark, three invisible bytes that "
                    "become part of its first value or column name.",
                    "dp.read_csv(paths)  # or save the file as UTF-8 without the mark",
                )
                break


def empty_file(exam: Examination) -> Iterator[Finding]:
    """A file has no bytes at all, which usually means that its writer was never closed."""
    for reader, effect, paths in _readers(exam, ReadFiles):
        if empty := [path for path in paths if not os.path.getsize(path)]:
            is_text = isinstance(effect, ReadLines)
            writer = "open(path, 'w')" if is_text else "dp.io.TFRecordWriter(path)"
            yield Finding.at(
                reader,
                "empty-file",
                f"{empty[0]} is empty ({len(empty)} of {len(paths)} files are). A writer that is "
                "not closed yet may still hold its records in memory.",
                f"with {writer} as writer:  # closes the file\n    ...",
            )


def _readers(exam: Examination, kind: Kind) -> Iterator[tuple[Stage, Any, list[str]]]:
    """Yield each reader, its effect and its files. Those of one `interleave` count as one."""
    groups = {place.stage: [place.stage] for place in exam.places(kind)}
    for stage, outer in exam.inner_stages.items():
        if matches(stage, kind) and not matches(outer, ReadFiles):
            groups.setdefault(outer, []).append(stage)
    for stages in groups.values():
        paths = [path for stage in stages for path in _paths(exam, stage)]
        yield stages[0], stages[0].effect, list(dict.fromkeys(paths))[:_MOST_FILES]


def _paths(exam: Examination, reader: Stage) -> list[str]:
    """Give those of a reader's files that exist."""
    paths = getattr(reader.effect, "paths", None)
    if paths is None and reader.inputs:
        paths = sorted(set(exam.sample(reader.inputs[0], _MOST_FILES, os.fsdecode).items))
    return [path for path in (paths or [])[:_MOST_FILES] if os.path.isfile(path)]


def _lines(reader: ReadLines, path: str, count: int) -> list[bytes]:
    """Give the first lines of a file, as far as they can be read."""
    found: list[bytes] = []
    with suppress(OpError):
        found.extend(islice(read_lines(path, reader.compression), count))
    return found


def _first_line(reader: ReadLines, path: str) -> bytes:
    return b"".join(_lines(reader, path, 1))


def _rows(reader: ReadCsv, path: str, count: int) -> list[list[bytes]]:
    """Give the first records of a CSV file, its header too, as far as they can be read."""
    delimiter, quotes, found = reader.layout.delimiter, reader.layout.quotes, []
    records = read_records(path, reader.compression, delimiter, quotes)
    with suppress(OpError, FieldError), closing(records):
        for _, record in islice(records, count):
            found.append(split_fields(record.removeprefix(codecs.BOM_UTF8), delimiter, quotes))
    return found


def _is_number(text: bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return text.strip().lower() not in _MISSING_WORDS
