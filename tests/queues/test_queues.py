import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib import errors, queues


def in_thread(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    return thread


def when(queue, action):
    """An event that is set once a thread does this at the queue."""
    event = threading.Event()
    queue.observer = lambda done, *_: done == action and event.set()
    return event


def test_elements_keep_their_nest_and_are_copied():
    queue, row = queues.FIFOQueue(2), np.zeros(2)
    queue.enqueue({"row": row, "pair": (1, "a")})
    row[0] = 9
    element = queue.dequeue()
    assert element["row"].tolist() == [0, 0] and element["pair"] == (1, b"a")


def test_a_batch_may_be_larger_than_the_queue():
    queue = queues.FIFOQueue(2, timeout=None)
    thread = in_thread(lambda: queue.enqueue_many(np.arange(9)))
    assert queue.dequeue_many(9).tolist() == list(range(9))
    thread.join()


def test_a_short_batch_stays_in_a_closed_queue():
    queue = queues.FIFOQueue(5)
    queue.enqueue_many([1, 2])
    queue.close()
    with pytest.raises(errors.OutOfRangeError, match="requested 3, current size 2"):
        queue.dequeue_many(3)
    assert queue.dequeue_up_to(3).tolist() == [1, 2]


def test_a_waiting_enqueue_outlasts_a_close():
    queue = queues.FIFOQueue(1, timeout=None)
    is_full = when(queue, "full")
    thread = in_thread(lambda: queue.enqueue_many([1, 2, 3]))
    is_full.wait()
    queue.close()
    assert list(queue) == [1, 2, 3]
    thread.join()


def test_a_waiting_enqueue_can_be_cancelled():
    queue, cancelled = queues.FIFOQueue(1), []

    def fill():
        try:
            queue.enqueue_many([1, 2])
        except errors.CancelledError:
            cancelled.append(True)

    is_full = when(queue, "full")
    thread = in_thread(fill)
    is_full.wait()
    queue.close(cancel_pending_enqueues=True)
    thread.join()
    assert cancelled and list(queue) == [1]


@given(st.integers(0, 8), st.integers(0, 30), st.integers(0, 99))
def test_a_shuffle_queue_keeps_its_minimum_and_loses_nothing(least, count, seed):
    queue, out = queues.RandomShuffleQueue(least + 1, least, seed, timeout=0), []
    for number in range(count):
        queue.enqueue(number)
        if queue.size() > least:
            out.append(queue.dequeue())
    assert queue.size() == min(least, count)
    queue.close()
    assert sorted([*out, *queue]) == list(range(count))


def test_a_shuffle_queue_refuses_to_go_below_its_minimum():
    queue = queues.RandomShuffleQueue(5, 2, timeout=0)
    queue.enqueue_many([1, 2, 3])
    with pytest.raises(errors.FailedPreconditionError, match="Nothing fills"):
        queue.dequeue_many(2)
    assert queue.size() == 3


def test_waiting_on_a_full_queue_ends():
    with pytest.raises(errors.FailedPreconditionError, match="full and nothing empties it"):
        queues.FIFOQueue(1, timeout=0).enqueue_many([1, 2])


def test_runners_that_were_not_started_are_named():
    names = queues.string_input_producer(["a"])
    batches = queues.batch(names.dequeue, 2)
    with pytest.raises(errors.FailedPreconditionError, match=r"'examples'.*start_queue_runners"):
        batches.dequeue()
    with (
        pytest.raises(errors.FailedPreconditionError, match=r"'filenames'.*start_queue_runners"),
        queues.Coordinator() as coord,
    ):
        queues.start_queue_runners(batches, coord=coord)
        batches.dequeue()


def test_waiting_ends_when_the_threads_wait_for_a_queue_that_nobody_fills():
    names, reader = queues.FIFOQueue(1), queues.TextLineReader()
    batches = queues.batch(lambda: reader.read(names), 2, num_threads=3)
    batches.queue.timeout = 0
    with queues.Coordinator() as coord:
        threads = queues.start_queue_runners(batches, coord=coord)
        with pytest.raises(errors.FailedPreconditionError, match="Nothing fills"):
            batches.dequeue()
    assert not any(thread.is_alive() for thread in threads)


def test_waiting_goes_on_while_a_thread_works():
    go = threading.Event()
    batches = queues.batch(lambda: go.wait(), 1)
    batches.queue.timeout = 0
    with queues.Coordinator() as coord:
        queues.start_queue_runners(batches, coord=coord)
        threading.Timer(0.2, go.set).start()
        assert batches.dequeue().tolist() == [True]


def test_join_without_a_request_to_stop_ends():
    names, coord = queues.string_input_producer(["a"]), queues.Coordinator()
    names.timeout = 0.01
    queues.start_queue_runners(names, coord=coord)
    with pytest.raises(errors.FailedPreconditionError, match="request_stop"):
        coord.join()
    coord.request_stop()
    coord.join()


def test_join_names_a_thread_that_ignores_the_request():
    coord, release = queues.Coordinator(), threading.Event()
    thread = in_thread(release.wait)
    coord.request_stop()
    with pytest.raises(RuntimeError, match="should_stop"):
        coord.join([thread], stop_grace_period_secs=0)
    release.set()
    thread.join()


def test_a_workers_error_reaches_the_loop_and_join():
    numbers = queues.input_producer([2, 1, 0], num_epochs=1, shuffle=False)
    batches = queues.batch(lambda: 2 // int(numbers.dequeue()), 1)
    coord, seen = queues.Coordinator(), []
    threads = queues.start_queue_runners(numbers, batches, coord=coord)
    with pytest.raises(ZeroDivisionError):
        seen.extend(int(batch[0]) for batch in batches)
    with pytest.raises(ZeroDivisionError):
        coord.join(threads)
    assert seen == [1, 2] and not any(thread.is_alive() for thread in threads)


def test_the_first_error_is_kept_and_the_end_of_the_data_is_none():
    coord = queues.Coordinator()
    with coord.stop_on_exception():
        raise errors.OutOfRangeError
    coord.request_stop(ValueError("too late"))
    coord.join()
    assert coord.should_stop()


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{first}.txt" for first in (0, 10, 20)]
    for path in paths:
        path.write_text("".join(f"{int(path.stem) + n}\n" for n in range(10)))
    return paths


def numbers_in(files, cycle, num_epochs):
    names = queues.string_input_producer(files, num_epochs, capacity=1 + cycle % 3)
    reader, many = queues.TextLineReader(), cycle % 2 == 0

    def read():
        return (reader.read_up_to(names, 3) if many else reader.read(names)).value

    least = cycle % 5
    batches = queues.shuffle_batch(
        read, 7, least + 1 + cycle % 4, least, 4, enqueue_many=many, allow_smaller_final_batch=True
    )
    return names, batches


def test_200_runs_to_the_end_lose_no_record_and_leave_no_thread(files):
    before = set(threading.enumerate())
    for cycle in range(200):
        names, batches = numbers_in(files, cycle, num_epochs=2)
        with queues.Coordinator() as coord:
            queues.start_queue_runners(names, batches, coord=coord)
            seen = [int(line) for batch in batches for line in batch]
        assert sorted(seen) == sorted([*range(30)] * 2)
        assert set(threading.enumerate()) <= before


def test_200_early_stops_leave_no_thread(files):
    before = set(threading.enumerate())
    for cycle in range(200):
        names, batches = numbers_in(files, cycle, num_epochs=None)
        with queues.Coordinator() as coord:
            queues.start_queue_runners(names, batches, coord=coord)
            assert all(len(batches.dequeue()) == 7 for _ in range(cycle % 3))
        assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: queues.FIFOQueue(0), "capacity must be at least 1"),
        (lambda: queues.RandomShuffleQueue(5, 5), "less than capacity"),
        (lambda: queues.string_input_producer([]), "is empty"),
        (lambda: queues.string_input_producer(["a"], num_epochs=0), "num_epochs"),
        (lambda: queues.input_producer(([1, 2], [1])), "same number of rows"),
        (lambda: queues.batch([1], 2), "must be a function"),
        (lambda: queues.batch(int, 2, num_threads=0), "num_threads"),
        (lambda: queues.FixedLengthRecordReader(0), "record_bytes"),
        (lambda: queues.TFRecordReader("zip"), "compression_type"),
        (lambda: queues.TextLineReader().read(["a.csv"]), "string_input_producer"),
        (lambda: queues.start_queue_runners(coord=queues.Coordinator()), "name every queue"),
    ],
)
def test_a_bad_argument_fails_where_it_is_written(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_a_recording_accounts_for_every_record(files):
    names, reader = queues.string_input_producer(files[:1], 1), queues.TextLineReader()
    batches = queues.batch(lambda: reader.read(names).value, 4, num_threads=2, capacity=2)
    trace = dp.widgets.watch_queues(names, batches).trace
    used = trace.tray(trace.last).tokens
    left = [token for token in trace.tray(trace.last.inputs[0]).tokens if token]
    lines = [line for token in used for line in token.element] + [t.element for t in left]
    assert len(used) == 2 and sorted(map(int, lines)) == list(range(10))
    assert trace.steps[-1].kind == "end"
    with pytest.raises(ValueError, match="used already"):
        dp.widgets.watch_queues(names, batches)


def test_a_recording_ends_on_an_endless_queue_and_at_an_error():
    endless = dp.widgets.watch_queues(queues.string_input_producer(["a"]), steps=20).trace
    assert "recording ends here" in endless.steps[-1].caption
    names, reader = queues.string_input_producer(["missing.txt"]), queues.TextLineReader()
    failed = dp.widgets.watch_queues(names, queues.batch(lambda: reader.read(names), 2)).trace
    assert failed.steps[-1].kind == "error" and "missing.txt" in failed.steps[-1].caption
