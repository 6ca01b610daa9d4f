"""Serialized `Example`s to dicts of arrays, as a feature description directs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, dtype_name, to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.fast_parsing import fast_parse_batch
from datapipe_lib.formats.example.features import (
    Description,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    VarLenFeature,
)
from datapipe_lib.formats.example.messages import DTYPES, Example, Feature, decode, place

_ANY_DESCRIPTION = get_args(Description)


def parse_single_example(
    serialized: Any, features: Mapping[str, Description], example_names: Any = None
) -> dict[str, Any]:
    """Parse one record into a dict with a value for each of `features`. Others are ignored.

    The keys come in TensorFlow's order, which is alphabetical for features of one kind.
    `example_names` is accepted for compatibility, and has no effect.

    >>> record = dp.io.to_example({"label": 3, "size": 0.5}).SerializeToString()
    >>> dp.io.parse_single_example(record, {"label": dp.io.FixedLenFeature([], "int64")})
    {'label': np.int64(3)}
    """
    where = "parse_single_example"
    features = _checked(features, where)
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
    features = _checked(features, where)
    records = records_in(serialized, where)
    if isinstance(records, bytes):
        return parse_single_example(records, features)
    columns, left = fast_parse_batch(records, features)
    stored = ((n, decode(Example, records[n], where, n).features.feature) for n in left)
    if not columns:
        return parse_many(stored, features, where)
    if left:
        for key, rows in parse_many(stored, features, where).items():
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
    records: Iterable[tuple[int, Mapping[str, Any]]],
    features: Mapping[str, Description],
    where: str,
) -> dict[str, Any]:
    """Parse the `Feature`s of several records, each paired with its number in the batch.

    >>> parse_many(enumerate([{}, {}]), {"n": FixedLenFeature([], "int64", 0)}, "here")
    {'n': array([0, 0])}
    """
    columns = [(key, wanted, Rows(wanted)) for key, wanted in features.items()]
    for number, stored in records:
        try:
            for key, wanted, rows in columns:
                rows.add(values_of(stored, key, wanted))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{place(where, number)}: {error}") from None
    return {key: _together(rows.joined(), wanted) for key, wanted, rows in columns}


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


def in_key_order(features: Mapping[str, Description]) -> dict[str, Description]:
    """Sort as TensorFlow does: sparse features, then dense ones, then ragged ones, each by name.

    >>> list(in_key_order({"a": FixedLenFeature([], "int64"), "z": VarLenFeature("int64")}))
    ['z', 'a']
    """

    def rank(key: str) -> tuple[int, str]:
        wanted = features[key]
        if isinstance(wanted, RaggedFeature):
            return (2 if wanted.value_key in (None, key) else 3), key
        return (0 if isinstance(wanted, VarLenFeature) else 1), key

    return {key: features[key] for key in sorted(features, key=rank)}


def _checked(features: Any, where: str) -> dict[str, Description]:
    check_descriptions(features, _ANY_DESCRIPTION, where)
    if not features:
        raise ValueError(f"{where}: features is empty. io.from_example needs no description.")
    for key, wanted in features.items():
        if type(wanted) is FixedLenSequenceFeature and not wanted.allow_missing:
            raise ValueError(
                f"{where}: the FixedLenSequenceFeature {key!r} needs allow_missing=True."
            )
    return in_key_order(features)


def _alone(values: Any, wanted: Description) -> Any:
    if isinstance(wanted, FixedLenFeature):
        return wanted.as_value(values)
    if isinstance(values, np.ndarray | RaggedTensor):  # already cut into rows
        return values
    array = np.array(values[:], wanted.stored_dtype)
    if isinstance(wanted, VarLenFeature):
        return SparseTensor(np.arange(len(array))[:, np.newaxis], array, array.shape)
    return array.reshape(-1, *wanted.dimensions)


def _together(ragged: RaggedTensor, wanted: Description) -> Any:
    if isinstance(wanted, FixedLenFeature):
        return ragged.values
    if isinstance(wanted, FixedLenSequenceFeature):
        return ragged.to_tensor(wanted.padding)
    return ragged.to_sparse() if isinstance(wanted, VarLenFeature) else ragged


MAX_ROWS = 1 << 24  # one stored row id could otherwise ask for any amount of memory
_PARTITION = VarLenFeature("int64")


def list_in(feature: Any, key: str, wanted: Description) -> Sequence[Any] | None:
    """Give the values of a `Feature`, or `None` if it is absent or has no list.

    >>> list_in(dp.io.Feature(int64_list={"value": [7]}), "n", VarLenFeature("int64"))
    [7]
    """
    if feature is not None and (values := getattr(feature, wanted.kind).value):
        return values
    if feature is None or (kind := feature.WhichOneof("kind")) is None:
        return None
    if kind != wanted.kind:
        stored = dtype_name(DTYPES[kind])
        raise InvalidArgumentError(
            f"the feature {key!r} is stored as {stored}, but the description asks for "
            f"{dtype_name(wanted.stored_dtype)}. Parse it as {stored}, and convert afterwards."
        )
    return []


def values_of(stored: Mapping[str, Any], key: str, wanted: Description) -> Any:
    """Give the values that one record has for `key`: a flat list, unless it has partitions.

    >>> values_of({}, "n", FixedLenFeature([2], "int64", default_value=[0, 0]))
    [0, 0]
    """
    if isinstance(wanted, RaggedFeature):
        key = wanted.value_key or key
        flat = list_in(stored.get(key), key, wanted) or []
        return _partitioned(flat, stored, key, wanted) if wanted.partitions else flat
    values = list_in(stored.get(key), key, wanted)
    if isinstance(wanted, FixedLenFeature):
        if values is None:
            if wanted.default is None:
                raise missing(key, stored, "give it a default_value")
            return wanted.default
        if len(values) != wanted.size:
            raise wrong_length(key, len(values), wanted)
    elif values is None:
        return []
    elif wanted.dimensions and len(values) % wanted.size:
        raise wrong_length(key, len(values), wanted)
    return values


class Rows:
    """Joins what `values_of` gives for several records, or for several steps.

    >>> Rows(VarLenFeature("int64"), [[1, 2], []]).joined()
    <RaggedTensor [[1, 2], []]>
    """

    def __init__(self, wanted: Description, rows: Iterable[Any] = ()) -> None:
        self._wanted = wanted
        self._is_partitioned = isinstance(wanted, RaggedFeature) and bool(wanted.partitions)
        self._lengths: list[int] = []
        self._values: Any = []
        if wanted.stored_dtype != STRING and not self._is_partitioned:
            # A protobuf list takes the numbers of another without making an object of each.
            self._values = getattr(Feature(), wanted.kind).value
        for row in rows:
            self.add(row)

    def add(self, row: Any) -> None:
        """Copy the values of one more row."""
        self._lengths.append(len(row))
        self._values.extend([row] if self._is_partitioned else row)

    def joined(self) -> RaggedTensor:
        """Give all the rows."""
        wanted, lengths = self._wanted, np.array(self._lengths, np.int64)
        if self._is_partitioned and self._values:
            return RaggedTensor.from_row_lengths(_joined(self._values), lengths)
        values = np.array(self._values, wanted.stored_dtype).reshape(-1, *wanted.dimensions)
        return RaggedTensor.from_row_lengths(values, lengths // wanted.size)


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


def _joined(parts: Sequence[Any]) -> Any:
    if not isinstance(parts[0], RaggedTensor):
        return np.concatenate(parts)
    lengths = np.concatenate([part.row_lengths() for part in parts])
    return RaggedTensor.from_row_lengths(_joined([part.values for part in parts]), lengths)


def _partitioned(values: Any, stored: Mapping[str, Any], key: str, wanted: RaggedFeature) -> Any:
    values = np.array(values[:], wanted.stored_dtype)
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
    numbers = values_of(stored, partition.key, _PARTITION)[:]
    match partition:
        case RaggedFeature.RowSplits():
            return RaggedTensor(values, numbers or [0])
        case RaggedFeature.RowStarts():
            return RaggedTensor(values, [*numbers, len(values)])
        case RaggedFeature.RowLimits():
            return RaggedTensor(values, [0, *numbers])
        case RaggedFeature.ValueRowIds():
            if numbers != sorted(numbers) or max(numbers, default=0) >= MAX_ROWS:
                raise ValueError(f"row ids must not decrease, and stay below {MAX_ROWS:,}.")
            numbers = np.bincount(np.array(numbers, np.int64))
    return RaggedTensor(values, np.cumsum([0, *numbers]))
