"""The rotation explorer shows what its code gives."""

import numpy as np

import datapipe_lib as dp


def test_the_last_picture_is_what_the_code_gives():
    explorer = dp.widgets.rotation_explorer(7, -40, 3, flip_left_right=True, flip_up_down=True)
    explorer.controls["example"].value = 29
    names = {"dp": dp, "np": np}
    exec(explorer.parts[-1], names)
    first, *_, last = explorer.images.values()
    assert len(explorer.images) == 5
    np.testing.assert_array_equal(last, names["image"])
    assert not np.array_equal(first, last)
    assert explorer._repr_mimebundle_()["image/png"]
