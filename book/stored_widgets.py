"""Turn the widget state that a notebook stores into HTML that needs no kernel."""

import html
import json
from itertools import product
from pathlib import Path

import datapipe_lib as dp
from datapipe_lib.widgets.drawing import Drawing, drawing_html
from datapipe_lib.widgets.shuffle import ORDERS, Wheel

STATE = "application/vnd.jupyter.widget-state+json"
HOW_TO_RUN = "To change {}, download this lesson and open it with <code>datapipe lab</code>."


class StoredWidgets:
    """The widgets of one notebook. `path` is its place in the site."""

    def __init__(self, metadata: dict, path: Path) -> None:
        self.models, self.path = metadata.get(STATE, {}).get("state", {}), path

    def state(self, model_id: str) -> dict:
        return self.models[model_id.removeprefix("IPY_MODEL_")]["state"]

    def as_html(self, model_id: str, picture: str = "") -> str:
        state = self.state(model_id)
        if "_esm" in state:
            return drawing_html(state, picture and f"data:image/png;base64,{picture}")
        if "dp-explorer" in state["_dom_classes"]:
            return self._explorer(model_id)
        if state["_model_name"] == "HTMLModel":
            return state["value"]
        return "\n".join(map(self.as_html, state.get("children", [])))  # A button has none.

    def _explorer(self, model_id: str) -> str:
        _, panel, _, view = self.state(model_id)["children"]
        controls = [self.state(each) for each in self.state(panel)["children"]]
        kinds = [self.state(each).get("_anywidget_id", "") for each in self.state(view)["children"]]
        if any(kind.endswith(f".{Wheel.__name__}") for kind in kinds):
            folder = self.path.parent / "traces" / model_id
            top = shuffle_controls(list(map(_value_of, controls)), len(kinds) > 2, folder)
            note = HOW_TO_RUN.format("the other settings")
        else:
            settings = " · ".join(
                f"{c['description'] or 'Setting'}: {_value_of(c)!s:.80}" for c in controls
            )
            top = f'<div class="dp-caption">{html.escape(settings)}</div>'
            note = HOW_TO_RUN.format("these settings")
        parts = [top, self.as_html(view), f'<div class="dp-caption">{note}</div>']
        return f'<div class="dp-widget dp-column book-explorer">{"".join(parts)}</div>'


def _value_of(control: dict) -> object:
    return control["_options_labels"][control["index"]] if "index" in control else control["value"]


def shuffle_controls(stored: list, large: bool, folder: Path) -> str:
    """Record the real explorer at each buffer size, order and epoch count. Give the controls."""
    names = dp.widgets.shuffle_explorer(large=False).controls
    values = dict(zip(names, stored, strict=True))
    explorer = dp.widgets.shuffle_explorer(large=large, **values)
    largest, counts = max(values["size"], values["buffer_size"]), sorted({1, 2, values["epochs"]})
    folder.mkdir(parents=True, exist_ok=True)
    for size, order, epochs in product(range(1, largest + 1), range(len(ORDERS)), counts):
        code, *drawings = explorer.draw(
            **values | {"buffer_size": size, "order": ORDERS[order], "epochs": epochs}
        )
        trace = {"code": code, "drawings": list(map(_data_of, drawings))}
        (folder / f"{size}-{order}-{epochs}.json").write_text(json.dumps(trace), encoding="utf-8")

    def menu(name: str, options: dict, chosen: object) -> str:
        listed = (
            f'<option value="{k}"{" selected" * (v == chosen)}>{v}</option>'
            for k, v in options.items()
        )
        return f'<select name="{name}">{"".join(listed)}</select>'

    size = values["buffer_size"]
    slider = f'<input type="range" name="size" min="1" max="{largest}" value="{size}">'
    return (
        f'<form class="book-controls" autocomplete="off" data-traces="traces/{folder.name}">'
        f'<label>Buffer size {slider} <output name="shown">{size}</output></label>'
        f"<label>Order {menu('order', dict(enumerate(ORDERS)), values['order'])}</label>"
        f"<label>Epochs {menu('epochs', {n: n for n in counts}, values['epochs'])}</label></form>"
    )


def _data_of(drawing: Drawing) -> dict:
    return {name: value for name, value in drawing.get_state().items() if not name.startswith("_")}
