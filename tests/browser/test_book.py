"""The book builds without a warning, and works from a sub-folder with no kernel and no network."""

import functools
import inspect
import re
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import lab_driver
import pytest
from playwright.sync_api import expect

import datapipe_lib as dp
from datapipe_lib._helpers.course_files import course_notebooks

pytest.importorskip("myst_nb")
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server") / "some" / "folder"
    subprocess.run([sys.executable, ROOT / "book/build.py", folder], check=True)
    return folder


@pytest.fixture
def visit(site, browser):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        base, errors, pages = f"http://127.0.0.1:{server.server_port}/some/folder/", [], []

        def visit(name, width=1200):
            pages.append(page := lab_driver.new_page(browser, errors, dark=False, width=width))
            page.on("console", lambda each: each.type == "error" and errors.append(each.text))
            page.route(
                lambda url: not url.startswith(base),
                lambda route: (errors.append(route.request.url), route.abort()),
            )
            page.goto(base + name, wait_until="networkidle")
            return page

        yield visit
        for page in pages:
            page.context.close()
        server.shutdown()
    assert not errors


def test_every_link_inside_the_site_leads_to_a_file(site):
    for page in site.rglob("*.html"):
        text = re.sub(r"<script type.*?</script>", "", page.read_text("utf-8"), flags=re.DOTALL)
        links = set(re.findall(r'<\w[^<>]* (?:href|src)="(?!\w+:)([^"#?]+)', text))
        assert [each for each in links if not (page.parent / unquote(each)).exists()] == [], page


def test_every_lesson_draws_its_widgets_and_fits_a_phone(visit):
    for path in course_notebooks():
        page = visit(path.relative_to(ROOT).with_suffix(".html").as_posix(), width=390)
        expect(page.locator(".dp-drawing:not(.dp-widget)")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path.name
        page.goto("about:blank")


def test_a_player_plays(visit):
    player = visit("notebooks/01_chaining.html").locator(".dp-drawing").first
    player.get_by_role("button", name="Play").click()
    expect(player).to_contain_text("Your loop receives")


def test_the_shuffle_controls_give_the_librarys_order(visit):
    explorer = visit("notebooks/02_shuffling.html").locator(".book-explorer").first
    explorer.get_by_label("Buffer size").fill("2")
    explorer.get_by_label("Order").select_option(label="batch, shuffle, repeat")
    expect(explorer.locator(".dp-code")).to_contain_text(".batch(4).shuffle(2, seed=42)")
    numbers = dp.Dataset.range(12).batch(4).shuffle(2, seed=42).unbatch()
    expect(explorer.locator(".dp-output [data-token] .dp-cell")).to_have_text(
        list(map(str, numbers))
    )


def test_a_solution_is_folded_and_the_lesson_can_be_downloaded(visit):
    page = visit("notebooks/02_shuffling.html")
    solution = page.locator("details", has_text="def training_batches")
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download this notebook").click()
    original = ROOT / "notebooks/02_shuffling.ipynb"
    assert download.value.path().read_bytes() == original.read_bytes()


def test_search_finds_a_lesson_and_a_function(visit):
    page = visit("index.html")
    page.get_by_placeholder("Search").fill("interleave")
    page.keyboard.press("Enter")
    expect(page.locator(".search a[href*='05_interleave']").first).to_be_visible()
    expect(page.locator(".search a[href*='Dataset.interleave']").first).to_be_visible()


def test_the_reference_has_every_public_name(site):
    modules = [each for name in dp.__all__ if inspect.ismodule(each := getattr(dp, name))]
    text = "".join(page.read_text("utf-8") for page in site.glob("api/*.html"))
    for module in [dp, *modules]:
        names = [name for name in module.__all__ if getattr(module, name) not in modules]
        assert [name for name in names if f'id="{module.__name__}.{name}"' not in text] == []
