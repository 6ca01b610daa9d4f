"""The rotation explorer: turn and flip a real digit."""

import html

import ipywidgets
import numpy as np
from matplotlib.figure import Figure

from datapipe_lib import catalog, image
from datapipe_lib.widgets.drawing import static_file
from datapipe_lib.widgets.explorer import Code, Explorer, Html, Part, slider
from datapipe_lib.widgets.pictures import as_pixels, new_figure, thumbnail


def rotation_explorer(
    digit: int = 2,
    degrees: int = 30,
    quarter_turns: int = 0,
    flip_left_right: bool = False,
    flip_up_down: bool = False,
    example: int = 0,
) -> "RotationExplorer":
    """Pick an MNIST digit, turn it and flip it. The arguments are where the controls start.

    >>> dp.widgets.rotation_explorer(digit=6, degrees=0, quarter_turns=2)
    Rotation explorer: a 6, then rot90(image, k=2)
    """
    where = "rotation_explorer"

    def checkbox(value: bool, label: str) -> ipywidgets.Checkbox:
        return ipywidgets.Checkbox(bool(value), description=label, indent=False)

    return RotationExplorer(
        digit=slider(where, "digit", digit, 0, 9, "Digit"),
        example=slider(where, "example", example, 0, 29, "Example"),
        degrees=slider(where, "degrees", degrees, -180, 180, "Degrees"),
        quarter_turns=slider(where, "quarter_turns", quarter_turns, 0, 3, "Quarter turns"),
        flip_left_right=checkbox(flip_left_right, "Flip left-right"),
        flip_up_down=checkbox(flip_up_down, "Flip up-down"),
    )


class RotationExplorer(Explorer):
    """What `rotation_explorer` returns. `images` holds the digit, and its state after each call."""

    def __init__(self, **controls: ipywidgets.ValueWidget) -> None:
        self._digits, self._labels = catalog.load_arrays("mnist")[0]
        super().__init__(**controls)

    def describe(self) -> str:
        return f"Rotation explorer: {', then '.join(self.images)}"

    def draw(
        self, digit: int, example: int, degrees: int, quarter_turns: int, **flips: bool
    ) -> list[Part]:
        row = np.flatnonzero(self._labels == digit)[example]
        current = self._digits[row][..., np.newaxis]
        self.images = {f"a {digit}": current}
        lines = ['images = dp.catalog.load_arrays("mnist")[0][0]']
        lines += [f"image = images[{row}][..., np.newaxis]  # a {digit}, with shape (28, 28, 1)"]
        calls = {"rotate": {"degrees": degrees}} if degrees else {}
        if quarter_turns:
            calls["rot90"] = {"k": quarter_turns}
        calls |= {name: {} for name, is_wanted in flips.items() if is_wanted}
        for name, keywords in calls.items():
            current = getattr(image, name)(current, **keywords)
            call = f"{name}(image{''.join(f', {k}={v}' for k, v in keywords.items())})"
            self.images[call] = current
            lines.append(f"image = dp.image.{call}")
        return [Html(self._strip()), Code("\n".join(lines))]

    def picture(self) -> Figure:
        figure = new_figure(2.4 * len(self.images), 2.4)
        for number, (title, pixels) in enumerate(self.images.items(), 1):
            axes = figure.add_subplot(1, len(self.images), number)
            axes.imshow(as_pixels(pixels), "gray")
            axes.set_title(title, size=9)
            axes.set_axis_off()
        return figure

    def _strip(self) -> str:
        figures = "".join(
            f'<figure><img class="dp-thumbnail" alt="{html.escape(title)}" '
            f'src="{thumbnail(pixels)}"><figcaption>{html.escape(title)}</figcaption></figure>'
            for title, pixels in self.images.items()
        )
        return f'<style>{static_file("rotation.css")}</style><div class="dp-turns">{figures}</div>'
