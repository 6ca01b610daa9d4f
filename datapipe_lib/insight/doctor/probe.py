"""One bounded look at a stage: what it gave, and what went wrong on the way."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from datapipe_lib.dataset import DryRun, Observer, Run, Stage
from datapipe_lib.dataset.run import INNER
from datapipe_lib.elements import Element

_MOST_PULLS = 200_000  # by all stages together, in one pass
_MOST_INNER_STAGES = 200


@dataclass
class Sample:
    """What one pass gave. It is `whole` if the pass reached its end."""

    items: list[Any] = field(default_factory=list)
    whole: bool = False
    out_of_pulls: bool = False
    error: Exception | None = None
    failed: Stage | None = None  # where the error arose
    warnings: list[tuple[Stage, Warning | str]] = field(default_factory=list)


class Probe(Observer):
    """A look that ends when it takes too long, and notes the datasets that stages make.

    >>> Probe().read(dp.Dataset.range(9).stage, limit=2, keep=int, seconds=60).items
    [0, 1]
    """

    def __init__(self) -> None:
        self.dry_run = DryRun(self)
        self.inner: dict[Stage, Stage] = {}  # each with the outer stage that made it

    def read(
        self, stage: Stage, limit: int, keep: Callable[[Element], Any], seconds: float
    ) -> Sample:
        """Read up to `limit` elements of the next pass, and hold on to only `keep(element)`."""
        sample, look = Sample(), self.dry_run
        self._sample, self._deadline = sample, time.monotonic() + seconds
        look.allow(_MOST_PULLS)
        with (
            warnings.catch_warnings(record=True, action="always") as self._caught,
            closing(look.at(stage)) as elements,
        ):
            try:
                sample.items.extend(map(keep, islice(elements, limit)))
            except Exception as error:
                sample.error = error
        sample.whole = not (look.cut_short or sample.error or len(sample.items) == limit)
        sample.out_of_pulls = look.cut_short and look.budget != 0
        return sample

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        outer = run
        while INNER in outer.place and outer.parent:
            outer = outer.parent
        if outer is not run and len(self.inner) < _MOST_INNER_STAGES:
            self.inner[run.stage] = outer.stage
        try:
            for element in elements:
                if self._caught:  # the first stage to give something after a warning caused it
                    self._blame(outer.stage)
                if time.monotonic() > self._deadline:
                    self.dry_run.budget = 0
                yield element
        except Exception:
            self._sample.failed = self._sample.failed or outer.stage
            raise

    def _blame(self, stage: Stage) -> None:
        self._sample.warnings += [(stage, each.message) for each in self._caught]
        self._caught.clear()
