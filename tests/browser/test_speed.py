from playwright.sync_api import expect

import datapipe_lib as dp

IMPORT = "import time\nimport datapipe_lib as dp"


def set_slider(page, name, value):
    readout = page.locator(".widget-slider", has_text=name).locator(".widget-readout")
    readout.fill(str(value))
    readout.press("Enter")


def test_the_interleave_explorer_replays_after_each_change(lab):
    page = lab.run([IMPORT, "dp.widgets.interleave_explorer()"])
    lengths = page.get_by_label("File lengths")
    lengths.fill("3, 1, x")
    lengths.press("Enter")
    expect(page.get_by_role("alert").filter(has_text="numbers from 0 to 9")).to_be_visible()
    lengths.fill("3, 1, 2")
    lengths.press("Enter")
    set_slider(page, "block_length", 2)
    expect(page.locator(".dp-explorer")).to_contain_text("will be: a1 a2 b1 a3 c1 c2")
    page.get_by_role("button", name="Step forward").press("End")
    order = [f"'{line}'" for line in ["a1", "a2", "b1", "a3", "c1", "c2"]]
    expect(page.locator(".dp-last .dp-token")).to_have_text(order)


def test_the_prefetch_timeline_gains_a_lane_for_each_thread(lab):
    page = lab.run([IMPORT, "dp.widgets.prefetch_timeline()"], dark=True, width=700)
    expect(page.locator(".dp-lane")).to_have_count(1)
    expect(page.locator(".dp-explorer")).to_contain_text("The clock is simulated.")
    set_slider(page, "Prefetch", 1)
    expect(page.locator(".dp-explorer")).to_contain_text("A deeper prefetch cannot help")
    set_slider(page, "Map threads", 2)
    expect(page.locator(".dp-lane")).to_have_count(4)
    expect(page.locator(".dp-explorer")).to_contain_text("Training is the bottleneck")


def test_a_profile_and_a_progress_bar_are_drawn(lab):
    page = lab.run(
        [
            IMPORT,
            "slow = dp.Dataset.range(5).map(lambda x: time.sleep(0.2) or x)\n"
            "dp.profile(slow.prefetch(1), step=0, seconds=60)",
            "pairs = dp.Dataset.from_tensor_slices(([1.0] * 6, [2.0] * 6)).batch(2)\n"
            "dp.training.LinearRegression().fit(pairs, epochs=2)",
        ]
    )
    expect(page.locator(".dp-profile tr", has_text="bottleneck")).to_contain_text("map(<lambda>)")
    expect(page.locator(".dp-profile .dp-lane")).to_have_count(2)
    expect(page.locator(".jp-OutputArea progress")).to_have_attribute("value", "6")


def test_a_saved_timeline_fits_a_narrow_window(open_saved):
    page = open_saved(dp.widgets.prefetch_timeline(workers=2, depth=1), width=380)
    expect(page.locator(".dp-lane")).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_each_slot_of_the_interleave_explorer_names_its_file(open_saved):
    explorer = dp.widgets.interleave_explorer([9] * 8, cycle_length=8)
    explorer.player.step = len(explorer.player.trace.steps) // 2
    labels = open_saved(explorer).locator(".dp-lanes .dp-label")
    expect(labels).to_have_text([f"read_lines('{name}')" for name in "abcdefgh"])
    assert labels.evaluate_all("all => all.every((each) => each.scrollWidth <= each.clientWidth)")
