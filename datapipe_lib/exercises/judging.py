"""What every exercise provides, and how an answer is judged against a solution."""

import functools
import inspect
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from datapipe_lib.exercises import source
from datapipe_lib.exercises.attempt import Outcome
from datapipe_lib.exercises.comparison import difference
from datapipe_lib.exercises.verdict import NotTried, Verdict, Wrong

Code = Callable[..., Any]
_TRY_AGAIN = "That isn't it. Work it through again, or ask for a `.hint()`."
_FILL_IN = "Replace each `...` with your answer, then run the cell again."


class Definition(ABC):
    """What the author of an exercise provides."""

    hints: Sequence[str]

    @property
    @abstractmethod
    def explanation(self) -> str:
        """Why the solution works, as Markdown."""

    @abstractmethod
    def judge(self, answer: Any) -> Verdict:
        """Return the verdict on an answer."""

    @abstractmethod
    def solution_code(self, name: str) -> str:
        """Return code that defines a right answer under this name."""

    @abstractmethod
    def known_mistakes(self) -> list[tuple[Any, str]]:
        """Return wrong answers, each with the message that it should get."""


@dataclass(eq=False)
class Compared(Definition):
    """An exercise whose answer must behave as the solution does."""

    solution: Code
    hints: Sequence[str]
    observe: Code | None = None
    trials: int = 1
    tolerance: float = 1e-4
    seconds: float = 5
    reveal: bool = True
    mistakes: list[tuple[Code, str]] = field(default_factory=list)
    _expected: dict[int, Outcome] = field(default_factory=dict, init=False, repr=False)

    @abstractmethod
    def run(self, answer: Any, trial: int) -> Outcome:
        """Try an answer once."""

    def as_answer(self, code: Code) -> Any:
        """Return what a learner would hand in, given the solution's or a mistake's definition."""
        return code

    def shown_arguments(self, trial: int) -> Sequence[Any]:
        """Return the arguments of a trial, as they were before the answer touched them."""
        return []

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Call the solution, so that a later exercise can build on it."""
        return self.solution(*arguments, **options)

    @property
    def explanation(self) -> str:
        return inspect.getdoc(self.solution) or ""

    def mistake(self, message: str) -> Callable[[Code], Code]:
        """Decorate a usual wrong answer. Whatever behaves like it gets this message."""

        def remember(code: Code) -> Code:
            self.mistakes.append((code, message))
            return code

        return remember

    def known_mistakes(self) -> list[tuple[Any, str]]:
        return [(self.as_answer(code), message) for code, message in self.mistakes]

    def judge(self, answer: Any) -> Verdict:
        if source.is_blank(answer):
            return Verdict("untried", _FILL_IN)
        try:
            return self._try_trials(answer)
        except Exception as error:  # Even comparing or printing a result can run the answer's code.
            return Wrong("I couldn't examine your result.", error=repr(error)).verdict([])

    def _try_trials(self, answer: Any) -> Verdict:
        outcome_of = functools.cache(lambda trial: self.run(answer, trial))
        for trial in range(self.trials):
            outcome = outcome_of(trial)
            if problem := outcome.problem or self._compare(outcome, trial):
                break
        else:
            return Verdict("solved", "")
        if source.has_placeholder(answer):
            return Verdict("untried", _FILL_IN)
        if isinstance(problem, NotTried):
            return Verdict("untried", problem.message)
        verdict = problem.verdict(self.shown_arguments(trial))
        message = self._recognize(outcome_of, failed=trial)
        finding = "" if verdict.message in (_TRY_AGAIN, message) else verdict.message
        return replace(verdict, message=message, finding=finding) if message else verdict

    def _compare(self, outcome: Outcome, trial: int) -> Wrong | None:
        expected = self._solution_outcome(trial)
        if expected.problem:
            message = "The exercise's own solution failed here, so your answer was not checked."
            return Wrong(message, error=expected.problem.error or expected.problem.message)
        found = difference(outcome.result, expected.result, self.tolerance)
        if found is None:
            return None
        if not self.reveal:
            return Wrong(_TRY_AGAIN if found.gives_answer_away else str(found))
        return Wrong(str(found), expected=expected.result, actual=outcome.result, at=found.row)

    def _recognize(self, outcome_of: Callable[[int], Outcome], failed: int) -> str | None:
        if self._solution_outcome(failed).problem:
            return None  # as when an extra is missing: every mistake would then fail alike
        trials = sorted(range(self.trials), key=lambda trial: trial != failed)
        for code, message in self.mistakes:
            if all(outcome_of(t).is_like(self._run_ours(code, t), self.tolerance) for t in trials):
                return message
        return None

    def _solution_outcome(self, trial: int) -> Outcome:
        if trial not in self._expected or self._expected[trial].problem:
            self._expected[trial] = self._run_ours(self.solution, trial)
        return self._expected[trial]

    def _run_ours(self, code: Code, trial: int) -> Outcome:
        with warnings.catch_warnings(action="ignore"):  # They are not about the learner's code.
            return self.run(self.as_answer(code), trial)
