import numpy as np
import pytest

import datapipe_lib as dp


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("row_group_size", [1000, 2000, 50_000])
def test_the_names_of_the_columns_do_not_overlap(row_group_size, shuffled):
    figure = dp.widgets.bytes_explorer(row_group_size=row_group_size, shuffled=shuffled).picture()
    groups = figure.axes[1]
    [names] = groups.child_axes
    assert np.diff(names.get_xticks()).min() > 0.027 * groups.get_xlim()[1]
    assert "carrier" in [label.get_text() for label in names.get_xticklabels()]
