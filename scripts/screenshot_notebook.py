"""Run a notebook in JupyterLab, and save a picture of each screenful."""

import argparse
from pathlib import Path

from lab_driver import own_lab
from playwright.sync_api import Page

OVERLAP = 60  # Pixels that two pictures share, so that no line is only ever seen cut in half.


def photograph(page: Page, folder: Path, stem: str) -> None:
    scroller = page.locator(".jp-Notebook .jp-WindowedPanel-outer")
    last_cell = page.locator(".jp-Notebook .jp-Cell").last
    page.wait_for_timeout(1000)  # Widgets draw, and the scrolling of Run All comes to rest.
    scroller.evaluate("(element) => { element.scrollTop = 0; }")
    for number in range(1, 100):
        page.wait_for_timeout(200)
        path = folder / f"{stem}-{number:02}.png"
        window, last = scroller.bounding_box(), last_cell.bounding_box()
        page.screenshot(path=path, clip=window)
        print(path)
        if last["y"] + last["height"] <= window["y"] + window["height"]:
            return
        scroller.evaluate(
            "(element, step) => element.scrollBy(0, step)", window["height"] - OVERLAP
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    parser.add_argument("--width", type=int, default=1100, help="of the window, in pixels")
    parser.add_argument(
        "--stored", action="store_true", help="show the stored outputs; run nothing"
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with own_lab() as lab:
        show = lab.open if options.stored else lab.run
        page = show(options.notebook.resolve(), options.dark, options.width)
        page.set_viewport_size({"width": options.width, "height": 1500})
        photograph(page, options.folder, options.notebook.stem + "-dark" * options.dark)


if __name__ == "__main__":
    main()
