"""A dry run: a pass that leaves the dataset as it was, for tools that watch, time or examine it."""

from collections.abc import Callable, Generator, Iterator
from copy import copy
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Memory, Stage
from datapipe_lib.elements import Element


class Observer:
    """Sees the elements between the stages of a `DryRun`. A subclass overrides what it needs.

    >>> class Printer(Observer):
    ...     def elements(self, run, elements):
    ...         for element in elements:
    ...             print(run.stage.name, "gives", element)
    ...             yield element
    >>> _ = list(DryRun(Printer()).at(dp.Dataset.range(2).batch(2).stage))
    range gives 0
    range gives 1
    batch gives [0 1]
    """

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Wrap the elements of one run. They are read on the thread that asks for them."""
        return elements

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a task that a stage gives to one of its threads."""
        return task


class _BudgetSpent(BaseException):
    """Ends the whole pipeline. `ignore_errors` does not catch it."""


class DryRun:
    """Runs pipelines on copies of their pass counts and caches, so the real ones do not change.

    Its first pass gives what the next real pass will give, its second pass the one after that.
    All stages together may give `budget` elements. Then the pass ends, and `cut_short` is set.

    >>> dry_run = DryRun(budget=10)
    >>> len(list(dry_run.at(dp.Dataset.range(3).repeat().stage))), dry_run.cut_short
    (5, True)
    """

    def __init__(self, observer: Observer | None = None, budget: int | None = None) -> None:
        self.observer = observer or Observer()
        self._copies: WeakKeyDictionary[Memory, Memory] = WeakKeyDictionary()
        self.allow(budget)

    def allow(self, budget: int | None) -> None:
        """Start again with a full budget. The copied pass counts and caches stay."""
        self.budget, self.cut_short, self._spent = budget, False, count(1)

    def at(self, stage: Stage) -> Generator[Element, None, None]:
        """Yield one pass of `stage`, or as much as the budget allows."""
        try:
            yield from Run(stage, self).start()
        except _BudgetSpent:
            self.cut_short = True

    def memory_of(self, stage: Stage) -> Memory:
        """Give this dry run's own copy of what the stage remembers."""
        return self._copies.setdefault(stage.memory, copy(stage.memory))

    def observe(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Put the budget and the observer between a stage and its reader."""
        return self.observer.elements(run, self._counted(elements))

    def observe_task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        """Show the observer a task that a stage gives to one of its threads."""
        return self.observer.task(run, task)

    def _counted(self, elements: Iterator[Element]) -> Iterator[Element]:
        try:
            for element in elements:
                if self.budget is not None and next(self._spent) > self.budget:
                    raise _BudgetSpent
                yield element
        finally:
            elements.close()  # type: ignore[attr-defined]
