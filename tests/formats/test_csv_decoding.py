import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.columns import layout_for
from datapipe_lib.formats.csv.decoding import (
    columns_line_by_line,
    decode_line,
    fast_columns,
    fast_floats,
)


@pytest.mark.parametrize(
    ("line", "defaults", "expected"),
    [
        (" +7 ,\t-2.5e1 ", [0, 0.0], [7, -25.0]),
        ("-Infinity,1e39,0x1.8p1", [0.0] * 3, [-np.inf, np.inf, 3.0]),
        ("-2147483648,9223372036854775807", [0, np.int64], [-(2**31), 2**63 - 1]),
        ('"",","', ["gap", ""], [b"gap", b","]),
        ('"a\nb","c"""', ["", ""], [b"a\nb", b'c"']),
        ("\n1,\r2", [0, 0], [1, 2]),
    ],
)
def test_values(line, defaults, expected):
    assert dp.io.decode_csv(line, defaults) == expected


def test_nothing_after_the_last_selected_column_is_looked_at():
    assert dp.io.decode_csv('x,1,"broken', [0], select_cols=[1]) == [1]


@pytest.mark.parametrize("shape", [(0,), (2, 3)])
def test_columns_have_the_shape_of_the_lines(shape):
    numbers, texts = dp.io.decode_csv(np.full(shape, b"1,a", object), [0, ""])
    assert (numbers.shape, numbers.dtype, texts.shape) == (shape, np.int32, shape)


@pytest.mark.parametrize(
    ("line", "defaults", "message"),
    [
        ("x,y", [0.0, 0.0], r'column 1: "x" is not a number.*header.*several files'),
        ("1,NA", [0.0, 0.0], 'column 2: "NA" is not a number.*na_value="NA"'),
        ("NA", [0.0], 'na_value="NA"'),
        ("\ufeff1,2", [0, 0], r'"\\ufeff1".*byte-order mark'),
        ('1,"two', [0, ""], "spans lines.*CsvDataset"),
        ("1,", [0, np.float32], "column 2: the field is empty.*bare dtype.*required"),
        ("1.0", [0], "integer.*0.0"),
        ("2147483648", [0], "does not fit in int32.*np.int64"),
        ("1_000", [0], "thousands"),
        ("1;2", [0, 0], 'field_delim=";"'),
        ("1,2,", [0, 0], "ends in a delimiter"),
        ("", [0], "found 0. The line is empty"),
        ("1,2\n", [0, 0], "line end"),
        ('"a"b', [""], "follows the closing quote"),
        ('5" nail', [""], "use_quote_delim=False"),
        ([b"1", b"2", b"?"], [0], r'\(row 2\) of "\?"'),
    ],
)
def test_an_error_names_the_text_and_the_cause(line, defaults, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dp.io.decode_csv(line, defaults)


def test_a_message_stays_short():
    with pytest.raises(InvalidArgumentError) as caught:
        dp.io.decode_csv("1," + "?" * 10**6, [0, 0])
    assert len(str(caught.value)) < 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"record_defaults": 0.0}, "a list with one entry for each column"),
        ({"record_defaults": []}, "empty"),
        ({"record_defaults": [[1, 2]]}, "one value"),
        ({"record_defaults": [True]}, "not bool"),
        ({"record_defaults": [0], "field_delim": "::"}, "one ASCII character"),
        ({"record_defaults": [0, 0], "select_cols": [1, 0]}, "must increase"),
        ({"record_defaults": [0], "select_cols": [0, 1]}, "for each selected column"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dp.io.decode_csv("1", **arguments)


def test_defaults_that_are_equal_but_not_alike_are_not_confused():
    alike = [0, 0.0, -0.0, np.int64(0), np.float64(0), np.zeros(1), np.zeros(1, np.int32)]
    expected = ["int32(0)", "float32(0.0)", "float32(-0.0)", "int64(0)", "float64(0.0)"]
    expected += ["float64(0.0)", "int32(0)"]
    assert [repr(dp.io.decode_csv(b'""', [each])[0])[3:] for each in alike] == expected


FIELDS = st.sampled_from(
    [b"1", b"-2", b"30", b"7"] * 6
    + [b"", b"NA", b"2.5", b" 4", b"1_0", b"1e39", b"9" * 40, b"5000000000", b'"3"', b"1\r", b"-"]
)
DEFAULTS = st.sampled_from([-1, 0.5, np.int64(3), np.float64("nan"), "gap\0", np.float32])


@settings(max_examples=300)
@given(st.data(), st.integers(1, 3), st.sampled_from(["", "NA", "7"]), st.booleans())
def test_a_batch_at_once_is_the_batch_line_by_line(data, width, na_value, selects):
    rows = st.lists(FIELDS, min_size=width + selects, max_size=width + selects).map(b",".join)
    lines = data.draw(st.lists(rows, max_size=3))
    defaults = data.draw(st.lists(DEFAULTS, min_size=width, max_size=width))
    selected = range(1, width + 1) if selects else None
    layout = layout_for("test", defaults, na_value=na_value, select_cols=selected)
    if (columns := fast_columns(lines, layout)) is not None:
        assert repr(columns) == repr(columns_line_by_line(lines, layout))


@settings(max_examples=300)
@given(st.lists(FIELDS, min_size=1, max_size=3))
def test_floats_at_once_are_the_floats_one_by_one(fields):
    line, layout = b",".join(fields), layout_for("test", [0.5, 1.5])
    if (values := fast_floats(line, [0.5, 1.5])) is not None:
        assert repr(values) == repr(decode_line(line, layout))


@pytest.mark.parametrize("text", ["\u2212310.75", "(310.75)", "310.75-", "$5"])
def test_an_oddly_written_number_is_not_taken_for_a_gap(text):
    with pytest.raises(dp.errors.InvalidArgumentError, match="keep the text") as caught:
        dp.io.decode_csv(text, [0.0])
    assert "na_value" not in str(caught.value)


@pytest.mark.parametrize("delimiter", "5-.")
def test_a_delimiter_that_numbers_hold_still_delimits(delimiter):
    with pytest.raises(dp.errors.InvalidArgumentError, match="expected 1 fields, but found 2"):
        dp.io.decode_csv(["1", f"{delimiter}1"], [0.0], delimiter)


def test_the_housing_data_is_read_alike_on_both_paths():
    lines = dp.TextLineDataset(dp.data_path("housing.csv")).skip(1).take(1000)
    lines = [line.rpartition(b",")[0] for line in lines]
    layout = layout_for("test", [np.float64(-1), -1.0, -1.0] * 3)
    np.testing.assert_array_equal(fast_columns(lines, layout), columns_line_by_line(lines, layout))
