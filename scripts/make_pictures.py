"""Photograph the shuffle explorer and the player in JupyterLab, for the README and the docs."""

import argparse
import base64
from pathlib import Path

from lab_driver import own_lab

IMAGES = Path(__file__).parents[1] / "docs" / "images"
CELLS = {
    "shuffle_explorer": """
import datapipe_lib as dp
explorer = dp.widgets.shuffle_explorer(size=16, buffer_size=6, seed=7)
explorer.wheel.step = 34
explorer
""",
    "watch": """
import datapipe_lib as dp
(images, labels), _ = dp.catalog.load_arrays("mnist")
def turn(image, label):
    return dp.image.rot90(image[..., None]), label
digits = dp.Dataset.from_tensor_slices((images[:24], labels[:24]))
player = dp.watch(digits.shuffle(6, seed=42).map(turn).batch(4).take(2))
player.step = 35
player
""",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=IMAGES)
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with own_lab() as lab:
        page = lab.run([cell.strip() for cell in CELLS.values()], options.dark)
        size = {"width": 1200, "height": 2200}
        page.set_viewport_size(size)
        sharp = {**size, "deviceScaleFactor": 2, "mobile": False}
        devtools = page.context.new_cdp_session(page)
        devtools.send("Emulation.setDeviceMetricsOverride", sharp)
        page.locator(".dp-station").first.wait_for()
        page.wait_for_timeout(1500)  # The scrolling of Run All comes to rest.
        widgets = page.locator(".dp-explorer"), page.locator(".dp-playback").last
        for name, widget in zip(CELLS, widgets, strict=True):
            shot = devtools.send(
                "Page.captureScreenshot", {"clip": {**widget.bounding_box(), "scale": 1}}
            )
            (options.folder / f"{name}.png").write_bytes(base64.b64decode(shot["data"]))
            print(options.folder / f"{name}.png")


if __name__ == "__main__":
    main()
