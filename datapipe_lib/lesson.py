"""Conveniences that every lesson uses: one look for plots, a scratch folder, the source."""

import atexit
import inspect
import math
import os
import re
import shutil
import tempfile
import textwrap
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from datapipe_lib._helpers.course_files import NOTEBOOK_FOLDERS, data_path
from datapipe_lib.widgets.pictures import COLORS, STYLE, as_pixels, extra_fonts

__all__ = ["COLORS", "scratch_folder", "show_images", "show_source", "use_style"]

MOST_IMAGES = 100


class Markdown(str):
    """Text that a notebook renders as Markdown and a terminal prints as it is."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return str(self)


def use_style() -> None:
    """Give every later matplotlib figure the course's look.

    >>> import matplotlib
    >>> with matplotlib.rc_context():
    ...     dp.lesson.use_style()
    ...     matplotlib.colors.to_hex("C0") == dp.lesson.COLORS[0]
    True
    """
    import matplotlib

    matplotlib.rcParams.update(STYLE)
    matplotlib.rcParams["font.family"] = ["sans-serif", *extra_fonts()]


def scratch_folder(*samples: str) -> None:
    """Move into a new temporary folder that holds copies of the named samples.

    The folder is removed when Python exits, with whatever you wrote there. Only the pages that a
    widget saves are also put beside the notebook.

    >>> import os
    >>> dp.lesson.scratch_folder("iris.csv", "photos")
    >>> sorted(os.listdir())
    ['iris.csv', 'photos']
    """
    sources = [data_path(sample) for sample in samples]
    folder = Path(tempfile.mkdtemp(prefix="datapipe-")).resolve()
    atexit.register(_remove, folder)
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, folder / source.name)
        else:
            shutil.copyfile(source, folder / source.name)
    here = Path.cwd().resolve()
    NOTEBOOK_FOLDERS[folder] = NOTEBOOK_FOLDERS.get(here, here)
    os.chdir(folder)


def _remove(folder: Path) -> None:
    os.chdir(folder.parent)  # Windows cannot remove the current folder.
    shutil.rmtree(folder, ignore_errors=True)


def show_source(definition: Any) -> Markdown:
    """Show the source of a function or class, without the examples in its docstrings.

    >>> print(dp.lesson.show_source(dp.lesson.use_style))
    ```python
    def use_style() -> None:
        "...Give every later matplotlib figure the course's look..."
        import matplotlib
    <BLANKLINE>
        matplotlib.rcParams.update(STYLE)
        ...
    ```
    """
    source = textwrap.dedent(inspect.getsource(definition))
    source = re.sub(r'(?s)""".*?"""', lambda match: _without_examples(match[0]), source)
    return Markdown(f"```python\n{source}```")


def _without_examples(docstring: str) -> str:
    # An example runs from its prompt to the next blank line, or to the closing quotes.
    prose = re.sub(r'\s*\n *>>> .*(\n(?! *(""")?$).*)*', "", docstring, flags=re.MULTILINE)
    return re.sub(r'\A(.*)\s*"""\Z', r'\1"""', prose)


def show_images(
    images: Iterable[Any], titles: Iterable[Any] | None = None, columns: int = 8, size: float = 1.1
) -> None:
    """Draw up to 100 images in a grid, each `size` inches wide.

    Integers run from 0 to 255 and floats from 0 to 1. Other floats are stretched to fit.

    >>> dp.lesson.show_images(np.zeros((3, 28, 28)), titles=["a", "b", "c"])
    """
    import matplotlib.pyplot as plt

    pictures = [as_pixels(image) for image in islice(images, MOST_IMAGES)]
    if not pictures:
        raise ValueError("show_images: there are no images to show.")
    columns = min(columns, len(pictures))
    rows = math.ceil(len(pictures) / columns)
    height = size * max(p.shape[0] / p.shape[1] for p in pictures) + 0.25 * (titles is not None)
    _, grid = plt.subplots(
        rows, columns, figsize=(columns * size, rows * height), squeeze=False, layout="constrained"
    )
    for axes in grid.flat:
        axes.set_axis_off()
    for axes, picture in zip(grid.flat, pictures, strict=False):
        axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
    for axes, title in zip(
        grid.flat[: len(pictures)], () if titles is None else titles, strict=False
    ):
        text = title.decode(errors="replace") if isinstance(title, bytes) else str(title)
        axes.set_title(text, fontsize=9, parse_math=False)
    plt.show()
