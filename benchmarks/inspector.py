"""Time `inspect_records` on a large TFRecord file, and measure the memory that it takes.

The file is written to a temporary folder, and deleted afterwards.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import datapipe_lib as dp


def write_digits(folder: str, gigabytes: float) -> str:
    """Write MNIST digits as Examples, over and over."""
    (images, labels), _ = dp.catalog.load_arrays("mnist")
    records = [
        dp.io.to_example({"image": image.tobytes(), "label": label}).SerializeToString()
        for image, label in zip(images, labels, strict=True)
    ]
    count = round(gigabytes * 1e9 / (len(records[0]) + 16))
    return dp.io.write_shards(islice(cycle(records), count), Path(folder, "digits"), 1)[0]


def peak_memory() -> str:
    """Give the most memory that this process has held, where the system tells."""
    status = Path("/proc/self/status")
    if not status.exists():
        return "unknown"
    return f"{int(status.read_text().split('VmHWM:')[1].split()[0]) / 1000:.0f} MB"


def measure(path: str, thorough: bool) -> None:
    start = time.perf_counter()
    report = dp.inspect_records(path, thorough=thorough)
    seconds, memory = time.perf_counter() - start, peak_memory()
    state = len(json.dumps(report.widget.get_state()))
    print(
        f"thorough={thorough}: {report.count:,} records in {seconds:.1f} s, "
        f"peak memory {memory}, widget state {state / 1000:.0f} kB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    gigabytes = parser.parse_args().gigabytes
    with tempfile.TemporaryDirectory() as folder:
        path = write_digits(folder, gigabytes)
        for thorough in (False, True):  # each in a new process, whose memory is its own
            process = multiprocessing.get_context("spawn").Process(
                target=measure, args=(path, thorough)
            )
            process.start()
            process.join()


if __name__ == "__main__":
    main()
