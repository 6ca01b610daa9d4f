"""Find the files that a pipeline reads, and look into them as its readers do."""

import codecs
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

from datapipe_lib.dataset import Stage
from datapipe_lib.errors import OpError
from datapipe_lib.formats.csv.fields import FieldError, read_records, split_fields
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.insight.doctor.patient import Patient

_MOST_FILES = 200
GAP_WORDS = {b"na", b"n/a", b"nan", b"null", b"none", b"?", b"-", b"#n/a", b"missing"}


def readers(patient: Patient, *names: str) -> Iterator[tuple[Stage, list[str]]]:
    """Yield each reader with its files. Those that one `interleave` makes count as one reader."""
    groups: dict[Stage, list[Stage]] = {spot.stage: [spot.stage] for spot in patient.spots(*names)}
    for stage, maker in patient.inner_stages.items():
        if stage.name in names:
            groups.setdefault(maker, []).append(stage)
    for stages in groups.values():
        paths = [path for stage in stages for path in paths_of(patient, stage)]
        yield stages[0], list(dict.fromkeys(paths))[:_MOST_FILES]


def paths_of(patient: Patient, reader: Stage) -> list[str]:
    """Give those of a reader's files that exist."""
    paths = reader.arguments["filenames"]
    if paths is None:
        paths = sorted(set(patient.sample(reader.inputs[0], 1, _MOST_FILES, os.fsdecode)[0].items))
    return [path for path in paths[:_MOST_FILES] if os.path.isfile(path)]


def lines(reader: Stage, path: str, count: int) -> list[bytes]:
    """Give the first lines of a file, as far as they can be read."""
    found: list[bytes] = []
    with suppress(OpError):
        found.extend(islice(read_lines(path, reader.arguments["compression_type"]), count))
    return found


def first_line(reader: Stage, path: str) -> bytes:
    """Give the first line of a file, or nothing if it cannot be read."""
    return b"".join(lines(reader, path, 1))


def table(reader: Stage, path: str, rows: int) -> list[list[bytes]]:
    """Give the first records of a CSV file, its header too, as far as they can be read."""
    arguments, found = reader.arguments, []
    delimiter = (arguments["field_delim"] or ",").encode("latin-1")
    quotes = not arguments["ignore_quotes"]
    records = read_records(path, arguments["compression_type"], delimiter, quotes)
    with suppress(OpError, FieldError), closing(records):
        for _, record in islice(records, rows):
            found.append(split_fields(record.removeprefix(codecs.BOM_UTF8), delimiter, quotes))
    return found


def is_number(text: bytes) -> bool:
    """Say whether a field holds a number, and not a word for a gap such as "NaN"."""
    try:
        float(text)
    except ValueError:
        return False
    return text.strip().lower() not in GAP_WORDS
