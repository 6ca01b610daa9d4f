"""A fast path for `parse_example`: records that differ only in their values are one matrix.

One record is parsed to find where its values lie. Any record with the same bytes everywhere else
is just as valid, and has its values in the same places, so NumPy can slice them all at once.
Records that do not fit, and all errors, are left to the plain parser.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from datapipe_lib.formats.example.features import Description, FixedLenFeature
from datapipe_lib.formats.example.messages import BytesList, Example, Int64List
from datapipe_lib.formats.proto.wire import WITH_LENGTH, Field, fields

_FEWEST = 24  # a smaller group is parsed sooner than its layout is found
_KINDS = {1: "bytes_list", 2: "float_list", 3: "int64_list"}


class _Stored(NamedTuple):
    kind: str
    spans: list[slice]


def slice_columns(
    records: Sequence[bytes], features: Mapping[str, Description]
) -> tuple[dict[str, np.ndarray], list[int]]:
    """Give an array for each feature, and the numbers of the records whose rows are not filled.

    >>> records = [dp.io.to_example({"n": n}).SerializeToString() for n in [*range(50), 1000]]
    >>> columns, left = slice_columns(records, {"n": FixedLenFeature([], "int64")})
    >>> columns["n"][:3], left
    (array([0, 1, 2]), [50])
    """
    columns: dict[str, np.ndarray] = {}
    is_left = np.ones(len(records), bool)
    if all(isinstance(wanted, FixedLenFeature) for wanted in features.values()):
        by_length = defaultdict(list)
        for number, record in enumerate(records):
            by_length[len(record)].append(number)
        for numbers in by_length.values():
            if len(numbers) >= _FEWEST and (
                found := _sliced([records[n] for n in numbers], features)
            ):
                rows = np.array(numbers)[found[0]]
                is_left[rows] = False
                for key, values in found[1].items():
                    if key not in columns:
                        columns[key] = np.empty((len(records), *values.shape[1:]), values.dtype)
                    columns[key][rows] = values
    return columns, np.flatnonzero(is_left).tolist()


def _sliced(
    records: list[bytes], features: Mapping[str, Description]
) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
    """Say which records are laid out like the first, and give their values."""
    try:
        parsed = Example.FromString(records[0]).features.feature
        layout = _layout(records[0])
    except (DecodeError, ValueError):
        return None
    for key, wanted in features.items():
        if key not in layout or len(getattr(parsed[key], wanted.kind).value) != wanted.size:
            return None
    matrix = np.frombuffer(b"".join(records), np.uint8).reshape(len(records), -1)
    fits = _same_structure(matrix, layout)
    if not fits.all():
        matrix, records = matrix[fits], [records[number] for number in np.flatnonzero(fits)]
    return fits, {
        key: _values(records, matrix, layout[key]).reshape(-1, *wanted.dimensions)
        for key, wanted in features.items()
    }


def _layout(record: bytes) -> dict[str, _Stored]:
    """Find the values of an Example in its usual encoding. Any other raises `ValueError`."""

    def inside(start: int, stop: int, numbers: Any) -> list[Field]:
        found = list(fields(record, start, stop))
        if any(each.wire_type != WITH_LENGTH or each.number not in numbers for each in found):
            raise ValueError("unknown or unpacked fields")
        return found

    layout = {}
    [features] = inside(0, len(record), [1])
    for entry in inside(features.value_start, features.stop, [1]):
        key, feature = inside(entry.value_start, entry.stop, [1, 2])
        [values] = inside(feature.value_start, feature.stop, _KINDS)
        spans = [slice(v.value_start, v.stop) for v in inside(values.value_start, values.stop, [1])]
        if (key.number, feature.number) != (1, 2) or (values.number != 1 and len(spans) > 1):
            raise ValueError("fields out of order, or numbers in several runs")
        layout[record[key.value_start : key.stop].decode()] = _Stored(_KINDS[values.number], spans)
    return layout


def _same_structure(matrix: np.ndarray, layout: dict[str, _Stored]) -> np.ndarray:
    mask = np.full(matrix.shape[1], 0xFF, np.uint8)
    for kind, spans in layout.values():
        for span in spans:
            mask[span] = 0x80 if kind == "int64_list" else 0  # top bits say where varints end
    places = np.flatnonzero(mask)
    structure = matrix[:, places] & mask[places]
    return (structure == structure[0]).all(axis=1)


def _values(records: list[bytes], matrix: np.ndarray, stored: _Stored) -> np.ndarray:
    if stored.kind == "bytes_list":
        return np.array([record[span] for record in records for span in stored.spans], object)
    packed = matrix[:, stored.spans[0]].tobytes()
    if stored.kind == "float_list":
        return np.frombuffer(packed, "<f4")
    # Packed varints are stored like one run of bytes, so protobuf can decode them all in one go.
    numbers = Int64List.FromString(BytesList(value=[packed]).SerializeToString()).value
    return np.array(numbers[:], np.int64)
