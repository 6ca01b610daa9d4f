"""What nbval cannot see: it passes a notebook that never ran, or whose links lead nowhere."""

import itertools
import re
from urllib.parse import unquote

import nbformat
import pytest
from run_notebooks import revision_of

from datapipe_lib._helpers.course_files import NOTEBOOKS, course_notebooks

LESSONS = sorted(NOTEBOOKS.glob("*.ipynb"))
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
MACHINE_PATH = re.compile(
    r"(?<![\w.:/<])/(home|Users|root|tmp|var|usr|opt|work)/|\b[A-Z]:\\\\\w+\\\\|site-packages"
)

each_notebook = pytest.mark.parametrize("path", course_notebooks(), ids=lambda path: path.stem)


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code"]


def outputs(path):
    return [output for cell in code_cells(path) for output in cell.outputs]


def links(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", prose)
    targets = re.findall(r"\]\(([^)\s]+)", prose)
    return [unquote(target.partition("#")[0]) for target in targets if ":" not in target]


@each_notebook
def test_was_run_from_top_to_bottom(path):
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts and counts == list(range(1, len(counts) + 1))
    assert not [output for output in outputs(path) if output.output_type == "error"]


@each_notebook
def test_is_valid_and_uses_the_default_kernel(path):
    nbformat.validate(read(path))
    assert read(path).metadata.kernelspec.name == "python3"


@each_notebook
def test_links_lead_to_files_of_the_course(path):
    for link in links(read(path).cells):
        target = (path.parent / link).resolve()
        assert target.exists() and target.is_relative_to(NOTEBOOKS), link


@pytest.mark.parametrize(
    ("path", "following"), list(itertools.pairwise(LESSONS)), ids=lambda path: path.stem
)
def test_ends_with_a_link_to_the_next_lesson(path, following):
    assert following.name in links(read(path).cells[-1:])


def test_the_first_lesson_maps_the_course():
    first, *others = course_notebooks()
    assert {path.relative_to(NOTEBOOKS).as_posix() for path in others} <= set(
        links(read(first).cells)
    )


@each_notebook
def test_names_no_path_of_the_machine_that_ran_it(path):
    text = re.sub(r"[\w+/=]{200,}", "", path.read_text(encoding="utf-8"))  # Pictures, in base64.
    assert not [text[match.start() :][:80] for match in MACHINE_PATH.finditer(text)]


@each_notebook
def test_each_widget_has_a_picture_and_saved_state(path):
    models = read(path).metadata.get("widgets", {}).get(WIDGET_STATE, {}).get("state", {})
    for output in outputs(path):
        if view := output.get("data", {}).get(WIDGET_VIEW):
            assert "image/png" in output.data
            assert view["model_id"] in models


@each_notebook
def test_is_small(path):
    assert path.stat().st_size < 1_500_000


@pytest.mark.parametrize("path", course_notebooks(), ids=lambda path: path.name)
def test_the_stored_revision_is_that_of_the_text(path):
    notebook = nbformat.read(path, 4)
    assert notebook.metadata.datapipe.revision == revision_of(notebook), "Run make notebooks."
