"""Put a survey of a TFRecord file into words."""

import os

from datapipe_lib._helpers.wording import counted
from datapipe_lib.insight.records.parsing_code import code
from datapipe_lib.insight.records.previews import preview
from datapipe_lib.insight.records.survey import MOST_NAMES, Survey, Tally

HEADINGS = ("feature", "type", "values", "in records", "first values")


def headline(survey: Survey) -> str:
    """Say what the file is, in a line."""
    name = os.path.basename(survey.path)
    if not survey.count:
        return f"{name}: no records"
    records = counted(survey.count, "record" if survey.kind == "other" else f"{survey.kind} record")
    return f"{name}: {records} of {survey.sizes} bytes, {survey.compression or 'uncompressed'}"


def notes(survey: Survey) -> list[str]:
    """List whatever limits the findings."""
    found, decoded = [], survey.decoded.total()
    if not survey.count and not survey.error_count:
        found.append("The file is empty. Was its writer closed?")
    if survey.error_count > len(survey.errors):
        found.append(f"The file is damaged in {survey.error_count:,} places.")
    if survey.kind == "other":
        if survey.count:
            found.append(
                "These are not Examples: the program that wrote them decides what they mean."
            )
        return found
    if others := survey.decoded["other"]:
        found.append(f"{others:,} of the records are not Examples, and will not parse.")
    if decoded < survey.count:
        found.append(
            f"The features are those of {decoded:,} records, from all over the file. To decode "
            "every record, call inspect_records(path, thorough=True)."
        )
    if survey.has_more_names:
        found.append(f"Only the first {MOST_NAMES:,} names of features are listed.")
    return found


def table(survey: Survey) -> list[list[str]]:
    """Give a row for each feature, to go under `HEADINGS`."""
    if survey.kind == "other":
        return []

    def row(name: str, tally: Tally, values: str) -> list[str]:
        present = "all" if tally.records == survey.messages else f"{tally.records:,}"
        shown = tally.first[: 1 if "bytes_list" in tally.kinds else 4]
        first = ", ".join([*map(preview, shown), *["..."] * (len(tally.first) > len(shown))])
        return [repr(name)[1:-1], " or ".join(tally.dtypes) or "none", values, present, first]

    return [row(name, t, str(t.lengths)) for name, t in sorted(survey.features.items())] + [
        row(name, t, f"{t.steps} steps of {t.lengths}")
        for name, t in sorted(survey.feature_lists.items())
    ]


def as_text(survey: Survey) -> str:
    """Give the whole report, for a terminal."""
    rows = [list(HEADINGS), *table(survey)]
    if len(rows) == 1:
        lines = [
            f"record {n}: {preview(record, 60)}" for n, record in enumerate(survey.samples[:3])
        ]
    else:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    parts = [[headline(survey), *survey.errors, *notes(survey)], lines, [code(survey)]]
    return "\n\n".join("\n".join(part) for part in parts if part)
