"""Show that the CSV readers stream: peak memory on a 200 MB file against a 20 MB one.

    python benchmarks/csv_memory.py [READER ...]

Each pass runs in a new process. The run fails if the larger file needs over 20% more memory.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import datapipe_lib as dp

MEGABYTES = (20, 200)
ALLOWED_GROWTH = 0.2
BATCH = 256
DEFAULTS = [0.0] * 9 + [""]


def decode_csv(path):
    lines = dp.TextLineDataset(path).skip(1).shuffle(10_000, seed=1).batch(BATCH)
    return lines.map(lambda batch: dp.io.decode_csv(batch, DEFAULTS)[0]).prefetch(2)


def csv_dataset(path):
    return dp.CsvDataset(path, DEFAULTS, header=True).batch(BATCH).map(lambda *columns: columns[0])


def read_csv(path):
    return dp.read_csv(path).batch(BATCH).map(lambda columns: columns["longitude"])


READERS = {"decode_csv": decode_csv, "CsvDataset": csv_dataset, "read_csv": read_csv}


def write_housing(path, megabytes):
    """Repeat the housing data until the file is large enough. Give the number of rows."""
    header, body = dp.io.read_file(dp.data_path("housing.csv")).split(b"\n", 1)
    copies = -(-megabytes * 10**6 // len(body))
    with path.open("wb") as file:
        file.write(header + b"\n")
        for _ in range(copies):
            file.write(body)
    return copies * body.count(b"\n")


def peak_bytes():
    if sys.platform == "win32":
        import psutil  # Jupyter brings it

        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def one_pass(reader, path):
    start = time.process_time()
    rows = sum(len(batch) for batch in READERS[reader](path))
    return rows, peak_bytes(), time.process_time() - start


def measure(reader, path, expected_rows):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        rows, peak, seconds = process.submit(one_pass, reader, path).result()
    if rows != expected_rows:
        sys.exit(f"{reader} read {rows:,} of the {expected_rows:,} rows")
    return peak, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(READERS))
    readers = parser.parse_args().readers or list(READERS)
    if unknown := set(readers) - set(READERS):
        parser.error(f"no such reader: {', '.join(sorted(unknown))}")
    growths = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.csv") for size in MEGABYTES]
        counts = list(map(write_housing, paths, MEGABYTES))
        print(f"{'reader':12}", *(f"{f'{size} MB file':>24}" for size in MEGABYTES), "  growth")
        for reader in readers:
            results = [measure(reader, *each) for each in zip(paths, counts, strict=True)]
            growths.append(results[1][0] / results[0][0] - 1)
            cells = (f"{peak / 1e6:8.1f} MB {seconds:6.1f} CPU s" for peak, seconds in results)
            print(f"{reader:12}", *cells, f"{growths[-1]:+8.1%}", flush=True)
    if max(growths) > ALLOWED_GROWTH:
        sys.exit(f"Peak memory grew by more than {ALLOWED_GROWTH:.0%}.")


if __name__ == "__main__":
    main()
