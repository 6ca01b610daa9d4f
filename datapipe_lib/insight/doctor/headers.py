"""Header lines that are read as data, or that show the columns in different orders."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator

from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.readers import first_line, is_number, paths_of, readers, table
from datapipe_lib.insight.doctor.stages import named, until


def header_in_data(patient: Patient) -> Iterator[Finding]:
    """`skip(1)` drops one header, and the other files keep theirs."""
    for spot in patient.spots("TextLineDataset", "CsvDataset", "interleave", "flat_map"):
        stages = [spot.stage, *patient.made_by(spot.stage)]
        found = [
            reader
            for reader in named(stages, "TextLineDataset", "CsvDataset")
            if not reader.arguments.get("header")
        ]
        skips = named(until(spot.after, {"filter"}), "skip")
        if not (found and skips) or named(stages, "skip", "filter"):
            continue
        paths = sorted({path for reader in found for path in paths_of(patient, reader)})
        starts = Counter(first_line(found[0], path).removeprefix(codecs.BOM_UTF8) for path in paths)
        header, count = starts.most_common(1)[0] if starts else (b"", 0)
        if header and count > 1 and skips[0].arguments["count"] == 1:
            yield Finding.at(
                skips[0],
                "header-in-data",
                f"{count} files start with {shown(header)}, and skip(1) drops only the first of "
                "these lines. The others are read as data. Skip inside each file.",
                "dp.CsvDataset(paths, record_defaults, header=True)"
                if found[0].name == "CsvDataset"
                else "files.interleave(lambda path: dp.TextLineDataset(path).skip(1))",
            )


def columns_differ(patient: Patient) -> Iterator[Finding]:
    """Columns go by position, and the headers show that the files order them differently."""
    for reader, paths in readers(patient, "CsvDataset", "TextLineDataset"):
        if reader.name == "TextLineDataset":
            headers = [re.split(rb"[,;\t]", first_line(reader, path)) for path in paths]
        elif reader.arguments["header"]:
            headers = [next(iter(table(reader, path, 1)), []) for path in paths]
        else:
            continue
        names = [list(map(_plain, header)) for header in headers]
        for path, its in zip(paths, names, strict=True):
            if its != names[0] and sorted(its) == sorted(names[0]) and not any(map(is_number, its)):
                yield Finding.at(
                    reader,
                    "columns-differ",
                    f"{paths[0]} has the columns {shown(b','.join(names[0]))}, but {path} has "
                    f"{shown(b','.join(its))}. They are read by position, so values swap columns.",
                    "dp.read_csv(paths)  # matches columns by name",
                )
                break


def _plain(name: bytes) -> bytes:
    return name.removeprefix(codecs.BOM_UTF8).strip(b' "').lower()
