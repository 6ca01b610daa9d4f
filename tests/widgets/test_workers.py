import pytest

import datapipe_lib as dp


@pytest.mark.parametrize("sharing", ["by example", "shuffle, same seed"])
def test_shards_of_one_order_have_each_example_once(sharing):
    summary = dp.widgets.shares_explorer(5, sharing).summary
    assert summary == "0 lost, 0 repeated, 60 read. The shares have 3, 3, 2, 2, 2 examples."


def test_shards_of_different_orders_lose_examples():
    assert not dp.widgets.shares_explorer(3, "shuffle, own seed").summary.startswith("0 lost")


def test_workers_without_a_file_get_nothing():
    assert "6, 2, 2, 2, 0, 0" in dp.widgets.shares_explorer(6, "by file").summary


@pytest.mark.parametrize(
    ("resuming", "buffer_size", "crash_after", "summary"),
    [
        ("start again", 5, 14, "0 lost, 12 repeated, 24 read"),
        ("position only", 1, 14, "0 lost, 0 repeated, 12 read"),
        ("position only", 5, 3, "0 lost, 0 repeated, 24 read"),
        ("position only", 12, 23, "6 lost, 0 repeated, 0 read"),
        ("shuffle indices", 12, 23, "0 lost, 0 repeated, 6 read"),
    ],
)
def test_what_a_crash_costs(resuming, buffer_size, crash_after, summary):
    assert dp.widgets.resume_explorer(resuming, buffer_size, crash_after).summary.startswith(
        summary
    )
