import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("dark", [False, True])
def test_the_controls_change_who_reads_what_and_what_is_lost(lab, dark):
    cells = [
        "import datapipe_lib as dp\ndp.widgets.shares_explorer()",
        "dp.widgets.resume_explorer()",
    ]
    page = lab.run(cells, dark=dark)
    shares, resume = (page.locator(".dp-explorer").nth(n) for n in range(2))
    expect(shares).to_contain_text("0 lost, 0 repeated, 12 read. The shares have 8, 2, 2 examples.")
    page.get_by_label("Sharing").select_option("no sharing")
    expect(shares).to_contain_text("0 lost, 24 repeated, 36 read.")

    expect(resume).to_contain_text("4 lost, 0 repeated")
    readout = resume.locator(".widget-slider", has_text="Buffer").locator(".widget-readout")
    readout.fill("9")
    readout.press("Enter")
    expect(resume).to_contain_text("8 lost, 0 repeated")
    page.get_by_label("Resuming").select_option("shuffle indices")
    expect(resume).to_contain_text("0 lost, 0 repeated, 12 read after the restart.")
    expect(resume.locator("img.dp-figure")).to_be_visible()
