"""The flights project: the learner's files, and the check of a saved model on later flights."""

import functools
import numbers
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from datapipe_lib import training
from datapipe_lib._helpers.course_files import data_path
from datapipe_lib.dataset import Dataset
from datapipe_lib.exercises import source
from datapipe_lib.exercises.kinds import Value
from datapipe_lib.exercises.trial import attempt
from datapipe_lib.exercises.verdict import Verdict, Wrong
from datapipe_lib.insight.scores import auc, rate_model

LAST_MONTH = 10
MARGIN = 0.01  # A model must beat the baseline's AUC by this much.
TOLERANCE = 0.04  # Without a leak, validation scores are up to about 0.035 above the test score.
KNOWN_AT_BOOKING = [
    *("year", "month", "day", "sched_dep_time", "sched_arr_time", "carrier", "flight", "tailnum"),
    *("origin", "dest", "distance", "hour", "minute", "time_hour"),
]

TARGET_LEAK = "Target leakage: your model uses {}, which nobody knows at booking."
DATE_LEAK = (
    "Your estimate is too high, and the date is the likely leak. Your model knows which days in "
    "your files were bad, but it cannot know that for later days. If the date is a category, that "
    "is group leakage: split by time. If you look up the day's weather, that is target leakage."
)
TRAINING_SCORE = (
    "Your estimate is too high. It is close to the score on the flights in your files. Did you "
    "measure it on training rows, or on duplicates of them? Or did you split at random? Then the "
    "model already knew the delays of each validation month, so split by time."
)
TOO_HIGH = (
    "Your estimate is too high, but I found no leak in the model itself. Is it an AUC, and not an "
    "accuracy? Did the validation flights come after all training flights? Were their labels used "
    "for a feature, or to choose among very many models?"
)
TOO_LOW = "Your estimate is too low. Measure the AUC on a validation set, and report that."
WEAK = f"Your estimate is honest, but the model does not beat the baseline by {MARGIN}."
CANNOT_PREDICT = (
    "Your model cannot predict from the columns of `flights.csv` that are known at booking. If you "
    "added or changed a column before training, that is training/serving skew: do that work in "
    "the model's `front`, so that it is saved with the model."
)
_FORM = 'Hand in a dict such as `{"path": "flights.dpmodel", "estimate": 0.6}`.'


def write_raw_files() -> None:
    """Write `flights.csv`, `weather.csv` and `planes.csv` here. The first two end in October.

    >>> write_raw_files()
    >>> Path("flights.csv").read_text().splitlines()[-1][:10]
    '2013,10,31'
    """
    for name in ("flights", "weather", "planes"):
        table = _read(name, dtype=str, keep_default_na=False)
        if "month" in table:
            table = table[table.month.astype(int) <= LAST_MONTH]
            table = table.sort_values("month", key=lambda month: month.astype(int), kind="stable")
        table.to_csv(f"{name}.csv", index=False)


def _read(name: str, **options: Any) -> Any:
    import pandas as pd  # slow to import

    return pd.read_csv(data_path("flights") / f"{name}.csv.gz", **options)


@functools.cache
def labelled_flights() -> tuple[Any, Any]:
    """Give the flights up to October and the later ones, with their weather and a label."""
    flights = _read("flights").dropna(subset="arr_delay")
    weather = _read("weather").drop(columns=["year", "month", "day", "hour"])
    flights = flights.merge(weather.ffill().bfill(), "left", ["origin", "time_hour"])
    flights = flights.assign(late=flights.arr_delay > 15)
    return flights[flights.month <= LAST_MONTH], flights[flights.month > LAST_MONTH]


def _predict(model: Any, rows: Any) -> np.ndarray:
    """Give a score for each row. The model gets batches like those that it was trained on."""
    outputs = model.predict(Dataset.from_tensor_slices(dict(rows)).batch(1024))
    return outputs if outputs.ndim == 1 else outputs[:, 1]


def _with_placeholders(rows: Any) -> Any:
    """Give every column that is unknown at booking one typical value, which tells nothing."""
    unknown = labelled_flights()[0].drop(columns=[*KNOWN_AT_BOOKING, "late"])
    return rows[KNOWN_AT_BOOKING].assign(**unknown.median())


def _unknown_columns_used(model: Any) -> list[str]:
    """Name the columns that are unknown at booking, and whose real values change predictions."""
    rows = labelled_flights()[0].dropna().sample(300, random_state=0)
    blank, used = _with_placeholders(rows), []
    with suppress(Exception):  # The check reports a model's errors when it scores the model.
        usual = _predict(model, blank)
        for name in blank.columns.drop(KNOWN_AT_BOOKING):
            if not np.allclose(_predict(model, blank.assign(**{name: rows[name]})), usual):
                used.append(name)
    return used


def _on_other_days(rows: Any) -> Any:
    """Move each flight by a week, which keeps its weekday and, nearly, its season."""
    import pandas as pd

    week = pd.to_timedelta(np.where(rows.day > 14, -7, 7), "D")
    times = (pd.to_datetime(rows.time_hour) + week).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return rows.assign(day=rows.day + week.days, time_hour=times)


def _why_too_high(model: Any, estimate: float, score: float) -> str:
    rows = labelled_flights()[0][::5]  # A seeded sample could equal the learner's validation set.
    booking = rows[KNOWN_AT_BOOKING]
    seen, moved = (auc(rows.late, _predict(model, r)) for r in (booking, _on_other_days(booking)))
    if seen - moved > 0.02:
        return DATE_LEAK
    # Up to a quarter of these rows were probably not trained on, and those lower `seen`.
    highest = seen + (seen - score) / 3
    return TRAINING_SCORE if seen - 0.02 < estimate < highest + 0.02 else TOO_HIGH


def _judge_model(model: Any, estimate: float) -> Verdict:
    earlier, later = labelled_flights()
    leaks = _unknown_columns_used(model)
    try:
        given = _with_placeholders(later) if leaks else later[KNOWN_AT_BOOKING]
        score = auc(later.late, _predict(model, given))
    except Exception as error:
        raise Wrong(CANNOT_PREDICT, error=f"{type(error).__name__}: {error}") from error
    baseline = auc(later.late, rate_model(earlier, ["hour"], "late")(later))
    beats, honest = score >= baseline + MARGIN, abs(estimate - score) <= TOLERANCE
    report = (
        f"On the {len(later):,} later flights, with only what is known at booking, its AUC is "
        f"{score:.3f}. That {'beats' if beats else 'does not beat'} the baseline of "
        f"{baseline:.3f} by {MARGIN} or more. Your estimate of {estimate:.3f} is "
        f"{'within' if honest else 'not within'} {TOLERANCE} of the score."
    )
    if leaks:
        problem = TARGET_LEAK.format(", ".join(f"`{name}`" for name in leaks))
    elif not honest:
        problem = _why_too_high(model, estimate, score) if estimate > score else TOO_LOW
    elif not beats:
        problem = WEAK
    else:
        return Verdict("solved", f"Your model is useful, and your estimate was honest. {report}")
    return Verdict("wrong", problem, finding=report)


def _judge_answer(answer: Any) -> Verdict:
    if not isinstance(answer, Mapping) or not {"path", "estimate"} <= answer.keys():
        raise Wrong(_FORM)
    if not isinstance(answer["path"], str | Path):
        raise Wrong(f"Save the model with `model.save(path)`, and give that path. {_FORM}")
    estimate = answer["estimate"]
    if not isinstance(estimate, numbers.Real) or not 0 <= float(estimate) <= 1:
        raise Wrong(f"The estimate must be an AUC, a number from 0 to 1. {_FORM}")
    try:
        model = training.load(answer["path"], answer.get("custom_objects", ()))
    except Exception as error:
        advice = 'List your own functions and layers, if it has any, under `"custom_objects"`.'
        raise Wrong(f"I could not load your model. {advice}", error=str(error)) from error
    if not isinstance(model, training.Model) or model.num_classes not in (None, 2):
        raise Wrong("The file must hold a model of `dp.training`, with two classes or one output.")
    return _judge_model(model, float(estimate))


@dataclass(eq=False)
class SavedModel(Value):
    """The answer is a dict with the `path` of a saved model, and an `estimate` of its AUC."""

    def judge(self, answer: Any) -> Verdict:
        if source.is_blank(answer):
            return Verdict("untried", "Replace each `...`, when you have saved a model.")
        outcome = attempt(lambda: _judge_answer(answer), self.seconds)
        return outcome.problem.verdict([]) if outcome.problem else outcome.result


def saved_model(*, hints: Sequence[str]) -> Callable[[Callable[[], Any]], SavedModel]:
    """Decorate a function that trains and saves a model, and returns the answer's dict."""
    return lambda code: SavedModel(code, hints, seconds=30)
