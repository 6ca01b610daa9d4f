import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.widgets.csv import EXAMPLES, parse_defaults
from datapipe_lib.widgets.pictures import as_png


def test_the_table_says_what_became_of_each_field():
    explorer = dp.widgets.csv_explorer("7,,x,9", "[np.int64, 0.5, 0]")
    assert [cell[1:] for cell in explorer.cells] == [
        ('"7"', "required", "int64", "7", "✓ read"),
        ('""', "0.5", "float32", "0.5", "○ filled in"),
        ('"x"', "0", "int32", "", "✗ refused"),
        ('"9"', "", "", "", "✗ no default"),
    ]
    assert "expected 3 fields, but found 4" in explorer.result


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_call_that_is_shown_gives_the_result_that_is_shown(name):
    explorer = dp.widgets.csv_explorer("1", "[0]")
    explorer.controls["example"].label = name
    assert (explorer.values["line"], explorer.values["defaults"]) == EXAMPLES[name]
    try:
        result = repr(eval(explorer.call, {"dp": dp, "np": np}))
    except dp.errors.InvalidArgumentError as error:
        result = f"InvalidArgumentError: {error}"
    assert explorer.result == result


@pytest.mark.parametrize("text", ["[0,", "print(1)", "[np.load('x')]", "[np.int32(2**40)]", ""])
def test_defaults_are_read_but_never_run(text):
    with pytest.raises(ValueError, match="Write the defaults as a list"):
        parse_defaults(text)


def test_there_is_a_picture_of_an_error_too():
    assert as_png(dp.widgets.csv_explorer('"$\\x$', "[0]").picture()).startswith(b"\x89PNG")
