"""What every widget offers where no kernel runs: a line of text, a picture and a saved page."""

import base64
import html
import os
from pathlib import Path
from string import Template
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from datapipe_lib.widgets import assets
from datapipe_lib.widgets.pictures import STYLE, as_png

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Presentable:
    """A mixin for widgets. It comes before the ipywidgets class among the bases."""

    model_id: Any

    def describe(self) -> str:
        """Say in a line what the widget shows. This is its repr, so it never holds an address."""
        return type(self).__name__

    def picture(self) -> Figure | bytes:
        """Draw a still, as a figure or PNG bytes, for GitHub and untrusted notebooks."""
        raise NotImplementedError(f"{type(self).__name__} must define picture().")

    def as_html(self) -> str:
        """Return the widget as a part of a page that needs neither a kernel nor the network."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the widget as one self-contained HTML page."""
        page = Template(assets.read("page.html")).substitute(
            title=html.escape(self.describe()), styles=assets.styles(), body=self.as_html()
        )
        Path(path).write_text(page, encoding="utf-8")

    def __repr__(self) -> str:
        return self.describe()

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        with matplotlib.rc_context(STYLE):
            png = as_png(self.picture())
        return {
            "text/plain": self.describe(),
            "image/png": base64.b64encode(png).decode(),
            WIDGET_VIEW: {"version_major": 2, "version_minor": 1, "model_id": self.model_id},
        }
