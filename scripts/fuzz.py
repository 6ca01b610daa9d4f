"""Feed damaged files to the readers, and report whatever they do but read them or explain why not.

    python scripts/fuzz.py [TARGET ...] [--seconds N] [--seed N]
    python scripts/fuzz.py TARGET --case N [--seed N]      repeat one case, and keep its files

A fault is an exception that is not one of `dp.errors`, a wrong result, a crash, a case that
takes over 20 s of processor time, or one that needs over 2 GiB (which only Linux enforces).

Each case takes a valid input and changes its bytes, its lengths and counts, or its nesting. Some
are compressed files that unpack to 4 GiB. The target, the seed and the case's number decide every
byte. `--seconds` is the processor time for each target. A result must agree with:

    csv            Python's csv module, and a batch with its single lines
    tfrecord, idx  the file's bytes, when it is written again
    example        protobuf, and a batch with its single records
    layer, cache   the undamaged file, unless the checksums were corrected too
    folder         the undamaged folder of a prepared or transformed data set
    mat            nothing: it reports SciPy's crashes, so it runs only when it is named
"""

import argparse
import itertools
import multiprocessing
import os
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import chdir

from fuzzing import TARGETS

MEMORY_CAP = 2 << 30
SLOW_SECONDS = 20  # of processor time
STUCK_SECONDS = 180  # on the clock, which also runs while other programs have the processor


def run_case(target, seed, number):
    """Run one case in the current folder. The three arguments decide all its bytes."""
    with warnings.catch_warnings(action="ignore"):
        TARGETS[target](random.Random(f"{target} {seed} {number}"))


def work(target, seed, first, folder, results):
    """Send `(processor time, fault)` for each case, until stopped."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115 (for the progress bars)
    for number in itertools.count(first):
        start, fault = time.process_time(), None
        with tempfile.TemporaryDirectory(dir=folder) as empty, chdir(empty):
            try:
                run_case(target, seed, number)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                fault = f"{type(error).__name__} at {place.filename}:{place.lineno}"
        seconds = time.process_time() - start
        results.send((seconds, fault or ("slow" if seconds > SLOW_SECONDS else None)))


def outcomes(target, seed, first, folder):
    """Yield what one new process reports, up to the case that crashes it or never ends."""
    context = multiprocessing.get_context("spawn")
    results, sender = context.Pipe(duplex=False)
    worker = context.Process(target=work, args=(target, seed, first, folder, sender))
    worker.start()
    sender.close()
    try:
        while results.poll(STUCK_SECONDS):
            yield results.recv()
        yield SLOW_SECONDS, "stuck"
    except (EOFError, BrokenPipeError):
        yield 1, "crash"
    finally:
        worker.kill()
        worker.join()


def fuzz(target, seed, budget):
    """Run cases for `budget` seconds of processor time. Give the number of faults."""
    cases, spent, faults = 0, 0.0, Counter()
    with tempfile.TemporaryDirectory() as folder:
        while spent < budget:
            for seconds, fault in outcomes(target, seed, cases, folder):
                if fault:
                    if fault not in faults:
                        print(f"{target} --case {cases}: {fault}", flush=True)
                    faults[fault] += 1
                cases, spent = cases + 1, spent + seconds
                if spent >= budget:
                    break
    print(f"{target}: {cases:,} cases in {spent:.0f} s, {faults.total():,} faults", flush=True)
    return faults.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=60, help="processor time for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--case", type=int, help="run only this case, and show its traceback")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if options.case is None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread's stack would count against the cap
        os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # so would the addresses it reserves
        targets = options.targets or [each for each in TARGETS if each != "mat"]  # SciPy crashes
        sys.exit(sum(fuzz(each, options.seed, options.seconds) for each in targets) > 0)
    if len(options.targets) != 1:
        parser.error("--case needs one target")
    os.chdir(tempfile.mkdtemp())
    print(f"The files are in {os.getcwd()}", flush=True)
    run_case(options.targets[0], options.seed, options.case)


if __name__ == "__main__":
    main()
