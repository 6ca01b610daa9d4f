"""Give each workload's processor time and peak memory, at its own size and at ten times that."""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import workloads

from datapipe_lib.compat import tf


def measure() -> dict[str, tuple[float, float]]:
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        inputs = workloads.load(Path(folder))
        workloads.prepare(tf, inputs)
        for workload in workloads.WORKLOADS:
            tracemalloc.start()  # it slows the work, so this run only warms up for the timed one
            workload(tf, inputs)
            megabytes = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            start = time.process_time()
            workload(tf, inputs)
            results[workload.__name__] = (time.process_time() - start, megabytes)
    return results


def measured_at(scale: int) -> dict[str, list[float]]:
    environment = {**os.environ, "DATAPIPE_BENCH_SCALE": str(scale)}
    return json.loads(subprocess.check_output([sys.executable, __file__, "once"], env=environment))


def main() -> None:
    small, large = measured_at(1), measured_at(10)
    print("| workload | seconds | at 10× | MB | at 10× |\n|---|---|---|---|---|")
    for name, (seconds, megabytes) in small.items():
        longer, larger = large[name]
        print(f"| `{name}` | {seconds:.2f} | {longer:.2f} | {megabytes:.1f} | {larger:.1f} |")


if __name__ == "__main__":
    if sys.argv[1:] == ["once"]:
        print(json.dumps(measure()))
    else:
        main()
