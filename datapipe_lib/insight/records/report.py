"""Put a survey of a TFRecord file into words, and into the code that parses the file."""

import os
from typing import Any

from datapipe_lib.elements import dtype_name
from datapipe_lib.formats.example.messages import DTYPES
from datapipe_lib.insight.records.survey import MOST_NAMES, Survey, Tally

HEADINGS = ("feature", "type", "values", "in records", "first values")
_IMAGE_SIGNATURES = {b"\x89PNG": "PNG", b"\xff\xd8\xff": "JPEG", b"GIF8": "GIF"}


def image_format(value: bytes) -> str | None:
    """Name the kind of image file that these bytes begin.

    >>> image_format(dp.io.read_file(dp.data_path("photos/china.jpg"))), image_format(b"text")
    ('JPEG', None)
    """
    return next(
        (name for start, name in _IMAGE_SIGNATURES.items() if value.startswith(start)), None
    )


def preview(value: Any, width: int = 24) -> str:
    """Show one stored value briefly, with no control character left in it.

    >>> preview("café\\n".encode()), preview(bytes(100), 3), preview(0.10000000149)
    ("'café\\\\n'", '<bytes 00 00 00 ...>', '0.1')
    """
    if not isinstance(value, bytes):
        return f"{value:.7g}" if isinstance(value, float) else str(value)
    if name := image_format(value):
        return f"<{name} image>"
    text = value[: 4 * width].decode(errors="replace")
    if not is_text(text[:width]):
        shown = min(width, 6)
        return f"<bytes {value[:shown].hex(' ')}{' ...' * (len(value) > shown)}>"
    return repr(text[:width] + "..." * (len(text) > width))


def is_text(text: str) -> bool:
    """Tell whether bytes that were decoded with `errors="replace"` read as text.

    >>> is_text("two\\nlines"), is_text("\\x00")
    (True, False)
    """
    return "\ufffd" not in text and "".join(text.split()).isprintable()


def headline(survey: Survey) -> str:
    """Say what the file is, in a line."""
    if not survey.count:
        return f"{os.path.basename(survey.path)}: no records"
    kind = "" if survey.kind == "other" else f"{survey.kind} "
    return (
        f"{os.path.basename(survey.path)}: {survey.count:,} {kind}record{'s' * (survey.count > 1)} "
        f"of {survey.sizes} bytes, {survey.compression or 'uncompressed'}"
    )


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
        return [repr(name)[1:-1], " or ".join(_dtypes(tally)) or "none", values, present, first]

    return [row(name, t, str(t.lengths)) for name, t in sorted(survey.features.items())] + [
        row(name, t, f"{t.steps} steps of {t.lengths}")
        for name, t in sorted(survey.feature_lists.items())
    ]


def code(survey: Survey) -> str:
    """Write the lines that read the file, and parse it if it holds Examples."""
    compression = f', compression_type="{survey.compression}"' if survey.compression else ""
    reading = f"dp.TFRecordDataset({_literal(survey.path)}{compression})"
    if survey.kind == "other":
        return f"dataset = {reading}"
    lines = _dict("features", survey.features, survey)
    call = "dp.io.parse_single_example(record, features)"
    if survey.kind == "SequenceExample":
        lines += _dict("feature_lists", survey.feature_lists, survey)
        call = "dp.io.parse_single_sequence_example(record, features, feature_lists)"
    return "\n".join([*lines, f"dataset = {reading}.map(", f"    lambda record: {call}", ")"])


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


def _dtypes(tally: Tally) -> list[str]:
    return sorted(dtype_name(DTYPES[kind]) for kind in tally.kinds)


def _literal(text: str) -> str:
    """Spell a str as Python does, but with the double quotes that the course uses."""
    return repr(text) if '"' in text else f'"{repr(text)[1:-1]}"'


def _dict(variable: str, tallies: dict[str, Tally], survey: Survey) -> list[str]:
    lines = []
    for name, tally in sorted(tallies.items()):
        if len(tally.kinds) > 1:
            lines.append(f"    # {_literal(name)} changes type, so no description fits it.")
        else:
            is_list, always = variable == "feature_lists", tally.records == survey.messages
            lines.append(f"    {_literal(name)}: dp.io.{_description(tally, is_list, always)},")
    return [f"{variable} = {{", *lines, "}"] if lines else [f"{variable} = {{}}"]


def _description(tally: Tally, is_list: bool, always_present: bool) -> str:
    dtype, length = _literal((_dtypes(tally) or ["string"])[0]), tally.lengths.only
    shape = [] if length == 1 else [length]
    if not is_list:
        # A default for a feature that is sometimes missing would invent data, so none is offered.
        is_fixed = length and always_present
        return f"FixedLenFeature({shape}, {dtype})" if is_fixed else f"VarLenFeature({dtype})"
    if not length:
        return f"RaggedFeature({dtype})"
    missing = "" if always_present else ", allow_missing=True"
    return f"FixedLenSequenceFeature({shape}, {dtype}{missing})"
