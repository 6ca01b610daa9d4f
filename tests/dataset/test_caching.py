import shutil
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.dataset import DryRun

Point = namedtuple("Point", ["x", "y"])
STORED = Path(__file__).with_name("version_1.dpcache")


def every_kind():
    rows = dp.RaggedTensor.from_rows([["a"], [], ["b\0", "c"]])
    element = {
        "point": Point(np.uint8([[1, 2]]), 0.5),
        "text": ("café", np.array([[b"a\0", b""]], object), True),
        "rows": (rows, rows.to_sparse(), np.zeros((0, 2)), None),
    }
    return dp.Dataset.from_tensors(element).repeat(2)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_gives_back_every_kind_of_element():
    written = list(every_kind().cache("all"))
    assert repr(list(dp.Dataset.range(0).cache("all"))) == repr(written) == repr(list(every_kind()))


def test_a_file_of_the_first_format_still_opens():
    shutil.copy(STORED, "old.dpcache")
    assert repr(list(dp.Dataset.range(0).cache("old"))) == repr(list(every_kind()))


def test_an_unfinished_pass_or_a_look_leaves_no_file():
    cached = dp.Dataset.range(5).cache("numbers")
    assert list(cached.take(2)) == [0, 1]
    assert list(DryRun().at(cached.stage)) == [0, 1, 2, 3, 4]
    assert list(Path().iterdir()) == []


def test_any_cut_or_flipped_byte_is_data_loss():
    cached = dp.Dataset.range(2).cache("numbers")
    list(cached)
    whole = Path("numbers.dpcache").read_bytes()
    for place in range(len(whole)):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            Path("numbers.dpcache").write_bytes(damaged)
            with pytest.raises(dp.errors.DataLossError, match="Delete"):
                list(cached)


def test_a_missing_folder_is_named():
    with pytest.raises(dp.errors.NotFoundError, match=r"no folder .*nowhere"):
        list(dp.Dataset.range(2).cache("nowhere/numbers"))


def test_a_file_is_kept_when_zip_reads_all_its_elements(tmp_path):
    calls = []
    cached = dp.Dataset.range(5).map(lambda x: calls.append(x) or x).cache(tmp_path / "c")
    for _ in range(3):
        assert len(list(dp.Dataset.zip(dp.Dataset.range(5), cached))) == 5
    assert len(calls) == 5


def test_ignore_errors_does_not_hide_a_cache_that_cannot_be_written(tmp_path):
    dataset = dp.Dataset.range(5).cache(tmp_path / "no folder" / "c").batch(2).ignore_errors()
    with pytest.raises(dp.errors.NotFoundError):
        list(dataset)


def test_a_pass_survives_when_windows_refuses_to_replace_a_finished_cache(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    dataset = dp.Dataset.range(5).cache(tmp_path / "c")
    slow = iter(dataset)
    next(slow)
    list(dataset)
    monkeypatch.setattr("os.replace", refuse)
    assert list(slow) == [1, 2, 3, 4]


def test_a_snapshot_follows_the_values_and_layers_that_its_functions_use(tmp_path):
    def scaled(factor):
        return dp.Dataset.range(3).map(lambda x: x * factor).map(dp.layers.Rescaling(factor))

    sums = [sum(scaled(factor).snapshot(tmp_path)) for factor in (2, 3, 2)]
    assert sums == [12, 27, 12] and len(list(tmp_path.iterdir())) == 2
