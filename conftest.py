"""Settings shared by the unit tests, the doctests and nbval."""

import os

import hypothesis
import matplotlib
import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib._helpers.course_files import missing_modules

collect_ignore = [
    "tests/parity/cases",
    "tests/parity/more",
    "tests/parity/random_pipelines.py",
    "tests/parity/run.py",
    "tests/released/check.py",
    "tests/routes",  # Each installs the project again. `make test-routes` names the file.
]

# These start a browser, a notebook, other processes or another framework, or read much data.
SLOW = [
    "tests/browser/*",
    "tests/catalog/test_downloads.py",
    "tests/exercises/test_answers.py",
    "tests/exercises/test_course.py",
    "tests/exercises/test_project.py",
    "tests/insight/test_doctor*",
    "tests/insight/test_trace.py",
    "tests/interop/*",
    "tests/test_cli.py",
    "tests/training/test_for_*.py",
    "tests/transform/test_executors.py",
    "tests/widgets/*",
    "test_against_tensorflow.py",
    "test_notebooks.py",
    "*.md",
]

matplotlib.use("agg")
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _fresh_start(request):
    """No test sees another's global seed, and a doctest has `dp`, `np` and an empty folder."""
    dp.set_seed(None)
    if isinstance(request.node, pytest.DoctestItem):
        if any("import scipy" in each.source for each in request.node.dtest.examples):
            pytest.importorskip("scipy")
        request.getfixturevalue("doctest_namespace").update(dp=dp, np=np)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))


def pytest_collection_modifyitems(config, items):
    """Mark the slow tests, and skip a notebook that needs a module which is not installed."""
    for item in items:
        if any(item.path.relative_to(config.rootpath).match(pattern) for pattern in SLOW):
            item.add_marker(pytest.mark.slow)
    for notebook in {item.parent for item in items if item.path.suffix == ".ipynb"}:
        if missing := missing_modules(notebook.path):
            notebook.add_marker(pytest.mark.skip(reason=f"needs {', '.join(missing)}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    # CI cannot install other projects' record files, which lie outside the checkout.
    may_skip = hasattr(report, "wasxfail") or "test_public_records" in report.nodeid
    if os.environ.get("CI") and report.skipped and not may_skip:
        report.outcome = "failed"
        report.longrepr = f"CI installs everything, so nothing may skip. {report.longrepr[-1]}"
    return report
