"""Each way to install ends with a lesson that runs, and a widget that is drawn.

They install the last commit, each into a new environment, which takes a few minutes.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import lab_driver
import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "4316455"
LESSON = "02_shuffling.ipynb"


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    run("git", "clone", "--quiet", ROOT, "clone")
    yield tmp_path / "clone"
    for environment in ("clone", "venv", "conda"):  # Each takes over 500 MB.
        shutil.rmtree(tmp_path / environment, ignore_errors=True)


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def pip_install(requirement):
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/python", "-m", "pip", "install", "--quiet", "--upgrade", requirement)
    return Path("venv/bin/datapipe").resolve()


def expect_a_lesson_with_a_widget(start, course):
    with lab_driver.jupyterlab(start) as (url, token, _), lab_driver.chromium() as browser:
        lab = lab_driver.Lab(browser, (url, token, course))
        page = lab.run(course / LESSON)
        page.get_by_role("button", name="Step forward").first.click()
        expect(page.locator(".dp-wheel [data-token]").first).to_have_text("0")
        assert not lab.errors
        lab.close()


def test_make_lab_in_a_fresh_clone(clone):
    run("make", "-C", clone, "lab", "ARGS=--copy-only")  # Installs, so that the server starts soon.
    expect_a_lesson_with_a_widget(
        lambda options: ["make", "-C", clone, "lab", f"ARGS={' '.join(options)}"],
        clone / "notebooks",
    )


def test_pip_from_a_wheel(clone):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir=dist", clone)
    datapipe, course = pip_install(next(Path("dist").glob("*.whl"))), Path("course").resolve()
    expect_a_lesson_with_a_widget(lambda options: [datapipe, "lab", course, *options], course)


def test_pip_from_a_git_url_and_an_upgrade_from_the_first_release(clone):
    course = Path("course").resolve()
    run(pip_install(f"git+{clone.as_uri()}@{FIRST_RELEASE}"), "lab", "--copy-only", course)
    work = (course / LESSON).read_bytes().replace(b"largest_first = ...", b"largest_first = 4")
    (course / LESSON).write_bytes(work)

    datapipe = pip_install(f"git+{clone.as_uri()}")
    said = run(datapipe, "lab", "--copy-only", course)
    assert LESSON in said and "18_splits" not in said
    assert (course / "18_splits_and_leakage.ipynb").exists() and (
        course / LESSON
    ).read_bytes() == work
    expect_a_lesson_with_a_widget(lambda options: [datapipe, "lab", course, *options], course)


def test_conda_from_environment_yml(clone):
    conda = shutil.which("micromamba") or shutil.which("conda") or pytest.skip("needs conda")
    prefix, course = Path("conda").resolve(), clone / "notebooks"
    run(
        conda, "env", "create", "--yes", "--quiet", "-f", "environment.yml", "-p", prefix, cwd=clone
    )
    datapipe = prefix / "bin/datapipe"
    expect_a_lesson_with_a_widget(lambda options: [datapipe, "lab", course, *options], course)
