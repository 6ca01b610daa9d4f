"""Every case gives the result that TensorFlow gave. Those in more/ once showed a difference."""

import json
import runpy
from pathlib import Path

import pytest

from datapipe_lib.compat import tf

HERE = Path(__file__).parent
RUNNER = runpy.run_path(str(HERE / "run.py"))
CASES = [
    pytest.param(root / "expected" / f"{path.stem}.json", name, case, id=f"{path.stem}.{name}")
    for root in (HERE, HERE / "more")
    for path in sorted(root.glob("cases/*.py"))
    for name, case in RUNNER["load_cases"](path).items()
]


@pytest.mark.parametrize(("recording", "name", "case"), CASES)
def test_gives_what_tensorflow_gave(recording, name, case):
    expected = json.loads(recording.read_text(encoding="utf-8"))
    outcome = RUNNER["outcome"](name, case, tf)
    assert RUNNER["difference"](expected[name], outcome) is None
