"""One case for each line of expressions.txt: its value, or the kind of error that it raises."""

from pathlib import Path

import numpy as np


def _case(expression):
    def case(tf):
        try:
            return eval(expression, {"tf": tf, "np": np})
        except tf.errors.OpError as error:
            return f"raises {type(error).__name__}"
        except (TypeError, ValueError):
            return "raises TypeError or ValueError"

    return case


_lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
globals().update({line: _case(line) for line in _lines})
