"""The layout of a pipeline's stations, and which pass each station shows now."""

from collections.abc import Callable
from itertools import count
from weakref import WeakKeyDictionary

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.run import INNER, Run
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.insight.tracing.roles import SHOWN, Role, role_for
from datapipe_lib.insight.tracing.trace import Station, Token, Tray, is_window

MOST_LANES = 8  # inner datasets drawn side by side; more are only counted
MOST_RECEIVED = 40  # the latest elements of the output that stay on show


class Loop(Role):
    """The `for` loop that reads the pipeline."""

    def tray(self) -> Tray:
        tokens, status = self.held[-MOST_RECEIVED:], f"{self.taken:,} received"
        return Tray(tokens, status, len(tokens) - len(self.held))

    def took(self, token: Token) -> str:
        return "Your loop receives it."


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
        self.loop = Loop(stage, Station("your loop", [last]), float)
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
        """Give the role of a run. The first call puts it on show, in place of an earlier pass."""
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
        opener = host.held.pop() if host.just_fed and host.held else Token(None, next(self._tints))
        host.just_fed = False
        tints = (opener.rows if any(map(is_window, run.stage.walk())) else ()) or (opener.tint,)
        self._lay_out(run.stage, lane, lambda number: tints[number % len(tints)] or 0)
        return lane

    def _lay_out(self, stage: Stage, station: Station, tint: Callable[[int], float] | None) -> None:
        for index, source in enumerate(stage.inputs):
            if index == len(station.inputs):
                station.inputs.append(Station("" if tint else label(source)))
            self._lay_out(source, station.inputs[index], tint)
        self.showing[station] = role_for(stage.effect)(stage, station, tint or self._tint(stage))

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
