"""Arrays and figures as PNG pictures, in the course's look."""

import base64
import colorsys
import functools
import io
import logging
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, and three more so that ten classes each have their own.
COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#999999", "#332288", "#882255"),
)

# Figures are white cards: a stored PNG cannot follow the theme, and a card is legible in both.
STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={list(COLORS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "figure.figsize": (7, 3.2),
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 2,
}

# For data and code in a figure. Without `parse_math`, two dollar signs would start a formula.
MONOSPACE: dict[str, Any] = {"family": "monospace", "size": 9, "parse_math": False}

# Matplotlib's own font has no Chinese. These are the usual fonts of Linux, Windows and macOS.
_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Microsoft YaHei", "SimHei", "PingFang SC", "Hiragino Sans GB", "Arial Unicode MS"),
)


def tint_color(tint: float | None) -> tuple[float, float, float]:
    """Give the colour of a tint: blue for 0, through green and yellow, to red for 1.

    >>> [round(part, 1) for part in tint_color(1)]
    [0.9, 0.6, 0.6]
    """
    return (0.88, 0.88, 0.88) if tint is None else colorsys.hls_to_rgb(0.66 * (1 - tint), 0.78, 0.7)


def is_image(value: Any) -> bool:
    """Tell whether a value is an array that is best shown as a picture.

    >>> is_image(np.zeros((28, 28))), is_image(np.zeros((8, 8, 3))), is_image(np.zeros((32, 8)))
    (True, True, False)
    """
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        return False
    if value.ndim == 3:
        return value.shape[2] in (1, 3, 4) and min(value.shape[:2]) >= 8
    return value.ndim == 2 and min(value.shape) >= max(16, max(value.shape) / 2)


def as_pixels(image: Any) -> np.ndarray:
    """Convert an image to uint8. Values that fit neither 0 to 1 nor 0 to 255 are stretched.

    >>> as_pixels([[0.0, 1.0]]).tolist(), as_pixels([[-2.0, 0.0, 2.0]]).tolist()
    ([[0, 255]], [[0, 128, 255]])
    """
    array = np.asarray(image)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.size == 0 or not (array.ndim == 2 or array.shape[2:] in [(3,), (4,)]):
        raise ValueError(
            f"An image has the shape (height, width) or (height, width, 1, 3 or 4), but this "
            f"one has {np.shape(image)}. Reshape it, or take one image out of its batch."
        )
    if array.dtype == np.uint8:
        return array
    values = np.nan_to_num(array.astype(float), posinf=0, neginf=0)
    low, high = values.min(), values.max()
    if low < -0.01 or high > 255.5:
        values = (values - low) / (high - low or 1) * 255
    elif high <= 1.01:
        values *= 255
    return values.clip(0, 255).round().astype(np.uint8)


def thumbnail(image: Any, size: int = 48) -> str:
    """Return an image as a PNG data URI, shrunk if a side is longer than `size` pixels.

    >>> thumbnail(np.zeros((28, 28)))
    'data:image/png;base64,iVBOR...'
    """
    from PIL import Image

    picture = Image.fromarray(as_pixels(image))
    picture.thumbnail((size, size))
    file = io.BytesIO()
    picture.save(file, "PNG")
    return data_uri(file.getvalue())


def data_uri(png: bytes) -> str:
    """Return the address at which a page finds these PNG bytes, without a file.

    >>> data_uri(b"PNG")
    'data:image/png;base64,UE5H'
    """
    return "data:image/png;base64," + base64.b64encode(png).decode()


def new_figure(width: float = 7, height: float = 3) -> "Figure":
    """Return a figure, measured in inches, that is not registered with pyplot.

    >>> new_figure(4, 2)
    <Figure size 400x200 with 0 Axes>
    """
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=100, facecolor="white", layout="constrained")


def blank_axes(width: float, height: float, area: Any = (0, 0, 1, 1)) -> "tuple[Figure, Axes]":
    """Return a figure, and axes without ticks or a frame that fill this `area` of it."""
    figure = new_figure(width, height)
    figure.set_layout_engine("none")
    axes = figure.add_axes(area)
    axes.set_axis_off()
    return figure, axes


def write_text(axes: "Axes", x: float, y: float, text: str, **style: Any) -> None:
    """Write one line of text, centred on the height `y`."""
    axes.text(x, y, text, va="center", **MONOSPACE | style)


@functools.cache
def extra_fonts() -> list[str]:
    """Return the installed fonts that matplotlib should try when its own lacks a character."""
    from matplotlib.font_manager import fontManager

    names = [name for name in _CHINESE_FONTS if name in fontManager.get_font_names()]
    # Many have no bold style, and matplotlib would report that for any bold text.
    logger = logging.getLogger("matplotlib.font_manager")
    logger.addFilter(lambda record: not any(name in record.getMessage() for name in names))
    return names


def drawable(text: str, family: str = "sans-serif") -> str:
    """Replace each character that no font can draw with a dot.

    >>> drawable("caf\\xe9\\x00")
    'café·'
    """
    from matplotlib.font_manager import FontProperties, findfont, get_font

    names = [family, *extra_fonts()]
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in names]
    return "".join(
        each if each == "\n" or any(font.get_char_index(ord(each)) for font in fonts) else "·"
        for each in text
    )


def _choose_fonts(figure: "Figure") -> None:
    """Let a figure draw its texts in any script, without a warning for each missing character."""
    from matplotlib.table import Cell
    from matplotlib.text import Text

    for text in [*figure.findobj(Text), *(cell.get_text() for cell in figure.findobj(Cell))]:
        family = text.get_fontfamily()[0]
        if not (text.get_text().isascii() and text.get_text().isprintable()):
            text.set(text=drawable(text.get_text(), family), fontfamily=[family, *extra_fonts()])


def as_png(picture: "Figure | bytes") -> bytes:
    """Render a figure. PNG bytes pass through.

    >>> as_png(new_figure(1, 1))[1:4]
    b'PNG'
    """
    if isinstance(picture, bytes):
        return picture
    _choose_fonts(picture)
    file = io.BytesIO()
    picture.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()
