from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError, InvalidArgumentError, UnimplementedError

pytest.importorskip("scipy")

OCTAVE = Path(__file__).parent / "files" / "octave.mat"  # saved by GNU Octave 7.3


def columns_of(*variables, **options):
    [batch] = dp.read_mat(OCTAVE, variables, **options).batch(99)
    return batch


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("X", np.float64([[1, 2], [3, 4], [5, 6]])),
        ("y", np.int32([7, 8, 9])),
        ("flag", np.array([True, False, True])),
        ("names", np.array([b"ant", "café".encode(), b""], object)),
        ("codes", np.array([b"ab", b"cde", b"f"], object)),
        ("wave", np.array([1 + 2j, 3, -1j])),
        ("links", np.float64([[1, 0], [0, 2], [0, 0]])),
        ("trial.subject.age", np.float64([30, 40, 50])),
        ("people.name", np.array([b"Ada", b"Bob", b"Cy"], object)),
        ("people.scores", np.float64([[1, 2], [3, 4], [5, 6]])),
    ],
)
def test_each_kind_of_variable(name, expected):
    np.testing.assert_array_equal(columns_of(name)[name], expected, strict=True)


def test_a_struct_gives_all_its_fields():
    assert list(columns_of("trial")) == ["trial.speed", "trial.subject.age"]


def test_each_variable_may_have_its_own_axis():
    columns = columns_of("X", "images", "y", axis={"images": -1})
    assert columns["images"][0].tolist() == [[1, 3], [2, 4]]
    assert columns["X"][0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        (["X", "rate"], {}, "X is 3×2, rate is 1×1"),
        (["uneven"], {}, "uneven is neither"),
        (["x"], {}, "no variable 'x'.*'X'"),
        (["X"], {"axis": 2}, "no axis 2"),
    ],
)
def test_errors_name_the_variable(variables, options, message):
    with pytest.raises(InvalidArgumentError, match=message):
        columns_of(*variables, **options)


@pytest.mark.parametrize(
    ("contents", "error"),
    [
        (b"", DataLossError),
        (OCTAVE.read_bytes()[:300], DataLossError),
        (b"# Created by Octave\n# name: x\n# type: scalar\n1\n" * 5, DataLossError),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM", UnimplementedError),
    ],
    ids=["empty", "cut", "text", "7.3"],
)
def test_other_formats_say_how_to_save(tmp_path, contents, error):
    (tmp_path / "a.mat").write_bytes(contents)
    with pytest.raises(error, match="-v7"):
        dp.read_mat(tmp_path / "a.mat")
