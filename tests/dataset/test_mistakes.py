"""A mistake fails where it is written, with a message that says what to do."""

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib import Dataset
from datapipe_lib.compat import tf

NUMBERS = Dataset.range(6)
PAIRS = Dataset.from_tensor_slices(([1, 2], [3, 4]))
TOWNS = pd.DataFrame({"size": [1.5, 2.5], "town": ["Oslo", None]})


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: PAIRS.map(lambda x: x), r"a tuple of 2.*parts separately.*lambda x, y"),
        (lambda: NUMBERS.filter(lambda x, y: True), "a single value"),
        (lambda: NUMBERS.map(3), "must be a function"),
        (lambda: Dataset.from_tensor_slices([np.ones((5, 2)), np.ones(5)]), r"\(5, 2\), \(5,\)"),
        (lambda: Dataset.from_tensor_slices((np.ones(5), np.ones(4))), r"\[0\] has 5.*\[1\] has 4"),
        (lambda: Dataset.from_tensor_slices(TOWNS), r"'town'.*dict\(frame\)"),
        (lambda: Dataset.from_tensor_slices({"town": ["a", None]}), r"\['town'\].*missing value"),
        (lambda: Dataset.from_tensor_slices([1, "a"]), "holds 'a'"),
        (lambda: Dataset.from_tensor_slices([["a"], ["b", "c"]]), "one shape"),
        (lambda: Dataset.from_tensor_slices([2**70]), "64 bits"),
        (lambda: Dataset.from_generator(iter([1])), "Pass the function itself"),
        (lambda: Dataset([1, 2]), "from_tensor_slices"),
        (lambda: Dataset.zip([NUMBERS, NUMBERS]), "as a tuple"),
        (lambda: Dataset.list_files("nothing/*.csv"), r"no file matches 'nothing/\*.csv'"),
        (lambda: Dataset.sample_from_datasets([NUMBERS], [1, 2]), "needs 1 weights"),
        (lambda: NUMBERS.batch(dp.AUTOTUNE), "batch_size must be at least 1"),
        (lambda: NUMBERS.take(0.8 * 6), r"integer.*//"),
        (lambda: NUMBERS.shuffle(0), "buffer_size must be at least 1"),
        (lambda: NUMBERS.map(abs, num_parallel_calls=0), "num_parallel_calls"),
        (lambda: NUMBERS.concatenate(PAIRS), r"int64 and another \(int32, int32\)"),
        (lambda: NUMBERS.batch(2).padded_batch(2, [3, 3]), "one size for each axis"),
    ],
)
def test_fails_before_anything_runs(write, message):
    with pytest.raises((TypeError, ValueError), match=message):
        write()


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (PAIRS.map(lambda x, y: (x, y)).map(lambda x: x), "lambda x, y"),
        (
            NUMBERS.map(np.arange).batch(3),
            r"element 0 is int64\[0\].*1 is int64\[1\].*padded_batch",
        ),
        (NUMBERS.map(lambda x: "a" if x else 1).batch(2), "int32.*string"),
        (NUMBERS.window(2).batch(2), "flat_map"),
        (NUMBERS.flat_map(lambda x: [x]), "expected a Dataset"),
        (NUMBERS.batch(2).filter(lambda x: x > 1), "Filter before batch"),
        (NUMBERS.map(float).concatenate(NUMBERS), "float32 and another int64"),
        (Dataset.from_generator(lambda: [1.5], "int32"), "its value would change"),
    ],
)
def test_fails_when_the_elements_show_it(dataset, message):
    with pytest.raises((TypeError, ValueError), match=message):
        list(dataset)


def test_stop_iteration_in_a_function_is_not_taken_for_the_end():
    with pytest.raises(RuntimeError):
        list(NUMBERS.map(lambda x: next(iter([]))))


@pytest.mark.parametrize(
    "images",
    [Dataset.from_tensor_slices(np.ones((2, 3))), NUMBERS.map(lambda _: np.ones(3)).cache()],
)
def test_changing_an_element_in_place_cannot_spoil_the_next_epoch(images):
    def scale(image):
        image /= 255
        return image

    with pytest.raises(ValueError, match="x = x / 255"):
        list(images.map(scale))
    assert next(iter(images)).tolist() == [1, 1, 1]


def test_popping_from_a_row_cannot_spoil_the_next_epoch():
    for rows in Dataset.from_tensors({"y": 1}), Dataset.from_tensor_slices({"y": [1]}).cache():
        assert list(rows.map(lambda row: row.pop("y")).repeat(3)) == [1, 1, 1]


def test_later_changes_to_an_array_do_not_reach_the_dataset():
    array = np.zeros(2)

    def reusing():
        for number in range(2):
            array[:] = number
            yield array

    before = Dataset.from_tensor_slices(array)
    assert next(iter(Dataset.from_generator(reusing).batch(2))).tolist() == [[0, 0], [1, 1]]
    assert list(before) == [0, 0]


def test_a_used_up_generator_warns_and_ends():
    once = (number for number in range(3))
    with pytest.warns(UserWarning, match="used up"):
        assert list(Dataset.from_generator(lambda: once, "int32").repeat()) == [0, 1, 2]


@pytest.mark.parametrize("calls", [None, 2, dp.AUTOTUNE])
def test_ignore_errors_carries_on_and_reports(calls, capsys):
    texts = Dataset.from_tensor_slices(["1", "a", "b", "2", "c", "d", "3"])
    assert list(texts.map(int, calls).prefetch(1).ignore_errors()) == [1, 2, 3]
    report = capsys.readouterr().err
    assert "b'a' (in map(int), on element 1: string)" in report
    assert "4 errors in all" in report


def test_ignore_errors_carries_on_after_a_bad_batch_but_hides_nothing_downstream():
    rows = Dataset.from_tensor_slices([1, 2, 3, 3]).map(np.arange).batch(2).ignore_errors()
    assert [batch.shape for batch in rows] == [(2, 3)]
    with pytest.raises(ZeroDivisionError):
        list(rows.map(lambda batch: 1 / 0))


def test_a_generator_may_yield_ragged_tensors_in_either_spelling():
    spec = tf.RaggedTensorSpec([2, None], tf.int32)
    rows = tf.data.Dataset.from_generator(
        lambda: [tf.ragged.constant([[1, 2], [3]])], output_signature=spec
    )
    assert [each.to_list() for each in rows] == [[[1, 2], [3]]]
