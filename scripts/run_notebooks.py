"""Run notebooks and store their outputs: all of the course, or the ones named."""

import argparse
import hashlib
import re
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from datapipe_lib._helpers.course_files import course_notebooks, missing_modules

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
WARNING_PLACE = re.compile(r"^.*\.py:\d+: (?=\w*Warning: )", re.MULTILINE)


def run(path: Path) -> None:
    """Execute a notebook in its own folder, and rewrite it if every cell succeeds."""
    notebook = nbformat.read(path, as_version=4)
    own = notebook.metadata.get("datapipe", {}) | {"revision": revision_of(notebook)}
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL, "datapipe": own})
    client = NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True)
    client.execute(cwd=path.parent)
    tidy(notebook)
    text = with_stable_widget_ids(notebook, path.name)
    nbformat.validate(nbformat.reads(text, as_version=4))
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def revision_of(notebook: nbformat.NotebookNode) -> str:
    """Hash the text of the cells. A learner's copy keeps this, so `datapipe lab` can compare it."""
    text = "\0".join(cell.source for cell in notebook.cells)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def tidy(notebook: nbformat.NotebookNode) -> None:
    """Remove what differs from one run or machine to the next, and what is never read."""
    notebook.nbformat_minor = 5
    notebook.metadata.language_info.pop("version", None)
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                output.text = WARNING_PLACE.sub("cell.py:1: ", output.text)
    for model in widget_models(notebook).values():
        if model["model_name"] == "LayoutModel":
            model["state"] = {k: v for k, v in model["state"].items() if v is not None}


def widget_models(notebook: nbformat.NotebookNode) -> dict:
    return notebook.metadata.get("widgets", {}).get(WIDGET_STATE, {}).get("state", {})


def with_stable_widget_ids(notebook: nbformat.NotebookNode, name: str) -> str:
    """Serialise a notebook with its random widget ids renamed, so that a rerun changes little."""
    stable = {
        old: hashlib.sha256(f"{name} {number}".encode()).hexdigest()[:32]
        for number, old in enumerate(widget_models(notebook))
    }
    text = re.sub(r"[0-9a-f]{32}", lambda m: stable.get(m[0], m[0]), nbformat.writes(notebook))
    return nbformat.writes(nbformat.reads(text, as_version=4))  # Sorts the renamed keys.


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=course_notebooks())
    failures = 0
    for path in parser.parse_args().notebooks:
        if missing := missing_modules(path):
            print(f"{path.name}: skipped, as it needs {', '.join(missing)} (make extras)")
            continue
        started = time.monotonic()
        try:
            run(path)
        except CellExecutionError as error:
            failures += 1
            print(f"{path.name} failed, and is unchanged.\n{error}", file=sys.stderr)
        else:
            print(
                f"{path.name}: {time.monotonic() - started:.0f} s, {path.stat().st_size // 1000} kB"
            )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
