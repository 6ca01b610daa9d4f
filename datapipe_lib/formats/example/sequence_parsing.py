"""Serialized `SequenceExample`s to a context, and to features with an axis of steps."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib.elements import RaggedTensor, SparseTensor
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.features import (
    Description,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    VarLenFeature,
)
from datapipe_lib.formats.example.messages import SequenceExample, decode, place
from datapipe_lib.formats.example.parsing import (
    Rows,
    check_descriptions,
    in_key_order,
    list_in,
    missing,
    one_record,
    parse_many,
    parse_one,
    records_in,
    values_of,
    wrong_length,
)

Descriptions: TypeAlias = Mapping[str, Description]


def parse_single_sequence_example(
    serialized: Any,
    context_features: Descriptions | None = None,
    sequence_features: Descriptions | None = None,
    example_name: Any = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Parse one record into `(context, sequences)`. A sequence has one row for each step.

    >>> record = dp.io.to_sequence_example({}, {"n": [[1, 2], [3]]}).SerializeToString()
    >>> dp.io.parse_single_sequence_example(record, None, {"n": dp.io.RaggedFeature("int64")})
    ({}, {'n': <RaggedTensor [[1, 2], [3]]>})
    """
    where = "parse_single_sequence_example"
    context, lists = _checked(context_features, sequence_features, where)
    record = one_record(serialized, where, "parse_sequence_example")
    message = decode(SequenceExample, record, where)
    return parse_one(message.context.feature, context, where), {
        key: _alone(_steps(message, key, wanted, where), wanted) for key, wanted in lists.items()
    }


def parse_sequence_example(
    serialized: Any,
    context_features: Descriptions | None = None,
    sequence_features: Descriptions | None = None,
    example_names: Any = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Parse a batch into `(context, sequences, lengths)`.

    A `FixedLenSequenceFeature` is padded, and `lengths` says how many of its steps are real.

    >>> rows = [{"n": [1, 2]}, {"n": [3]}]
    >>> records = [dp.io.to_sequence_example({}, row).SerializeToString() for row in rows]
    >>> _, lists, lengths = dp.io.parse_sequence_example(
    ...     records, None, {"n": dp.io.FixedLenSequenceFeature([], "int64")})
    >>> lists["n"].tolist(), lengths["n"].tolist()
    ([[1, 2], [3, 0]], [2, 1])
    """
    where = "parse_sequence_example"
    context, lists = _checked(context_features, sequence_features, where)
    padded = [key for key, wanted in lists.items() if isinstance(wanted, FixedLenSequenceFeature)]
    records = records_in(serialized, where)
    if isinstance(records, bytes):
        parsed, sequences = parse_single_sequence_example(records, context, lists)
        return parsed, sequences, {key: np.int64(len(sequences[key])) for key in padded}
    messages = [(n, decode(SequenceExample, record, where, n)) for n, record in enumerate(records)]
    steps = {
        key: [_steps(message, key, wanted, where, n) for n, message in messages]
        for key, wanted in lists.items()
    }
    return (
        parse_many([(n, message.context.feature) for n, message in messages], context, where),
        {key: _together(steps[key], wanted) for key, wanted in lists.items()},
        {key: np.array([len(each) for each in steps[key]], np.int64) for key in padded},
    )


def _checked(context: Any, lists: Any, where: str) -> tuple[Descriptions, Descriptions]:
    if not context and not lists:
        raise ValueError(f"{where}: give context_features, sequence_features or both.")
    context, lists = context or {}, lists or {}
    check_descriptions(context, (FixedLenFeature, VarLenFeature, RaggedFeature), where)
    check_descriptions(lists, (FixedLenSequenceFeature, VarLenFeature, RaggedFeature), where)
    for key, wanted in lists.items():
        if getattr(wanted, "default_value", None) is not None:
            raise ValueError(
                f"{where}: a feature list takes no default_value, but {key!r} has one."
            )
    return in_key_order(context), in_key_order(lists)


def _steps(
    message: Any, key: str, wanted: Description, where: str, number: int | None = None
) -> list[Any]:
    """Give the values of each step that one record has for `key`."""
    lists = message.feature_lists.feature_list
    try:
        if isinstance(wanted, FixedLenSequenceFeature):
            return _equal_steps(lists, key, wanted)
        names = [getattr(wanted, "value_key", None) or key]
        names += [each.key for each in getattr(wanted, "partitions", ()) if hasattr(each, "key")]
        found = {name: lists[name].feature for name in names if name in lists}
        if len(set(map(len, found.values()))) > 1:
            raise InvalidArgumentError(f"the lists {list(found)} need the same number of steps.")
        steps = zip(*found.values(), strict=True)
        return [values_of(dict(zip(found, step, strict=True)), key, wanted) for step in steps]
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{place(where, number)}: {error}") from None


def _equal_steps(lists: Any, key: str, wanted: FixedLenSequenceFeature) -> list[Any]:
    if key not in lists:
        if wanted.allow_missing:
            return []
        raise missing(key, lists, "pass allow_missing=True")
    steps = [list_in(step, key, wanted) or [] for step in lists[key].feature]
    for number, values in enumerate(steps):
        if len(values) != wanted.size:
            raise InvalidArgumentError(
                f"at step {number}, {wrong_length(key, len(values), wanted)}"
            )
    return steps


def _alone(steps: list[Any], wanted: Description) -> Any:
    rows = Rows(wanted, steps).joined()
    if isinstance(wanted, FixedLenSequenceFeature):
        return rows.values
    return rows.to_sparse() if isinstance(wanted, VarLenFeature) else rows


def _together(records: list[list[Any]], wanted: Description) -> Any:
    if isinstance(wanted, VarLenFeature):
        if not records:
            return SparseTensor([], np.array([], wanted.stored_dtype), [0, 0, 0])
        return SparseTensor.from_rows([_alone(steps, wanted) for steps in records])
    all_steps = _alone(list(chain.from_iterable(records)), wanted)
    rows = RaggedTensor.from_row_lengths(all_steps, [len(steps) for steps in records])
    return rows.to_tensor() if isinstance(wanted, FixedLenSequenceFeature) else rows
