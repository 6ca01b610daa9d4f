import re

from playwright.sync_api import expect


def test_only_the_careless_server_depends_on_the_requests(lab):
    page = lab.run(["import datapipe_lib as dp\ndp.widgets.skew_explorer(size=1000)"])
    caption = page.get_by_text(re.compile("^Typical error"))

    def errors():
        return [int(number) for number in re.findall(r"(\d+),000", caption.inner_text())]

    careless, frozen = errors()
    assert abs(careless - frozen) <= 1
    readout = page.locator(".widget-slider", has_text="Per request").locator(".widget-readout")
    readout.fill("1")
    readout.press("Enter")
    expect(caption).not_to_contain_text(f"{careless},000 dollars on the left", timeout=60_000)
    assert errors()[0] > 1.4 * frozen and errors()[1] == frozen
