"""A pass that changes nothing, for tools that watch, time or examine a pipeline."""

from collections.abc import Callable, Generator, Iterator
from copy import copy
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Memory, Stage
from datapipe_lib.elements import Element


class Observer:
    """Sits between the stages of a `Look`. Subclasses override what they want to see.

    >>> class Printer(Observer):
    ...     def elements(self, run, elements):
    ...         for element in elements:
    ...             print(run.stage.name, "gives", element)
    ...             yield element
    >>> _ = list(Look(Printer()).at(dp.Dataset.range(2).batch(2).stage))
    range gives 0
    range gives 1
    batch gives [0 1]
    """

    def elements(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Wrap what one opened stage gives. It is read on the thread that asks for it."""
        return elements

    def task(self, run: Run, task: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a piece of work that a stage hands to one of its threads."""
        return task


class _BudgetSpent(BaseException):
    """Unwinds the whole pipeline. Not even `ignore_errors` holds it up."""


class Look:
    """Runs pipelines on copies of their pass counts and caches, so the real ones stay as they are.

    The first pass of a look gives what the next real pass will, and the second the one after.
    `budget` is how many elements all stages together may give before `cut_short` ends the look.

    >>> look = Look(budget=10)
    >>> len(list(look.at(dp.Dataset.range(3).repeat().stage))), look.cut_short
    (5, True)
    """

    def __init__(self, observer: Observer | None = None, budget: int | None = None) -> None:
        self.observer = observer or Observer()
        self._copies: WeakKeyDictionary[Memory, Memory] = WeakKeyDictionary()
        self.allow(budget)

    def allow(self, budget: int | None) -> None:
        """Start again with a full budget. The copied pass counts and caches stay."""
        self.budget, self.cut_short, self._pulls = budget, False, count(1)

    def at(self, stage: Stage) -> Generator[Element, None, None]:
        """Yield one pass of `stage`, or as much as the budget allows."""
        try:
            yield from Run(stage, self).start()
        except _BudgetSpent:
            self.cut_short = True

    def memory_of(self, stage: Stage) -> Memory:
        """Give this look's own copy of what the stage remembers."""
        return self._copies.setdefault(stage.memory, copy(stage.memory))

    def observe(self, run: Run, elements: Iterator[Element]) -> Iterator[Element]:
        """Put the budget and the observer between a stage and its reader."""
        return self.observer.elements(run, self._counted(elements))

    def _counted(self, elements: Iterator[Element]) -> Iterator[Element]:
        try:
            for element in elements:
                if self.budget is not None and next(self._pulls) > self.budget:
                    raise _BudgetSpent
                yield element
        finally:
            elements.close()  # type: ignore[attr-defined]
