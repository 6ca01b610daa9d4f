"""`dp.profile`, and its report as text and as HTML."""

import textwrap
from collections.abc import Callable
from html import escape
from typing import Any

from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset.run import INNER
from datapipe_lib.insight.timing import advice as profile_advice
from datapipe_lib.insight.timing.profile import Profile, measure
from datapipe_lib.widgets.pictures import COLORS
from datapipe_lib.widgets.timeline import WAITING, Block, lanes_html, swatch, tint

_HEADINGS = ("stage", "elements", "own time", "waiting", "share of delay")
_STEP_COLOR = COLORS[2]
_STAGE_COLORS = [color for color in COLORS if color not in (_STEP_COLOR, "#999999")]
_CARD = (
    "display:grid;grid-template-columns:minmax(0,1fr);gap:10px;max-width:900px;padding:12px;"
    "border:1px solid #8886;border-radius:10px;font-size:13px;line-height:1.45"
)


def profile(
    dataset: Any,
    step: Callable[..., Any] | float | None = None,
    *,
    steps: int | None = None,
    seconds: float = 5,
) -> "ProfileReport":
    """Run a pipeline, and report each stage's time, the bottleneck and what to try.

    `step` is the training step: a function that is called on each element, or a number of seconds
    to sleep in its place. The run ends with the pass, after `steps` elements or after `seconds`.
    A tuple is passed to `step` in parts, unless it has one parameter. A running call is not
    interrupted. The dataset's next order and its caches stay as they are.

    The report has these attributes:

    - `verdict` and `advice`: the finding in words, and a list of things to try.
    - `waiting_share`: the share of its time that the step waited, after the first element.
      `starved` says whether that is over a tenth, and is `None` without a step.
    - `elements`, `seconds`, `first_element_seconds` and `step_seconds`: totals of the run.
      `cut_short` says whether `seconds` ended it.
    - `timeline`: for each thread, its name and what it did when.
    - `stages`: a row for each stage, sources first. `bottleneck` is the row with the largest
      `delay`, or `None` if the step is not starved.

    A row has the stage's `name`, `label`, `elements` and `threads`, and three times in seconds.
    `own` is its work, summed over threads. `waiting` is how long it needed its inputs or its
    threads. `delay` is how long it kept your loop waiting. A wait for other threads counts for
    whatever they were doing, so a slow stage with enough threads has little delay.

    >>> report = dp.profile(dp.Dataset.range(100).batch(10), step=print, steps=1)
    [0 1 2 3 4 5 6 7 8 9]
    >>> [(stage.label, stage.elements) for stage in report.stages]
    [('range(100)', 10), ('batch(10)', 1)]
    """
    return ProfileReport(**vars(measure(dataset, step, steps, seconds)))


class ProfileReport(Profile):
    """A profile that can explain itself. A notebook also shows a timeline of each thread.

    >>> dp.profile(dp.Dataset.range(3))
    The bottleneck is range(3).
    3 elements in ≈...
    """

    @property
    def verdict(self) -> str:
        """The bottleneck, and whether the training step waits for data, in words."""
        return profile_advice.verdict(self)

    @property
    def advice(self) -> list[str]:
        """What to try, the largest gain first."""
        return profile_advice.advice(self)

    def __repr__(self) -> str:
        rows = [_HEADINGS, *self._rows()]
        width = max(len(row[0]) for row in rows)
        table = [f"{a:{width}}  {b:>9}  {c:>10}  {d:>10}  {e:>14}" for a, b, c, d, e in rows]
        tips = [textwrap.fill(f"- {tip}", 88, subsequent_indent="  ") for tip in self.advice]
        lines = [textwrap.fill(self.verdict, 88), self._summary(), "", *map(str.rstrip, table)]
        return "\n".join(lines + (["", "What to try:", *tips] if tips else []))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        tips = "".join(f"<li>{escape(tip)}</li>" for tip in self.advice)
        html = (
            f'<div class="dp-profile" style="{_CARD}"><div><b>{escape(self.verdict)}</b><br>'
            f"{self._summary()}</div>{self._table_html()}{self._timeline_html()}"
            + (f'<div><b>What to try</b><ul style="margin:2px 0">{tips}</ul></div>' * bool(tips))
        )
        return {
            "text/plain": f"Profile of {self.stages[-1].label}",
            "text/html": f"<!--timed-->{html}</div><!--/timed-->",
        }

    def _summary(self) -> str:
        first = f", the first after {_duration(self.first_element_seconds)}" * bool(self.elements)
        limit = " The time limit ended the run." * self.cut_short
        return f"{counted(self.elements)} in {_duration(self.seconds)}{first}.{limit}"

    def _rows(self) -> list[tuple[str, ...]]:
        delay = sum(each.delay for each in self.stages) or 1
        rows: list[tuple[str, ...]] = [
            (
                "│ " * each.place.count(INNER) + each.label,
                f"{each.elements:,}",
                _duration(each.own),
                _duration(each.waiting),
                f"≈{each.delay / delay:.0%}",
            )
            for each in self.stages
        ]
        if self.step_seconds is not None:
            own, waiting = map(_duration, (self.step_seconds, self.seconds - self.step_seconds))
            rows.append(("training step", f"{self.elements:,}", own, waiting, ""))
        return rows

    def _table_html(self) -> str:
        def line(tag: str, mark: str, name: str, *figures: str) -> str:
            right = "".join(f'<{tag} style="white-space:nowrap">{x}</{tag}>' for x in figures)
            return f'<tr><td>{mark}</td><{tag} style="text-align:left">{name}</{tag}>{right}</tr>'

        lines = []
        for index, (name, *figures) in enumerate(self._rows()):
            stage = self.stages[index] if index < len(self.stages) else None
            mark = swatch(*_fill_and_text(index if stage else "step"))
            slow = " <b>◀ bottleneck</b>" * (stage is self.bottleneck)
            name = f'<span style="font-family:monospace">{escape(name)}</span>{slow}'
            lines.append(line("td", mark, name, *figures))
        return (
            '<div style="overflow-x:auto"><table style="margin:0;width:100%;table-layout:auto">'
            f"<thead>{line('th', '', *_HEADINGS)}</thead><tbody>{''.join(lines)}</tbody>"
            "</table></div>"
        )

    def _timeline_html(self) -> str:
        lanes = [
            (
                name,
                [Block(1000 * a, 1000 * b, *_fill_and_text(activity)) for a, b, activity in spans],
            )
            for name, spans in self.timeline
        ]
        legend = (
            f"Blocks are marked as in the table. {swatch(*WAITING)} is a wait for other threads."
        )
        return f"{lanes_html(lanes, 1000 * self.seconds, 'ms')}<div>{legend}</div>"


def _fill_and_text(activity: int | str) -> tuple[str, str]:
    if isinstance(activity, int):
        return tint(_STAGE_COLORS[activity % len(_STAGE_COLORS)]), str(activity + 1)
    return (tint(_STEP_COLOR), "T") if activity == "step" else WAITING


def _duration(seconds: float) -> str:
    return f"≈{1000 * seconds:,.{1 if seconds < 0.01 else 0}f} ms"
