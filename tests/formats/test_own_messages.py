import pytest
from google.protobuf import descriptor_pb2, timestamp_pb2

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError, InvalidArgumentError

SOURCE = """
syntax = "proto3";  // comments; with {anything} in them
package zoo;
message Node {
  optional sint32 size = 1;  /* may be unset */
  repeated string names = 2;
  Node child = 3;
  map<string, int64> food_counts = 4;
  oneof home { string cage = 5; double depth = 6; }
}
"""
Node = dp.io.define_messages(SOURCE)["Node"]


def test_every_supported_kind_of_field():
    node = Node(size=0, names=["a"], child={"size": -1}, food_counts={"fish": 2}, depth=0.0)
    back = Node.FromString(node.SerializeToString())
    assert back == node and back.HasField("size") and back.WhichOneof("home") == "depth"
    assert Node(size=-1).SerializeToString() == b"\x08\x01"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("message A { int32 n = 1 }", "semicolon"),
        ("message A { int32 n = 1;", "no closing brace"),
        ("message A { message B {} }", "nested"),
        ("enum A { X = 0; }", "protoc"),
        ("message A { int n = 1; }", "int"),
        ("message A { int32 n = 1; int32 m = 1; }", "duplicate"),
    ],
)
def test_a_bad_definition_is_explained(source, message):
    with pytest.raises(ValueError, match=f"define_messages.*{message}"):
        dp.io.define_messages(source)


def test_decode_proto_finds_a_type_in_every_way(tmp_path):
    files = descriptor_pb2.FileDescriptorSet()
    Node.DESCRIPTOR.file.CopyToProto(files.file.add())
    (tmp_path / "zoo.desc").write_bytes(files.SerializeToString())
    records = [
        b"",
        b"\x08\x02" + Node(size=-2, names=["a", "b"], child={"size": 1}).SerializeToString(),
    ]
    for source in ("local://", tmp_path / "zoo.desc", b"bytes://" + files.SerializeToString()):
        sizes, values = dp.io.decode_proto(
            records, "zoo.Node", ["size", "names", "child"], ["int64", "string", "string"], source
        )
        assert sizes.tolist() == [[0, 0, 0], [1, 2, 1]]
        assert [each.tolist() for each in values] == [
            [[0], [-2]],
            [[b"", b""], [b"a", b"b"]],
            [[b""], [b"\x08\x02"]],
        ]


def test_decode_proto_knows_classes_that_protoc_made():
    data = timestamp_pb2.Timestamp(seconds=7).SerializeToString()
    decoded = dp.io.decode_proto(data, "google.protobuf.Timestamp", ["seconds"], ["int64"])
    assert decoded.values[0].tolist() == [7]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((b"", "Node", ["size"], ["int32"]), InvalidArgumentError, "package"),
        ((b"", Node, ["sise"], ["int32"]), InvalidArgumentError, "no field 'sise'.*'size'"),
        ((b"", Node, ["size"], ["float32"]), InvalidArgumentError, "'int32', 'int64'"),
        ((b"", Node, ["size"], []), InvalidArgumentError, "one name and one type"),
        ((b"\xff", Node, ["size"], ["int32"]), DataLossError, "no serialized zoo.Node"),
    ],
)
def test_decode_proto_explains_mistakes(arguments, error, message):
    with pytest.raises(error, match=message):
        dp.io.decode_proto(*arguments)


def test_endless_nesting_is_refused():
    groups = b"\x2b" * 100_000 + b"\x2c" * 100_000  # an unknown field, opened again and again
    with pytest.raises(InvalidArgumentError, match="no serialized Example"):
        dp.io.from_example(groups)
    with pytest.raises(DataLossError):
        dp.io.decode_proto(groups, Node, ["size"], ["int32"])
