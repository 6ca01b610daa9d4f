"""Fixtures that drive Chromium. Each fails its test on a JavaScript error."""

import lab_driver
import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)  # Generous, for a busy machine: only a failure waits so long.


# Playwright keeps an event loop running, which would disturb later tests if it outlived these.
@pytest.fixture(scope="module")
def browser():
    if lab_driver.find_chromium() is None:
        pytest.skip("needs Chromium, on PATH or named by DATAPIPE_CHROMIUM")
    with lab_driver.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def jupyter_server():
    with lab_driver.jupyterlab() as server:
        yield server


@pytest.fixture
def lab(browser, jupyter_server):
    """`lab.run(notebook or cells, dark=False, width=1100)` returns the page after Run All."""
    lab = lab_driver.Lab(browser, jupyter_server)
    yield lab
    errors = list(lab.errors)
    lab.close()
    assert not errors


@pytest.fixture
def open_saved(browser, tmp_path):
    """`open_saved(widget, dark=False, width=1100)` returns the widget's saved page."""
    errors, pages = [], []

    def open_saved(widget, dark=False, width=1100):
        path = tmp_path / f"page{len(pages)}.html"
        widget.save(path)
        page = lab_driver.new_page(browser, errors, dark, width)
        pages.append(page)
        page.route("http*://**", lambda route: (errors.append(route.request.url), route.abort()))
        page.goto(path.as_uri())
        return page

    yield open_saved
    for page in pages:
        page.context.close()
    assert not errors
