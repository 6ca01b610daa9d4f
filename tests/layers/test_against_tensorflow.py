"""Wherever real TensorFlow gives a result for a combination of arguments, we give the same."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def raised(result):
    return isinstance(result, dict) and "raises" in result


def test_combinations_of_arguments(tmp_path):
    python = os.environ.get("DATAPIPE_TENSORFLOW_PYTHON") or pytest.skip("needs TensorFlow")
    difference = runpy.run_path(str(HERE.parent / "parity" / "run.py"))["difference"]

    def results(python, side):
        path = tmp_path / f"{side}.json"
        command = [python, HERE / "combinations.py", side, path]
        environment = os.environ | {"KERAS_BACKEND": "tensorflow"}  # other tests choose JAX
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
        return json.loads(path.read_text())

    theirs, ours = results(python, "tensorflow"), results(sys.executable, "ours")
    answered = {case: result for case, result in theirs.items() if not raised(result)}
    assert len(answered) > 1200
    faults = {case: difference(result, ours[case]) for case, result in answered.items()}
    assert {case: fault for case, fault in faults.items() if fault} == {}
