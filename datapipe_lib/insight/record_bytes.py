"""Explain every byte of a record, and show a stored value in a few characters."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2

from datapipe_lib._helpers.wording import counted
from datapipe_lib.formats.proto import wire
from datapipe_lib.formats.tfrecord import FOOTER_BYTES, HEADER_BYTES, checksum

MAX_DEPTH = 20
MOST_ROWS = 200
_MOST_NUMBERS = 8  # of one packed list
_WIRE_TYPES = {0: "a varint", 1: "8 bytes", 2: "a length, then that many bytes", 5: "4 bytes"}
_FIXED = {
    "float": "<f",
    "fixed32": "<I",
    "sfixed32": "<i",
    "double": "<d",
    "fixed64": "<Q",
    "sfixed64": "<q",
}
_GUESSES = {wire.VARINT: "int64", wire.FOUR_BYTES: "float", wire.EIGHT_BYTES: "double"}
_Field: Any = descriptor_pb2.FieldDescriptorProto
_IMAGE_SIGNATURES = {b"\x89PNG": "PNG", b"\xff\xd8\xff": "JPEG", b"GIF8": "GIF"}


class Piece(NamedTuple):
    """Bytes that mean one thing. `role` is length, checksum, tag, varint or value."""

    role: str
    start: int
    stop: int
    label: str
    explanation: str


class Row(NamedTuple):
    """The pieces of one field, and how deep inside other fields it lies."""

    depth: int
    pieces: list[Piece]


def explain(framed: bytes, descriptor: Any = None, complete: bool = True) -> list[Row]:
    """Cut a framed record into pieces. `descriptor` names the fields; without it they are guessed.

    A record is not `complete` if the file ends inside it, or if a damaged header hides its end.

    >>> from datapipe_lib.formats.tfrecord import frame
    >>> [piece.label for row in explain(frame(b"\\x08\\xac\\x02")) for piece in row.pieces]
    ['3 bytes of data', 'checksum of the length', 'field 1', '300', 'checksum of the data']
    """
    start, stop = HEADER_BYTES, len(framed) - FOOTER_BYTES
    if len(framed) < start:
        return [Row(0, [Piece("value", 0, len(framed), "part of a header", "The file ends here.")])]
    length = int.from_bytes(framed[:8], "little")
    note = f"The record's length, {length:,}, in 8 bytes with the lowest first."
    rows = [
        Row(0, [Piece("length", 0, 8, f"{counted(length, 'byte')} of data", note)]),
        _checksum(framed, 0, 8, "length"),
    ]
    if not complete:
        return rows + [Row(0, [_bytes(framed, start, len(framed))])] * (len(framed) > start)
    if _is_message(framed, start, stop, descriptor):
        rows += islice(_message(framed, start, stop, descriptor, 0), MOST_ROWS)
        start = rows[-1].pieces[-1].stop
        if start < stop:
            rows.append(Row(0, [Piece("value", start, stop, "...", "More fields, not shown.")]))
    else:
        rows.append(Row(0, [_bytes(framed, start, stop)]))
    return [*rows, _checksum(framed, HEADER_BYTES, stop, "data")]


def _checksum(framed: bytes, start: int, stop: int, name: str) -> Row:
    """Explain the checksum that follows the bytes from `start` to `stop`."""
    matches = framed[stop : stop + 4] == checksum(framed[start:stop])
    label = f"checksum of the {name}" + ("" if matches else ": does not match")
    note = f"A masked CRC-32C of the {name}. The reader computes it again, and compares."
    return Row(0, [Piece("checksum", stop, stop + 4, label, note)])


def varint_sum(stored: bytes) -> str:
    """Show how the bytes of a varint add up.

    >>> varint_sum(bytes([0xAC, 0x02]))
    '44 + 2 × 128 = 300'
    """
    powers = ["", " × 128", *(f" × 128^{power}" for power in range(2, 10))]
    terms = [f"{byte & 127}{power}" for byte, power in zip(stored, powers, strict=False)]
    return " + ".join(terms) + (f" = {wire.read_varint(stored)[0]}" if terms[1:] else "")


def _is_message(data: bytes, start: int, stop: int, descriptor: Any) -> bool:
    # Short text often happens to be a valid message too. With no schema, text is the better guess.
    opening = data[start : min(stop, start + 64)].decode(errors="replace")
    if descriptor is None and is_text(opening) and opening[:1].isprintable():
        return False
    try:
        return bool(list(islice(wire.fields(data, start, stop), MOST_ROWS + 1)))
    except ValueError:
        return False


def _message(data: bytes, start: int, stop: int, descriptor: Any, depth: int) -> Iterator[Row]:
    for field in wire.fields(data, start, stop):
        known = descriptor.fields_by_number.get(field.number) if descriptor else None
        pieces = [_tag(field, known)]
        if field.wire_type == wire.WITH_LENGTH:
            size, stored = field.stop - field.value_start, data[field.tag_stop : field.value_start]
            note = f"The field's length in bytes, as a varint: {varint_sum(stored)}."
            label = counted(size, "byte")
            pieces.append(Piece("length", field.tag_stop, field.value_start, label, note))
        inner = known.message_type if known else None
        may_nest = field.wire_type == wire.WITH_LENGTH and (inner or not known)
        if (
            may_nest
            and depth < MAX_DEPTH
            and _is_message(data, field.value_start, field.stop, inner)
        ):
            yield Row(depth, pieces)
            yield from _message(data, field.value_start, field.stop, inner, depth + 1)
        else:
            yield Row(depth, pieces + _values(data, field, known))


def _tag(field: wire.Field, known: Any) -> Piece:
    number, wire_type = field.number, field.wire_type
    name = f' ("{known.name}")' if known else ""
    note = (
        f"A tag: {number * 8 + wire_type} = {number} × 8 + {wire_type}. So this is field "
        f"{number}{name}, with wire type {wire_type}: {_WIRE_TYPES[wire_type]}."
    )
    label = known.name if known else f"field {number}"
    return Piece("tag", field.start, field.tag_stop, label, note)


def _values(data: bytes, field: wire.Field, known: Any) -> list[Piece]:
    start, stop = field.value_start, field.stop
    kind = _Field.Type.Name(known.type).removeprefix("TYPE_").lower() if known else "bytes"
    if field.wire_type != wire.WITH_LENGTH and field.wire_type != _wire_type(kind):
        kind = _GUESSES[field.wire_type]
    pieces: list[Piece] = []
    while start < stop and len(pieces) < _MOST_NUMBERS:
        if not (piece := _number(data, start, stop, kind)):
            break
        pieces.append(piece)
        start = piece.stop
    if start < stop:
        more = Piece("value", start, stop, "...", "The rest of the list.")
        pieces.append(more if pieces else _bytes(data, start, stop))
    return pieces


def _wire_type(kind: str) -> int:
    if kind in _FIXED:
        return wire.FOUR_BYTES if struct.calcsize(_FIXED[kind]) == 4 else wire.EIGHT_BYTES
    return wire.WITH_LENGTH if kind in ("bytes", "string", "message", "group") else wire.VARINT


def _number(data: bytes, start: int, stop: int, kind: str) -> Piece | None:
    if _wire_type(kind) == wire.WITH_LENGTH:
        return None
    stored = data[start : min(stop, start + 10)]
    try:
        if kind in _FIXED:
            [value], size = struct.unpack_from(_FIXED[kind], stored), struct.calcsize(_FIXED[kind])
            note = f"Read as a {kind}, in {size} bytes with the lowest first: {value}."
            return Piece("value", start, start + size, preview(value), note)
        value, size = wire.read_varint(stored)
    except (ValueError, struct.error):
        return None
    note = f"A varint, with seven bits of the number in each byte: {varint_sum(stored[:size])}."
    if kind.startswith("sint"):
        value, note = (value >> 1) ^ -(value & 1), f"{note} Its lowest bit is the sign."
    elif value >= 2**63 and not kind.startswith("uint"):
        value -= 2**64
        note = "A varint. A negative number is stored plus 2^64, in ten bytes."
    return Piece("varint", start, start + size, str(value), note)


def _bytes(data: bytes, start: int, stop: int) -> Piece:
    label = preview(data[start : min(stop, start + 200)], 40)
    return Piece("value", start, stop, label, f"Plain data: {counted(stop - start, 'byte')}.")


def image_format(value: bytes) -> str | None:
    """Name the kind of image file that these bytes begin.

    >>> image_format(dp.io.read_file(dp.data_path("photos/china.jpg"))), image_format(b"text")
    ('JPEG', None)
    """
    names = (name for start, name in _IMAGE_SIGNATURES.items() if value.startswith(start))
    return next(names, None)


def preview(value: Any, width: int = 24) -> str:
    """Show one stored value briefly, with no control character left in it.

    >>> preview("café\\n".encode()), preview(bytes(100), 3), preview(0.10000000149)
    ("'café\\\\n'", '<bytes 00 00 00 ...>', '0.1')
    """
    if not isinstance(value, bytes):
        return f"{value:.7g}" if isinstance(value, float) else str(value)
    if name := image_format(value):
        return f"<{name} image>"
    text = value[: 4 * width].decode(errors="replace")
    if not is_text(text[:width]):
        shown = min(width, 6)
        return f"<bytes {value[:shown].hex(' ')}{' ...' * (len(value) > shown)}>"
    return repr(text[:width] + "..." * (len(text) > width))


def is_text(text: str) -> bool:
    """Tell whether bytes that were decoded with `errors="replace"` read as text.

    >>> is_text("two\\nlines"), is_text("\\x00")
    (True, False)
    """
    return "\ufffd" not in text and "".join(text.split()).isprintable()
