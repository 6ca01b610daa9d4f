"""Show a pipeline: as text, and as a diagram in a notebook. No user code runs."""

from html import escape
from typing import Any

from datapipe_lib.dataset.mapping import function_name
from datapipe_lib.dataset.stage import (
    AUTOTUNE,
    INFINITE_CARDINALITY,
    UNKNOWN_CARDINALITY,
    Stage,
    straight_line,
)
from datapipe_lib.elements import describe_spec, spec_of

# An argument is left out when it has its usual value: these, or else None, False or "".
_USUAL = {"reshuffle_each_iteration": True, "block_length": 1, "stride": 1, "start": 0}
_TUNABLE = {"num_parallel_calls", "num_parallel_reads", "buffer_size"}
_LONGEST_VALUE = 48

_ROW = "display:flex;flex-wrap:wrap;align-items:center;gap:6px"
_BRANCHES = "display:grid;gap:6px;padding-right:8px;border-right:2px solid #8888"
_CARD = (
    "border:1px solid #8888;border-radius:8px;background:#8881;padding:5px 10px;"
    "line-height:1.5;overflow-wrap:anywhere"
)
_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:12px"


def label(stage: Stage) -> str:
    """Write a stage as the call that made it.

    >>> label(dp.Dataset.range(9).shuffle(4, seed=1).stage)
    'shuffle(4, seed=1)'
    """
    shown = []
    for position, (name, value) in enumerate(stage.arguments.items()):
        if name != "names" and not _is_usual(name, value):
            shown.append(("" if position == 0 else f"{name}=") + _brief(name, value))
    return f"{stage.name}({', '.join(shown)})"


def _is_usual(name: str, value: Any) -> bool:
    if name in _USUAL:
        return bool(value == _USUAL[name])
    return value is None or value is False or (isinstance(value, str) and not value)


def _brief(name: str, value: Any) -> str:
    if name in ("tensors", "args"):
        text = describe_spec(spec_of(value))
    elif name in _TUNABLE and value == AUTOTUNE:
        text = "AUTOTUNE"
    elif isinstance(value, range):
        text = repr(value)[6:-1].removeprefix("0, " if value.step == 1 else "")
    elif callable(value):
        text = function_name(value)
    elif name in ("filenames", "file_pattern"):
        text = repr(value[0]) if len(value) == 1 else f"{len(value)} files"
    else:
        text = " ".join(repr(value).split())
    half = _LONGEST_VALUE // 2
    return text if len(text) <= _LONGEST_VALUE else f"{text[:half]}…{text[-half:]}"


def describe_length(stage: Stage) -> str:
    """Say how many elements a stage gives.

    >>> describe_length(dp.Dataset.range(4000).stage)
    '4,000 elements'
    """
    words = {INFINITE_CARDINALITY: "endless", UNKNOWN_CARDINALITY: "length unknown", 1: "1 element"}
    return words.get(stage.cardinality, f"{stage.cardinality:,} elements")


def as_text(stage: Stage) -> str:
    """List the stages, each beside the spec of its elements.

    >>> print(as_text(dp.Dataset.range(9).batch(2).stage))
    Dataset, 5 elements
      range(9)  int64
      batch(2)  int64[?]
    """
    rows = _rows(stage, "  ")
    width = max(len(call) for call, _ in rows)
    lines = [f"{call:{width}}  {spec}" for call, spec in rows]
    return "\n".join([f"Dataset, {describe_length(stage)}", *lines])


def _rows(stage: Stage, indent: str) -> list[tuple[str, str]]:
    chain, rows = straight_line(stage), []
    for branch in chain[0].inputs:
        (first, spec), *rest = _rows(branch, indent + "│ ")
        rows += [(f"{indent}┌ {first[len(indent) + 2 :]}", spec), *rest]
    return rows + [(indent + label(each), describe_spec(each.spec)) for each in chain]


def as_html(stage: Stage) -> str:
    """Draw the stages as cards joined by arrows, in colours that suit any theme.

    >>> "shuffle(4)" in as_html(dp.Dataset.range(9).shuffle(4).stage)
    True
    """
    chain = straight_line(stage)
    branches = "".join(map(as_html, chain[0].inputs))
    parts = [f'<div style="{_BRANCHES}">{branches}</div>'] if branches else []
    for each in chain:
        arrow = "<span>→</span>" if parts else ""
        parts.append(
            f'<div style="{_ROW};flex-wrap:nowrap">{arrow}<div style="{_CARD}">'
            f'<div style="{_CODE};font-weight:600">{escape(label(each))}</div>'
            f'<div style="{_CODE}">{escape(describe_spec(each.spec))}</div>'
            f'<div style="font-size:11px;opacity:.75">{describe_length(each)}</div></div></div>'
        )
    return f'<div style="{_ROW}">{"".join(parts)}</div>'
