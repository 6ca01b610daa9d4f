"""Time the explorers in JupyterLab, from a key press on a slider to the frame that shows it."""

import statistics
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

from lab_driver import Lab, chromium, jupyterlab

PRESSES = 20
CASES = {  # the call: its slider, and the part that is redrawn last
    "shuffle_explorer(large=False)": ("Seed", ".dp-shuffle"),
    "shuffle_explorer()": ("Seed", ".dp-panel"),
    "shuffle_explorer(size=24, epochs=3)": ("Seed", ".dp-panel"),
    "mixing_explorer()": ("Seed", ".dp-panel"),
    "rotation_explorer()": ("Degrees", ".dp-turns"),
}
STOPWATCH = """(explorer, part) => {
    const old = explorer.querySelector(part);
    window.redrawn = new Promise((done) => explorer.addEventListener("keydown", (press) => {
        const look = () => old.isConnected ? requestAnimationFrame(look)
            : setTimeout(() => done(performance.now() - press.timeStamp));
        requestAnimationFrame(look);
    }, { once: true, capture: true }));
}"""


def main() -> None:
    with jupyterlab() as server, chromium() as browser:
        lab = Lab(browser, server)
        page = lab.run(["import datapipe_lib as dp", *(f"dp.widgets.{call}" for call in CASES)])
        for number, (call, (label, part)) in enumerate(CASES.items()):
            explorer = page.locator(".dp-explorer").nth(number)
            explorer.locator(part).first.wait_for()
            handle = explorer.locator(".widget-slider", has_text=label).get_by_role("slider")
            times = []
            for _ in range(PRESSES):
                page.wait_for_timeout(200)
                explorer.evaluate(STOPWATCH, part)
                handle.press("ArrowRight")
                times.append(page.evaluate("window.redrawn"))
            print(f"{call:38} median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
        lab.close()


if __name__ == "__main__":
    main()
