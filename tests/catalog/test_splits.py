from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapipe_lib.catalog.splits import pieces_of


def chosen(request, **shard_lengths):
    """List the positions, within their splits, that a request picks."""
    return [
        sum(shard_lengths[piece.split][: piece.shard]) + place
        for piece in pieces_of(request, shard_lengths)
        for place in range(piece.start, piece.stop)
    ]


@pytest.mark.parametrize(
    ("selector", "start", "stop"),
    [
        ("", 0, 150),
        ("[:90%]", 0, 135),
        ("[:1%]", 0, 2),  # 1.5 and 4.5 both go to the even neighbour
        ("[:3%]", 0, 4),
        ("[-3%:]", 146, 150),
        ("[:-10%]", 0, 135),
        ("[12.5%:50%]", 19, 75),
        ("[10:20%]", 15, 30),  # one percent sign serves both ends
        ("[1_0:-5]", 10, 145),
        ("[ 10 : 20 ]", 10, 20),
    ],
)
def test_slices_round_as_tensorflow_datasets_does(selector, start, stop):
    assert chosen(f"train{selector}", train=[40, 60, 50]) == list(range(start, stop))


def test_splits_add_up():
    sizes = {"train": [3], "test": [2]}
    assert chosen("train[1:] + test[:1]", **sizes) == [1, 2, 0]
    assert chosen("all", **sizes) == [0, 1, 2, 0, 1]


@given(st.lists(st.integers(1, 50), min_size=1, max_size=5), st.lists(st.integers(0, 100)))
def test_neighbouring_slices_share_nothing_and_miss_nothing(lengths, cuts):
    request = "+".join(f"train[{a}%:{b}%]" for a, b in pairwise([0, *sorted(cuts), 100]))
    assert chosen(request, train=lengths) == list(range(sum(lengths)))


@pytest.mark.parametrize(
    "request_", ["train[:101%]", "train[:151]", "train[:0.9]", "train[5]", "train[::2]", "", "x"]
)
def test_a_bad_request_is_refused(request_):
    with pytest.raises(ValueError, match=r"outside train|Cannot read|No split"):
        chosen(request_, train=[150])
