"""The explorers in JupyterLab, and the shuffle explorer in its lesson."""

import numpy as np
from playwright.sync_api import expect

import datapipe_lib as dp
from datapipe_lib.widgets.shuffle import sorted_labels


def set_slider(widget, label, value):
    readout = widget.locator(".widget-slider", has_text=label).locator(".widget-readout")
    readout.fill(str(value))
    readout.press("Enter")


def expect_output(explorer, dataset):
    numbers = [str(number) for number in dataset.unbatch()]
    expect(explorer.locator(".dp-output [data-token] .dp-cell")).to_have_text(numbers)


def test_lesson_02_shows_the_order_that_the_library_gives(lab):
    page = lab.run("02_shuffling.ipynb")
    explorer = page.locator(".dp-explorer", has=page.locator(".dp-wheel")).first
    for _ in range(3):
        explorer.get_by_role("button", name="Step forward").click()
    expect(explorer.locator(".dp-wheel [data-token]")).to_have_text(["0", "1", "2"])
    page.keyboard.press("ArrowLeft")
    expect(explorer.locator(".dp-wheel [data-token]")).to_have_text(["0", "1"])

    explorer.locator(".widget-slider", has_text="Buffer size").get_by_role("slider").press(
        "ArrowRight"
    )
    expect(explorer.locator(".dp-code")).to_have_text(
        "dp.Dataset.range(12).shuffle(6, seed=42).batch(4)"
    )
    expect_output(explorer, dp.Dataset.range(12).shuffle(6, seed=42).batch(4))


def test_every_control_redraws(lab):
    cells = [f"dp.widgets.{name}_explorer()" for name in ("shuffle", "mixing", "rotation")]
    page = lab.run(["import datapipe_lib as dp", *cells], dark=True, width=700)
    shuffle, mixing, rotation = (page.locator(".dp-explorer").nth(n) for n in range(3))

    for label, value in {"Dataset size": 9, "Seed": 3, "Epochs": 2, "Batch size": 2}.items():
        set_slider(shuffle, label, value)
    shuffle.get_by_label("Reshuffle each epoch").uncheck()
    shuffle.get_by_role("combobox").select_option("batch, shuffle, repeat")
    expect_output(shuffle, dp.Dataset.range(9).batch(2).shuffle(5, 3, False).repeat(2))

    set_slider(mixing, "Batch size", 8)
    expect(mixing.locator(".dp-code")).to_contain_text("batch(8)")

    rotation.get_by_label("Flip up-down").check()
    expect(rotation.locator("figcaption").last).to_have_text("flip_up_down(image)")
    expect(rotation.locator("img")).to_have_count(3)


def test_pointing_at_a_batch_lists_its_digits(open_saved):
    page = open_saved(dp.widgets.mixing_explorer(buffer_size=1000, batch_size=200))
    plots = page.locator(".dp-plots").first
    plots.hover(position={"x": plots.bounding_box()["width"] * 1.5 / 20, "y": 150})
    batches = dp.Dataset.from_tensor_slices(sorted_labels()).shuffle(1000, seed=42).batch(200)
    digits = "".join(map(str, np.sort(list(batches)[1])))
    expect(page.locator(".dp-note").first).to_have_text(f"Batch 2: {digits}")
    expect(page.locator(".dp-note").last).to_contain_text("Batch 2: ")


def test_the_largest_shuffle_fits_a_narrow_saved_page(open_saved):
    page = open_saved(dp.widgets.shuffle_explorer(24, 24, epochs=3), dark=True, width=380)
    page.locator(".dp-playback").press("End")
    expect_output(page, dp.Dataset.range(24).shuffle(24, seed=42).repeat(3).batch(4))
    page.wait_for_function("document.documentElement.scrollWidth <= 380")
