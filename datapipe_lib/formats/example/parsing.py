"""Serialized `Example`s to dicts of arrays, as a feature description directs."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, get_args

import numpy as np

from datapipe_lib.elements import STRING, SparseTensor, to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.feature_values import as_fixed, as_ragged, values_of
from datapipe_lib.formats.example.features import (
    Description,
    FixedLenFeature,
    FixedLenSequenceFeature,
    VarLenFeature,
)
from datapipe_lib.formats.example.fixed_lengths import parse_fixed_lengths
from datapipe_lib.formats.example.messages import Example, decode
from datapipe_lib.formats.example.shared_layout import slice_columns

_ANY_DESCRIPTION = get_args(Description)


def parse_single_example(
    serialized: Any, features: Mapping[str, Description], example_names: Any = None
) -> dict[str, Any]:
    """Parse one record into a dict with a value for each of `features`. Others are passed over.

    `example_names` is accepted for TensorFlow's sake, and has no effect.

    >>> record = dp.io.to_example({"label": 3, "size": 0.5}).SerializeToString()
    >>> dp.io.parse_single_example(record, {"label": dp.io.FixedLenFeature([], "int64")})
    {'label': np.int64(3)}
    """
    if parsed := parse_fixed_lengths(serialized, features):
        return parsed
    where = "parse_single_example"
    _check(features, where)
    record = one_record(serialized, where, "parse_example")
    return parse_one(decode(Example, record, where).features.feature, features, where)


def parse_example(
    serialized: Any, features: Mapping[str, Description], example_names: Any = None
) -> dict[str, Any]:
    """Parse a batch of records. Each value has one row for each record.

    >>> records = [dp.io.to_example({"label": n}).SerializeToString() for n in (3, 7)]
    >>> dp.io.parse_example(records, {"label": dp.io.FixedLenFeature([], "int64")})
    {'label': array([3, 7])}
    """
    where = "parse_example"
    _check(features, where)
    records = records_in(serialized, where)
    if isinstance(records, bytes):
        return parse_single_example(records, features)

    def parse(numbers: Sequence[int]) -> dict[str, Any]:
        places = (f"{where}, record {number} of the batch" for number in numbers)
        stored = (
            (place, decode(Example, records[number], place).features.feature)
            for number, place in zip(numbers, places, strict=True)
        )
        return parse_many(stored, features)

    columns, left = slice_columns(records, features)
    if len(left) == len(records):
        return parse(left)
    if left:
        for key, rows in parse(left).items():
            columns[key][left] = rows
    return columns


def parse_one(
    stored: Mapping[str, Any], features: Mapping[str, Description], where: str
) -> dict[str, Any]:
    """Parse the `Feature`s of one record.

    >>> parse_one({}, {"n": FixedLenFeature([], "int64", 0)}, "here")
    {'n': np.int64(0)}
    """
    try:
        return {key: _alone(values_of(stored, key, each), each) for key, each in features.items()}
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{where}: {error}") from None


def parse_many(
    records: Iterable[tuple[str, Mapping[str, Any]]], features: Mapping[str, Description]
) -> dict[str, Any]:
    """Parse the `Feature`s of several records, each paired with its place for error messages.

    >>> parse_many([("first", {}), ("second", {})], {"n": FixedLenFeature([], "int64", 0)})
    {'n': array([0, 0])}
    """
    rows: dict[str, list[Any]] = {key: [] for key in features}
    for place, stored in records:
        try:
            for key, wanted in features.items():
                rows[key].append(values_of(stored, key, wanted))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{place}: {error}") from None
    return {key: _together(rows[key], wanted) for key, wanted in features.items()}


def records_in(serialized: Any, where: str) -> bytes | list[bytes]:
    """Read the argument of a parse function: one record, or a batch of them.

    >>> records_in(np.array([b"a", b"b"], object), "parse_example")
    [b'a', b'b']
    """
    try:
        records = to_array(serialized, STRING)
    except TypeError:
        raise TypeError(
            f"{where}: expected serialized records, which are bytes, but got the type "
            f"{type(serialized).__name__}. For a message, pass message.SerializeToString()."
        ) from None
    if records.ndim > 1:
        raise InvalidArgumentError(
            f"{where}: expected one record or a vector of them, but the shape is {records.shape}."
        )
    return records.tolist()


def one_record(serialized: Any, where: str, batch_function: str) -> bytes:
    """Read the argument of a parse function that takes no batch.

    >>> one_record([b"a"], "parse_single_example", "parse_example")
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: parse_single_example: expected one record, but ...
    """
    record = serialized if type(serialized) is bytes else records_in(serialized, where)
    if isinstance(record, list):
        raise InvalidArgumentError(
            f"{where}: expected one record, but got a batch of {len(record)}. "
            f"After batch(), use {batch_function}."
        )
    return record


def check_descriptions(features: Any, allowed: tuple[type, ...], where: str) -> None:
    """Refuse anything but a dict of the `allowed` kinds of description.

    >>> check_descriptions({"n": "int64"}, (VarLenFeature,), "parse")
    Traceback (most recent call last):
    ValueError: parse: 'n' must be described by one of VarLenFeature, but it is 'int64'.
    """
    if not hasattr(features, "items"):
        raise TypeError(f"{where}: features are described by a dict, but got {features!r:.60}.")
    for key, wanted in features.items():
        if not isinstance(wanted, allowed):
            names = ", ".join(kind.__name__ for kind in allowed)
            raise ValueError(
                f"{where}: {key!r} must be described by one of {names}, but it is {wanted!r:.80}."
            )


def _check(features: Any, where: str) -> None:
    check_descriptions(features, _ANY_DESCRIPTION, where)
    if not features:
        raise ValueError(f"{where}: features is empty. io.from_example needs no description.")
    for key, wanted in features.items():
        if type(wanted) is FixedLenSequenceFeature and not wanted.allow_missing:
            raise ValueError(
                f"{where}: the FixedLenSequenceFeature {key!r} needs allow_missing=True."
            )


def _alone(values: Any, wanted: Description) -> Any:
    if isinstance(wanted, FixedLenFeature):
        return as_fixed(values, wanted)
    if not isinstance(values, list):  # already cut into rows
        return values
    array = np.array(values, wanted.stored_dtype)
    if isinstance(wanted, VarLenFeature):
        return SparseTensor(np.arange(len(array))[:, np.newaxis], array, array.shape)
    return array.reshape(-1, *wanted.dimensions)


def _together(rows: list[Any], wanted: Description) -> Any:
    if isinstance(wanted, FixedLenFeature):
        values = np.array(list(chain.from_iterable(rows)), wanted.stored_dtype)
        return values.reshape(len(rows), *wanted.dimensions)
    ragged = as_ragged(rows, wanted)
    if isinstance(wanted, FixedLenSequenceFeature):
        return ragged.to_tensor(wanted.padding)
    return ragged.to_sparse() if isinstance(wanted, VarLenFeature) else ragged
