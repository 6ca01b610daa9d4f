"""Dicts to `Example`s and back, with no feature description."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, to_array, to_bytes
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.messages import DTYPES, Example, SequenceExample, decode


def to_example(row: Mapping[str, Any]) -> Any:
    """Build an `Example`. Integers and booleans become int64, floats float32, and text bytes.

    An array is flattened. `None` and `[]` become a feature with no list, which parses as missing.

    >>> example = dp.io.to_example({"name": "Ada", "scores": [0.5, 2]})
    >>> example.features.feature["scores"].float_list.value
    [0.5, 2.0]
    """
    example = Example(features={})
    for key, value in _items(row, "to_example"):
        _fill(example.features.feature[key], value, f"to_example, feature {key!r}")
    return example


def from_example(example: Any) -> dict[str, Any]:
    """Give each feature of an `Example`, serialized or not, as a vector, in order of name.

    A feature with no list is `None`.

    >>> dp.io.from_example(dp.io.to_example({"name": "Ada", "ids": [4, 5]}).SerializeToString())
    {'ids': array([4, 5]), 'name': array([b'Ada'], dtype=object)}
    """
    return _vectors(_message(Example, example, "from_example").features)


def to_sequence_example(
    context: Mapping[str, Any], feature_lists: Mapping[str, Iterable[Any]]
) -> Any:
    """Build a `SequenceExample`. Each of `feature_lists` has a value or a list for each step.

    >>> poem = dp.io.to_sequence_example({"year": 1807}, {"lines": [["I", "wandered"], ["That"]]})
    >>> len(poem.feature_lists.feature_list["lines"].feature)
    2
    """
    where = "to_sequence_example"
    example = SequenceExample(context={}, feature_lists={})
    for key, value in _items(context, where):
        _fill(example.context.feature[key], value, f"{where}, feature {key!r}")
    for key, steps in _items(feature_lists, where):
        if isinstance(steps, str | bytes) or not np.iterable(steps):
            raise TypeError(f"{where}: {key!r} must be a list of steps, but it is {steps!r:.60}.")
        stored = example.feature_lists.feature_list[key].feature
        for number, step in enumerate(steps):
            _fill(stored.add(), step, f"{where}, feature {key!r}, step {number}")
    return example


def from_sequence_example(example: Any) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Give the context and the feature lists of a `SequenceExample`, serialized or not.

    >>> dp.io.from_sequence_example(dp.io.to_sequence_example({"id": 7}, {"n": [[1, 2], [3]]}))
    ({'id': array([7])}, {'n': [array([1, 2]), array([3])]})
    """
    message = _message(SequenceExample, example, "from_sequence_example")
    lists = message.feature_lists.feature_list
    steps = {key: [_vector(step) for step in lists[key].feature] for key in sorted(lists)}
    return _vectors(message.context), steps


def _items(row: Any, where: str) -> Iterable[tuple[str, Any]]:
    if not hasattr(row, "items"):
        raise TypeError(f'{where}: expected a dict, such as {{"label": 3}}, but got {row!r:.60}.')
    for key, value in row.items():
        if not isinstance(key, str):
            raise TypeError(
                f"{where}: the name of a feature must be a str, but one is {key!r:.60}."
            )
        yield key, value


def _fill(feature: Any, value: Any, where: str) -> None:
    if value is None or (isinstance(value, list | tuple) and not value):
        return
    values = _flat(bytes(value) if isinstance(value, bytearray | memoryview) else value, where)
    if values.dtype == STRING:
        feature.bytes_list.value.extend(values.tolist())
    elif values.dtype.kind == "f":
        feature.float_list.value.extend(_as_float32(values, where).tolist())
    elif values.dtype.kind in "biu" and int(values.max(initial=0)) < 2**63:
        feature.int64_list.value.extend(values.astype(np.int64).tolist())
    else:
        raise InvalidArgumentError(
            f"{where}: {value!r:.60} fits neither int64 nor float32. Use io.serialize_tensor, "
            'or for dates .astype("int64").'
        )


def _flat(value: Any, where: str) -> np.ndarray:
    try:
        values = to_array(value) if hasattr(value, "__array__") else _from_python(value)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{where}: a feature is a list of numbers or of text, but this is {value!r:.60}. "
            "Lists of different lengths belong in a SequenceExample."
        ) from error
    return values.ravel()


def _from_python(value: Any) -> np.ndarray:
    """Like `to_array`, but floats keep 64 bits for now, so that a loss can be noticed."""
    with np.errstate(over="ignore"):
        values = to_array(value)
    return np.asarray(value, np.float64) if values.dtype.kind == "f" else values


def _as_float32(values: np.ndarray, where: str) -> np.ndarray:
    with np.errstate(over="ignore"):
        stored = values.astype(np.float32)
    changed = (values == np.floor(values)) & (stored != values)
    if changed.any():
        warnings.warn(
            f"{where}: a FloatList keeps about 7 digits, so {values[changed][0]:.17g} becomes "
            f"{stored[changed][0]:.17g}. Pass timestamps and ids as ints, which go into an "
            "Int64List, or keep all 64 bits with io.serialize_tensor.",
            stacklevel=4,
        )
    return stored


def _message(message_type: Any, example: Any, where: str) -> Any:
    name = getattr(getattr(example, "DESCRIPTOR", None), "full_name", None)
    if name == message_type.DESCRIPTOR.full_name:
        return example
    try:
        record = to_bytes(example)
    except TypeError:
        raise TypeError(
            f"{where}: expected one {message_type.__name__}, or its bytes, but got the type "
            f"{type(example).__name__}."
        ) from None
    return decode(message_type, record, where)


def _vectors(features: Any) -> dict[str, Any]:
    return {key: _vector(features.feature[key]) for key in sorted(features.feature)}


def _vector(feature: Any) -> np.ndarray | None:
    kind = feature.WhichOneof("kind")
    return np.array(getattr(feature, kind).value[:], DTYPES[kind]) if kind else None
