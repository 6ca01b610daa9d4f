"""Put the summary of a TFRecord file into words, and write the code that parses the file."""

import os

from datapipe_lib._helpers.wording import counted
from datapipe_lib.insight.records.layout import preview
from datapipe_lib.insight.records.summary import MOST_NAMES, FeatureSummary, FileSummary

HEADINGS = ("feature", "type", "values", "in records", "first values")


def headline(summary: FileSummary) -> str:
    """Say what the file is, in a line."""
    name = os.path.basename(summary.path)
    if not summary.count:
        return f"{name}: no records"
    records = counted(
        summary.count, "record" if summary.kind == "other" else f"{summary.kind} record"
    )
    return f"{name}: {records} of {summary.sizes} bytes, {summary.compression or 'uncompressed'}"


def notes(summary: FileSummary) -> list[str]:
    """List the limits of the summary."""
    found, decoded = [], summary.decoded.total()
    if not summary.count and not summary.error_count:
        found.append("The file is empty. Was its writer closed?")
    if summary.error_count > len(summary.errors):
        found.append(f"The file is damaged in {summary.error_count:,} places.")
    if summary.kind == "other":
        if summary.count:
            found.append(
                "These are not Examples: the program that wrote them decides what they mean."
            )
        return found
    if others := summary.decoded["other"]:
        found.append(f"{others:,} of the records are not Examples, and will not parse.")
    if decoded < summary.count:
        found.append(
            f"The features are those of {decoded:,} records, from all over the file. To decode "
            "every record, call inspect_records(path, thorough=True)."
        )
    if summary.has_more_names:
        found.append(f"Only the first {MOST_NAMES:,} names of features are listed.")
    return found


def table(summary: FileSummary) -> list[list[str]]:
    """Give a row for each feature, to go under `HEADINGS`."""
    if summary.kind == "other":
        return []

    def row(name: str, feature: FeatureSummary, values: str) -> list[str]:
        present = "all" if feature.records == summary.messages else f"{feature.records:,}"
        shown = feature.first[: 1 if "bytes_list" in feature.kinds else 4]
        first = ", ".join([*map(preview, shown), *["..."] * (len(feature.first) > len(shown))])
        return [repr(name)[1:-1], " or ".join(feature.dtypes) or "none", values, present, first]

    return [row(name, t, str(t.lengths)) for name, t in sorted(summary.features.items())] + [
        row(name, t, f"{t.steps} steps of {t.lengths}")
        for name, t in sorted(summary.feature_lists.items())
    ]


def as_text(summary: FileSummary) -> str:
    """Give the whole report, for a terminal."""
    rows = [list(HEADINGS), *table(summary)]
    if len(rows) == 1:
        lines = [
            f"record {number}: {'damaged' if record.data is None else preview(record.data, 60)}"
            for number, record in enumerate(summary.samples[:3])
        ]
    else:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    parts = [[headline(summary), *summary.errors, *notes(summary)], lines, [code(summary)]]
    return "\n\n".join("\n".join(part) for part in parts if part)


def code(summary: FileSummary) -> str:
    """Write the lines that read the file, and parse it if it holds Examples."""
    compression = f', compression_type="{summary.compression}"' if summary.compression else ""
    reading = f"dp.TFRecordDataset({_literal(summary.path)}{compression})"
    if summary.kind == "other":
        return f"dataset = {reading}"
    lines = _dict("features", summary.features, summary)
    call = "dp.io.parse_single_example(record, features)"
    if summary.kind == "SequenceExample":
        lines += _dict("feature_lists", summary.feature_lists, summary)
        call = "dp.io.parse_single_sequence_example(record, features, feature_lists)"
    return "\n".join([*lines, f"dataset = {reading}.map(", f"    lambda record: {call}", ")"])


def _literal(text: str) -> str:
    """Spell a str as Python does, but with the double quotes that the course uses."""
    return repr(text) if '"' in text else f'"{repr(text)[1:-1]}"'


def _dict(variable: str, features: dict[str, FeatureSummary], summary: FileSummary) -> list[str]:
    lines = []
    for name, feature in sorted(features.items()):
        if len(feature.kinds) > 1:
            lines.append(f"    # {_literal(name)} changes type, so no description fits it.")
        else:
            is_list, always = variable == "feature_lists", feature.records == summary.messages
            lines.append(f"    {_literal(name)}: dp.io.{_description(feature, is_list, always)},")
    return [f"{variable} = {{", *lines, "}"] if lines else [f"{variable} = {{}}"]


def _description(feature: FeatureSummary, is_list: bool, always_present: bool) -> str:
    dtype, length = _literal((feature.dtypes or ["string"])[0]), feature.lengths.only
    shape = [] if length == 1 else [length]
    if not is_list:
        # A default for a feature that is sometimes missing would invent data, so none is offered.
        is_fixed = length and always_present
        return f"FixedLenFeature({shape}, {dtype})" if is_fixed else f"VarLenFeature({dtype})"
    if not length:
        return f"RaggedFeature({dtype})"
    missing = "" if always_present else ", allow_missing=True"
    return f"FixedLenSequenceFeature({shape}, {dtype}{missing})"
