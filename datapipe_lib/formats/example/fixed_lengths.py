"""A fast path for `parse_single_example`: every feature has a fixed length, and is present."""

from typing import Any

from google.protobuf.message import DecodeError

from datapipe_lib.formats.example.feature_values import as_fixed
from datapipe_lib.formats.example.features import FixedLenFeature
from datapipe_lib.formats.example.messages import Example


def parse_fixed_lengths(record: Any, features: Any) -> dict[str, Any] | None:
    """Give the parsed record, or `None` if a default, an error or another description is needed.

    >>> record = dp.io.to_example({"label": 3}).SerializeToString()
    >>> parse_fixed_lengths(record, {"label": FixedLenFeature([], "int64")})
    {'label': np.int64(3)}
    >>> print(parse_fixed_lengths(record, {"label": FixedLenFeature([], "float32")}))
    None
    """
    if type(record) is not bytes or type(features) is not dict:
        return None
    try:
        stored = Example.FromString(record).features.feature
    except DecodeError:
        return None
    parsed = {}
    for key, wanted in features.items():
        if type(wanted) is not FixedLenFeature:
            return None
        values = getattr(stored[key], wanted.kind).value  # none, if absent or of another kind
        if len(values) != wanted.size:
            return None
        parsed[key] = as_fixed(values, wanted)
    return parsed
