"""The base of widgets that JavaScript draws."""

import json

import anywidget

from datapipe_lib.widgets import assets
from datapipe_lib.widgets.assets import script, styles
from datapipe_lib.widgets.presentable import Presentable

__all__ = ["Drawing", "script", "styles"]


class Drawing(Presentable, anywidget.AnyWidget):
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
        state = {name: value for name, value in self.get_state().items() if name != "layout"}
        # With no "<" left in it, the data cannot close the script element that holds it.
        data = json.dumps(state).replace("<", r"\u003c")
        return (
            f'<div><script type="application/json" class="dp-state">{data}</script></div>\n'
            f'<script type="module">{assets.read("standalone.js")}</script>'
        )
