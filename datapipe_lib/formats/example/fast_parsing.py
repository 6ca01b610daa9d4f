"""The fast path for a batch of `Example`s: records that differ only in their values form a matrix.

One record is parsed to find where its values lie. Any record with the same bytes everywhere else
is just as valid, and has its values in the same places, so NumPy can slice them all at once.
Records that do not fit, and all errors, are left to the plain parser.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from datapipe_lib.formats.example.features import Description, FixedLenFeature
from datapipe_lib.formats.example.messages import BytesList, Example, Int64List
from datapipe_lib.formats.proto.wire import WITH_LENGTH, Field, fields

_FEWEST = 24  # a smaller group is parsed sooner than its layout is found
_LONGEST = 1 << 16  # in bytes. Longer records would gain little, and cost a copy of the batch.
_KINDS = {1: "bytes_list", 2: "float_list", 3: "int64_list"}


class _Stored(NamedTuple):
    """One feature of a record: what it holds, how many, and in which bytes."""

    kind: str
    size: int
    spans: list[slice]


class _Layout:
    """Where a record keeps its values, and what all its other bits are."""

    def __init__(self, record: bytes) -> None:
        self.length, self.stored = len(record), _stored_in(record)
        mask = np.full(len(record), 0xFF, np.uint8)
        for kind, _, spans in self.stored.values():
            for span in spans:
                mask[span] = 0x80 if kind == "int64_list" else 0  # top bits say where varints end
        self.places = np.flatnonzero(mask)
        self.mask = mask[self.places]
        self.structure = np.frombuffer(record, np.uint8)[self.places] & self.mask

    def fits(self, matrix: np.ndarray) -> np.ndarray:
        """Say which rows are records with this layout."""
        return (matrix.take(self.places, axis=1) & self.mask == self.structure).all(axis=1)

    def serves(self, key: str, wanted: Description) -> bool:
        return key in self.stored and self.stored[key][:2] == (wanted.kind, wanted.size)


_recent: deque[_Layout] = deque(maxlen=4)  # the next batch is likely to be laid out like the last


def fast_parse_batch(
    records: Sequence[bytes], features: Mapping[str, Description]
) -> tuple[dict[str, np.ndarray], list[int]]:
    """Give an array for each feature, and the numbers of the records whose rows are not filled.

    >>> records = [dp.io.to_example({"n": n}).SerializeToString() for n in [*range(50), 1000]]
    >>> columns, left = fast_parse_batch(records, {"n": FixedLenFeature([], "int64")})
    >>> columns["n"][:3], left
    (array([0, 1, 2]), [50])
    """
    if not all(isinstance(wanted, FixedLenFeature) for wanted in features.values()):
        return {}, list(range(len(records)))
    columns: dict[str, np.ndarray] = {}
    is_left = np.ones(len(records), bool)
    for numbers in _equally_long(records):
        group = records if len(numbers) == len(records) else [records[n] for n in numbers]
        matrix = np.frombuffer(b"".join(group), np.uint8).reshape(len(group), len(group[0]))
        layout, fits = _layout_of_first(matrix)
        if layout is None or not all(layout.serves(*each) for each in features.items()):
            continue
        if not fits.all():
            numbers, matrix = numbers[fits], matrix[fits]
        is_left[numbers] = False
        for key, wanted in features.items():
            if key not in columns:
                columns[key] = np.empty((len(records), *wanted.dimensions), wanted.stored_dtype)
            values = _values(matrix, layout.stored[key])
            columns[key][numbers] = values.reshape(-1, *wanted.dimensions)
    return columns, np.flatnonzero(is_left).tolist()


def _equally_long(records: Sequence[bytes]) -> list[np.ndarray]:
    """Give the numbers of the records in each group of one length that is worth slicing."""
    lengths = np.fromiter(map(len, records), np.int64, len(records))
    order = lengths.argsort(kind="stable")
    starts = np.flatnonzero(lengths[order[1:]] != lengths[order[:-1]]) + 1
    bounds = pairwise([0, *starts.tolist(), len(records)])
    groups = [order[start:stop] for start, stop in bounds if stop - start >= _FEWEST]
    return [numbers for numbers in groups if lengths[numbers[0]] <= _LONGEST]


def _layout_of_first(matrix: np.ndarray) -> tuple[_Layout | None, np.ndarray]:
    """Give the layout of the first row, if it has a usual one, and say which rows share it."""
    for layout in _recent.copy():  # another thread may add to it
        if layout.length == matrix.shape[1] and (fits := layout.fits(matrix))[0]:
            return layout, fits
    try:
        layout = _Layout(matrix[0].tobytes())
    except (DecodeError, ValueError):
        return None, np.zeros(len(matrix), bool)
    _recent.appendleft(layout)
    return layout, layout.fits(matrix)


def _stored_in(record: bytes) -> dict[str, _Stored]:
    """Find the values of an Example in its usual encoding. Any other raises `ValueError`."""

    def inside(start: int, stop: int, numbers: Any) -> list[Field]:
        found = list(fields(record, start, stop))
        if any(each.wire_type != WITH_LENGTH or each.number not in numbers for each in found):
            raise ValueError("unknown or unpacked fields")
        return found

    stored, parsed = {}, Example.FromString(record).features.feature
    [features] = inside(0, len(record), [1])
    for entry in inside(features.value_start, features.stop, [1]):
        key, feature = inside(entry.value_start, entry.stop, [1, 2])
        [values] = inside(feature.value_start, feature.stop, _KINDS)
        spans = [slice(v.value_start, v.stop) for v in inside(values.value_start, values.stop, [1])]
        name, kind = record[key.value_start : key.stop].decode(), _KINDS[values.number]
        if (key.number, feature.number) != (1, 2) or (kind != "bytes_list" and len(spans) > 1):
            raise ValueError("fields out of order, or numbers in several runs")
        if name in stored:
            raise ValueError("a name that stands twice")
        stored[name] = _Stored(kind, len(getattr(parsed[name], kind).value), spans)
    return stored


def _values(matrix: np.ndarray, stored: _Stored) -> np.ndarray:
    if stored.kind == "bytes_list":
        values = np.empty((len(matrix), stored.size), object)
        for number, span in enumerate(stored.spans):
            size = span.stop - span.start
            # NumPy gives each item of a void dtype as bytes, trailing zeros and all.
            values[:, number] = matrix[:, span].view(f"V{size}")[:, 0] if size else b""
        return values
    packed = matrix[:, stored.spans[0]].tobytes()
    if stored.kind == "float_list":
        return np.frombuffer(packed, "<f4")
    return _varints(packed)


def _varints(packed: bytes) -> np.ndarray:
    # Packed varints are stored like one run of bytes, so protobuf can decode them all in one go.
    numbers = Int64List.FromString(BytesList(value=[packed]).SerializeToString()).value
    return np.array(numbers, np.int64)
