"""Write a line of stages as the code that a fix shows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Dataset, Stage
from datapipe_lib.dataset.display import label
from datapipe_lib.dataset.stage import straight_line
from datapipe_lib.insight.doctor.stages import reshuffles

_LONGEST_LINE = 80


def written(stages: Iterable[Stage], start: str = "") -> str:
    """Write stages as code. Three dots stand for the user's own data and lambdas.

    >>> written(dp.Dataset.from_tensor_slices([1]).map(lambda x: x).batch(2).stage.walk())
    'Dataset.from_tensor_slices(...).map(lambda ...).batch(2)'
    """
    calls = _calls(list(stages), start)
    code = ".".join(calls)
    return code if len(code) <= _LONGEST_LINE else "(" + "\n    .".join(calls) + ")"


def call(stage: Stage) -> str:
    """Write one stage as a method call."""
    if stage.name == "shuffle" and stage.arguments["buffer_size"] is None:
        stage = with_arguments(stage, buffer_size=UNKNOWN_CARDINALITY)
    return label(stage).replace("<lambda>", "lambda ...").replace("AUTOTUNE", "dp.AUTOTUNE")


def with_arguments(stage: Stage, **arguments: Any) -> Stage:
    """Give a copy that is written with other arguments. It is for showing, not for running."""
    return replace(stage, arguments={**stage.arguments, **arguments})


def steadied(stages: Iterable[Stage]) -> list[Stage]:
    """Give copies for showing, in which every shuffle keeps one order."""
    return [
        with_arguments(stage, reshuffle_each_iteration=False) if reshuffles(stage) else stage
        for stage in stages
    ]


def _calls(line: list[Stage], start: str = "") -> list[str]:
    calls = [start] if start else []
    for previous, stage in zip([None, *line], line, strict=False):
        if len(stage.inputs) > 1:
            calls = _joined(stage, calls, line)
        elif stage.name == "make_csv_dataset":  # the stages that it adds follow as the user's own
            calls = ["dp.make_csv_dataset(..., shuffle=False, num_epochs=1)", "unbatch()"]
        elif not hasattr(Dataset, stage.name):
            files = ".".join(calls) if stage.arguments.get("filenames", ()) is None else ""
            calls = [f"dp.{stage.name}({files + ', ' if files else ''}...)"]
        elif not stage.inputs:
            calls = ["Dataset." + (label(stage) if stage.name == "range" else f"{stage.name}(...)")]
        elif stage.name == "shuffle" and previous and previous.name == "list_files":
            if not stage.arguments["reshuffle_each_iteration"]:  # list_files adds this one itself
                calls = ["Dataset.list_files(..., shuffle=False)"]
        else:
            calls.append(call(stage))
    return calls


def _joined(join: Stage, calls: list[str], line: list[Stage]) -> list[str]:
    """Write a join, with `calls` for the branch that the line came by."""
    own = max(join.inputs, key=lambda branch: len(set(line).intersection(branch.walk())))
    branches = [
        calls if branch is own and calls else _calls(straight_line(branch))
        for branch in join.inputs
    ]
    codes = [".".join(branch) for branch in branches]
    if join.name == "concatenate":
        return [*branches[0], f"concatenate({codes[1]})"]
    listed = ", ".join(codes)
    return [
        f"Dataset.zip({listed})" if join.name == "zip" else f"Dataset.{join.name}([{listed}], ...)"
    ]
