"""Random pipelines give what real TensorFlow gives, on each of three passes."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from datapipe_lib.compat import tf

SCRIPT = str(Path(__file__).with_name("random_pipelines.py"))


def test_random_pipelines():
    python = os.environ.get("DATAPIPE_TENSORFLOW_PYTHON") or pytest.skip("needs TensorFlow")
    theirs = subprocess.run([python, SCRIPT], stdout=subprocess.PIPE, check=True).stdout
    assert runpy.run_path(SCRIPT)["outcomes"](tf) == json.loads(theirs)


def test_random_pipelines_with_stateful_and_regrouping_stages():
    python = os.environ.get("DATAPIPE_TENSORFLOW_PYTHON") or pytest.skip("needs TensorFlow")
    script = Path(__file__).parents[1] / "parity" / "random_pipelines.py"
    subprocess.run([sys.executable, script, "--tensorflow", python, "--count", "300"], check=True)
