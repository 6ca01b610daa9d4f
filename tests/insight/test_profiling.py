import concurrent.futures
import queue
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.dataset import threads
from datapipe_lib.widgets import profile_report
from datapipe_lib.widgets.speed import simulate

RealPool = concurrent.futures.ThreadPoolExecutor
numbers = dp.Dataset.range


class Clock(threading.local):
    """Each thread's own time. Only `cost` and waiting for another thread move it, not the load."""

    now = 0.0

    def __call__(self):
        return self.now

    def reach(self, moment, value=None):
        self.now = max(self.now, moment)
        return value

    def cost(self, seconds):
        return lambda x: self.reach(self.now + seconds, x)


class Pool:
    """Real threads that take turns: a task goes to the one that is free first by the clock."""

    def __init__(self, clock, count, *naming):
        self.clock, self.free = clock, {RealPool(1, *naming): 0.0 for _ in range(count)}

    def submit(self, task, *arguments):
        thread, clock, sent = min(self.free, key=self.free.get), self.clock, self.clock()
        value, done = thread.submit(
            lambda: (clock.reach(sent) or task(*arguments), clock())
        ).result()
        self.free[thread] = done
        future = concurrent.futures.Future()
        future.result = lambda timeout=None: clock.reach(done, value)
        return future

    def shutdown(self, **options):
        for thread, done in self.free.items():
            self.clock.reach(done, thread.shutdown(**options))


def profiled(build, step=None, **options):
    """Profile `build(cost)`, whose stages take exactly what they say."""
    clock = Clock()

    class Queue(queue.Queue):
        def put(self, item):
            super().put((clock(), item))

        def get(self, timeout):
            return clock.reach(*super().get())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concurrent.futures, "ThreadPoolExecutor", lambda *a: Pool(clock, *a))
        patch.setattr(threads, "SimpleQueue", Queue)
        patch.setattr(threads, "perf_counter", clock)
        patch.setattr(profile_report, "perf_counter", clock)
        return dp.profile(
            build(clock.cost), step and clock.cost(step), **{"seconds": 1e9} | options
        )


def column(report, name):
    return [getattr(stage, name) for stage in report.stages]


def test_a_serial_pipeline_is_accounted_for_exactly():
    report = profiled(lambda cost: numbers(8).map(cost(1)).batch(4).map(cost(10)), step=3)
    assert column(report, "elements") == [8, 8, 2, 2]
    assert column(report, "own") == column(report, "delay") == [0, 8, 0, 20]
    assert column(report, "waiting") == [0, 0, 8, 8]
    assert (report.seconds, report.first_element_seconds, report.step_seconds) == (34, 14, 6)
    assert report.starved and report.bottleneck is report.stages[3]


def test_waiting_at_a_prefetch_is_put_down_to_the_stage_behind_it():
    report = profiled(lambda cost: numbers(10).map(cost(5)).prefetch(1), step=2)
    assert column(report, "own") == [0, 50, 0]
    assert column(report, "waiting") == [0, 0, 32]
    assert column(report, "delay") == [0, 32, 0]
    assert report.starved and report.bottleneck.name == "map"
    assert "num_parallel_calls=4" in report.advice[0]
    assert not any("prefetch" in tip for tip in report.advice)


def test_a_step_slower_than_the_prefetched_pipeline_is_well_fed():
    def build(cost):
        return numbers(10).map(cost(4))

    assert "prefetch(1)" in profiled(build, step=5).advice[0]
    report = profiled(lambda cost: build(cost).prefetch(1), step=5)
    assert (report.seconds, report.starved, report.bottleneck) == (54, False, None)
    assert report.advice == []


@pytest.mark.parametrize(("workers", "slowest"), [(2, 2), (8, 1)])
def test_the_bottleneck_need_not_have_the_most_own_time(workers, slowest):
    report = profiled(lambda cost: numbers(80).map(cost(2)).map(cost(12), workers).prefetch(2))
    assert column(report, "own") == [0, 160, 960, 0]
    assert column(report, "threads") == [0, 0, workers, 1]
    assert report.bottleneck is report.stages[slowest]
    assert sum(column(report, "delay")) == pytest.approx(report.seconds)


@pytest.mark.parametrize(("cores", "rounds"), [(2, 19), (4, 10), (16, 3)])  # for 37 calls
def test_autotune_counts_the_calls_before_and_after_it_turns_to_threads(cores, rounds, monkeypatch):
    monkeypatch.setattr(threads, "AUTOTUNE_THREADS", cores)
    report = profiled(lambda cost: numbers(40).map(cost(1), dp.AUTOTUNE))
    assert column(report, "own") == [0, 40]
    assert report.stages[1].waiting == report.seconds - 3 == rounds


@pytest.mark.parametrize("workers", [None, 2, 4])
def test_interleave_has_its_function_and_its_inner_stages_apart(workers):
    def build(cost):
        return numbers(4).interleave(
            lambda n: numbers(cost(1)(n), n + 6).map(cost(5)), 4, 1, workers
        )

    report = profiled(build)
    assert column(report, "label")[:3] == ["range(4)", "range(…)", "map(<lambda>)"]
    assert column(report, "elements") == [4, 24, 24, 24]
    assert column(report, "own") == [0, 0, 120, 4]
    assert report.stages[3].waiting == report.seconds - 4
    assert report.seconds == pytest.approx(120 / (workers or 1), abs=5)
    assert report.bottleneck.name == "map"
    assert "num_parallel_calls" in report.advice[0] and "interleave" in report.advice[0]


def test_a_wait_goes_to_what_the_thread_did_meanwhile_not_to_what_it_did_most():
    def build(cost):
        return numbers(30).map(lambda n: cost(40 * (n == 20))(n)).map(cost(3)).prefetch(1)

    report = profiled(build, step=4)
    assert column(report, "own") == [0, 40, 90, 0]
    assert column(report, "delay") == pytest.approx([0, 36, 6, 0], abs=0.2)


def test_take_is_not_blamed_for_waiting_until_threads_have_stopped():
    report = profiled(lambda cost: numbers(99).map(cost(10)).prefetch(4).take(1))
    assert column(report, "own") == [0, 50, 0, 0]


def test_the_timeline_shows_each_thread():
    report = profiled(lambda cost: numbers(2).map(cost(4)).prefetch(1), step=2)
    (loop, waits), (fetcher, work) = report.timeline
    assert (loop, fetcher) == ("your loop", "prefetch thread")
    assert [span.activity for span in waits] == ["wait", "step", "wait", "step"]
    assert [span.end for span in waits] == pytest.approx([4, 6, 8, 10])
    assert work == [(0, 4, 1), (4, 8, 1)]


@pytest.mark.parametrize("keep", [True, False])
def test_an_endless_pipeline_ends_at_the_time_limit(keep):
    report = profiled(
        lambda cost: numbers(3).repeat().map(cost(1)).filter(lambda x: keep), seconds=9
    )
    assert report.cut_short and report.seconds == 10
    assert report.elements == 10 * keep


def test_many_quick_calls_should_be_batched():
    assert "Batch first" in profiled(lambda cost: numbers(99).map(cost(1e-5)).batch(9)).advice[0]


@settings(max_examples=30)
@given(st.tuples(*[st.integers(1, 20)] * 3), st.integers(0, 3), st.integers(0, 3))
def test_the_prefetch_timeline_is_the_run_of_the_same_dataset(costs, workers, depth):
    read, map_, train = costs
    report = profiled(
        lambda cost: numbers(8).map(cost(read)).map(cost(map_), workers or None).prefetch(depth),
        step=train,
    )
    assert report.seconds == simulate(*costs, workers, depth, batches=8)[0].now


def test_on_the_real_clock_each_stage_has_at_least_what_it_measured_itself():
    measured = {"read": [], "prepare": [], "step": []}

    def sleeper(name):
        def work(x):
            began = time.perf_counter()
            time.sleep(0.002)
            measured[name].append(time.perf_counter() - began)
            return x

        return work

    files = numbers(3).interleave(lambda n: numbers(5).map(sleeper("read")), num_parallel_calls=3)
    report = dp.profile(files.map(sleeper("prepare"), 2).prefetch(1), sleeper("step"), seconds=600)
    reading, preparing = (stage for stage in report.stages if stage.name == "map")
    assert reading.elements == preparing.elements == report.elements == 15
    assert sum(measured["read"]) <= reading.own <= report.seconds * 3
    assert sum(measured["prepare"]) <= preparing.own <= report.seconds * 2
    assert sum(measured["step"]) <= report.step_seconds <= report.seconds


def test_profiling_changes_no_order_fills_no_cache_and_leaves_no_thread():
    calls, before = [], set(threading.enumerate())
    dataset = numbers(9).map(lambda x: calls.append(x) or x).cache().shuffle(9).prefetch(1)
    seen = []
    dp.profile(dataset, seen.append, seconds=600)
    assert list(dataset) == seen and len(calls) == 18
    dp.profile(dataset.repeat(), steps=3)
    with pytest.raises(ZeroDivisionError):
        dp.profile(dataset, lambda x: 1 / 0)
    assert not {each for each in threading.enumerate() if "datapipe" in each.name} - before


def test_a_step_takes_a_pair_whole_or_in_parts():
    pairs, seen = numbers(1).map(lambda n: (n, n + 1)), []
    dp.profile(pairs, lambda batch: seen.append(batch))
    dp.profile(pairs, lambda x, y: seen.append(y))
    assert seen == [(0, 1), 1]
    assert dp.profile(pairs, step=0.01).step_seconds > 0.005


@pytest.mark.parametrize("options", [{"step": "fit"}, {"step": -1}, {"steps": 0}, {"seconds": 0}])
def test_bad_arguments_are_named(options):
    with pytest.raises((TypeError, ValueError), match=f"profile: {next(iter(options))} must"):
        dp.profile(numbers(3), **options)


def test_the_report_as_text_and_html():
    report = profiled(lambda cost: numbers(4).map(cost(0.03)), step=0.01)
    assert repr(report).splitlines()[:8] == [
        "The training step is starved: it waits for data ≈69% of the time. The bottleneck is",
        "map(<lambda>).",
        "4 elements in ≈160 ms, the first after ≈30 ms.",
        "",
        "stage           elements    own time     waiting  share of delay",
        "range(4)               4     ≈0.0 ms     ≈0.0 ms             ≈0%",
        "map(<lambda>)          4     ≈120 ms     ≈0.0 ms           ≈100%",
        "training step          4      ≈40 ms     ≈120 ms",
    ]
    html = report._repr_mimebundle_()["text/html"]
    assert "&lt;lambda&gt;" in html and "<lambda>" not in html


def test_advice_does_not_ask_for_stages_that_are_there():
    report = profiled(lambda cost: numbers(9).cache().map(cost(5)).prefetch(1).repeat(2), step=2)
    assert report.starved
    assert not any("prefetch" in tip or "cache" in tip for tip in report.advice)


@pytest.mark.parametrize("name", ["prefetch", "cache"])
def test_a_stage_that_only_passes_elements_on_is_not_called_slow(name):
    report = profiled(lambda cost: numbers(10).map(cost(1)).cache().prefetch(1))
    report.stages = [each._replace(delay=float(each.name == name)) for each in report.stages]
    [tip] = report.advice
    assert tip.startswith("No stage is slow") and name in tip
