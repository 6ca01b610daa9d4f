from playwright.sync_api import expect

import datapipe_lib as dp


def test_a_saved_page_keeps_the_line_as_text(open_saved):
    explorer = dp.widgets.csv_explorer("</script><b>x,=1+1", '["", ""]')
    page = open_saved(explorer, dark=True, width=400)
    expect(page.locator(".dp-csv td:nth-child(2)")).to_have_text(['"</script><b>x"', '"=1+1"'])


def test_editing_in_jupyterlab(lab):
    page = lab.run(["import datapipe_lib as dp\ndp.widgets.csv_explorer()"])
    values, problem = page.locator(".dp-csv td:nth-child(5)"), page.locator(".dp-problem")
    expect(values).to_have_text(["5.1", "3.5", "1.4", "0.2", "0"])

    page.get_by_label("Example").select_option(label="NA for a missing value")
    expect(problem).to_contain_text('pass na_value="NA"')
    page.get_by_label("na_value").fill("NA")
    expect(values).to_have_text(["5.1", "0.0", "1.4", "0.2", "0"])
    expect(problem).to_have_count(0)

    page.get_by_label("Line", exact=True).fill("7;")
    page.get_by_label("Defaults").fill("[0, np.nan]")
    expect(problem).to_contain_text('field_delim=";"')
    page.get_by_label("Delimiter").select_option(label="semicolon")
    expect(values).to_have_text(["7", "nan"])
    expect(page.locator(".dp-csv td:nth-child(4)")).to_have_text(["int32", "float32"])
