"""Make protobuf message classes from `.proto` text, which otherwise takes the `protoc` compiler."""

import re
from typing import Any
from weakref import WeakValueDictionary

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field: Any = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    name.removeprefix("TYPE_").lower(): number
    for name, number in _Field.Type.items()
    if name not in ("TYPE_GROUP", "TYPE_MESSAGE", "TYPE_ENUM")
}
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_STATEMENT = re.compile(r"[^{};]*[{};]|[^{};]+")
_FIELD = re.compile(
    r"(?:(?P<label>repeated|optional) )?"
    r"(?:map ?< ?(?P<key>\w+) ?, ?(?P<value>[\w.]+) ?> ?|(?P<type>[\w.]+) )"
    r"(?P<name>\w+) ?= ?(?P<number>\d{1,9}) ?(?:\[packed ?= ?true\] ?)?;"
)

defined: WeakValueDictionary[str, Any] = WeakValueDictionary()  # the newest class of each name


def define_messages(source: str) -> dict[str, Any]:
    """Give a real protobuf class for each message in `source`, by name.

    This is the core of proto3: scalar and message fields, `repeated`, `optional`, `map` and
    `oneof`. For enums, imports and nested definitions, use `protoc`.

    >>> Bird = dp.io.define_messages("message Bird { string name = 1; int32 count = 2; }")["Bird"]
    >>> Bird(name="wren", count=3).SerializeToString()
    b'\\n\\x04wren\\x10\\x03'
    """
    # A private pool, so that a cell can run twice and TensorFlow can define the same names.
    pool = descriptor_pool.DescriptorPool()
    try:
        file = pool.AddSerializedFile(_describe_file(source).SerializeToString())
    except TypeError as error:
        raise ValueError(f"define_messages: the definitions do not fit together: {error}") from None
    classes = {
        name: message_factory.GetMessageClass(descriptor)
        for name, descriptor in file.message_types_by_name.items()
    }
    defined.update({each.DESCRIPTOR.full_name: each for each in classes.values()})
    return classes


def _describe_file(source: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="messages.proto", syntax="proto3")
    message = oneof = None
    for statement in _STATEMENT.findall(_COMMENT.sub(" ", source)):
        text = " ".join(statement.split())
        if re.fullmatch(r""";?|syntax ?= ?["']proto3["'] ?;""", text):
            continue
        if not message and (match := re.fullmatch(r"package ([\w.]+) ?;", text)):
            file.package = match[1]
        elif not message and (match := re.fullmatch(r"message (\w+) ?\{", text)):
            message = file.message_type.add(name=match[1])
        elif message and not oneof and (match := re.fullmatch(r"oneof (\w+) ?\{", text)):
            oneof = message.oneof_decl.add(name=match[1])
        elif message and (match := _FIELD.fullmatch(text)):
            _add_field(message, match, in_oneof=bool(oneof))
        elif oneof and text == "}":
            oneof = None
        elif message and text == "}":
            _track_optional_fields(message)
            message = None
        else:
            raise ValueError(
                f"define_messages: cannot read {text!r:.80}. A definition looks like "
                '"message Bird { string name = 1; }", with a semicolon after each field. '
                "Enums, imports, nested definitions and proto2 need protoc."
            )
    if message:
        raise ValueError(f"define_messages: the message {message.name} has no closing brace.")
    return file


def _add_field(message: Any, match: re.Match[str], in_oneof: bool) -> None:
    kind = match["type"]
    if match["key"]:  # a map is shorthand for a list of little key-and-value messages
        kind = match["name"].title().replace("_", "") + "Entry"
        entry = message.nested_type.add(name=kind, options={"map_entry": True})
        _new_field(entry, match["key"], "key", 1)
        _new_field(entry, match["value"], "value", 2)
    field = _new_field(message, kind, match["name"], int(match["number"]))
    if match["key"] or match["label"] == "repeated":
        field.label = _Field.LABEL_REPEATED
    if match["label"] == "optional":
        field.proto3_optional = True
    if in_oneof:
        field.oneof_index = len(message.oneof_decl) - 1


def _new_field(message: Any, kind: str, name: str, number: int) -> Any:
    types = {"type": _SCALARS[kind]} if kind in _SCALARS else {"type_name": kind}
    return message.field.add(name=name, number=number, label=_Field.LABEL_OPTIONAL, **types)


def _track_optional_fields(message: Any) -> None:
    """proto3 remembers whether an `optional` field is set by giving it a `oneof` of its own."""
    for field in message.field:
        if field.proto3_optional:
            field.oneof_index = len(message.oneof_decl)
            message.oneof_decl.add(name=f"_{field.name}")
