"""The widgets also work in Jupyter Notebook 7, which is built from JupyterLab's parts."""

import re
import sys

import lab_driver
import nbformat
from playwright.sync_api import expect


def start(options):
    exposed = "--JupyterNotebookApp.expose_app_in_browser=True"
    return [sys.executable, "-m", "notebook", *options, exposed]


def test_a_player_steps_and_an_explorer_redraws(browser):
    code = ["import datapipe_lib as dp", "dp.widgets.shuffle_explorer(large=False)"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, code)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    errors = []
    with lab_driver.jupyterlab(start) as (url, token, root):
        nbformat.write(notebook, root / "a.ipynb")
        page = lab_driver.new_page(browser, errors, dark=False, width=1100)
        page.goto(f"{url}notebooks/a.ipynb?token={token}")
        page.wait_for_function(lab_driver.KERNEL_IS_IDLE)
        errors.clear()  # Notebook can log an error of its own while it loads its settings.
        lab_driver.run_all_cells(page)
        page.get_by_role("button", name="Step forward").click()
        expect(page.locator(".dp-wheel [data-token]")).to_have_text(["0"])
        page.locator(".widget-slider", has_text="Buffer size").locator(".noUi-base").click()
        expect(page.locator(".dp-code")).to_contain_text(re.compile(r"shuffle\(1[23],"))
        page.context.close()
    assert not errors
