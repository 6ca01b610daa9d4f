"""Random pipelines give what real TensorFlow gives, on each of three passes."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import pytest

from datapipe_lib.compat import tf

SCRIPT = str(Path(__file__).with_name("random_pipelines.py"))


def test_random_pipelines():
    python = os.environ.get("DATAPIPE_TENSORFLOW_PYTHON") or pytest.skip("needs TensorFlow")
    theirs = subprocess.run([python, SCRIPT], stdout=subprocess.PIPE, check=True).stdout
    assert runpy.run_path(SCRIPT)["outcomes"](tf) == json.loads(theirs)
