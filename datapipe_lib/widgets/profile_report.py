"""`dp.profile`, its report as text and as HTML, and its advice."""

import inspect
import textwrap
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from html import escape
from itertools import islice
from time import perf_counter, sleep
from types import UnionType
from typing import Any

from datapipe_lib._helpers.arguments import function_argument, integer
from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import effects, stage_of
from datapipe_lib.dataset.run import INNER
from datapipe_lib.elements import Element
from datapipe_lib.insight.timing import IDLE, STEP, Recorder, Span, StageTime, stage_times, timeline
from datapipe_lib.widgets.pictures import COLORS
from datapipe_lib.widgets.timeline import WAITING, Block, lanes_html, swatch, tint

STARVED = 0.1  # a training step that waits for more of its time than this is starved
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
    stage = stage_of(dataset, "profile")
    steps = None if steps is None else integer("profile", "steps", steps, minimum=1)
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise ValueError(f"profile: seconds must be a positive number, but it is {seconds!r:.60}.")
    train = None if step is None else _training_step(step)
    recorder = Recorder(perf_counter, seconds)
    log, count, first = recorder.log(), 0, None
    began = log.note(IDLE)
    with closing(recorder.dry_run.at(stage)) as elements:
        for element in islice(elements, steps):
            arrived, count = log.note(IDLE), count + 1
            first = arrived if first is None else first
            if train:
                train(element)
            done = log.note(STEP if train else IDLE)
        # The wait for threads to stop, after the last step, is no wait for data.
        ended = done if count and (count == steps or recorder.dry_run.cut_short) else log.note(IDLE)
    return ProfileReport(
        stage_times(recorder, began, ended),
        timeline(recorder, began, ended),
        elements=count,
        seconds=ended - began,
        first_element_seconds=(ended if first is None else first) - began,
        step_seconds=log.totals[STEP] if train else None,
        cut_short=recorder.dry_run.cut_short,
    )


def _training_step(step: Any) -> Callable[[Element], Any]:
    if isinstance(step, int | float) and step >= 0:
        return lambda element: sleep(step)
    function_argument("profile", "step", step)
    try:
        parameters = inspect.signature(step).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return step
    if len(parameters) == 1 and all(each.kind != each.VAR_POSITIONAL for each in parameters):
        return step
    return lambda element: step(*element) if type(element) is tuple else step(element)


@dataclass(repr=False)
class ProfileReport:
    """What `profile` returns. A notebook also shows a timeline of each thread.

    >>> dp.profile(dp.Dataset.range(3))
    The bottleneck is range(3).
    3 elements in ≈...
    """

    stages: list[StageTime]
    timeline: list[tuple[str, list[Span]]]
    elements: int
    seconds: float
    first_element_seconds: float
    step_seconds: float | None  # in all; None without a training step
    cut_short: bool

    @property
    def waiting_share(self) -> float:
        """How much of its time the loop waited for data, once the first element had come."""
        running = self.seconds - self.first_element_seconds
        return max(1 - (self.step_seconds or 0) / running, 0) if running > 0 else 1

    @property
    def starved(self) -> bool | None:
        """Whether the training step waits for more than a tenth of the time. None without one."""
        return None if self.step_seconds is None else self.waiting_share > STARVED

    @property
    def bottleneck(self) -> StageTime | None:
        """The stage that delays the loop most. None when the step is not starved."""
        return None if self.starved is False else max(self.stages, key=lambda each: each.delay)

    @property
    def verdict(self) -> str:
        """The bottleneck, and whether the training step waits for data, in words."""
        if not self.elements:
            return "The dataset gave no element."
        if self.bottleneck is None:
            return (
                "The training step hardly waits for data: it is the bottleneck, not the pipeline."
            )
        cause = f"The bottleneck is {self.bottleneck.label}."
        if not self.starved:
            return cause
        share = f"≈{self.waiting_share:.0%}"
        return f"The training step is starved: it waits for data {share} of the time. {cause}"

    @property
    def advice(self) -> list[str]:
        """What to try, the largest gain first.

        >>> dp.profile(dp.Dataset.range(0)).advice
        ['Look at the counts to see where the elements stop.']
        """
        if not self.elements:
            more = ", or allow more seconds=" if self.cut_short else ""
            return [f"Look at the counts to see where the elements stop{more}."]
        tips = _for_bottleneck(self.bottleneck, self) if self.bottleneck else []
        starts_slowly = self.elements > 1 and self.first_element_seconds > self.seconds / 2
        if starts_slowly and _has(self.stages, effects.Shuffle):
            tips.append(
                "Most of the time passed before the first element, as a shuffle buffer must fill "
                "first. A smaller buffer starts sooner; more steps show the usual speed."
            )
        return tips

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
        lanes = [(name, list(map(_block, spans))) for name, spans in self.timeline]
        legend = (
            f"Blocks are marked as in the table. {swatch(*WAITING)} is a wait for other threads."
        )
        return f"{lanes_html(lanes, 1000 * self.seconds, 'ms')}<div>{legend}</div>"


def _block(span: Span) -> Block:
    return Block(1000 * span.start, 1000 * span.end, *_fill_and_text(span.activity))


def _fill_and_text(activity: int | str) -> tuple[str, str]:
    if isinstance(activity, int):
        return tint(_STAGE_COLORS[activity % len(_STAGE_COLORS)]), str(activity + 1)
    return (tint(_STEP_COLOR), "T") if activity == "step" else WAITING


def _duration(seconds: float) -> str:
    return f"≈{1000 * seconds:,.{1 if seconds < 0.01 else 0}f} ms"


# Advice

QUICK_CALL = 0.0005  # seconds; a quicker call gains nothing from a thread
_ONLY_PASS_ON = {
    effects.Prefetch: "No stage is slow: passing an element between threads takes longer than "
    "making it, or the computer is busy. Use larger batches, or leave prefetch out.",
    effects.Cache: "No stage is slow: cache only stores and replays elements. If it is in a file, "
    "keep it in memory or on a quicker disk. Otherwise little is left to gain.",
}


def _for_bottleneck(slow: StageTime, report: ProfileReport) -> list[str]:
    # The stages that the slow one's elements go through, the nearest first.
    later = [
        each
        for each in report.stages
        if len(each.place) < len(slow.place) and slow.place[: len(each.place)] == each.place
    ]
    if tip := _ONLY_PASS_ON.get(type(slow.stage.effect)):
        tips = [tip]
    elif slow.threads and slow.delay > 2 * slow.own and not _has([slow], effects.Map):
        tips = [
            f"{slow.name} mostly passes elements from thread to thread. Use it without "
            "threads, or on larger elements, such as batches."
        ]
    else:
        tips = _for_reading(slow, later) + _for_computing(slow, later)
    working = [e for e in report.stages if not _has([e], effects.Repeat | effects.Slice)]
    step_share = 1 - report.waiting_share
    if report.starved and step_share > STARVED and not _has(working[-1:], effects.Prefetch):
        place = 0 if step_share > 0.5 else len(tips)
        tips.insert(place, "End with .prefetch(1), to prepare data while the step runs.")
    if _has(later, effects.Cache):
        tips.append("A cache follows the slow stage. Profile .repeat(2) to see a later epoch.")
    elif not _has(working, effects.Cache) and not _has([slow], effects.Prefetch):
        tips.append(
            "If the data fits in memory, put .cache() after the slow stage and before any "
            "shuffle or random change: the slow stage then runs only in the first epoch."
        )
    return tips


def _has(stages: list[StageTime], effect: type | UnionType) -> bool:
    return any(isinstance(each.stage.effect, effect) for each in stages)


def _can_use_threads(stage: StageTime, kind: type[effects.ReadFiles | effects.Expand]) -> bool:
    return isinstance(stage.stage.effect, kind) and stage.stage.effect.can_use_threads


def _for_reading(slow: StageTime, later: list[StageTime]) -> list[str]:
    if _can_use_threads(slow, effects.ReadFiles) and INNER not in slow.place:
        return ["Split the data into several files, and read them with num_parallel_reads=4."]
    opener = next((each for each in later if slow.place[len(each.place)] == INNER), None)
    if opener is None:
        return []
    calls_function = _has([opener], effects.Expand)
    if calls_function and not _can_use_threads(opener, effects.Expand):
        return ["Use interleave(..., num_parallel_calls=4) for flat_map, if the order may change."]
    option = "num_parallel_calls" if calls_function else "num_parallel_reads"
    if opener.threads:
        return [f"Read more at once: raise {opener.name}'s {option}, and any cycle_length."]
    return [f"Give {opener.name} {option}=4, so that it waits for several files at once."]


def _for_computing(slow: StageTime, later: list[StageTime]) -> list[str]:
    if _can_use_threads(slow, effects.Expand):
        return [
            "Threads do not run interleave's function. Do the slow part in the dataset it returns."
        ]
    if not _has([slow], effects.Map):
        return []
    if slow.own < QUICK_CALL * slow.elements:
        unbatched = _has(later, effects.Batch)
        change = "Batch first, and map whole batches" if unbatched else "Give it larger batches"
        threads = " Leave out num_parallel_calls: a thread costs more than such a call."
        return [
            f"{slow.label} makes many quick calls. {change}." + (threads if slow.threads else "")
        ]
    threads = "more threads" if slow.threads else "num_parallel_calls=4"
    return [
        f"Give {slow.label} {threads}. That helps code which waits, or runs in NumPy or Pillow."
    ]
