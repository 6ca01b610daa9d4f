"""Threads are real, and none outlives its pass."""

import gc
import signal
import threading
import time

import pytest

import datapipe_lib as dp

PATIENCE = 30


def pipeline_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("datapipe-")]


@pytest.fixture
def busy(tmp_path, monkeypatch):
    """Build an endless pipeline with every kind of thread, and check that it leaves nothing."""
    paths = [tmp_path / f"{number}.txt" for number in range(6)]
    for path in paths:
        path.write_bytes(b"line\n" * 50)
    files = []

    def recorded(*arguments):
        files.append(open(*arguments))  # noqa: SIM115
        return files[-1]

    def build(function=len):
        names = dp.Dataset.from_tensor_slices(paths).repeat()
        lines = names.interleave(dp.TextLineDataset, cycle_length=3, num_parallel_calls=2)
        return lines.prefetch(2).map(function, num_parallel_calls=3).batch(4).prefetch(2)

    def assert_nothing_is_left():
        assert files
        assert all(file.closed for file in files)
        assert not pipeline_threads()

    monkeypatch.setattr("datapipe_lib.formats.files.open", recorded, raising=False)
    gc.collect()
    gc.disable()  # clean-up must not wait for the garbage collector
    yield build, assert_nothing_is_left
    gc.enable()


def test_breaking_out_of_a_loop(busy):
    build, assert_nothing_is_left = busy
    for _ in build():
        assert pipeline_threads()
        break
    assert_nothing_is_left()


def test_take_ends_the_work_upstream(busy):
    build, assert_nothing_is_left = busy
    elements = iter(build().take(2))
    assert len(list(elements)) == 2
    assert_nothing_is_left()


def test_an_exception_in_a_worker_while_its_traceback_is_held(busy):
    build, assert_nothing_is_left = busy
    with pytest.raises(ZeroDivisionError) as caught:
        list(build(lambda line: 1 / 0))
    assert_nothing_is_left()
    assert "on element 0" in caught.value.__notes__[0]


def test_a_keyboard_interrupt_while_waiting_for_a_thread_that_never_gives(busy):
    build, assert_nothing_is_left = busy
    main, first = threading.get_ident(), threading.Lock()

    def interrupt_once(_):
        if first.acquire(blocking=False):
            time.sleep(0.05)
            signal.pthread_kill(main, signal.SIGINT)
        return False

    if not hasattr(signal, "pthread_kill"):
        pytest.skip("needs POSIX signals")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            list(build().filter(interrupt_once).prefetch(1))
    finally:
        signal.signal(signal.SIGINT, before)
    assert_nothing_is_left()
    assert caught.traceback


def test_parallel_calls_really_overlap():
    meeting = threading.Barrier(3, timeout=PATIENCE)
    numbers = dp.Dataset.range(6).map(lambda x: (meeting.wait(), x)[1], num_parallel_calls=3)
    assert list(numbers) == list(range(6))


def test_interleave_really_reads_its_inputs_at_once():
    meeting = threading.Barrier(3, timeout=PATIENCE)

    def slow_file(number):
        return dp.Dataset.from_tensors(number).map(lambda x: (meeting.wait(), x)[1])

    assert list(dp.Dataset.range(3).interleave(slow_file, 3, num_parallel_calls=3)) == [0, 1, 2]


def test_autotune_moves_a_slow_function_to_threads():
    def slow(_):
        time.sleep(0.002)
        return threading.current_thread().name

    assert list(dp.Dataset.range(8).map(slow, dp.AUTOTUNE))[-1].startswith(b"datapipe-map")


def test_autotune_leaves_the_threads_when_the_function_is_quick_again(monkeypatch):
    ticks = iter([0, 1, 2, 3, 4, 5])  # three slow calls, and then time stands still
    monkeypatch.setattr("datapipe_lib.dataset.threads.perf_counter", lambda: next(ticks, 5))
    numbers = dp.Dataset.range(1100).map(lambda x: (x, threading.get_ident()), dp.AUTOTUNE)
    order, threads = zip(*numbers, strict=True)
    assert order == tuple(range(1100))
    assert threads[0] == threads[-1] != threads[3]


def test_prefetch_works_ahead_by_its_depth_and_no_further():
    made, full = [], threading.Event()

    def make(number):
        made.append(number)
        if len(made) == 4:
            full.set()
        return number

    elements = iter(dp.Dataset.range(100).map(make).prefetch(3))
    next(elements)
    assert full.wait(PATIENCE)
    time.sleep(0.05)
    assert made == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "threaded",
    [
        lambda numbers: numbers.prefetch(9),
        lambda numbers: numbers.map(lambda x: x, num_parallel_calls=9),
        lambda numbers: numbers.interleave(dp.Dataset.from_tensors, 1, 1, 1),
        lambda numbers: dp.Dataset.range(1).interleave(lambda _: numbers, 1, 9, 1),
    ],
)
def test_elements_before_an_error_arrive_first(threaded):
    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(threaded(dp.Dataset.range(5).map(lambda x: 6 // (3 - int(x)))))
    assert seen == [2, 3, 6]


def test_a_timeout_inside_a_parallel_call_is_raised_and_a_slow_call_is_not_one():
    def call(x):
        time.sleep(0.15)  # longer than one step of the wait
        if x:
            raise TimeoutError("the server is slow")
        return x

    results = iter(dp.Dataset.range(2).map(call, num_parallel_calls=2).prefetch(1))
    assert next(results) == 0
    with pytest.raises(TimeoutError, match="the server is slow"):
        next(results)
