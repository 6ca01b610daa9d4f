import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.layers import DateParts, FillMissing

NUMBERS = st.lists(st.sampled_from([np.nan, -1, 0, 2, 2.5, 9]), max_size=12).map(
    lambda v: [4.0, *v]
)


@given(NUMBERS, st.integers(1, 5))
def test_the_fill_is_what_pandas_computes_in_any_batches(values, size):
    column = pd.Series(values)
    expected = {"mean": column.mean(), "median": column.median(), "commonest": column.mode()[0]}
    for strategy, fill in expected.items():
        layer = FillMissing(strategy)
        layer.adapt(dp.Dataset.from_tensor_slices(np.array(values)).batch(size))
        assert layer([None, 7, np.nan]).tolist() == pytest.approx([fill, 7, fill])


def test_each_column_has_its_own_value_and_it_is_saved(tmp_path):
    layer = FillMissing()
    layer.adapt([[1, np.nan], [3, 10]])
    layer.save(tmp_path / "fill")
    assert dp.layers.load(tmp_path / "fill")([[None, None]]).tolist() == [[2, 10]]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_from_pandas(dtype):
    layer = FillMissing("commonest")
    layer.adapt(pd.Series(["a", None, "b", "b", None, None], dtype=dtype))
    assert layer([np.nan, "", "c"]).tolist() == [b"b", b"b", b"c"]
    assert layer([None]).tolist() == layer(np.array([np.nan])).tolist() == [b"b"]


def test_integers_without_missing_values_stay_exact():
    assert FillMissing(0)(np.array([2**60 + 1])).tolist() == [2**60 + 1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: FillMissing().adapt(["a"]), "commonest"),
        (lambda: FillMissing().adapt([np.nan]), "every value"),
        (lambda: FillMissing(value=0)(["a", ""]), "Both must be text"),
        (lambda: FillMissing("constant"), "value="),
        (lambda: DateParts(["hours"]), "'hour'"),
        (lambda: DateParts(["day"])(["01/02/2024"]), "to_datetime"),
        (lambda: DateParts(["day"])([20240102]), "not a date"),
    ],
)
def test_mistakes_are_explained(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@given(st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2200, 1, 1)))
def test_date_parts_are_pythons(date):
    names = ["year", "month", "day", "hour", "minute", "second"]
    expected = {name: [getattr(date, name)] for name in names}
    expected |= {"weekday": [date.weekday()], "day_of_year": [date.timetuple().tm_yday]}
    for dates in ([date], [date.isoformat()], pd.Series([date]), np.array([date], "M8[us]")):
        assert {k: v.tolist() for k, v in DateParts(expected)(dates).items()} == expected
