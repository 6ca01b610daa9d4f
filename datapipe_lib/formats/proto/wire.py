"""Protobuf's wire format, read by hand to find where each field lies in the bytes."""

from collections.abc import Iterator
from typing import NamedTuple

VARINT, EIGHT_BYTES, WITH_LENGTH, FOUR_BYTES = 0, 1, 2, 5


class Field(NamedTuple):
    """One field: a tag at `start`, perhaps a length at `tag_stop`, then a value up to `stop`."""

    number: int
    wire_type: int
    start: int
    tag_stop: int
    value_start: int
    stop: int


def read_varint(data: bytes, start: int = 0) -> tuple[int, int]:
    """Give the number that begins at `start`, and the position after it.

    >>> read_varint(bytes([0b1_0101100, 0b0_0000010]))
    (300, 2)
    """
    number = 0
    for count, byte in enumerate(data[start : start + 10]):
        number += (byte & 0b0111_1111) << (7 * count)  # 7 bits, lowest first
        if byte < 0b1000_0000:  # the top bit says whether more bytes follow
            return number, start + count + 1
    raise ValueError(f"the varint at byte {start} has no end")


def fields(data: bytes, start: int, stop: int) -> Iterator[Field]:
    """Yield the fields of the message in `data[start:stop]`. Other bytes raise `ValueError`.

    >>> [(field.number, field.stop) for field in fields(b"\\n\\x04wren\\x10\\x03", 0, 8)]
    [(1, 6), (2, 8)]
    """
    while start < stop:
        tag, tag_stop = read_varint(data, start)
        number, wire_type, value_start = tag >> 3, tag & 7, tag_stop
        if wire_type == VARINT:
            size = read_varint(data, tag_stop)[1] - tag_stop
        elif wire_type == WITH_LENGTH:
            size, value_start = read_varint(data, tag_stop)
        elif wire_type in (FOUR_BYTES, EIGHT_BYTES):
            size = 4 if wire_type == FOUR_BYTES else 8
        else:
            raise ValueError(f"the tag at byte {start} has the unknown wire type {wire_type}")
        if not number or value_start + size > stop:
            raise ValueError(f"no whole field begins at byte {start}")
        yield Field(number, wire_type, start, tag_stop, value_start, value_start + size)
        start = value_start + size
