"""Every case in cases/ gives the result that TensorFlow gave, as recorded in expected/."""

import json
import runpy
from pathlib import Path

import pytest

from datapipe_lib.compat import tf

HERE = Path(__file__).parent
RUNNER = runpy.run_path(str(HERE / "run.py"))
CASES = {
    f"{path.stem}.{name}": case
    for path in sorted(HERE.glob("cases/*.py"))
    for name, case in RUNNER["load_cases"](path).items()
}


@pytest.mark.parametrize("full_name", CASES)
def test_gives_what_tensorflow_gave(full_name):
    area, name = full_name.split(".")
    expected = json.loads((HERE / "expected" / f"{area}.json").read_text(encoding="utf-8"))
    outcome = RUNNER["outcome"](name, CASES[full_name], tf)
    assert RUNNER["difference"](expected[name], outcome) is None
