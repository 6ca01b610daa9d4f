"""A project's steps, the learner's own or borrowed ones, and the check of its last step."""

import contextlib
import inspect
import io
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib.exercises import exercise
from datapipe_lib.exercises.kinds import Task
from datapipe_lib.exercises.results import kind_of
from datapipe_lib.exercises.verdict import Wrong
from datapipe_lib.training import Model

Examples = tuple[np.ndarray, np.ndarray]  # inputs and labels
GOAL = 0.8  # the accuracy that both projects ask for
_MOST_BATCHES = 200  # more than a project's epoch; `fit` may be given an endless dataset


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
        self._notes: dict[str, str] = {}  # whose version each step is

    def use(self, name: str, answer: Any) -> None:
        """Make `answer` the step of this name if it passes its check, or else the solution."""
        definition = exercise(name).definition
        if not isinstance(definition, Task):
            raise ValueError(
                f"use: the answer to {name!r} is not a function, so it cannot be a step."
            )
        with contextlib.redirect_stdout(io.StringIO()):  # The check's own cell has shown it all.
            is_solved = definition.judge(answer).status == "solved"
        self._steps[name] = answer if is_solved else definition.solution
        owner = "yours" if is_solved else "borrowed, until yours is correct"
        self._notes[name] = f"{name}: {owner}"
        print(self._notes[name])

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in vars(self).get("_steps", {}):
            raise AttributeError(
                f'There is no step {name!r} yet. Run the cell with steps.use("{name}", ...) first.'
            )
        return self._steps[name]

    def __repr__(self) -> str:
        return "\n".join(self._notes.values()) or "No steps yet."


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
    """Say whether an answer is the solution itself. A learner's copy of it is not.

    A last step only has to reach a score, so training the solution too would waste time.

    >>> is_solution(lambda batches: 0.0, "streamed_mean")
    False
    """
    return inspect.unwrap(answer) is getattr(exercise(name).definition, "solution", None)


def examine_model(
    train: Callable[[], Any],
    steps: LentSteps,
    needed: Sequence[str],
    held_out: Examples,
    test_inputs: Iterable[Any],
    advice: str,
) -> None:
    """Raise `Wrong` unless the last step of a project trains a good model by a valid method.

    The score comes from `held_out`. The test set only serves to see that it was not used.
    """
    from unittest import mock  # slow to import, and only the projects need it

    with mock.patch.object(Model, "fit", autospec=True, side_effect=Model.fit) as fit:
        model = train()
    if not isinstance(model, Model):
        raise Wrong(f"Return the model. I got {kind_of(model)}.")
    if unused := [name for name in needed if name not in steps.used]:
        raise Wrong(f"Use the earlier steps: `steps.{unused[0]}` was never used.")
    try:
        accuracy = np.mean(model.predict(held_out[0]).argmax(axis=1) == held_out[1])
    except (IndexError, TypeError, ValueError):
        raise Wrong("The model cannot read raw examples. Put your layers in its `front`.") from None

    fits = [_examples_in_fit(*call.args, **call.kwargs) for call in fit.call_args_list]
    forbidden = {*map(_identity, held_out[0]), *map(_identity, test_inputs)}
    if any(forbidden & (training | validation) for training, validation in fits):
        raise Wrong(
            "`fit` got examples that your function was not given. Use only its arguments: "
            "not the test set, and not datasets from other cells."
        )
    if not any(validation and not validation & training for training, validation in fits):
        raise Wrong("Give `fit` a `validation_data` that shares no example with the training data.")
    if accuracy < GOAL:
        raise Wrong(
            f"The accuracy on the check's validation set is too low. {advice}",
            expected=f"{GOAL:.0%} or more",
            actual=f"{accuracy:.1%}",
        )


def _examples_in_fit(
    model: Model,
    dataset: Any,
    epochs: Any = None,
    steps_per_epoch: Any = None,
    validation_data: Any = None,
    *others: Any,
    **options: Any,
) -> list[set[bytes]]:
    return [
        {_identity(each) for batch in islice(part, _MOST_BATCHES) for each in np.asarray(batch[0])}
        for part in (dataset, () if validation_data is None else validation_data)
    ]


def _identity(example: Any) -> bytes:
    """Name a text or an image, whatever its dtype and shape have become."""
    if isinstance(example, str):
        return example.encode()
    return example if isinstance(example, bytes) else np.asarray(example, "float32").tobytes()
