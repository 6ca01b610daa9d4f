"""Ops, graphs and queues give what TensorFlow gave. To record again, with TensorFlow installed:

python tests/parity/run.py record --dir tests/compat/recorded
"""

import json
import runpy
from pathlib import Path

import pytest

from datapipe_lib.compat import tf

HERE = Path(__file__).parent / "recorded"
RUNNER = runpy.run_path(str(HERE.parents[1] / "parity" / "run.py"))
CASES = [
    pytest.param(name, case, expected[name], id=name)
    for path in sorted(HERE.glob("cases/*.py"))
    for expected in [json.loads((HERE / "expected" / f"{path.stem}.json").read_bytes())]
    for name, case in RUNNER["load_cases"](path).items()
]


@pytest.mark.parametrize(("name", "case", "expected"), CASES)
def test_gives_what_tensorflow_gave(name, case, expected):
    assert RUNNER["difference"](expected, RUNNER["outcome"](name, case, tf)) is None
