import pytest

import datapipe_lib as dp


def test_a_large_setting_is_used_and_not_clipped():
    explorer = dp.widgets.queue_explorer(num_threads=4, capacity=20)
    assert "capacity=20, min_after_dequeue=2, num_threads=4" in explorer.parts[0]


def test_a_setting_that_is_too_small_is_named():
    with pytest.raises(ValueError, match="queue_explorer: num_threads must be at least 1"):
        dp.widgets.queue_explorer(num_threads=0)
