"""Importing the library is quick, because each part loads when it is first used."""

import subprocess
import sys


def test_a_first_batch_loads_numpy_and_little_else():
    program = (
        "import sys; before = set(sys.modules); from datapipe_lib.compat import tf\n"
        "next(iter(tf.data.Dataset.range(9).shuffle(3).batch(2)))\n"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    others = {name for name in loaded if name not in sys.stdlib_module_names and name[0] != "_"}
    assert others == {"datapipe_lib", "lazy_loader", "numpy"}
