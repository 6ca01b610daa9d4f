"""The doctor's findings, the code of their fixes, and the report as text and as HTML."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Dataset, Stage
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.effects import InMemory, Merge, ReadCsv, ReadFiles, Shuffle, Zip
from datapipe_lib.dataset.stage import straight_line

# "serious" makes results wrong, "harmful" makes training worse or loses data, and "mild" has a
# small effect or wastes time. A report lists its findings in this order.
SEVERITIES = {
    "leaking-split": "serious",
    "overlapping-split": "serious",
    "unpaired-zip": "serious",
    "separate-draws": "serious",
    "scales-differ": "serious",
    "columns-differ": "serious",
    "stale-cache": "serious",
    "fails": "serious",
    "not-shuffled": "harmful",
    "small-buffer": "harmful",
    "shuffle-after-batch": "harmful",
    "single-element": "harmful",
    "cached-randomness": "harmful",
    "frozen-order": "harmful",
    "used-up-generator": "harmful",
    "endless-cache": "harmful",
    "never-reached": "harmful",
    "gives-nothing": "harmful",
    "header-in-data": "harmful",
    "numbers-as-text": "harmful",
    "gaps-as-zero": "harmful",
    "blank-rows": "harmful",
    "empty-file": "harmful",
    "pixel-range": "harmful",
    "augmentation-off": "harmful",
    "text-not-split": "harmful",
    "constant-column": "harmful",
    "not-a-number": "harmful",
    "warns": "harmful",
    "text-not-lowered": "mild",
    "endless-reader": "mild",
    "byte-order-mark": "mild",
    "repeat-before-shuffle": "mild",
    "cache-never-fills": "mild",
    "cached-copies": "mild",
    "discarded-work": "mild",
}
_COLOURS = {"serious": "213,94,0", "harmful": "230,159,0", "mild": "86,180,233"}


@dataclass(frozen=True)
class Finding:
    """One fault: its kind, the stage that has it, the harm that it does, and the corrected code.

    >>> finding, = dp.doctor(dp.Dataset.range(9).repeat().cache()).findings
    >>> finding.code, finding.severity, finding.stage, finding.fix
    ('endless-cache', 'harmful', 'cache()', 'Dataset.range(9).cache().repeat()')
    """

    code: str
    stage: str
    message: str
    fix: str

    @classmethod
    def at(cls, stage: Stage, code: str, message: str, fix: str) -> "Finding":
        """Make a finding about a stage."""
        return cls(code, label(stage), message, fix)

    @property
    def severity(self) -> str:
        """One of "serious", "harmful" and "mild"."""
        return SEVERITIES[self.code]

    def __str__(self) -> str:
        body = f"{textwrap.fill(self.message, 86)}\nFix:\n{textwrap.indent(self.fix, '  ')}"
        return f"{self.severity}: {self.code}, at {self.stage}\n{textwrap.indent(body, '  ')}"


@dataclass(frozen=True, repr=False)
class Report:
    """The `findings` of one examination, the most severe first. The `notes` say what was read.

    >>> Report([])
    No findings.
    """

    findings: list[Finding]
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        findings = "\n\n".join(map(str, self.findings)) or "No findings."
        return "\n".join([findings, *(textwrap.fill(note, 88) for note in self.notes)])

    def _repr_html_(self) -> str:
        cards = [
            _card(
                _COLOURS[each.severity],
                f"<strong>{each.severity.capitalize()}: {each.code}</strong>, "
                f"at <code>{escape(each.stage)}</code><div>{escape(each.message)}</div>"
                f'<pre style="margin:6px 0 0;white-space:pre-wrap">{escape(each.fix)}</pre>',
            )
            for each in self.findings
        ]
        cards = cards or [_card("0,158,115", "<strong>✓ No findings.</strong>")]
        notes = "<br>".join(map(escape, self.notes))
        return f'{"".join(cards)}<div style="margin:4px 16px;opacity:.8">{notes}</div>'


def _card(colour: str, html: str) -> str:
    return (
        f'<div style="margin:4px 0;padding:8px 12px;line-height:1.5;border-left:4px solid '
        f'rgb({colour});background-color:rgba({colour},0.1)">{html}</div>'
    )


# The code of a fix. Only here are the names and arguments of stages used, to print them.

_LONGEST_LINE = 80
_SOURCE_ARGUMENTS = {"list_files": "..., shuffle=False"}  # its shuffle is written as a stage


def as_code(stages: Iterable[Stage], start: str = "") -> str:
    """Write stages as code. Three dots stand for the user's own data and lambdas.

    >>> as_code(dp.Dataset.from_tensor_slices([1]).map(lambda x: x).batch(2).stage.walk())
    'Dataset.from_tensor_slices(...).map(lambda ...).batch(2)'
    """
    calls = _calls(list(stages), start)
    code = ".".join(calls)
    return code if len(code) <= _LONGEST_LINE else "(" + "\n    .".join(calls) + ")"


def as_call(stage: Stage) -> str:
    """Write one stage as a method call."""
    if isinstance(stage.effect, Shuffle) and stage.effect.buffer_size is None:
        stage = with_arguments(stage, buffer_size=UNKNOWN_CARDINALITY)
    call = label(stage).replace("rebatch(", "batch(")  # its unbatch is written as a stage
    return call.replace("<lambda>", "lambda ...").replace("AUTOTUNE", "dp.AUTOTUNE")


def with_arguments(stage: Stage, **arguments: Any) -> Stage:
    """Give a copy that is written with other arguments. It is for printing, not for running."""
    return replace(stage, arguments={**stage.arguments, **arguments})


def changed(path: Iterable[Stage], stage: Stage, **arguments: Any) -> str:
    """Write a path, with other arguments for one of its stages."""
    return as_code(with_arguments(each, **arguments) if each is stage else each for each in path)


def _calls(path: list[Stage], start: str = "") -> list[str]:
    calls = [start] if start else []
    for stage in path:
        effect = stage.effect
        if len(stage.inputs) > 1:
            calls = _join_calls(stage, calls, path)
        elif isinstance(effect, ReadCsv) and effect.names:  # its own stages follow, written out
            calls = ["dp.make_csv_dataset(..., shuffle=False, num_epochs=1)", "unbatch()"]
        elif not hasattr(Dataset, stage.name):
            files = ".".join(calls) + ", " if isinstance(effect, ReadFiles) and calls else ""
            calls = [f"dp.{stage.name}({files}...)"]
        elif stage.inputs:
            calls.append(as_call(stage))
        elif isinstance(effect, InMemory) and effect.arrays is None and stage.cardinality != 1:
            calls = [f"Dataset.{label(stage)}"]  # a range, which is short enough to write
        else:
            calls = [f"Dataset.{stage.name}({_SOURCE_ARGUMENTS.get(stage.name, '...')})"]
    return calls


def _join_calls(join: Stage, calls: list[str], path: list[Stage]) -> list[str]:
    """Write a stage with several inputs. `calls` is the code of the input that is on the path."""
    own = max(join.inputs, key=lambda branch: len(set(path).intersection(branch.walk())))
    branches = [
        calls if branch is own and calls else _calls(straight_line(branch))
        for branch in join.inputs
    ]
    codes = [".".join(branch) for branch in branches]
    if isinstance(join.effect, Merge) and join.effect.weights is None:
        return [*branches[0], f"{join.name}({codes[1]})"]
    listed = ", ".join(codes) if isinstance(join.effect, Zip) else f"[{', '.join(codes)}], ..."
    return [f"Dataset.{join.name}({listed})"]
