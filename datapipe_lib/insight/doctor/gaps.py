"""Missing values in CSV files that turn into something else."""

from collections import Counter
from collections.abc import Iterator

from datapipe_lib.dataset import Stage
from datapipe_lib.formats.csv.fields import shown
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.patient import Patient
from datapipe_lib.insight.doctor.readers import GAP_WORDS, is_number, lines, readers, table
from datapipe_lib.insight.doctor.stages import named

_MOST_ROWS = 20_000  # of all of a reader's files together


def missing_values(patient: Patient) -> Iterator[Finding]:
    """A gap in a numeric column made it text, or was filled with a 0 that nobody chose."""
    for reader, paths in readers(patient, "make_csv_dataset"):
        arguments = reader.arguments
        if not arguments["inferred"]:
            continue
        share = _MOST_ROWS // max(len(paths), 1) + 1
        rows = [row for path in paths for row in table(reader, path, share)[arguments["header"] :]]
        places = arguments["select_cols"] or range(len(arguments["names"]))
        for place, name, column in zip(
            places, arguments["names"], arguments["record_defaults"], strict=True
        ):
            fields = [row[place] for row in rows if place < len(row)]
            check = _numbers_as_text if column.dtype == object else _gaps_as_zero
            yield from check(reader, name, fields)


def _is_gap(reader: Stage, field: bytes) -> bool:
    return field in (b"", reader.arguments["na_value"].encode())


def _gaps_as_zero(reader: Stage, name: str, fields: list[bytes]) -> Iterator[Finding]:
    if missing := sum(_is_gap(reader, field) for field in fields):
        yield Finding.at(
            reader,
            "gaps-as-zero",
            f"{missing:,} of {len(fields):,} values of {name!r} are missing, and each is "
            "read as a real 0. Choose the defaults yourself, or keep the gaps as NaN.",
            "dp.read_csv(paths)  # gaps become NaN",
        )


def _numbers_as_text(reader: Stage, name: str, fields: list[bytes]) -> Iterator[Finding]:
    words = Counter(text for text in fields if not (_is_gap(reader, text) or is_number(text)))
    spellings = {word.strip().lower() for word in words}
    if words and spellings <= GAP_WORDS and any(map(is_number, fields)):
        word, count = words.most_common(1)[0]
        yield Finding.at(
            reader,
            "numbers-as-text",
            f"{name!r} holds numbers, but {shown(word)} in {count:,} of {len(fields):,} "
            "rows has turned the whole column into text.",
            f"dp.make_csv_dataset(..., na_value={word.decode()!r}, column_defaults=[...])",
        )


def blank_rows(patient: Patient) -> Iterator[Finding]:
    """Spreadsheets save rows that once held something as bare delimiters."""
    if patient.spots("filter") or named(patient.inner_stages, "filter"):
        return
    for reader, paths in readers(patient, "CsvDataset", "make_csv_dataset", "TextLineDataset"):
        delimiter = (reader.arguments.get("field_delim") or ",").encode("latin-1")
        for path in paths:
            first, *rest = lines(reader, path, _MOST_ROWS // len(paths)) or [b""]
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
