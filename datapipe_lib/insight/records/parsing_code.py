"""Write the code that reads a surveyed file and parses its records."""

from datapipe_lib.insight.records.survey import Survey, Tally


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
    dtype, length = _literal((tally.dtypes or ["string"])[0]), tally.lengths.only
    shape = [] if length == 1 else [length]
    if not is_list:
        # A default for a feature that is sometimes missing would invent data, so none is offered.
        is_fixed = length and always_present
        return f"FixedLenFeature({shape}, {dtype})" if is_fixed else f"VarLenFeature({dtype})"
    if not length:
        return f"RaggedFeature({dtype})"
    missing = "" if always_present else ", allow_missing=True"
    return f"FixedLenSequenceFeature({shape}, {dtype}{missing})"
