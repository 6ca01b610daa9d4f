"""The three kinds of exercise and their checks: a function, a value, and a choice of options."""

import functools
import inspect
import itertools
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from datapipe_lib.exercises import source
from datapipe_lib.exercises.results import difference, kind_of, settle
from datapipe_lib.exercises.trial import Outcome, Recorder, Unusable, attempt, describe, isolated
from datapipe_lib.exercises.verdict import NotTried, Shown, Verdict, Wrong

Code = Callable[..., Any]
_TRY_AGAIN = "That is not the right answer. Try again, or ask for a `.hint()`."
_SOLUTION_FAILED = "The exercise's own solution failed here, so your answer was not checked."
_FILL_IN = "Replace each `...` with your answer, then run the cell again."


@dataclass(eq=False)
class Compared(ABC):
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
        """Turn the solution's or a mistake's definition into what a learner passes to `check`."""
        return code

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Call the solution, so that a later exercise can build on it."""
        return self.solution(*arguments, **options)

    @property
    def explanation(self) -> str:
        """Why the solution works, as Markdown."""
        return inspect.getdoc(self.solution) or ""

    def mistake(self, message: str) -> Callable[[Code], Code]:
        """Decorate a usual wrong answer. Whatever behaves like it gets this message."""

        def remember(code: Code) -> Code:
            self.mistakes.append((code, message))
            return code

        return remember

    def known_mistakes(self) -> list[tuple[Any, str]]:
        """Return wrong answers, each with the message that it should get."""
        return [(self.as_answer(code), message) for code, message in self.mistakes]

    def judge(self, answer: Any) -> Verdict:
        if source.is_blank(answer):
            return Verdict("untried", _FILL_IN)
        try:
            return self._try_trials(answer)
        except Exception as error:  # Even comparing or printing a result can run the answer's code.
            return Wrong("I could not examine your result.", error=repr(error)).verdict([])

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
        if failure := self._solution_outcome(trial).problem:  # as when an extra is not installed
            return Verdict("wrong", _SOLUTION_FAILED, error=failure.error or failure.message)
        calls = outcome.calls[-1:] if problem.error else outcome.calls
        given = list(dict.fromkeys(Shown.of_call(call) for call in calls if call))
        verdict = replace(problem.verdict([]), given=given)
        message = self._recognize(outcome_of, failed=trial)
        finding = "" if verdict.message in (_TRY_AGAIN, message) else verdict.message
        return replace(verdict, message=message, finding=finding) if message else verdict

    def _compare(self, outcome: Outcome, trial: int) -> Wrong | None:
        expected = self._solution_outcome(trial)
        if expected.problem:
            return expected.problem
        found = difference(outcome.result, expected.result, self.tolerance)
        if found is None:
            return None
        if not self.reveal:
            return Wrong(_TRY_AGAIN if found.gives_answer_away else str(found))
        return Wrong(str(found), expected=expected.result, actual=outcome.result, at=found.row)

    def _recognize(self, outcome_of: Callable[[int], Outcome], failed: int) -> str | None:
        """Return the message of the known mistake that behaves like the answer in every trial."""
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


@dataclass(eq=False)
class Task(Compared):
    """The answer is a function or a class, tried on seeded inputs."""

    inputs: Callable[[np.random.Generator], Sequence[Any]] | None = None

    def solution_code(self, name: str) -> str:
        return source.as_definition(self.solution)

    def run(self, answer: Any, trial: int) -> Outcome:
        if not callable(answer):
            name = self.solution.__name__
            message = f"Pass `{name}` itself to `check`, without calling it."
            return Outcome(problem=Wrong(f"{message} I got {describe(answer)}."))
        recorder = Recorder(answer, _parameters(self.solution))
        outcome = self._observe(recorder, trial)
        if isinstance(outcome.problem, Unusable) and recorder.results_count:
            expected = self._describe_solution(trial, recorder.results_count)
            outcome.problem = outcome.problem.compared_with(expected)
            outcome.calls = outcome.calls[-1:]
        return outcome

    def _observe(self, recorder: Recorder, trial: int) -> Outcome:
        def work() -> Any:
            arguments = self.inputs(np.random.default_rng(trial)) if self.inputs else []
            if self.observe is None:
                return settle(recorder.recorded()(*arguments))
            if inspect.isclass(recorder.answer):  # Its methods get these arguments.
                recorder.note(dict(zip(_parameters(self.observe)[1:], arguments, strict=False)))
            return settle(self.observe(recorder.recorded(), *arguments))

        with isolated():
            outcome = attempt(lambda: recorder.judged(work), self.seconds)
            outcome.calls = attempt(recorder.last_calls, self.seconds).result or []
        return outcome

    def _describe_solution(self, trial: int, call_number: int) -> str:
        """Describe what the solution returns from one of the calls in a trial."""
        numbers, descriptions = itertools.count(1), [""]

        def solution(*arguments: Any, **options: Any) -> Any:
            result = self.solution(*arguments, **options)
            if next(numbers) == call_number:
                descriptions.append(describe(result))
                raise Wrong("The rest of the trial is not needed.")
            return result

        self._observe(Recorder(solution, []), trial)
        return descriptions[-1]


class Value(Compared):
    """The answer is a value, such as a prediction."""

    def solution_code(self, name: str) -> str:
        return source.as_assignment(self.solution, name)

    def as_answer(self, code: Code) -> Any:
        return code()

    def run(self, answer: Any, trial: int) -> Outcome:
        def work() -> Any:
            return settle(self.observe(answer) if self.observe else answer)

        with isolated():
            outcome = attempt(lambda: Recorder(answer, []).judged(work), self.seconds)
        if isinstance(outcome.problem, Unusable):
            kinds = kind_of(self.solution()), kind_of(answer)  # A shape could reveal the answer.
            outcome.problem = Unusable(outcome.problem.error, kinds[1]).compared_with(kinds[0])
        return outcome


@dataclass(eq=False)
class Choice:
    """The answer is the letter of an option."""

    right: str
    explanation: str
    wrong: Mapping[str, str]
    hints: Sequence[str]

    def solution_code(self, name: str) -> str:
        return f'{name} = "{self.right}"'

    def known_mistakes(self) -> list[tuple[Any, str]]:
        return list(self.wrong.items())

    def judge(self, answer: Any) -> Verdict:
        options = ", ".join(f'`"{option}"`' for option in sorted([self.right, *self.wrong]))
        if source.is_blank(answer):
            return Verdict("untried", f"Replace `...` with one of {options}.")
        chosen = answer.strip(" ().").lower() if isinstance(answer, str) else None
        if chosen == self.right.lower():
            return Verdict("solved", self.explanation)
        feedback = {option.lower(): message for option, message in self.wrong.items()}
        return Verdict("wrong", feedback.get(chosen or "", f"Answer with one of {options}."))


Definition = Task | Value | Choice  # what the author of an exercise provides


def _parameters(function: Code) -> list[str]:
    return list(inspect.signature(function).parameters)


def task(
    *,
    hints: Sequence[str],
    inputs: Callable[[np.random.Generator], Sequence[Any]] | None = None,
    observe: Code | None = None,
    trials: int = 4,
    tolerance: float = 1e-4,
    seconds: float = 5,
) -> Callable[[Code], Task]:
    """Decorate the solution of an exercise whose answer is a function or a class.

    >>> @task(inputs=lambda rng: [int(rng.integers(100))], hints=["Multiply."])
    ... def double(n):
    ...     return 2 * n
    >>> double.judge(lambda n: n + n).status, double.judge(lambda n: 170).status
    ('solved', 'wrong')
    """
    return lambda code: Task(code, hints, observe, trials, tolerance, seconds, inputs=inputs)


def value(
    *,
    hints: Sequence[str],
    observe: Code | None = None,
    tolerance: float = 1e-4,
    reveal: bool = False,
) -> Callable[[Code], Value]:
    """Decorate a function that returns the answer to an exercise.

    >>> @value(hints=["Count."])
    ... def legs():
    ...     return 4
    >>> legs.judge(4).status, legs.judge(...).status
    ('solved', 'untried')
    """
    return lambda code: Value(code, hints, observe, tolerance=tolerance, reveal=reveal)


def choice(*, right: str, because: str, wrong: Mapping[str, str], hints: Sequence[str]) -> Choice:
    """Define a multiple-choice question, with feedback for each wrong option.

    >>> choice(right="a", because="Yes.", wrong={"b": "No."}, hints=["Guess."]).judge("b").message
    'No.'
    """
    return Choice(right, because, wrong, hints)
