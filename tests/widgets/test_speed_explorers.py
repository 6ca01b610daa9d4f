import pytest

import datapipe_lib as dp
from datapipe_lib.exercises.lessons import interleave_and_prefetch


@pytest.mark.parametrize(
    ("settings", "pace", "reason"),
    [
        ({}, 60, "More prefetch overlaps"),
        ({"depth": 1}, 40, "deeper prefetch cannot help"),
        ({"depth": 4}, 40, "More map threads can"),
        ({"depth": 1, "workers": 2}, 20, "Training is the bottleneck"),
        ({"depth": 1, "workers": 2, "read_ms": 50}, 50, "reading is the bottleneck"),
    ],
)
def test_the_prefetch_timeline_says_what_sets_the_pace(settings, pace, reason):
    caption = dp.widgets.prefetch_timeline(**settings).parts[-1]
    assert f"run takes {pace} ms" in caption and reason in caption


def test_the_interleave_explorer_plays_the_order_that_it_announces():
    explorer = dp.widgets.interleave_explorer([2, 0, 3], cycle_length=3)
    explorer.controls["block_length"].value = 2
    trace = explorer.player.trace
    played = [token.element.decode() for token in trace.tray(trace.last).tokens]
    assert played == explorer.order == ["a1", "a2", "c1", "c2", "c3"]


@pytest.mark.parametrize("lengths", [[], [10], [-1], [1] * 9])
def test_file_lengths_that_cannot_be_drawn_are_refused(lengths):
    with pytest.raises(ValueError, match="1 to 8 numbers from 0 to 9"):
        dp.widgets.interleave_explorer(lengths)


def test_the_explorers_agree_with_the_predictions_of_the_lesson():
    order = dp.widgets.interleave_explorer([3, 1, 2], cycle_length=2, block_length=2).order
    assert interleave_and_prefetch.interleave_order.judge(order).status == "solved"
    assert interleave_and_prefetch.prefetched_pace.judge(40).status == "solved"
    assert "run takes 40 ms" in dp.widgets.prefetch_timeline(15, 25, 30, depth=10).parts[-1]


@pytest.mark.parametrize(("workers", "is_slower"), [(0, False), (6, True)])
def test_the_prefetch_timeline_explains_threads_that_slow_it_down(workers, is_slower):
    caption = dp.widgets.prefetch_timeline(60, 1, 60, workers, depth=1).parts[-1]
    assert ("With fewer threads" in caption) == ("starts at 420 ms" in caption) == is_slower
