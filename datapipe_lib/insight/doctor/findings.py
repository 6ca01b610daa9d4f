"""What the doctor says, as text and in a notebook."""

import textwrap
from dataclasses import dataclass
from html import escape

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.display import label

# Each code has one severity. "serious" falsifies results, "harmful" spoils training or loses
# data, and "mild" blurs or wastes.
SEVERITIES = {
    "leaking-split": "serious",
    "overlapping-split": "serious",
    "unpaired-zip": "serious",
    "columns-differ": "serious",
    "stale-cache": "serious",
    "fails": "serious",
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
    "constant-column": "harmful",
    "not-a-number": "harmful",
    "warns": "harmful",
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

    def urgency(self) -> int:
        """Give a number that sorts the gravest first."""
        return list(SEVERITIES).index(self.code)

    def __str__(self) -> str:
        body = f"{textwrap.fill(self.message, 86)}\nFix:\n{textwrap.indent(self.fix, '  ')}"
        return f"{self.severity}: {self.code}, at {self.stage}\n{textwrap.indent(body, '  ')}"


@dataclass(frozen=True, repr=False)
class Report:
    """The `findings` of one examination, the gravest first.

    >>> Report([])
    No findings.
    """

    findings: list[Finding]

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.findings)) or "No findings."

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
        return "".join(cards) or _card("0,158,115", "<strong>✓ No findings.</strong>")


def _card(colour: str, html: str) -> str:
    return (
        f'<div style="margin:4px 0;padding:8px 12px;line-height:1.5;border-left:4px solid '
        f'rgb({colour});background-color:rgba({colour},0.1)">{html}</div>'
    )
