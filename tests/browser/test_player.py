"""The player, in a saved page."""

import numpy as np
from playwright.sync_api import expect

import datapipe_lib as dp

Dataset = dp.Dataset


def station(page, label):
    return page.locator(".dp-station", has_text=label).last.locator("[data-token]")


def test_buttons_keys_and_the_scrubber_move_through_the_steps(open_saved):
    dataset = Dataset.range(6).shuffle(3, seed=42).batch(2)
    page = open_saved(dp.watch(dataset))
    for _ in range(3):
        page.get_by_role("button", name="Step forward").click()
    expect(station(page, "shuffle")).to_have_text(["0", "1", "2"])
    page.keyboard.press("ArrowLeft")
    expect(station(page, "shuffle")).to_have_text(["0", "1"])
    page.keyboard.press("End")
    expect(page.locator(".dp-last [data-token] .dp-cell")).to_have_text(
        [str(x) for x in dataset.unbatch()]
    )
    page.get_by_role("slider").fill("4")
    expect(page.locator(".dp-narration")).to_contain_text("picks one of its 3")


def test_it_plays_to_an_error_and_stops(open_saved):
    page = open_saved(dp.watch(Dataset.range(2).map(lambda x: 1 // int(1 - x))), dark=True)
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".dp-narration")).to_contain_text("ZeroDivisionError")
    expect(page.locator(".dp-active .dp-marked")).to_have_text("1")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_branches_lanes_images_and_text_fit_a_narrow_window_and_hold_still(open_saved):
    words = Dataset.from_tensor_slices(["</script>", "<b>数</b>"])
    images = Dataset.range(2).interleave(lambda _: Dataset.from_tensors(np.eye(28)), 2)
    player = dp.watch(Dataset.zip(words, images))
    page = open_saved(player, width=360)
    expect(page.locator(".dp-lanes > *")).to_have_count(2)
    page.wait_for_function("document.querySelector('.dp-tray').style.minHeight")
    heights = set()
    for _ in player.trace.steps:
        page.get_by_role("button", name="Step forward").click()
        heights.add(page.locator(".dp-board").bounding_box()["height"])
    assert len(heights) == 1
    expect(station(page, "your loop")).to_have_text(["'</script>'", "'<b>数</b>'"])
    expect(station(page, "your loop").locator("img")).to_have_count(2)
    page.wait_for_function("document.documentElement.scrollWidth <= 360")


def test_it_is_measured_again_if_it_was_hidden_for_an_instant(open_saved):
    page = open_saved(dp.watch(Dataset.range(6).batch(2)))
    page.wait_for_function("document.querySelector('.dp-tray').style.minHeight")
    socket = page.locator(".dp-socket").first.bounding_box()["width"]
    page.evaluate("""() => {  // as JupyterLab hides everything while it changes its theme
        const request = requestAnimationFrame, style = document.body.style;
        window.requestAnimationFrame = (draw) => request(() => {
            window.requestAnimationFrame = request;
            style.display = "none";
            draw();
            style.display = "";
            request(() => request(() => request(() => (window.settled = true))));
        });
        style.width = "700px";
    }""")
    page.wait_for_function("window.settled", polling=50)
    assert page.locator(".dp-socket").first.bounding_box()["width"] == socket
