"""Take the values of one feature out of a message, and check them against its description."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from datapipe_lib.elements import RaggedTensor, dtype_name
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.features import (
    Description,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    VarLenFeature,
)
from datapipe_lib.formats.example.messages import DTYPES

MAX_ROWS = 1 << 24  # one stored row id could otherwise ask for any amount of memory
_PARTITION = VarLenFeature("int64")


def list_in(feature: Any, key: str, wanted: Description) -> list[Any] | None:
    """Give the values of a `Feature`, or `None` if it is absent or has no list.

    >>> list_in(dp.io.Feature(int64_list={"value": [7]}), "n", VarLenFeature("int64"))
    [7]
    """
    if feature is None or (kind := feature.WhichOneof("kind")) is None:
        return None
    if kind != wanted.kind:
        stored = dtype_name(DTYPES[kind])
        raise InvalidArgumentError(
            f"the feature {key!r} is stored as {stored}, but the description asks for "
            f"{dtype_name(wanted.stored_dtype)}. Parse it as {stored}, and convert afterwards."
        )
    return getattr(feature, kind).value[:]


def values_of(stored: Mapping[str, Any], key: str, wanted: Description) -> Any:
    """Give the values that one record has for `key`: a flat list, unless it has partitions.

    >>> values_of({}, "n", FixedLenFeature([2], "int64", default_value=[0, 0]))
    [0, 0]
    """
    if isinstance(wanted, FixedLenFeature):
        values = list_in(stored.get(key), key, wanted)
        if values is None:
            if wanted.default is None:
                raise missing(key, stored, "give it a default_value")
            return wanted.default
        if len(values) != wanted.size:
            raise wrong_length(key, len(values), wanted)
        return values
    if isinstance(wanted, RaggedFeature):
        key = wanted.value_key or key
    values = list_in(stored.get(key), key, wanted) or []
    if len(values) % wanted.size:
        raise wrong_length(key, len(values), wanted)
    if isinstance(wanted, RaggedFeature) and wanted.partitions:
        return _partitioned(np.array(values, wanted.stored_dtype), stored, key, wanted)
    return values


def as_fixed(values: Any, wanted: FixedLenFeature) -> Any:
    """Give one record's values the described shape and dtype.

    >>> as_fixed([7], FixedLenFeature([], "int64")), as_fixed([7], FixedLenFeature([1], "int64"))
    (np.int64(7), array([7]))
    """
    if wanted.dimensions:
        return np.array(values[:], wanted.stored_dtype).reshape(wanted.dimensions)
    return values[0] if wanted.kind == "bytes_list" else wanted.stored_dtype.type(values[0])


def as_ragged(rows: Sequence[Any], wanted: Description) -> RaggedTensor:
    """Join what `values_of` gave for several records, or steps.

    >>> as_ragged([[1, 2], []], VarLenFeature("int64"))
    <RaggedTensor [[1, 2], []]>
    """
    if isinstance(wanted, RaggedFeature) and wanted.partitions and rows:
        return _stacked(rows)
    values = np.array(list(chain.from_iterable(rows)), wanted.stored_dtype)
    lengths = [len(row) // wanted.size for row in rows]
    return RaggedTensor.from_row_lengths(values.reshape(-1, *wanted.dimensions), lengths)


def missing(key: str, stored: Mapping[str, Any], remedy: str) -> InvalidArgumentError:
    """Build the error for a required feature that a record lacks.

    >>> print(missing("id", {"ids": ...}, "give it a default_value"))
    the feature 'id' is required, but the record has only ['ids']. Check the spelling, or give ...
    """
    if key in stored:
        return InvalidArgumentError(f"the feature {key!r} is required, but has no list: {remedy}.")
    names = sorted(stored)
    more = f" and {len(names) - 30} more" if len(names) > 30 else ""
    return InvalidArgumentError(
        f"the feature {key!r} is required, but the record has only {names[:30]!r:.600}{more}. "
        f"Check the spelling, or {remedy}."
    )


def wrong_length(key: str, count: int, wanted: Description) -> InvalidArgumentError:
    """Build the error for a list that does not fit the described shape.

    >>> print(wrong_length("ids", 3, FixedLenFeature([], "int64")))
    the feature 'ids' holds 3 value(s), but the shape [] takes 1. ...
    """
    each = " for each step" if isinstance(wanted, FixedLenSequenceFeature) else ""
    return InvalidArgumentError(
        f"the feature {key!r} holds {count} value(s), but the shape {list(wanted.dimensions)} "
        f"takes {wanted.size}{each}. Correct the shape, or use VarLenFeature if the length varies."
    )


def _stacked(rows: Sequence[Any]) -> RaggedTensor:
    return RaggedTensor.from_row_lengths(_joined(rows), [len(row) for row in rows])


def _joined(parts: Sequence[Any]) -> Any:
    if not isinstance(parts[0], RaggedTensor):
        return np.concatenate(parts)
    lengths = np.concatenate([part.row_lengths() for part in parts])
    return RaggedTensor.from_row_lengths(_joined([part.values for part in parts]), lengths)


def _partitioned(values: Any, stored: Mapping[str, Any], key: str, wanted: RaggedFeature) -> Any:
    for partition in reversed(wanted.partitions):
        try:
            values = _cut(values, partition, stored)
        except ValueError as error:
            raise InvalidArgumentError(
                f"the {len(values)} value(s) of {key!r} cannot be cut by {partition}: {error}"
            ) from None
    return values


def _cut(values: Any, partition: Any, stored: Mapping[str, Any]) -> Any:
    if isinstance(partition, RaggedFeature.UniformRowLength):
        if isinstance(values, np.ndarray):
            return values.reshape(-1, partition.length, *values.shape[1:])
        return RaggedTensor(values, np.arange(0, len(values) + 1, partition.length))
    numbers = values_of(stored, partition.key, _PARTITION)
    match partition:
        case RaggedFeature.RowSplits():
            return RaggedTensor(values, numbers or [0])
        case RaggedFeature.RowStarts():
            return RaggedTensor(values, [*numbers, len(values)])
        case RaggedFeature.RowLimits():
            return RaggedTensor(values, [0, *numbers])
        case RaggedFeature.ValueRowIds():
            if numbers != sorted(numbers) or max(numbers, default=0) >= MAX_ROWS:
                raise ValueError(f"row ids must climb, and stay below {MAX_ROWS:,}.")
            numbers = np.bincount(np.array(numbers, np.int64))
    return RaggedTensor(values, np.cumsum([0, *numbers]))
