from playwright.sync_api import expect

import datapipe_lib as dp


def test_a_recorded_run_plays_to_its_end(open_saved):
    names = dp.queues.string_input_producer(["</script>", "b", "c"], 1, shuffle=False, capacity=1)
    batches = dp.queues.batch(names.dequeue, 3, num_threads=2, capacity=1)
    page = open_saved(dp.widgets.watch_queues(names, batches), dark=True, width=400)
    for label in ["queue of filenames", "reader 2", "queue of examples", "your loop"]:
        expect(page.get_by_text(label, exact=True).first).to_be_visible()
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".dp-narration")).not_to_contain_text("The queues are empty")
    page.keyboard.press("End")
    expect(page.locator(".dp-narration")).to_contain_text("OutOfRangeError ends your loop")
    expect(page.locator(".dp-last .dp-token")).to_contain_text("</script>")


def test_the_explorer_records_again_when_a_control_changes(lab):
    page = lab.run(["import datapipe_lib as dp\ndp.widgets.queue_explorer()"])
    expect(page.get_by_text("reader 2", exact=True)).to_be_visible()
    readout = page.locator(".widget-slider", has_text="Threads").locator(".widget-readout")
    readout.fill("3")
    readout.press("Enter")
    expect(page.locator(".dp-code").first).to_contain_text("num_threads=3")
    expect(page.get_by_text("reader 3", exact=True)).to_be_visible()
