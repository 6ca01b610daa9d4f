"""`Explorer`, the base of widgets that Python redraws when a control changes, and controls."""

import html
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias

import ipywidgets
import matplotlib
from matplotlib.figure import Figure

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib.widgets.drawing import SaveableWidget, styles
from datapipe_lib.widgets.pictures import STYLE, as_png, data_uri


class Code(str):
    """A part of a view that is shown as code."""


class Html(str):
    """A part of a view that is markup. The code that builds it must escape the data."""


Part: TypeAlias = str | Figure | ipywidgets.Widget


class Explorer(SaveableWidget, ipywidgets.VBox):
    """Named controls above a view. A subclass's `draw` turns their values into the view's parts.

    >>> class Double(Explorer):
    ...     def draw(self, n):
    ...         return [Code(f"2 * {n}"), f"gives {2 * n}"]
    >>> double = Double(n=ipywidgets.IntSlider(3, description="Number"))
    >>> double.controls["n"].value = 4
    >>> double.parts
    ['2 * 4', 'gives 8']
    """

    draw: Callable[..., Sequence[Part]]

    def __init__(self, **controls: ipywidgets.ValueWidget) -> None:
        self.controls = controls
        self.parts: Sequence[Part] = []
        self._panes: dict[int, ipywidgets.HTML] = {}
        self._problem = ipywidgets.HTML()
        self._view = ipywidgets.VBox()
        sheet = ipywidgets.HTML(f"<style>{styles('explorer.css')}</style>")
        panel = ipywidgets.Box(list(controls.values()))
        super().__init__([sheet.add_class("dp-sheet"), panel, self._problem, self._view])
        self.add_class("dp-widget").add_class("dp-explorer")
        panel.add_class("dp-controls")
        self._view.add_class("dp-view")
        self.redraw()
        for control in controls.values():
            control.observe(self._control_changed, "value")

    @property
    def values(self) -> dict[str, Any]:
        """The value of each control, by name."""
        return {name: control.value for name, control in self.controls.items()}

    def redraw(self) -> None:
        """Call `draw`, and show the parts that it returns."""
        with matplotlib.rc_context(STYLE):
            self.parts = self.draw(**self.values)
            self._view.children = [self._pane(place, part) for place, part in enumerate(self.parts)]

    def picture(self) -> Figure | bytes:
        for part in self.parts:
            if isinstance(part, Figure):
                return part
            if isinstance(part, SaveableWidget):
                return part.picture()
        return super().picture()

    def as_html(self) -> str:
        settings = " · ".join(
            f"{control.description or name}: {getattr(control, 'label', control.value)}"
            for name, control in self.controls.items()
        )
        view = "\n".join(self._markup(part) for part in (settings, *self.parts))
        return f'<div class="dp-widget dp-column">{view}</div>'

    def _control_changed(self, change: object) -> None:
        # Jupyter would send the error to a hidden log, and keep showing the old view.
        try:
            self.redraw()
        except Exception as error:
            message = html.escape(f"{type(error).__name__}: {error}")
            self._problem.value = f'<div class="dp-problem" role="alert">{message}</div>'
        else:
            self._problem.value = ""

    def _pane(self, place: int, part: Part) -> ipywidgets.Widget:
        if isinstance(part, ipywidgets.Widget):
            return part
        if place not in self._panes:
            self._panes[place] = ipywidgets.HTML()
        self._panes[place].value = self._markup(part)
        return self._panes[place]

    def _markup(self, part: Part) -> str:
        match part:
            case Html():
                return str(part)
            case Code():
                return f'<pre class="dp-code">{html.escape(part)}</pre>'
            case str():
                return f'<div class="dp-caption">{html.escape(part)}</div>'
            case Figure():
                label = html.escape(self.describe())
                return f'<img class="dp-figure" alt="{label}" src="{data_uri(as_png(part))}">'
            case SaveableWidget():
                return part.as_html()
        return ""  # Other ipywidgets, such as buttons, mean nothing without a kernel.


def slider(
    where: str, name: str, value: Any, low: int, high: int, label: str
) -> ipywidgets.IntSlider:
    """Make a slider for the argument `name` of `where`. ipywidgets would clip a bad value silently.

    >>> slider("explorer", "size", 99, 1, 24, "Dataset size")
    Traceback (most recent call last):
    ValueError: explorer: size must be from 1 to 24, but it is 99.
    """
    number = integer(where, name, value)
    if not low <= number <= high:
        raise ValueError(f"{where}: {name} must be from {low} to {high}, but it is {number}.")
    return ipywidgets.IntSlider(number, min=low, max=high, description=label)


def growing_slider(
    where: str, name: str, value: Any, low: int, high: int, label: str, **options: Any
) -> ipywidgets.IntSlider:
    """Make a slider that goes past `high` if `value` does.

    >>> growing_slider("explorer", "size", 99, 1, 24, "Dataset size").max
    99
    """
    number = integer(where, name, value, minimum=low)
    return ipywidgets.IntSlider(
        number, min=low, max=max(high, number), description=label, **options
    )


def seed_slider(where: str, seed: Any) -> ipywidgets.IntSlider:
    """Make a slider over a hundred seeds, or enough to include `seed`.

    >>> seed_slider("explorer", 42).max, seed_slider("explorer", 2024).max
    (99, 2024)
    """
    seed = integer(where, "seed", seed)
    return slider(where, "seed", seed, min(seed, 0), max(seed, 99), "Seed")


def menu(
    where: str, name: str, value: Any, options: Collection[Any], label: str
) -> ipywidgets.ValueWidget:
    """Make a control that offers `options`: a slider for numbers, and a dropdown for text.

    >>> menu("explorer", "size", 10, [1, 10, 100], "Dataset size")
    SelectionSlider(description='Dataset size', index=1, options=(1, 10, 100), value=10)
    """
    one_of(where, name, value, options)
    kind = ipywidgets.Dropdown if isinstance(value, str) else ipywidgets.SelectionSlider
    return kind(options=list(options), value=value, description=label)
