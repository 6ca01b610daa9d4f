"""The pipelines under examination, and the bounded samples that the doctor takes from them."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

from datapipe_lib.dataset import Stage
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.elements import Element, frozen
from datapipe_lib.insight.doctor.copies import rebuilt
from datapipe_lib.insight.doctor.keeping import fingerprint, forget, is_finite
from datapipe_lib.insight.doctor.probe import Probe, Sample
from datapipe_lib.insight.doctor.spots import Spot, spots
from datapipe_lib.insight.doctor.stages import reshuffles

MOST_ELEMENTS = 20_000  # in one pass of a sample
MOST_SECONDS = 2.0  # for one pass
_FEW = 64  # elements, where a few show enough
_PATIENCE = 3  # times MOST_SECONDS, after which every further pass gets a fraction of that
_CALLING = {"map", "filter", "flat_map", "interleave", "from_generator"}  # each runs user code


class Patient:
    """The last stages of the datasets. Every sample is a `DryRun`, so nothing changes.

    >>> patient = Patient([dp.Dataset.range(3).repeat().stage])
    >>> sample, = patient.sample(patient.roots[0], limit=4, keep=int)
    >>> sample.items, sample.whole
    ([0, 1, 2, 0], False)
    """

    def __init__(self, roots: list[Stage]) -> None:
        self.roots = roots
        self.all_spots = [spot for root in roots for spot in spots(root)]
        self.untouchable: set[Stage] = set()  # sources that a sample would use up
        self._started = time.monotonic()
        self._is_random: dict[Stage, bool] = {}
        self._reorders: dict[Stage, bool] = {}
        self._lengths: dict[Stage, int | None] = {}

    def spots(self, *names: str) -> list[Spot]:
        """Give every place where a stage of one of these names stands, by one way to it."""
        places: dict[tuple[Stage, ...], Spot] = {}
        for spot in self.ways(*names):
            places.setdefault((spot.stage, *spot.after), spot)
        return list(places.values())

    def ways(self, *names: str) -> list[Spot]:
        """Give the same places once for each source that leads to them."""
        return [spot for spot in self.all_spots if spot.stage.name in names]

    def inside(self, maker: Stage) -> "Patient | None":
        """Give the first dataset that a stage's function returned, as a patient of its own."""
        made = self.made_by(maker)
        if not made:
            return None
        inner = Patient(made[:1])
        inner.untouchable, inner._started = self.untouchable, self._started
        return inner

    def makes_endless(self, maker: Stage) -> bool:
        """Say whether a dataset that `maker` made is endless as a whole, not only in a part."""
        made = self.made_by(maker)
        parts = {part for stage in made for part in stage.inputs}
        return any(stage.is_endless for stage in made if stage not in parts)

    def made_by(self, maker: Stage) -> list[Stage]:
        """Give the stages of the datasets that a stage's function returned, last stages first."""
        return [stage for stage, each in self.inner_stages.items() if each is maker]

    def sample(
        self,
        stage: Stage,
        passes: int = 1,
        limit: int = MOST_ELEMENTS,
        keep: Callable[[Element], Any] = fingerprint,
        probe: Probe | None = None,
    ) -> list[Sample]:
        """Read up to `limit` elements in each pass, and hold on to only `keep(element)`.

        Samples that share a `probe` follow one another, as real passes would.
        """
        if not self.untouchable.isdisjoint(stage.walk()):
            return [Sample() for _ in range(passes)]
        probe = probe or Probe()
        is_late = time.monotonic() - self._started > _PATIENCE * MOST_SECONDS
        seconds = MOST_SECONDS / 8 if is_late else MOST_SECONDS
        return [probe.read(stage, limit, keep, seconds) for _ in range(passes)]

    @cached_property
    def _first_pass(self) -> tuple[list[Sample], dict[Stage, Stage]]:
        probe = Probe()
        samples = [self.sample(root, 1, 500, is_finite, probe)[0] for root in self.roots]
        return samples, probe.inner

    @property
    def beginnings(self) -> list[Sample]:
        """The start of each dataset. Its items say whether each element is finite."""
        return self._first_pass[0]

    @property
    def inner_stages(self) -> dict[Stage, Stage]:
        """The stages that `interleave` and its kin made in that start, each with its maker."""
        return self._first_pass[1]

    def length(self, stage: Stage) -> int | None:
        """Count a stage's elements, if it tells or a sample reaches the end."""
        if stage.cardinality >= 0:
            return stage.cardinality
        if stage not in self._lengths and not stage.is_endless:
            (sample,) = self.sample(stage, keep=forget)
            self._lengths[stage] = len(sample.items) if sample.whole else None
        return self._lengths.get(stage)

    def is_random(self, stage: Stage) -> bool:
        """Say whether a user's function gives other results for the same input on another pass."""
        if stage.name not in _CALLING:
            return False
        if stage not in self._is_random:
            first, second = self._two_passes(stage, _FEW * 4)
            self._is_random[stage] = bool(first and second) and first != second
        return self._is_random[stage]

    def reorders(self, stage: Stage) -> bool:
        """Say whether a stage gives the same elements in another order on every pass."""
        if stage.name == "sample_from_datasets":
            varies = stage.arguments["rerandomize_each_iteration"]
            return stage.arguments["seed"] is None if varies is None else varies
        if stage.name in ("map", "filter") or not self.is_random(stage):
            return reshuffles(stage)
        if stage not in self._reorders:
            first, second = self._two_passes(stage, MOST_ELEMENTS)
            self._reorders[stage] = not set(first).isdisjoint(second)
        return self._reorders[stage]

    def _two_passes(self, stage: Stage, limit: int) -> tuple[list[bytes], list[bytes]]:
        """Run a stage twice on the same inputs, and give the fingerprints of what came out."""
        if stage.inputs:
            source, *steps = straight_line(stage.inputs[0])
            unshuffled = rebuilt(source, [each for each in steps if each.name != "shuffle"])
            (inputs,) = self.sample(unshuffled, limit=_FEW, keep=frozen)  # no buffer to wait for
            stage = rebuilt(Stage("same", {}, lambda run: map(frozen, inputs.items)), [stage])
        first, second = self.sample(stage, 2, limit)
        if first.whole and second.whole:
            return first.items, second.items
        shared = min(len(first.items), len(second.items))  # the clock may have cut them unevenly
        return first.items[:shared], second.items[:shared]
