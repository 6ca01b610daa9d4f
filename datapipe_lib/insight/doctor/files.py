"""Files that are empty, or start with bytes that nobody sees."""

import codecs
import os
from collections.abc import Iterator

from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.readers import (
    first_line,
    paths_of,
    readers,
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
        paths = paths_of(patient, reader) if is_read else []
        for path in paths:
            if first_line(reader, path).startswith(codecs.BOM_UTF8):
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
    names = ("TFRecordDataset", "TextLineDataset", "FixedLengthRecordDataset", "CsvDataset")
    for reader, paths in readers(patient, *names):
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
