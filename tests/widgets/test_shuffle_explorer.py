"""The shuffle explorer shows what its line of code gives."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.widgets.shuffle import ORDERS, sorted_labels


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    size=st.integers(1, 24),
    buffer_size=st.integers(1, 24),
    seed=st.integers(-5, 500),
    epochs=st.integers(1, 3),
    reshuffle=st.booleans(),
    order=st.sampled_from(ORDERS),
    batch_size=st.integers(1, 6),
)
def test_the_output_is_what_the_code_gives(**arguments):
    explorer = dp.widgets.shuffle_explorer(**arguments, large=False)
    expected = [np.atleast_1d(each).tolist() for each in eval(explorer.parts[0])]
    trace, batches = explorer.wheel.trace, json.loads(explorer.wheel.recording)["batches"]
    shown = [np.atleast_1d(token.element).tolist() for token in trace.tray(trace.last).tokens]
    if batches:
        shown = [part.tolist() for part in np.split(np.ravel(shown), np.cumsum(batches)[:-1])]
    assert shown == expected
    for step in range(len(trace.steps)):
        tokens = [
            token for at in trace.last.walk() for token in trace.tray(at, step).tokens if token
        ]
        assert len(tokens) == len(set(tokens)) == len(trace.elements)


@pytest.mark.parametrize(("buffer_size", "title"), [(1, "1"), (12, "4,000")])
def test_the_large_view_follows_the_controls(buffer_size, title):
    explorer = dp.widgets.shuffle_explorer()
    explorer.controls["buffer_size"].value = buffer_size
    explorer.controls["seed"].value = 0  # the perfect shuffle's
    mine, perfect = map(json.loads, (explorer.mixing.chosen, explorer.mixing.perfect))
    assert mine["title"] == f"Buffer of {title}"
    assert (mine["batches"] == perfect["batches"]) == (buffer_size == 12)


def test_the_perfect_shuffle_changes_only_with_the_amount_of_data():
    explorer = dp.widgets.shuffle_explorer()
    perfect = explorer.mixing.perfect
    explorer.controls["seed"].value = 1
    assert explorer.mixing.perfect == perfect
    explorer.controls["epochs"].value = 2
    assert len(json.loads(explorer.mixing.perfect)["batches"]) == 2 * 4000 / 32


def test_the_mixing_explorer_shows_real_batches():
    explorer = dp.widgets.mixing_explorer(buffer_size=123, batch_size=50, seed=3)
    view = json.loads(explorer.mixing.chosen)
    real = list(dp.Dataset.from_tensor_slices(sorted_labels()).shuffle(123, seed=3).batch(50))
    np.testing.assert_array_equal(sorted_labels()[view["batches"]], real)
    assert view["summary"].startswith(f"{np.mean([len(set(batch)) for batch in real]):.1f} ")
    assert explorer._repr_mimebundle_()["image/png"]


@pytest.mark.parametrize("size", [1, 24])
@pytest.mark.parametrize("order", ORDERS[::5])
def test_it_has_a_still_picture(size, order):
    explorer = dp.widgets.shuffle_explorer(size, epochs=3, order=order, large=False)
    assert explorer._repr_mimebundle_()["image/png"]


def test_exploring_leaves_the_seeded_streams_alone():
    def after(action):
        dp.set_seed(1)
        action()
        return list(dp.Dataset.range(9).shuffle(9).map(lambda x: x + dp.random.uniform()))

    assert after(dp.widgets.shuffle_explorer) == after(list)


@pytest.mark.parametrize("options", [{"size": 25}, {"buffer_size": 0}, {"order": "shuffle"}])
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=f"shuffle_explorer: {next(iter(options))} must"):
        dp.widgets.shuffle_explorer(**options)
