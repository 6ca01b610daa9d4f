import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import datapipe_lib as dp


class Example:
    """A summary.

    >>> Example().method(
    ...     1)
    1

    A caveat.
    """

    def method(self, x):
        """Return x.

        >>> 1
        1
        """
        return x


def test_show_source_drops_examples_and_keeps_prose():
    assert dp.lesson.show_source(Example) == (
        '```python\nclass Example:\n    """A summary.\n\n    A caveat.\n    """\n\n'
        '    def method(self, x):\n        """Return x."""\n        return x\n```'
    )


def test_the_scratch_folder_is_removed_at_exit():
    code = "import os, datapipe_lib as dp; dp.lesson.scratch_folder('iris.csv'); print(os.getcwd())"
    folder = Path(subprocess.check_output([sys.executable, "-c", code], text=True).strip())
    assert folder.name.startswith("datapipe-")
    assert not folder.exists()


def test_show_images_fills_a_grid_and_titles_stay_text():
    dp.lesson.show_images(np.zeros((3, 8, 8, 1)), titles=[b"a", r"$\oops$", np.int64(7)], columns=2)
    figure = plt.gcf()
    figure.canvas.draw()
    assert [axes.get_title() for axes in figure.axes] == ["a", r"$\oops$", "7", ""]
    plt.close(figure)


def test_show_images_explains_a_flat_image():
    with pytest.raises(ValueError, match=r"\(784,\). Reshape it"):
        dp.lesson.show_images(np.zeros((2, 784)))
