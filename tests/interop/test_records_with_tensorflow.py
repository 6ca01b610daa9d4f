"""Real TensorFlow, in an environment of its own, reads our files and writes files for us."""

import os
import runpy
import subprocess
from pathlib import Path

import pytest

from datapipe_lib.compat import tf

SCRIPT = Path(__file__).with_name("record_exchange.py")


@pytest.mark.parametrize("first_import", ["tensorflow", "datapipe_lib"])
def test_files_go_both_ways_in_every_compression(first_import, tmp_path, monkeypatch):
    python = os.environ.get("DATAPIPE_TENSORFLOW_PYTHON") or pytest.skip("needs TensorFlow")
    command, exchange = [os.path.abspath(python), SCRIPT, first_import], runpy.run_path(SCRIPT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(SCRIPT.parents[2]))
    exchange["write"](tf, "ours")
    subprocess.run(command, check=True)
    exchange["check"](tf, "theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
