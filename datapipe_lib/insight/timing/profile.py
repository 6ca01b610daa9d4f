"""Run a pipeline, and work out where its time goes."""

import inspect
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from datapipe_lib._helpers.arguments import function_argument, integer
from datapipe_lib.dataset import Stage, stage_of
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.run import INNER
from datapipe_lib.elements import Element
from datapipe_lib.insight.timing.log import (
    IDLE,
    STEP,
    Account,
    Recorder,
    ThreadLog,
    delays,
    stretches,
)

STARVED = 0.1  # a training step that waits for more of its time than this is starved


class StageTime(NamedTuple):
    """One stage's seconds, added up over all threads.

    `own` is its work, and `waiting` the time in which it was asked for an element but needed
    its inputs or its threads. `delay` is how much of the loop's wait for data is its doing.
    """

    name: str
    label: str
    elements: int
    own: float
    waiting: float
    delay: float
    threads: int  # that it started itself
    place: tuple[int, ...]  # as in `Run`
    stage: Stage


class Span(NamedTuple):
    """From `start` to `end`, a thread did `activity`: a stage's index, "step" or "wait"."""

    start: float
    end: float
    activity: int | str


@dataclass(repr=False)
class Profile:
    """What a run of a pipeline took. `stages` has the sources first.

    >>> profile = measure(dp.Dataset.range(4).batch(2))
    >>> [(stage.label, stage.elements) for stage in profile.stages]
    [('range(4)', 4), ('batch(2)', 2)]
    """

    stages: list[StageTime]
    timeline: list[tuple[str, list[Span]]]  # each thread's name, and samples of what it did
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
        """The stage that holds the loop up most. None when the step is not starved."""
        return None if self.starved is False else max(self.stages, key=lambda each: each.delay)


def measure(
    dataset: Any,
    step: Callable[..., Any] | float | None = None,
    steps: int | None = None,
    seconds: float = 5,
    clock: Callable[[], float] = time.perf_counter,
) -> Profile:
    """Time one pass as `dp.profile` does, by any clock.

    >>> measure(dp.Dataset.range(3).repeat(), steps=7).elements
    7
    """
    stage = stage_of(dataset, "profile")
    steps = None if steps is None else integer("profile", "steps", steps, minimum=1)
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise ValueError(f"profile: seconds must be a positive number, but it is {seconds!r:.60}.")
    train = None if step is None else _training_step(step)
    recorder = Recorder(clock, seconds)
    log, count, first = recorder.log(), 0, None
    began = log.book(IDLE)
    with closing(recorder.dry_run.at(stage)) as elements:
        for element in islice(elements, steps):
            arrived, count = log.book(IDLE), count + 1
            first = arrived if first is None else first
            if train:
                train(element)
            done = log.book(STEP if train else IDLE)
        # The wait for threads to stop, after the last step, is no wait for data.
        ended = done if count and (count == steps or recorder.dry_run.cut_short) else log.book(IDLE)
    accounts = sorted(recorder.accounts.values(), key=_reading_order)
    return Profile(
        _stage_times(accounts, recorder.logs, delays(recorder.logs, began, ended)),
        _timeline(accounts, recorder.logs, began, ended),
        elements=count,
        seconds=ended - began,
        first_element_seconds=(ended if first is None else first) - began,
        step_seconds=log.totals[STEP] if train else None,
        cut_short=recorder.dry_run.cut_short,
    )


def _training_step(step: Any) -> Callable[[Element], Any]:
    if isinstance(step, int | float) and step >= 0:
        return lambda element: time.sleep(step)
    function_argument("profile", "step", step)
    try:
        parameters = inspect.signature(step).parameters.values()
    except ValueError:  # some built-in functions don't tell
        return step
    if len(parameters) == 1 and all(each.kind != each.VAR_POSITIONAL for each in parameters):
        return step
    return lambda element: step(*element) if type(element) is tuple else step(element)


def _reading_order(account: Account) -> tuple[float, ...]:
    """A stage's inputs, then the datasets that it makes, then the stage."""
    return (*(1e9 if turn == INNER else turn for turn in account.place), float("inf"))


def _stage_times(
    accounts: list[Account], logs: list[ThreadLog], blamed: dict[int, float]
) -> list[StageTime]:
    times = []
    for account in accounts:
        number, name, text = account.number, account.first.name, label(account.first)
        readers = [log for log in logs if log.owner != number]
        times.append(
            StageTime(
                name,
                label=text if text == label(account.last) else f"{name}(…)",
                elements=sum(log.given[number] for log in logs),
                own=sum(log.totals[number] for log in logs),
                waiting=max(sum(log.asked[number] - log.totals[number] for log in readers), 0),
                delay=blamed[number],
                threads=len(logs) - len(readers),
                place=account.place,
                stage=account.first,
            )
        )
    return times


def _timeline(
    accounts: list[Account], logs: list[ThreadLog], began: float, ended: float
) -> list[tuple[str, list[Span]]]:
    names: dict[int, int | str] = {each.number: i for i, each in enumerate(accounts)}
    names[STEP] = "step"
    lanes = [("your loop", logs[0])]
    for account in reversed(accounts):
        own = [log for log in logs if log.owner == account.number]
        name = f"{account.first.name} thread"
        lanes += [(f"{name} {n}" if len(own) > 1 else name, log) for n, log in enumerate(own, 1)]
    return [
        (name, [Span(a, b, names.get(what, "wait")) for a, b, what in stretches(log, began, ended)])
        for name, log in lanes
    ]
