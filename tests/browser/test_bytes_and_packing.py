import re

from playwright.sync_api import expect

PACKING = """
import datapipe_lib as dp

def pad(documents, length, batch_size):
    return documents.map(lambda tokens: tokens[:length]).padded_batch(batch_size, [length])

def join(documents, length, batch_size):
    return documents.unbatch().batch(length).padded_batch(batch_size, [length])

methods = {"pad": pad, "join": join, "no batches": lambda documents, *_: documents}
dp.widgets.packing_explorer([100, 200, 700], methods)
"""


def test_a_filter_saves_bytes_only_in_a_sorted_parquet_file(lab):
    page = lab.run(["import datapipe_lib as dp\ndp.widgets.bytes_explorer(month=7)"])
    caption = page.get_by_text(re.compile("^To get 3,524 rows"))

    def after_choosing(control, option):
        before = caption.inner_text()
        page.get_by_label(control).select_option(option)
        expect(caption).not_to_have_text(before)
        amounts = re.findall(r"([\d,]+) of ([\d,]+) kB", caption.inner_text())
        return [int(read.replace(",", "")) / int(size.replace(",", "")) for read, size in amounts]

    csv, parquet = after_choosing("Columns", "all ten")
    assert csv == 1 and parquet < 0.3
    assert min(after_choosing("Row order", "shuffled")) > 0.99
    csv, parquet = after_choosing("Columns", "carrier")
    assert csv == 1 and parquet < 0.3


def test_the_waste_is_that_of_the_chosen_method(lab):
    page = lab.run([PACKING], dark=True)
    caption = page.get_by_text(re.compile("^Padding: "))
    expect(caption).to_contain_text("724 of 1,536 positions (47%). Lost tokens: 188 of 1,000.")
    page.get_by_label("Method").select_option("join")
    expect(caption).to_contain_text("24 of 1,024 positions (2%). Lost tokens: 0 of 1,000.")
    page.get_by_label("Method").select_option("no batches")
    expect(page.locator(".dp-problem")).to_contain_text("must be a batch with two axes")
