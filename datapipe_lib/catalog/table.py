"""The table that `as_dataframe` returns. It has its own file, as pandas is slow to import."""

from base64 import b64encode
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from datapipe_lib.formats.images import encode_png

_MOST_ROWS = 20
_MOST_CHARACTERS = 300
_THUMBNAIL_PIXELS = 64


class ExampleTable(pd.DataFrame):
    """A `DataFrame` whose HTML shows each column through `views`: as a picture, or as text."""

    _metadata = ["views"]  # noqa: RUF012
    views: dict[str, Any] | None = None

    def _repr_html_(self) -> str:
        views = self.views or {}
        shown = pd.DataFrame(self.head(_MOST_ROWS))
        for name in shown:
            shown[name] = [_html(views.get(name, str)(value)) for value in shown[name].to_numpy()]
        shown.columns = [escape(str(name)) for name in shown]
        with pd.option_context("display.max_colwidth", None):
            table = shown.to_html(escape=False, border=0, justify="left", classes="tex2jax_ignore")
        rest = len(self) - len(shown)
        return table + (f"<p>and {rest:,} more rows</p>" if rest else "")


def _html(value: Any) -> str:
    is_array = isinstance(value, np.ndarray)
    if is_array and value.dtype == np.uint8 and value.ndim == 3 and value.shape[2] <= 4:
        step = max(1, max(value.shape) // _THUMBNAIL_PIXELS)
        png = b64encode(encode_png(value[::step, ::step])).decode()
        return f'<img alt="an example" width="48" src="data:image/png;base64,{png}">'
    text = f"{value.dtype}{list(value.shape)}" if is_array else value
    short = text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
    return f'<div style="text-align:left">{escape(short)}</div>'
