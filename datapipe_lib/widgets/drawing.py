"""What all widgets share, and `Drawing`, the base of widgets that JavaScript draws."""

import base64
import html
import json
import os
import re
from pathlib import Path
from string import Template
from typing import Any

import anywidget
import matplotlib
from IPython.display import display
from matplotlib.figure import Figure

from datapipe_lib._helpers.course_files import NOTEBOOK_FOLDERS
from datapipe_lib.widgets.pictures import STYLE, as_png, data_uri

STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'^import\s*\{[^}]*\}\s*from "\./(.+)";$', re.MULTILINE)
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def static_file(name: str) -> str:
    """Return the text of a file in `static/`."""
    return (STATIC / name).read_text(encoding="utf-8")


def script(name: str) -> str:
    """Return a JavaScript module with the files that it imports pasted in, each once.

    A widget's module reaches the browser as one string, so a relative import would fail.

    >>> "export function h(" in script("kit.js")
    True
    """
    pasted = set()

    def paste(name: str) -> str:
        if name in pasted:
            return ""
        pasted.add(name)
        return _IMPORT.sub(lambda match: paste(match[1]), static_file(name))

    return paste(name)


def styles(*names: str) -> str:
    """Return the shared style sheet followed by the named ones.

    >>> "--dp-accent" in styles()
    True
    """
    return "\n".join(static_file(name) for name in ("kit.css", *names))


def show_widget(bundle: dict[str, Any]) -> None:
    """Display a widget under a note, which JupyterLab hides for as long as the widget works."""
    display({"text/html": static_file("rerun_note.html")}, raw=True)
    display(bundle, raw=True)


class SaveableWidget:
    """Gives a widget a line of text, a picture and a saved page, for places without a kernel.

    It comes before the ipywidgets class among the bases.
    """

    model_id: Any

    def describe(self) -> str:
        """Say in a line what the widget shows. This is its repr, so it must be repeatable."""
        return type(self).__name__

    def picture(self) -> Figure | bytes:
        """Draw a fixed picture, as a figure or PNG bytes, for GitHub and untrusted notebooks."""
        raise NotImplementedError(f"{type(self).__name__} must define picture().")

    def as_html(self) -> str:
        """Return the widget as a part of a page that needs neither a kernel nor the network."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the widget as one self-contained HTML page.

        A lesson's temporary folder is deleted later, so a page saved there is also put beside
        the notebook.
        """
        page = Template(static_file("page.html")).substitute(
            title=html.escape(self.describe()), styles=styles(), body=self.as_html()
        )
        target = Path(path).resolve()
        target.write_text(page, encoding="utf-8")
        for temporary, permanent in NOTEBOOK_FOLDERS.items():
            if target.is_relative_to(temporary):
                copy = permanent / target.relative_to(temporary)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(page, encoding="utf-8")
                print(f"Saved as {copy}")

    def __repr__(self) -> str:
        return self.describe()

    def _png(self) -> bytes:
        with matplotlib.rc_context(STYLE):
            return as_png(self.picture())

    def _ipython_display_(self) -> None:
        show_widget(self._repr_mimebundle_())

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        return {
            "text/plain": self.describe(),
            "image/png": base64.b64encode(self._png()).decode(),
            WIDGET_VIEW: {"version_major": 2, "version_minor": 1, "model_id": self.model_id},
        }


class Drawing(SaveableWidget, anywidget.AnyWidget):
    """A widget whose synced traits are drawn by the module `_esm`, with the style sheet `_css`.

    >>> import traitlets
    >>> class Greeting(Drawing):
    ...     _esm = 'export default { render({ model, el }) { el.append(model.get("name")); } };'
    ...     name = traitlets.Unicode().tag(sync=True)
    >>> greeting = Greeting(name="Ada")
    >>> greeting
    Greeting
    >>> greeting.save("greeting.html")
    """

    def as_html(self) -> str:
        try:
            picture = data_uri(self._png())
        except NotImplementedError:  # A subclass needs no picture just to be saved.
            picture = ""
        return drawing_html(self.get_state(), picture)


def drawing_html(state: dict[str, Any], picture: str) -> str:
    """Write a `Drawing`'s state as HTML that runs it, or without scripts shows `picture`."""
    # With no "<" left in it, the data cannot close the script element that holds it.
    data = json.dumps({k: v for k, v in state.items() if k != "layout"}).replace("<", r"\u003c")
    image = picture and f'<img class="dp-figure" alt="The widget" src="{picture}">'
    return Template(static_file("drawing.html")).substitute(
        state=data, picture=image, script=static_file("standalone.js")
    )
