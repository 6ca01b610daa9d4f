"""Every public name has an example, and every link leads somewhere."""

import re
from pathlib import Path
from types import ModuleType

import pytest

import datapipe_lib as dp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
TOP = {name: getattr(dp, name) for name in dp.__all__}
MODULES = {f"dp.{name}": value for name, value in TOP.items() if isinstance(value, ModuleType)}
PUBLIC = {
    label: {name: getattr(module, name) for name in module.__all__}
    for label, module in MODULES.items()
} | {"dp": {name: value for name, value in TOP.items() if not isinstance(value, ModuleType)}}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("label", PUBLIC)
def test_every_public_function_and_class_has_an_example(label):
    callables = {name: value for name, value in PUBLIC[label].items() if callable(value)}
    assert [name for name, value in callables.items() if ">>>" not in (value.__doc__ or "")] == []


def test_every_method_of_a_dataset_has_an_example():
    methods = [name for name in vars(dp.Dataset) if not name.startswith("_")]
    assert [name for name in methods if ">>>" not in getattr(dp.Dataset, name).__doc__] == []


def test_the_index_links_to_every_page():
    index = prose(ROOT / "docs/README.md")
    unlisted = [page.name for page in ROOT.glob("docs/*.md") if f"]({page.name}" not in index]
    assert unlisted == ["README.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
