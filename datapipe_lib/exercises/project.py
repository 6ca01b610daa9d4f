"""A project's steps: the learner's own where they are correct, and borrowed ones elsewhere."""

import contextlib
import inspect
import io
from collections.abc import Callable
from typing import Any

from datapipe_lib.exercises.course import exercise
from datapipe_lib.exercises.kinds import Task


class Project:
    """Holds a working version of each step, so that an unsolved step never blocks the next.

    >>> steps = Project()
    >>> steps.use("break_even_speed", lambda plain_mb, packed_mb, unpack_seconds: ...)
    break_even_speed: borrowed, until yours is correct
    >>> steps.break_even_speed(10, 4, 2)
    3.0
    """

    def __init__(self) -> None:
        self._steps: dict[str, Callable[..., Any]] = {}
        self._borrowed: dict[str, bool] = {}

    def use(self, name: str, answer: Any) -> None:
        """Make `answer` the step of this name if it passes its check, or else the solution."""
        definition = exercise(name).definition
        if not isinstance(definition, Task):
            raise ValueError(
                f"use: the answer to {name!r} is not a function, so it cannot be a step."
            )
        with contextlib.redirect_stdout(io.StringIO()):  # The check's own cell has shown it all.
            self._borrowed[name] = definition.judge(answer).status != "solved"
        self._steps[name] = definition.solution if self._borrowed[name] else answer
        print(self._credit(name))

    def _credit(self, name: str) -> str:
        return f"{name}: {'borrowed, until yours is correct' if self._borrowed[name] else 'yours'}"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in vars(self).get("_steps", {}):
            raise AttributeError(
                f'There is no step {name!r} yet. Run the cell with steps.use("{name}", ...) first.'
            )
        return self._steps[name]

    def __repr__(self) -> str:
        return "\n".join(map(self._credit, self._steps)) or "No steps yet."


class LentSteps:
    """The solutions of a project's steps, for checking the last one. It notes which are used.

    >>> steps = LentSteps("break_even_speed", "streamed_mean")
    >>> steps.break_even_speed(10, 4, 2), steps.used
    (3.0, {'break_even_speed'})
    """

    def __init__(self, *names: str) -> None:
        self.names = names
        self.used: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        names = vars(self).get("names", ())
        if name not in names:
            raise AttributeError(f"There is no step {name!r}. The steps are {', '.join(names)}.")
        self.used.add(name)
        return exercise(name).definition

    def __repr__(self) -> str:
        return "<our steps>"


class _StepReached(BaseException):
    """Ends an answer early. Its own `except Exception` does not catch this."""


def given_to_step(name: str, answer: Callable[..., Any], steps: LentSteps, *data: Any) -> list[Any]:
    """Run a last step only until it calls the step `name`, and return that call's arguments.

    This tries the answer on a second input, without the cost of training twice. The list is
    empty if the answer never calls that step.

    >>> given_to_step("streamed_mean", lambda s, n: s.streamed_mean(n + 1), LentSteps(), 1)
    [2]
    """
    step: Any = exercise(name).definition
    found: list[Any] = []

    def stop(*arguments: Any, **options: Any) -> None:
        found.extend(inspect.signature(step.solution).bind(*arguments, **options).args)
        raise _StepReached

    stopping = LentSteps(*steps.names)
    setattr(stopping, name, stop)
    with contextlib.suppress(_StepReached):
        answer(stopping, *data)
    return found


def is_solution(answer: Any, name: str) -> bool:
    """Tell the solution itself from a learner's answer, even from a copy of it.

    A last step only has to reach a score, so training the solution too would waste time.

    >>> is_solution(lambda batches: 0.0, "streamed_mean")
    False
    """
    return inspect.unwrap(answer) is getattr(exercise(name).definition, "solution", None)
