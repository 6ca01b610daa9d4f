"""The three kinds of exercise: write a function, give a value, choose an option."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datapipe_lib.exercises import source
from datapipe_lib.exercises.attempt import Outcome, attempt
from datapipe_lib.exercises.judging import Code, Compared, Definition
from datapipe_lib.exercises.results import settle
from datapipe_lib.exercises.verdict import NotTried, Verdict, Wrong


@dataclass(eq=False)
class Task(Compared):
    """The answer is a function or a class, tried on seeded inputs."""

    inputs: Callable[[np.random.Generator], Sequence[Any]] | None = None

    def solution_code(self, name: str) -> str:
        return source.as_definition(self.solution)

    def run(self, answer: Any, trial: int) -> Outcome:
        def work() -> Any:
            if not callable(answer):
                raise Wrong(
                    f"Pass `{self.solution.__name__}` itself to `check`, without calling it. "
                    f"What arrived is of type `{type(answer).__name__}`."
                )
            arguments = self._arguments(trial)
            call = _must_return(answer) if inspect.isfunction(answer) else answer
            if self.observe:
                return settle(self.observe(call, *arguments))
            return settle(call(*arguments))

        return attempt(work, self.seconds, in_new_folder=True)

    def shown_arguments(self, trial: int) -> Sequence[Any]:
        made = attempt(lambda: settle(self._arguments(trial)), self.seconds, in_new_folder=True)
        return made.result or []

    def _arguments(self, trial: int) -> list[Any]:
        return list(self.inputs(np.random.default_rng(trial))) if self.inputs else []


class Value(Compared):
    """The answer is a value, such as a prediction."""

    def solution_code(self, name: str) -> str:
        return source.as_assignment(self.solution, name)

    def as_answer(self, code: Code) -> Any:
        return code()

    def run(self, answer: Any, trial: int) -> Outcome:
        return attempt(
            lambda: settle(self.observe(answer) if self.observe else answer), self.seconds
        )


@dataclass(eq=False)
class Choice(Definition):
    """The answer is the letter of an option."""

    right: str
    because: str
    wrong: Mapping[str, str]
    hints: Sequence[str]

    @property
    def explanation(self) -> str:
        return self.because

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
            return Verdict("solved", self.because)
        feedback = {option.lower(): message for option, message in self.wrong.items()}
        return Verdict("wrong", feedback.get(chosen or "", f"Answer with one of {options}."))


def _must_return(function: Code) -> Code:
    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        if source.is_blank(result):
            raise NotTried("Your function returns nothing yet. Does it end with a `return`?")
        return result

    return checked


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
