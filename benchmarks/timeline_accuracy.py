"""Hold the prefetch timeline and the profiler against real threads on the real clock."""

import time
from functools import partial

import datapipe_lib as dp
from datapipe_lib.widgets.speed import simulate

READ, MAP, TRAIN, BATCHES = 10, 30, 20, 20


def sleep(ms, element):
    time.sleep(ms / 1000)
    return element


def best_of_three(run):
    return min(run() for _ in range(3))


def seconds_for(dataset):
    start = time.perf_counter()
    for _ in dataset:
        pass
    return time.perf_counter() - start


def main():
    print(
        "| map threads | prefetch | simulated | real | the map's own time |",
        "|---" * 5 + "|",
        sep="\n",
    )
    source = dp.Dataset.range(BATCHES).map(partial(sleep, READ))
    for workers, depth in [(0, 0), (0, 1), (0, 4), (2, 0), (2, 1)]:
        dataset = source.map(partial(sleep, MAP), workers or None).prefetch(depth)
        reports = [dp.profile(dataset, step=TRAIN / 1000) for _ in range(3)]
        real = min(reports, key=lambda report: report.seconds)
        times = simulate(READ, MAP, TRAIN, workers, depth, BATCHES)[0].now, 1000 * real.seconds
        cells = [f"{ms:,.0f} ms" for ms in (*times, 1000 * real.stages[2].own)]
        print(f"| {workers} | {depth} | {' | '.join(cells)} |")

    quick = dp.Dataset.range(100_000).skip(0)
    extra = best_of_three(lambda: dp.profile(quick).seconds) - best_of_three(
        lambda: seconds_for(quick)
    )
    print(
        f"\nProfiling adds {extra / 2 / len(quick) * 1e6:.1f} microseconds per element and stage."
    )


if __name__ == "__main__":
    main()
