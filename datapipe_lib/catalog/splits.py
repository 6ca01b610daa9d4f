"""Read a request such as `"train[:90%]+test"`, by TensorFlow Datasets' rules."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_BOUND = r"(-?\d[\d_]*|-?(?:\d[\d_]*\.?\d*|\.\d+)%)?"
_PART = re.compile(rf"([\w-]+)(?:\[{_BOUND}:{_BOUND}\])?")


class Split:
    """The usual names of splits.

    >>> dp.catalog.Split.TRAIN
    'train'
    """

    TRAIN, VALIDATION, TEST, ALL = "train", "validation", "test", "all"


class Piece(NamedTuple):
    """The examples from `start` up to `stop` in one shard of a split."""

    split: str
    shard: int
    start: int
    stop: int


def percent_to_count(percent: float, total: int) -> int:
    """Round to whole examples. A half goes to the even neighbour.

    >>> [percent_to_count(percent, 150) for percent in (1, 3, 5, 90)]
    [2, 4, 8, 135]
    """
    return round(percent * total / 100)


def pieces_of(request: Any, shard_lengths: Mapping[str, Sequence[int]]) -> list[Piece]:
    """Say which parts of which shards a request means.

    >>> pieces_of("train[40%:]", {"train": [5, 5]})
    [Piece(split='train', shard=0, start=4, stop=5), Piece(split='train', shard=1, start=0, stop=5)]
    """
    if not isinstance(request, str):
        raise TypeError(f'split must be text such as "train[:90%]", but it is {request!r:.60}.')
    pieces = []
    for part in "".join(request.split()).split("+"):
        for each in shard_lengths if part == Split.ALL else [part]:
            name, start, stop = _bounds(each, shard_lengths)
            for shard, length in enumerate(shard_lengths[name]):
                if max(start, 0) < min(stop, length):
                    pieces.append(Piece(name, shard, max(start, 0), min(stop, length)))
                start, stop = start - length, stop - length
    return pieces


def _bounds(part: str, shard_lengths: Mapping[str, Sequence[int]]) -> tuple[str, int, int]:
    if not (match := _PART.fullmatch(part)):
        raise ValueError(
            f"Cannot read the split {part!r:.60}. Write a name, perhaps with a slice in examples "
            'or in percent: "train", "train[:500]", "train[10%:20%]".'
        )
    name, first, last = match.groups()
    if name not in shard_lengths:
        raise ValueError(f"No split is called {name!r}. Choose from {', '.join(shard_lengths)}.")
    total = sum(shard_lengths[name])

    def position(bound: str) -> int:
        number = float(bound.removesuffix("%"))
        if abs(number) > (100 if "%" in part else total):
            raise ValueError(f"{part} reaches outside {name}, which has {total:,} examples.")
        count = percent_to_count(number, total) if "%" in part else int(number)
        return count + total if count < 0 else count

    return name, position(first) if first else 0, position(last) if last else total


@dataclass(frozen=True, repr=False)
class SplitInfo:
    """The size of a split, or of a slice of one.

    >>> dp.catalog.builder("iris").info.splits["train"]
    <SplitInfo num_examples=150, num_shards=1>
    """

    name: str
    shard_lengths: list[int]

    @property
    def num_examples(self) -> int:
        """How many examples it has."""
        return sum(self.shard_lengths)

    @property
    def num_shards(self) -> int:
        """How many files they are in. A data set that is held in memory counts as one."""
        return len(self.shard_lengths)

    def __repr__(self) -> str:
        return f"<SplitInfo num_examples={self.num_examples}, num_shards={self.num_shards}>"


class SplitDict(dict[str, SplitInfo]):
    """The splits by name. It answers for slices too.

    >>> dp.catalog.builder("iris").info.splits["train[:90%]"].num_examples
    135
    """

    @property
    def total_num_examples(self) -> int:
        """How many examples all the splits have together."""
        return sum(split.num_examples for split in self.values())

    def __missing__(self, request: str) -> SplitInfo:
        if not self:
            raise KeyError(f"{request}: the splits are known after download_and_prepare().")
        pieces = pieces_of(request, {name: each.shard_lengths for name, each in self.items()})
        return SplitInfo(request, [piece.stop - piece.start for piece in pieces])
