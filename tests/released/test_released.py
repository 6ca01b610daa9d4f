"""What each release offered still exists, and what it stored still opens."""

import subprocess
import sys
from pathlib import Path


def test_no_promise_of_a_release_is_broken():
    check = Path(__file__).with_name("check.py")
    result = subprocess.run([sys.executable, check], capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("0 promises broken\n", 0), result.stderr
