import itertools

import pytest

import datapipe_lib as dp


def test_the_stage_holds_what_it_has_read_and_not_given():
    trace = dp.widgets.watch_generator(lambda numbers: sorted(numbers)[:1], [3, 1, 2]).trace
    assert [token.element for token in trace.tray(trace.last).tokens] == [1]
    assert [token.element for token in trace.tray(trace.last.inputs[0]).tokens] == [3, 2]


def test_a_new_value_replaces_what_was_read():
    trace = dp.widgets.watch_generator(lambda numbers: [sum(numbers)], [3, 4]).trace
    [total] = trace.tray(trace.last).tokens
    assert (total.element, [token.element for token in total.origins]) == (7, [3, 4])


def test_an_error_or_an_endless_stage_ends_the_recording():
    failing = dp.widgets.watch_generator(lambda numbers: (1 / n for n in numbers), [0])
    assert failing.trace.steps[-1].kind == "error"
    endless = dp.widgets.watch_generator(itertools.cycle, "ab")
    assert "would go on" in endless.trace.steps[-1].caption


def test_an_endless_input_is_refused():
    with pytest.raises(ValueError, match="more than 40 elements"):
        dp.widgets.watch_generator(iter, itertools.count())
