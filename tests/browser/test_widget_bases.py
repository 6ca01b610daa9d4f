"""The two base classes, and a verdict, in a saved page and in JupyterLab."""

import pytest
from playwright.sync_api import expect

AWKWARD = ["</script><b>bold</b>", "<!--", "naïve → 数"]
WIDGETS = '''
import ipywidgets, traitlets
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.explorer import Code, Explorer
from datapipe_lib.widgets.pictures import new_figure

class Tiles(Drawing):
    _esm = script("kit.js") + """
    export default { render({ model, el }) {
      el.classList.add("dp-widget");
      const more = () => model.set("labels", [...model.get("labels"), "more"]);
      return onChange(model, ["labels"], () => el.replaceChildren(h("div", { class: "dp-row" },
        h("button", { class: "dp-button", onclick: more }, "Add a tile"),
        model.get("labels").map((label) => h("span", { class: "dp-chip" }, label)))));
    } };"""
    _css = styles()
    labels = traitlets.List().tag(sync=True)
    def picture(self):
        return new_figure(1, 1)

class Shares(Explorer):
    def __init__(self):
        self.tiles = Tiles()
        super().__init__(n=ipywidgets.IntSlider(2, description="People"))
    def draw(self, n):
        self.tiles.labels = [12 // n] * n
        return [Code(f"12 // {n}"), "<i>each</i>", self.tiles]
'''


@pytest.fixture
def classes():
    namespace = {}
    exec(WIDGETS, namespace)
    return namespace


def test_a_saved_drawing_is_interactive_and_keeps_data_as_text(classes, open_saved):
    page = open_saved(classes["Tiles"](labels=AWKWARD), dark=True, width=400)
    page.get_by_role("button").click()
    expect(page.locator(".dp-chip")).to_have_text([*AWKWARD, "more"])


def test_a_saved_explorer_holds_its_current_view(classes, open_saved):
    shares = classes["Shares"]()
    shares.controls["n"].value = 3
    page = open_saved(shares)
    expect(page.locator(".dp-caption")).to_have_text(["People: 3", "<i>each</i>"])
    expect(page.locator(".dp-chip")).to_have_text(["4", "4", "4"])


def test_an_explorer_redraws_in_jupyterlab_and_shows_its_errors(lab):
    page = lab.run([WIDGETS, "Shares()"], dark=True)
    expect(page.locator(".dp-chip")).to_have_text(["6", "6"])
    readout = page.locator(".widget-readout")
    readout.fill("0")
    readout.press("Enter")
    expect(page.locator(".dp-problem")).to_contain_text("ZeroDivisionError")
    readout.fill("3")
    readout.press("Enter")
    expect(page.locator(".dp-chip")).to_have_text(["4", "4", "4"])
    expect(page.locator(".dp-problem")).to_have_count(0)


def test_broken_javascript_is_noticed(lab):
    broken = 'Tiles._esm = "export default { render() { missing(); } };\\n"\nTiles()'
    page = lab.open([WIDGETS, broken])
    with page.expect_console_message(lambda message: "missing" in message.text, timeout=300_000):
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    assert any("missing" in error for error in lab.errors)
    page.goto("about:blank")
    lab.errors.clear()
