"""Real JupyterLab in Chromium, for the browser tests and for screenshots."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import nbformat
from playwright.sync_api import Browser, Page, sync_playwright

from datapipe_lib._helpers.course_files import NOTEBOOKS

PATIENCE_MS = 300_000  # Only a failure waits this long.
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},  # Follow the browser's theme.
    "notebook-extension/tracker": {"windowingMode": "none"},  # Render cells that are off screen.
}
SERVER_OPTIONS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
    *("--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"),
]
PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL_IS_IDLE = f"{PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
ERRORS_IN_CELLS = f"""{PANEL}.model.toJSON().cells.flatMap((cell) => cell.outputs ?? [])
    .filter((output) => output.output_type === 'error').map((e) => `${{e.ename}}: ${{e.evalue}}`)"""


def find_chromium() -> str | None:
    names = [os.environ.get("DATAPIPE_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=flags)


def new_page(
    browser: Browser, errors: list[str], dark: bool, width: int, height: int = 1000
) -> Page:
    """Open a tab that adds its JavaScript errors to `errors`."""
    page = browser.new_page(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
    )
    page.set_default_timeout(PATIENCE_MS / 5)
    page.on("pageerror", lambda error: errors.append(error.stack or error.message))

    def note_widget_error(message) -> None:
        # Jupyter catches a widget's errors and only logs them. A widget's module is a blob.
        text = message.text + message.location["url"]
        if message.type == "error" and ("anywidget" in text or "blob:" in text):
            errors.append(message.text)

    page.on("console", note_widget_error)
    return page


@contextlib.contextmanager
def jupyterlab(
    start: Callable[[list[str]], list[str]] = lambda options: [
        sys.executable,
        "-m",
        "jupyterlab",
        *options,
    ],
) -> Iterator[tuple[str, str, Path]]:
    """Serve an empty folder on the loopback address. Yields the URL, the token and the folder.

    `start` gives the command that starts the server with some options.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home, token = Path(name), secrets.token_hex()
        (home / "root").mkdir()
        for plugin, settings in SETTINGS.items():
            path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings), encoding="utf-8")
        private = {
            f"JUPYTER_{part.upper()}_DIR": str(home / part)
            for part in ("config", "data", "runtime")
        }
        command = start(SERVER_OPTIONS)
        environment = os.environ | private | {"JUPYTER_TOKEN": token}
        with (home / "log").open("wb") as log:
            server = subprocess.Popen(
                command, cwd=home / "root", env=environment, stdout=log, stderr=log
            )
        try:
            yield _wait_for_url(server, home), token, home / "root"
        finally:
            server.terminate()
            server.wait()


def _wait_for_url(server: subprocess.Popen, home: Path) -> str:
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        for path in home.glob("runtime/jpserver-*.json"):
            with contextlib.suppress(json.JSONDecodeError):  # Still being written.
                return json.loads(path.read_bytes())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text('utf-8')}")


def run_all_cells(page: Page) -> Page:
    """Run the cells of the open notebook, none of which may raise."""
    page.evaluate("""() => { jupyterapp.commands.execute('notebook:run-all-cells')
        .finally(() => { window.allCellsRan = true; }); }""")
    page.wait_for_function(f"window.allCellsRan && {KERNEL_IS_IDLE}", timeout=PATIENCE_MS)
    if errors := page.evaluate(ERRORS_IN_CELLS):
        raise RuntimeError(f"A cell raised {errors[0]}")
    page.get_by_text("Loading widget...").first.wait_for(state="detached")
    return page


class Lab:
    """Opens notebooks in a running JupyterLab. `errors` collects JavaScript errors."""

    def __init__(self, browser: Browser, server: tuple[str, str, Path]) -> None:
        self.browser = browser
        self.url, self.token, self.root = server
        self.errors: list[str] = []
        self.pages: list[Page] = []

    def open(
        self, notebook: str | Path | Sequence[str], dark: bool = False, width: int = 1100
    ) -> Page:
        """Open a copy of a notebook, given its path, its name in the course or its code cells."""
        name = secrets.token_hex(4)
        copy = self.root / f"{name}.ipynb"
        if isinstance(notebook, str | Path):
            shutil.copyfile(NOTEBOOKS / notebook, copy)
        else:
            cells = [nbformat.v4.new_code_cell(code) for code in notebook]
            metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), copy)
        page = new_page(self.browser, self.errors, dark, width)
        self.pages.append(page)
        page.goto(f"{self.url}lab/workspaces/{name}/tree/{copy.name}?token={self.token}")
        page.wait_for_function(KERNEL_IS_IDLE, timeout=PATIENCE_MS)
        page.locator(f"body[data-jp-theme-light={str(not dark).lower()}]").wait_for(
            state="attached"
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        return page

    def run(
        self, notebook: str | Path | Sequence[str], dark: bool = False, width: int = 1100
    ) -> Page:
        """Open a notebook and run all its cells, none of which may raise."""
        return run_all_cells(self.open(notebook, dark, width))

    def close(self) -> None:
        """Close the tabs, and stop their kernels."""
        for page in self.pages:
            page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll()")
            page.context.close()


@contextlib.contextmanager
def own_lab() -> Iterator[Lab]:
    """Give a script a JupyterLab and a browser. A JavaScript error makes it fail at the end."""
    with jupyterlab() as server, chromium() as browser:
        lab = Lab(browser, server)
        yield lab
        lab.close()
    if lab.errors:
        sys.exit("\n".join(f"JavaScript error: {error}" for error in lab.errors))
