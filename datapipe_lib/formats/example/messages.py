"""`Example`, `SequenceExample` and their parts, as in `tf.train`. They are real protobuf messages.

>>> ids = Feature(int64_list=Int64List(value=[4, 5]))
>>> data = Example(features=Features(feature={"ids": ids})).SerializeToString()
>>> list(Example.FromString(data).features.feature["ids"].int64_list.value)
[4, 5]
"""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from datapipe_lib.elements import STRING
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.proto.schema import define_messages

SCHEMA = """
package tensorflow;

message BytesList { repeated bytes value = 1; }
message FloatList { repeated float value = 1; }
message Int64List { repeated int64 value = 1; }

message Feature {
  oneof kind {
    BytesList bytes_list = 1;
    FloatList float_list = 2;
    Int64List int64_list = 3;
  }
}
message Features { map<string, Feature> feature = 1; }
message Example { Features features = 1; }

message FeatureList { repeated Feature feature = 1; }
message FeatureLists { map<string, FeatureList> feature_list = 1; }
message SequenceExample { Features context = 1; FeatureLists feature_lists = 2; }
"""
DTYPES = {"bytes_list": STRING, "float_list": np.dtype("float32"), "int64_list": np.dtype("int64")}
KINDS = {dtype: kind for kind, dtype in DTYPES.items()}

_classes = define_messages(SCHEMA)


def _adopt(name: str, summary: str, example: str, output: str) -> Any:
    """Make a generated class belong to this module, where `help` and `pickle` look for it."""
    message = _classes[name]
    message.__module__ = __name__
    message.__doc__ = f"{summary}\n\n>>> {example}\n{output}\n"
    return message


BytesList = _adopt("BytesList", "A list of bytes.", "BytesList(value=[b'a']).value", "[b'a']")
FloatList = _adopt(
    "FloatList", "A list of 32-bit floats.", "FloatList(value=[0.1]).value", "[0.10000000149...]"
)
Int64List = _adopt("Int64List", "A list of integers.", "Int64List(value=[7]).value", "[7]")
Feature = _adopt(
    "Feature",
    "One `bytes_list`, `float_list` or `int64_list`.",
    "Feature(int64_list=Int64List(value=[7])).WhichOneof('kind')",
    "'int64_list'",
)
Features = _adopt(
    "Features", "A `Feature` for each name.", "list(Features(feature={'a': {}}).feature)", "['a']"
)
Example = _adopt(
    "Example",
    "One row of data: its `features` are named lists.",
    "Example(features=Features(feature={'a': Feature()})).ByteSize()",
    "9",
)
FeatureList = _adopt(
    "FeatureList", "A `Feature` for each step.", "len(FeatureList(feature=[{}, {}]).feature)", "2"
)
FeatureLists = _adopt(
    "FeatureLists",
    "A `FeatureList` for each name.",
    "list(FeatureLists(feature_list={'a': FeatureList()}).feature_list)",
    "['a']",
)
SequenceExample = _adopt(
    "SequenceExample",
    "Named lists in its `context`, and named lists of lists in its `feature_lists`.",
    "SequenceExample(context=Features()).HasField('feature_lists')",
    "False",
)


def place(where: str, number: int | None) -> str:
    """Name a function for an error message, and the record if it is one of a batch."""
    return where if number is None else f"{where}, record {number} of the batch"


def decode(message_type: Any, record: bytes, where: str, number: int | None = None) -> Any:
    """Turn bytes into a message, or say that they are something else.

    >>> decode(Example, b"hello", "parse")
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: parse: these 5 bytes are no serialized Example...
    """
    try:
        return message_type.FromString(record)
    except DecodeError:
        raise InvalidArgumentError(
            f"{place(where, number)}: these {len(record):,} bytes are no serialized "
            f"{message_type.__name__}. They begin with {record[:24]!r}. "
            "inspect_records(path) shows what a file holds."
        ) from None
