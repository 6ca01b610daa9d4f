import numpy as np
from playwright.sync_api import expect

import datapipe_lib as dp

MARKUP = "</script><b>x</b>"


def test_a_saved_page_shows_features_pictures_and_linked_bytes(open_saved, tmp_path):
    row = {MARKUP: MARKUP, "count": 300, "image": dp.io.encode_png(np.zeros((9, 9, 1), np.uint8))}
    record = dp.io.to_example(row).SerializeToString()
    report = dp.inspect_records(*dp.io.write_shards([record] * 3, tmp_path / "a", 1, "GZIP"))
    page = open_saved(report, dark=True, width=400)
    expect(page.locator(".dp-headline")).to_contain_text("3 Example records")
    expect(page.locator("td").first).to_have_text(MARKUP)
    expect(page.locator(".dp-thumbnail")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.locator(".dp-piece.dp-varint").hover()
    expect(page.locator(".dp-chip.dp-linked")).to_have_text("300")
    expect(page.locator(".dp-explanation")).to_contain_text("44 + 2 × 128 = 300")
    page.locator(".dp-byte").first.click()
    expect(page.locator(".dp-outcome")).to_contain_text("needs a notebook")


def test_a_flipped_byte_gets_the_readers_error(lab):
    page = lab.run(
        [
            "import datapipe_lib as dp\n"
            "dp.lesson.scratch_folder()\n"
            "dp.inspect_records(*dp.io.write_shards([b'wren', b'owl'], 'words', 1))"
        ]
    )
    outcome = page.locator(".dp-outcome")
    expect(outcome).to_have_text("Records read from the copy: 2 of 2.")
    page.get_by_role("button", name="Next", exact=True).click()
    page.locator('[data-place="32"]').click()
    expect(page.locator('[data-place="32"]')).to_have_text("6e")
    expect(outcome).to_contain_text("record 1 at byte 20: the checksum of its data")

    page.get_by_role("button", name="Undo the flips").click()
    expect(outcome).to_have_text("Records read from the copy: 2 of 2.")
    page.locator('[data-place="20"]').press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator('[data-place="21"]')).to_have_text("01")
    expect(outcome).to_contain_text("the checksum of its length")


def test_damage_on_disk_and_a_flipped_varint_are_decoded(lab):
    page = lab.run(
        [
            "import datapipe_lib as dp\n"
            "dp.lesson.scratch_folder()\n"
            "records = [dp.io.to_example({'价格': n}).SerializeToString() for n in (300, 77, 5)]\n"
            "[path] = dp.io.write_shards(records, '房价', 1)\n"
            "damaged = dp.io.read_file(path).replace(records[1], records[1][:-1] + b'N')\n"
            "dp.io.write_file(path, damaged)\n"
            "dp.inspect_records(path)"
        ]
    )
    expect(page.locator(".dp-headline")).to_contain_text("房价")
    number = page.locator(".dp-decoded .dp-varint")
    expect(number).to_have_text("300")
    page.locator(".dp-piece.dp-varint .dp-byte").first.press("Enter")
    expect(number).to_have_text("301")
    expect(page.locator(".dp-byte:focus")).to_have_text("ad")
    page.get_by_role("button", name="Undo the flips").click()
    page.get_by_role("button", name="Next", exact=True).click()
    expect(number).to_have_text("78")
    expect(page.locator(".dp-decoded").last).to_contain_text("does not match")
    expect(page.locator(".dp-outcome")).to_contain_text("1 of 3")
    expect(page.locator("[data-mime-type$='stderr']")).to_have_count(0)
