import re

from playwright.sync_api import expect


def test_only_the_careless_server_depends_on_the_requests(lab):
    page = lab.run(["import datapipe_lib as dp\ndp.widgets.skew_explorer(size=50)"])
    caption = page.get_by_text(re.compile("^Typical error"))

    def errors():
        return [int(number) for number in re.findall(r"(\d+),000", caption.inner_text())]

    careless, frozen = errors()
    assert abs(careless - frozen) <= 2
    page.get_by_label("They arrive").select_option("poor to rich")
    expect(caption).to_contain_text(re.compile(r"1\d\d,000 dollars on the left"))
    assert errors()[0] > 1.4 * frozen and errors()[1] == frozen
