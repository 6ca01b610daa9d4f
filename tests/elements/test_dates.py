import datetime as dt

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib.elements import to_array

NOON = dt.datetime(2024, 2, 29, 12)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series(["a", None]), [b"a", b""]),
        (pd.Series([np.nan, "a", pd.NA], dtype=object), [b"", b"a", b""]),
        (pd.Series([None], dtype="string"), [b""]),
        (pd.Series(["a", None], dtype="category"), [b"a", b""]),
        (pd.Series([True, False], dtype="boolean"), [True, False]),
        (pd.Series([True, None], dtype="boolean"), [1.0, np.nan]),
        (pd.Series([None, 1], dtype="Int64"), [np.nan, 1.0]),
        (pd.Series([NOON, None]).dt.as_unit("s"), [NOON, None]),
        (pd.Series(pd.to_datetime(["2024-02-29T13:00+01:00", None])), [NOON, None]),
        (pd.Series([NOON.date(), None]), [NOON.date(), None]),
        ([NOON, None], [NOON, None]),
    ],
)
def test_columns_with_missing_values(column, expected):
    [batch] = dp.Dataset.from_tensor_slices({"x": column}).batch(9)
    assert repr(batch["x"].tolist()) == repr(expected)


def test_dates_pass_through_map_batch_and_a_cache_file(tmp_path):
    days = np.array(["2024-02-29", "NaT", "1969-12-31"], "datetime64[D]")
    rows = dp.Dataset.from_tensor_slices(days).map(lambda day: day + 1).cache(tmp_path / "days")
    for _ in range(2):
        [batch] = rows.batch(3)
        np.testing.assert_array_equal(batch, days + 1, strict=True)


def test_dates_are_padded_with_nat():
    rows = dp.Dataset.from_tensors(to_array([NOON])).padded_batch(1, [2])
    assert next(iter(rows)).tolist() == [[NOON, None]]


def test_a_layer_for_numbers_refuses_dates():
    with pytest.raises(TypeError, match="dates"):
        dp.layers.Normalization().adapt(to_array([NOON]))
