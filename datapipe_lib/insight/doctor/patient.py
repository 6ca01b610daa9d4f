"""The pipelines under examination, and the bounded samples that the doctor takes from them."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib.dataset import Look, Observer, Run, Stage
from datapipe_lib.dataset.run import INNER
from datapipe_lib.elements import Element, RaggedTensor, SparseTensor, flatten, frozen
from datapipe_lib.insight.doctor.spots import Spot, rebuilt, reshuffles, spots

MOST_ELEMENTS = 20_000  # in one pass of a sample
MOST_PULLS = 200_000  # by all stages together, in one pass
MOST_SECONDS = 2.0  # for one pass
_FEW = 64  # elements, where a few show enough
_MOST_INNER_STAGES = 200


@dataclass
class Sample:
    """What one pass gave. It is `whole` if the pass reached its end."""

    items: list[Any] = field(default_factory=list)
    whole: bool = False
    out_of_pulls: bool = False
    error: Exception | None = None


class Probe(Observer):
    """A look that ends when it takes too long, and notes the datasets that stages make."""

    def __init__(self) -> None:
        self.look = Look(self)
        self.inner: dict[Stage, Stage] = {}  # each with the outer stage that made it
        self.deadline = 0.0

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        if INNER in run.place and len(self.inner) < _MOST_INNER_STAGES:
            maker = run
            while INNER in maker.place and maker.parent:
                maker = maker.parent
            self.inner[run.stage] = maker.stage
        for element in elements:
            if time.monotonic() > self.deadline:
                self.look.budget = 0
            yield element


def fingerprint(element: Element) -> bytes:
    """Boil an element down to a few bytes that are equal only for equal elements.

    >>> fingerprint((np.arange(3), b"a")) == fingerprint((np.arange(3), b"a"))
    True
    """
    digest = hashlib.blake2b(digest_size=12)
    for leaf in flatten(element):
        if isinstance(leaf, SparseTensor):
            digest.update(fingerprint((leaf.indices, leaf.values)))
        elif isinstance(leaf, RaggedTensor):
            digest.update(fingerprint((leaf.row_splits, leaf.values)))
        elif hasattr(leaf, "stage"):
            digest.update(fingerprint(tuple(islice(Look().at(leaf.stage), _FEW))))
        elif isinstance(leaf, np.ndarray) and leaf.dtype != object:
            digest.update(leaf.tobytes())
        else:
            digest.update(repr(leaf.tolist() if isinstance(leaf, np.ndarray) else leaf).encode())
    return digest.digest()


def forget(element: Element) -> None:
    """Keep nothing of an element, for a sample that only counts."""


class Patient:
    """The last stages of the datasets. Every sample is a `Look`, so nothing changes.

    >>> patient = Patient([dp.Dataset.range(3).repeat().stage])
    >>> sample, = patient.sample(patient.roots[0], limit=4, keep=int)
    >>> sample.items, sample.whole
    ([0, 1, 2, 0], False)
    """

    def __init__(self, roots: list[Stage]) -> None:
        self.roots = roots
        self.all_spots = [spot for root in roots for spot in spots(root)]
        self.untouchable: set[Stage] = set()  # sources that a sample would use up
        self._is_random: dict[Stage, bool] = {}

    def spots(self, *names: str) -> list[Spot]:
        """Give every place where a stage of one of these names stands."""
        return [spot for spot in self.all_spots if spot.stage.name in names]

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
        samples = [Sample() for _ in range(passes)]
        if not self.untouchable.isdisjoint(stage.walk()):
            return samples
        probe = probe or Probe()
        look = probe.look
        for sample in samples:
            look.allow(MOST_PULLS)
            probe.deadline = time.monotonic() + MOST_SECONDS
            with closing(look.at(stage)) as elements:
                try:
                    sample.items.extend(map(keep, islice(elements, limit)))
                except Exception as error:
                    sample.error = error
            sample.whole = not (look.cut_short or sample.error or len(sample.items) == limit)
            sample.out_of_pulls = look.cut_short and look.budget != 0
        return samples

    @cached_property
    def _first_pass(self) -> tuple[list[Sample], dict[Stage, Stage]]:
        probe = Probe()
        samples = [self.sample(root, 1, 500, forget, probe)[0] for root in self.roots]
        return samples, probe.inner

    @property
    def beginnings(self) -> list[Sample]:
        """The start of each dataset."""
        return self._first_pass[0]

    @property
    def inner_stages(self) -> dict[Stage, Stage]:
        """The stages that `interleave` and its kin made in that start, each with its maker."""
        return self._first_pass[1]

    def length(self, stage: Stage) -> int | None:
        """Count a stage's elements, if it tells or a sample reaches the end."""
        if stage.cardinality >= 0:
            return stage.cardinality
        (sample,) = self.sample(stage, keep=forget)
        return len(sample.items) if sample.whole else None

    def is_random(self, stage: Stage) -> bool:
        """Say whether a user's function gives other results for the same input on another pass."""
        if stage not in self._is_random:
            self._is_random[stage] = any(
                first.items and second.items and first.items != second.items
                for first, second in self._two_passes(stage, _FEW * 4)
            )
        return self._is_random[stage]

    def reorders(self, stage: Stage) -> bool:
        """Say whether a stage gives the same elements in another order on every pass."""
        if stage.name == "sample_from_datasets":
            varies = stage.arguments["rerandomize_each_iteration"]
            return stage.arguments["seed"] is None if varies is None else varies
        if stage.name in ("map", "filter") or not self.is_random(stage):
            return reshuffles(stage)
        return any(
            not set(first.items).isdisjoint(second.items)
            for first, second in self._two_passes(stage, MOST_ELEMENTS)
        )

    def _two_passes(self, stage: Stage, limit: int) -> Iterator[tuple[Sample, Sample]]:
        """Run a stage that calls user code twice on the same inputs. Yield nothing for others."""
        if stage.name not in ("map", "filter", "flat_map", "interleave", "from_generator"):
            return
        if stage.inputs:
            (inputs,) = self.sample(stage.inputs[0], limit=_FEW, keep=frozen)
            stage = rebuilt(Stage("same", {}, lambda run: map(frozen, inputs.items)), [stage])
        first, second = self.sample(stage, 2, limit)
        if not (first.whole and second.whole):  # the clock may have cut them at different places
            shared = min(len(first.items), len(second.items))
            del first.items[shared:], second.items[shared:]
        yield first, second
