import re

from playwright.sync_api import expect


def test_a_split_by_day_lowers_the_promise_unless_a_column_leaks(lab):
    page = lab.run(["import datapipe_lib as dp\ndp.widgets.split_explorer()"], dark=True)
    caption = page.get_by_text(re.compile("^Promised"))
    expect(caption).to_contain_text("Promised 0.75, delivered 0.64. 100% of")
    picture = page.locator(".dp-figure").get_attribute("src")
    page.get_by_label("Split", exact=True).select_option("by day")
    expect(caption).to_contain_text("Promised 0.66, delivered 0.65. 0% of")
    assert page.locator(".dp-figure").get_attribute("src") != picture
    page.get_by_label("Add column").select_option("dep_delay")
    expect(caption).to_contain_text(re.compile(r"Promised 0\.8\d, delivered 0\.6\d"))
