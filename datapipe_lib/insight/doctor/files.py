"""Files that are empty, or start with bytes that nobody sees."""

import codecs
import os
from collections.abc import Iterator

from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.readers import first_line, paths_of, readers
from datapipe_lib.insight.doctor.spots import Spot
from datapipe_lib.insight.doctor.stages import named


def byte_order_mark(patient: Patient) -> Iterator[Finding]:
    """Three invisible bytes at the start of a file end up in the data, or in a column's name."""
    for spot in patient.spots("TextLineDataset", "CsvDataset", "make_csv_dataset"):
        reader = spot.stage
        if not _keeps_first_bytes(spot):
            continue
        for path in paths_of(patient, reader):
            if first_line(reader, path).startswith(codecs.BOM_UTF8):
                yield Finding.at(
                    reader,
                    "byte-order-mark",
                    f"{path} starts with a UTF-8 byte-order mark, three invisible bytes that "
                    "become part of its first value or column name.",
                    "dp.read_csv(paths)  # or save the file as UTF-8 without the mark",
                )
                break


def _keeps_first_bytes(spot: Spot) -> bool:
    arguments = spot.stage.arguments
    if spot.stage.name == "make_csv_dataset":
        return not arguments["header"] or arguments["names"][0].startswith("\ufeff")
    return not arguments.get("header") and not named(spot.after, "skip", "map", "filter")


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
