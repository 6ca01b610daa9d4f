"""An error or a warning names the cause: the file, the variable, or the step that is missing."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp

BETWEEN = {
    "nothing": lambda d: d,
    "map": lambda d: d.map(lambda text: text.strip(), 2),
    "shuffle": lambda d: d.shuffle(50, seed=1).prefetch(3),
    "filter": lambda d: d.filter(lambda text: not text.startswith(b"2")).repeat(2),
}
READERS = {
    "read_file": lambda names: names.map(dp.io.read_file),
    "open": lambda names: names.enumerate().map(lambda _, name: Path(name.decode()).read_bytes()),
    "lines": lambda names: dp.TextLineDataset(names),
    "parallel lines": lambda names: dp.TextLineDataset(names, num_parallel_reads=3),
    "interleave": lambda names: names.interleave(dp.TextLineDataset, 3),
}


def notes_of(dataset):
    with pytest.raises(Exception) as caught:
        list(dataset)
    return " ".join(caught.value.__notes__)


@pytest.mark.parametrize("between", BETWEEN)
@pytest.mark.parametrize("reader", READERS)
def test_an_error_in_map_names_the_file(reader, between, tmp_path):
    for number in range(9):
        (tmp_path / f"{number}.txt").write_text("oops" if number == 4 else f"{number}00")
    texts = READERS[reader](dp.Dataset.list_files(tmp_path / "*.txt", seed=2))
    notes = notes_of(BETWEEN[between](texts).map(int))
    assert notes.count(".txt") == 1 and "4.txt" in notes


def test_an_error_in_a_batch_names_no_wrong_file(tmp_path):
    (tmp_path / "a.txt").write_text("1\n2\n")
    assert ".txt" not in notes_of(dp.TextLineDataset(tmp_path / "a.txt").batch(2).map(int))


def test_slicing_a_window_points_to_flat_map():
    assert "flat_map" in notes_of(dp.Dataset.range(9).window(3).map(lambda window: window[:-1]))


@pytest.mark.parametrize("encode", [dp.io.encode_jpeg, dp.io.encode_png])
def test_an_image_file_in_decode_raw_points_to_decode_image(encode):
    data = encode(np.zeros((4, 4, 3), np.uint8))
    for given in (data, [data, data]):
        with pytest.warns(UserWarning, match=f"{len(data)} bytes.*decode_image"):
            dp.io.decode_raw(given, "uint8")


@pytest.mark.parametrize("append", [True, False])
def test_a_chain_too_deep_for_python_says_what_to_do(append):
    dataset, one = dp.Dataset.range(1), dp.Dataset.range(1)
    for _ in range(2000):
        dataset = dataset.concatenate(one) if append else one.concatenate(dataset)
    assert notes_of(dataset).count("flat_map") == 1


def test_a_rebound_variable_is_reported_once_also_through_a_helper():
    def is_in_fold(x):
        return x % 3 == fold

    folds = []
    for fold in range(3):  # noqa: B007
        folds.append(dp.Dataset.range(6).filter(lambda x: is_in_fold(x)))
    with pytest.warns(UserWarning, match="fold was 0 .* is 2 now"):
        assert list(folds[0]) == [2, 5]
    with warnings.catch_warnings(action="error"):
        assert list(folds[0]) == list(folds[2])


def test_a_counter_that_the_function_changes_itself_is_no_surprise():
    calls = 0

    def counted(x):
        nonlocal calls
        calls += 1
        return x

    with warnings.catch_warnings(action="error"):
        assert len(list(dp.Dataset.range(2).map(counted).repeat(2))) == calls == 4
