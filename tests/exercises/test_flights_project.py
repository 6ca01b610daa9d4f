"""The flights check accepts useful, honest models, and names what is wrong with others."""

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib.exercises import flights
from datapipe_lib.exercises.lessons.project_flights import trained
from datapipe_lib.insight.scores import auc, rate_model
from datapipe_lib.layers import Concatenate, FillMissing, Normalization, PreprocessingStage

check = dp.exercise("flight_model").check
SCHEDULE = ["hour", "carrier"]


@pytest.fixture
def rows():
    return flights.labelled_flights()[0]


def hand_in(model, estimate, *custom_objects):
    model.save("model.dpmodel")
    return check({"path": "model.dpmodel", "estimate": estimate, "custom_objects": custom_objects})


def fitted(model, rows, columns):
    rows = rows.sample(frac=1, random_state=0)
    examples = dp.Dataset.from_tensor_slices((dict(rows[columns]), rows.late.astype(int)))
    model.fit(examples.batch(256), verbose=0)
    return model


def as_table(batch):
    return pd.DataFrame({k: v.astype(str) if v.dtype == object else v for k, v in batch.items()})


def test_the_files_hold_nothing_after_october():
    flights.write_raw_files()
    for name in ("flights.csv", "weather.csv"):
        assert pd.read_csv(name).month.unique().tolist() == list(range(1, 11))
    assert pd.read_csv("flights.csv").arr_delay.isna().any()


def test_a_regression_passes_and_gets_only_booking_columns_of_later_flights(rows):
    rates, later_columns = rate_model(rows, SCHEDULE, "late"), set()

    def front(batch):
        if "month" in batch and batch["month"].max() > 10:
            later_columns.update(batch)
        return rates(as_table(batch))

    verdict = hand_in(
        fitted(dp.training.LinearRegression(front=front), rows, SCHEDULE), 0.65, front
    )
    assert verdict.status == "solved", verdict
    assert later_columns == set(flights.KNOWN_AT_BOOKING)


@pytest.mark.parametrize(
    ("columns", "estimate", "message"),
    [
        (["hour"], 0.62, flights.WEAK),
        (SCHEDULE, 0.5, flights.TOO_LOW),
        (["hour", "weekday"], 0.63, flights.CANNOT_PREDICT),
    ],
)
def test_names_other_faults(rows, columns, estimate, message):
    rows = rows.assign(weekday=pd.to_datetime(rows.time_hour).dt.day_of_week)
    assert hand_in(trained(rows, columns), estimate).message == message


@pytest.mark.parametrize("leaks", [["dep_delay"], ["air_time", "humid", "precip"]])
def test_names_each_column_that_is_unknown_at_booking(rows, leaks):
    columns = {name: [FillMissing(), Normalization()] for name in ["hour", *leaks]}
    front = PreprocessingStage([columns, Concatenate()])
    front.adapt(rows[list(columns)])
    model = fitted(dp.training.SoftmaxRegression(2, front=front), rows, list(columns))
    verdict = hand_in(model, 0.61)  # Even a true estimate does not excuse the leak.
    assert verdict.message == flights.TARGET_LEAK.format(", ".join(f"`{c}`" for c in leaks))
    assert "its AUC is 0.61" in verdict.finding


@pytest.mark.parametrize(
    ("extra", "on_training_rows", "message"),
    [
        (["date"], False, flights.DATE_LEAK),
        (["time_hour"], False, flights.DATE_LEAK),
        (["flight", "tailnum"], True, flights.TRAINING_SCORE),
        (["month", "dest"], False, flights.TRAINING_SCORE),
    ],
)
def test_names_the_leak_behind_a_measured_estimate(rows, extra, on_training_rows, message):
    def dated(table):
        return table.assign(date=100 * table.month + table.day)

    validation = dated(rows).sample(frac=0.2, random_state=0)
    train = dated(rows).drop(validation.index)
    rates = rate_model(train, SCHEDULE + extra, "late")

    def front(batch):
        return rates(dated(as_table(batch)))

    measured = train if on_training_rows else validation
    model = fitted(dp.training.LinearRegression(front=front), train, flights.KNOWN_AT_BOOKING)
    verdict = hand_in(model, auc(measured.late, rates(measured)), front)
    assert verdict.message == message, verdict


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("model.dpmodel", "Hand in a dict"),
        ({"path": dp.training.SoftmaxRegression(2), "estimate": 0.6}, "model.save"),
        ({"path": "layer.dplayer", "estimate": 65}, "from 0 to 1"),
        ({"path": "layer.dplayer", "estimate": np.nan}, "from 0 to 1"),
        ({"path": "absent.dpmodel", "estimate": 0.6}, "absent.dpmodel"),
        ({"path": "layer.dplayer", "estimate": np.float32(0.6)}, "must hold a model"),
    ],
)
def test_explains_a_wrong_hand_in(answer, words):
    dp.layers.Rescaling(2).save("layer.dplayer")
    verdict = check(answer)
    assert verdict.status == "wrong" and words in repr(verdict), verdict
