"""What a widget shows when its Python process has stopped, or its scripts may not run."""

import lab_driver
from playwright.sync_api import expect

import datapipe_lib as dp

WIDGETS = [
    "import datapipe_lib as dp\ndp.lesson.scratch_folder()\ndp.widgets.prefetch_timeline()",
    "dp.watch(dp.Dataset.range(3))",
    "dp.inspect_records(*dp.io.write_shards([b'wren'], 'words', 1))",
]


def test_a_widget_whose_kernel_has_stopped_says_to_run_its_cell(lab):
    page = lab.run(WIDGETS)
    notes = page.locator(".dp-rerun").filter(visible=True)
    expect(page.locator(".dp-inspector")).to_be_visible()
    expect(notes).to_have_count(0)

    page.evaluate(f"{lab_driver.PANEL}.sessionContext.restartKernel()")
    expect(notes).to_have_count(1)  # The player needs no kernel, and the inspector tells itself.
    expect(page.locator(".dp-controls")).to_have_css("pointer-events", "none")

    page.evaluate(f"{lab_driver.PANEL}.context.save()")
    page.evaluate(f"{lab_driver.PANEL}.sessionContext.shutdown()")
    page.reload()
    errors = page.get_by_text("model not found")
    expect(errors).to_have_count(3)
    expect(errors.filter(visible=True)).to_have_count(0)
    expect(notes).to_have_count(3)


def test_a_page_saved_in_a_lesson_opens_beside_the_notebook_without_trust(lab):
    page = lab.run([WIDGETS[0], "dp.watch(dp.Dataset.range(3)).save('player.html')"])
    expect(page.get_by_text("Saved as")).to_contain_text(str(lab.root.resolve() / "player.html"))
    page.evaluate("void jupyterapp.commands.execute('docmanager:open', { path: 'player.html' })")
    saved = page.frame_locator(".jp-HTMLViewer iframe")
    expect(saved.get_by_role("img")).to_be_visible()
    lab.errors[:] = [error for error in lab.errors if "Blocked script execution" not in error]
    page.get_by_text("Trust HTML").click()
    expect(saved.get_by_role("button", name="Play")).to_be_visible()


def test_a_saved_page_shows_no_fixed_picture_when_scripts_run(open_saved):
    page = open_saved(dp.watch(dp.Dataset.range(3)))
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator(".dp-figure")).to_have_count(0)
