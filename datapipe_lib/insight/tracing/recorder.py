"""Record a real pass of any pipeline, from between its stages, and put it into words."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from datapipe_lib._helpers.wording import counted, explained
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.run import INNER, DryRun, Observer, Run
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element
from datapipe_lib.insight import global_generators_restored
from datapipe_lib.insight.tracing import roles
from datapipe_lib.insight.tracing.roles import SHOWN, Role
from datapipe_lib.insight.tracing.trace import Kind, Station, Token, Trace, Tray, brief, is_window

BUDGET = 250_000  # elements that all stages together may give
SECONDS = 10
MOST_BYTES = 2**27  # of the elements that a trace keeps copies of
MOST_LANES = 8  # inner datasets drawn side by side; more are only counted
_LONGEST_ERROR = 400  # characters in a caption


def record(stage: Stage, steps: int = 300, epochs: int = 1) -> Trace:
    """Trace the next passes of a pipeline, or their first `steps` steps. Nothing real changes.

    >>> for step in record(dp.Dataset.range(2).batch(2).stage).steps[1:]:
    ...     print(step.caption)
    range gives 0. batch now has 1 of 2.
    range gives 1. batch now has 2 of 2.
    batch stacks 2 elements into [0 1]. Your loop receives it.
    range has no more elements.
    The end: your loop received 1 element.
    """
    recorder = Recorder(stage, steps)
    try:
        with global_generators_restored():
            for epoch in range(epochs):
                if epoch:
                    recorder.say(f"Your loop starts again, for epoch {epoch + 1}.")
                for _ in recorder.dry_run.at(stage):
                    pass
                if recorder.is_cut_short:
                    break
    except Exception as error:
        recorder.finish(error)
    else:
        recorder.finish(None)
    return recorder.trace


class Recorder(Observer):
    """Adds a step to `trace` for each thing that a stage does."""

    def __init__(self, stage: Stage, steps: int) -> None:
        self.scene, self.turns, self.dry_run = Scene(stage), Turns(), DryRun(self, BUDGET)
        self.trace = Trace(_title(stage), self.scene.loop.station)
        self.most_steps, self.deadline = steps, time.monotonic() + SECONDS
        self.skipping: Role | None = None  # takes in so much that its steps are skipped
        self.skipped_from = 0
        self.most_in_a_row: dict[Station, int] = {}  # inputs shown, before steps are skipped
        self.stop_reason = ""
        self.failures: list[tuple[BaseException, Role]] = []  # an error is first seen at its source
        self.ignored: Exception | None = None
        self.say("Nothing has run yet: a dataset does no work until a loop asks for an element.")

    @property
    def is_cut_short(self) -> bool:
        return self.dry_run.cut_short or self.dry_run.budget == 0

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        self.turns.wait()
        role, reader = self._start(run), self.scene.reader(run)
        try:
            for element in elements:
                self.turns.wait()
                self._give(run, element)
                yield element
                self.turns.wait()
                self._drop(reader, reader.unwanted())
        except GeneratorExit:
            raise
        except BaseException as error:
            self.turns.wait(ended=run)
            self.failures.append((error, role))
            raise
        finally:
            elements.close()  # type: ignore[attr-defined]
        self.turns.wait(ended=run)
        self._end(run)

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        self.turns.wait()
        role = self.scene.role(run)
        # prefetch asks for a new element just before it gives one. Show the giving first.
        if isinstance(role, roles.Prefetch) and role.threaded:
            self._give(run, role.held[0].element)
            role.handed_over = True
        role.threaded = True
        return self.turns.task(run, task)

    def say(
        self,
        caption: str,
        active: Station | None = None,
        marked: Sequence[Token] = (),
        kind: Kind = "move",
    ) -> None:
        if self.skipping or self.dry_run.budget == 0:
            return
        if len(self.trace.steps) > self.most_steps:
            self._stop(f"These were the first {self.most_steps:,} steps. Raise steps= to see more.")
            return
        if self.trace.copied_bytes > MOST_BYTES:
            self._stop("Watching stops here, since elements this large would fill the memory.")
            return
        if worker := self.turns.working_for:
            caption += f" (On a thread of {worker.stage.name}.)"
        self.trace.add(caption, self.scene.trays(), active, marked, kind)

    def finish(self, error: Exception | None) -> None:
        """Add the last step, which says why the recording ends."""
        if self.stop_reason:
            self.trace.add(self.stop_reason, {}, kind="end")
        elif error is not None:
            role = next((role for each, role in self.failures if each is error), self.scene.loop)
            marked = role.held[:1] if role.threaded else role.failed_on()[:SHOWN]
            caption = f"The pipeline fails with {explained(error, _LONGEST_ERROR)}"
            self.trace.add(caption, self.scene.trays(), role.station, marked, "error")
        else:
            self.trace.add(self._ending(), self.scene.trays(), kind="end")

    def _stop(self, stop_reason: str) -> None:
        self.stop_reason, self.dry_run.budget = stop_reason, 0

    def _ending(self) -> str:
        if not self.is_cut_short:
            return f"The end: your loop received {counted(self.scene.loop.taken)}."
        limit = f"{SECONDS} seconds" if self.dry_run.budget == 0 else f"{BUDGET:,} moves"
        if role := self.skipping:
            busy = f"{role.name} has taken in {counted(role.in_a_row)} in a row and given none"
            return f"Watching stops after {limit}: {busy}."
        return f"Watching stops after {limit}. The pipeline would go on."

    def _start(self, run: Run) -> Role:
        reader = self.scene.reader(run)
        opener = brief(reader.held[-1].element) if reader.just_read and reader.held else None
        role = self.scene.role(run)
        if run.place[-1:] == (INNER,):
            what = f"a dataset made from {opener}" if opener else label(run.stage)
            self.say(f"{reader.name} opens {what}.", reader.station)
        elif role.pass_number > 1 and not run.stage.inputs:
            self.say(f"{role.name} starts again from the top.", role.station)
        if report := run.on_error:
            run.on_error = partial(self._ignore, role, report)
        return role

    def _give(self, run: Run, element: Element) -> None:
        role, reader = self.scene.role(run), self.scene.reader(run)
        if isinstance(role, roles.Prefetch) and role.handed_over:
            role.handed_over = False
            return
        self._stop_skipping(role)
        if isinstance(role, roles.Shuffle) and not self.skipping:
            picked = role.find(element)
            self.say(role.picks(picked), role.station, [picked], "pick")
        token = role.give(element)
        role.given, role.in_a_row, role.just_read = role.given + 1, 0, False
        if self.skipping:
            token.origins = ()  # or a large buffer would hold every earlier form of each element
        reader.take(token)
        reader.taken, reader.in_a_row = reader.taken + 1, reader.in_a_row + 1
        is_inner = run.place[-1:] == (INNER,)
        reader.just_read = not is_inner
        if is_inner and not reader.threaded:  # it passes straight through, in one step
            reader.passing = role
        elif not self.skipping:
            giver = role.passing or role
            self.say(f"{role.gave(token)} {reader.took(token)}", giver.station, [token])
        most_in_a_row = self.most_in_a_row.get(reader.station, SHOWN)
        if reader.in_a_row > most_in_a_row and reader is not self.scene.loop and not self.skipping:
            self.skipping, self.skipped_from = reader, reader.taken
        if time.monotonic() > self.deadline:
            self.dry_run.budget = 0

    def _stop_skipping(self, role: Role) -> None:
        if role is self.skipping:
            self.skipping, self.most_in_a_row[role.station] = None, 2
            if skipped := role.taken - self.skipped_from:
                caption = f"Fast forward: {role.name} takes in {skipped:,} more."
                self.say(caption, role.station, kind="skip")

    def _drop(self, role: Role, tokens: list[Token]) -> None:
        if tokens:
            role.drop(tokens)
            if not self.skipping:
                what = brief(tokens[0].element) if len(tokens) == 1 else counted(len(tokens))
                self.say(role.dropped(what), role.station, kind="drop")

    def _ignore(self, role: Role, report: Callable[[Exception], None], error: Exception) -> None:
        if error is not self.ignored:  # an inner dataset's error passes its host's handler too
            self.ignored = error
            role.drop(role.failed_on())
            caption = f"ignore_errors skips {explained(error, _LONGEST_ERROR)}"
            self.say(caption, role.station, kind="drop")
        report(error)

    def _end(self, run: Run) -> None:
        role, reader = self.scene.role(run), self.scene.reader(run)
        self._stop_skipping(role)
        if isinstance(role, roles.Unbatch):
            role.held = []
        self._drop(role, role.held)
        if run.place[-1:] == (INNER,):
            self.scene.close(reader, role.station)
            self.say(f"{reader.name} finds this dataset used up, and closes it.", role.station)
        elif not run.stage.inputs and INNER not in run.place:
            self.say(f"{role.name} has no more elements.", role.station)


def _title(stage: Stage) -> str:
    if len(stage.inputs) == 1:
        return f"{_title(stage.inputs[0])}.{label(stage)}"
    return f"{stage.name}({', '.join(map(_title, stage.inputs))})" if stage.inputs else label(stage)


class Scene:
    """Lays out a station for each stage, and a lane for each inner dataset as it opens.

    >>> [station.label for station in Scene(dp.Dataset.range(5).batch(2).stage).loop.station.walk()]
    ['range(5)', 'batch(2)', 'your loop']
    """

    def __init__(self, stage: Stage) -> None:
        self.showing: dict[Station, Role] = {}
        self._playing: WeakKeyDictionary[Run, Role] = WeakKeyDictionary()
        self._tints = (number * 0.382 % 1 for number in count())  # neighbours stay far apart
        self._merges = any(isinstance(each.effect, effects.Merge) for each in stage.walk())
        last = Station(label(stage))
        self._lay_out(stage, last, None)
        self.loop = roles.Loop(stage, Station("your loop", [last]), float)
        self.showing[self.loop.station] = self.loop

    def trays(self) -> dict[Station, Tray]:
        """Give what every station holds now."""
        return {
            station: self.showing[station].tray() if station in self.showing else Tray(label="")
            for station in self.loop.station.walk()
        }

    def reader(self, run: Run) -> Role:
        """Give the role that receives this run's elements."""
        return self.role(run.parent) if run.parent else self.loop

    def role(self, run: Run) -> Role:
        """Give the role of a run. The first call shows it, in place of an earlier pass."""
        if run not in self._playing:
            reader, index = self.reader(run), run.place[-1] if run.place else 0
            station = self._open(reader, run) if index == INNER else reader.station.inputs[index]
            role = self.showing[station]
            if role.pass_number:
                earlier, role = role, type(role)(run.stage, station, role.tint)
                role.follow(earlier)
                for lane in station.lanes:
                    self._clear(lane)
            role.pass_number += 1
            self._playing[run] = self.showing[station] = role
        return self._playing[run]

    def close(self, host: Role, lane: Station) -> None:
        """Free the lane of an inner dataset that has ended."""
        host.lanes.remove(lane)
        host.free_lanes.append(lane)
        self._clear(lane)

    def _open(self, host: Role, run: Run) -> Station:
        if host.free_lanes:
            lane = host.free_lanes.popleft()
        elif len(host.lanes) < len(host.station.lanes):
            lane = host.station.lanes[len(host.lanes)]
        else:
            lane = Station("")
            if len(host.lanes) < MOST_LANES:
                host.station.lanes.append(lane)
        host.lanes.append(lane)
        opener = host.held.pop() if host.just_read and host.held else Token(None, next(self._tints))
        host.just_read = False
        tints = (opener.rows if any(map(is_window, run.stage.walk())) else ()) or (opener.tint,)
        self._lay_out(run.stage, lane, lambda number: tints[number % len(tints)] or 0)
        return lane

    def _lay_out(self, stage: Stage, station: Station, tint: Callable[[int], float] | None) -> None:
        for index, source in enumerate(stage.inputs):
            if index == len(station.inputs):
                station.inputs.append(Station("" if tint else label(source)))
            self._lay_out(source, station.inputs[index], tint)
        role_class = roles.role_for(stage.effect)
        self.showing[station] = role_class(stage, station, tint or self._tint(stage))

    def _tint(self, stage: Stage) -> Callable[[int], float]:
        """Colour by position, or by source if several flow into one stream."""
        if not self._merges or stage.inputs:
            period = stage.cardinality if 2 <= stage.cardinality <= 100 else SHOWN
            return lambda number: number % period / (period - 1)
        tint = next(self._tints)
        return lambda number: tint

    def _clear(self, lane: Station) -> None:
        for station in lane.walk():
            self.showing.pop(station, None)


class Turns(threading.local):
    """A thread that hands out a task waits for it, before it next does anything that is recorded.

    This is how the threads would run anyway if the loop that reads the pipeline were slow.

    >>> turns, order = Turns(), []
    >>> threading.Thread(target=turns.task(None, lambda: order.append("task"))).start()
    >>> turns.wait()
    >>> order
    ['task']
    """

    working_for: Run | None = None  # the stage that this thread belongs to
    _handed_out: tuple[Run, threading.Event] | None = None

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a task that `run` is about to give to one of its threads."""
        self.wait()
        done = threading.Event()
        self._handed_out = (run, done)

        def in_turn(*arguments: Any) -> Any:
            self.working_for = run
            try:
                return task(*arguments)
            finally:
                self.wait()
                done.set()

        return in_turn

    def wait(self, ended: Run | None = None) -> None:
        """Let this thread's last task finish. That of a stage which has `ended` may never start."""
        if self._handed_out:
            (run, done), self._handed_out = self._handed_out, None
            if run is not ended:
                done.wait()
