"""Ways to damage bytes, JSON and protobuf messages. `draw` is a seeded `random.Random`."""

import copy
import json
import zlib
from contextlib import suppress
from functools import cache

WINDOW_BITS = {"GZIP": 31, "ZLIB": 15}
EDGES = [0, 1, 2, 64, 65, 127, 128, 255, 2**16, 2**24, 2**30, 2**31 - 1, 2**31, 2**32 - 1]
EDGES += [2**40, 2**63 - 1, 2**63, 2**64 - 1]
DEEP = "nested 100,000 deep"
ODD_VALUES = [None, True, -1, 0.5, float("nan"), 10**30, "", "x", "../x", "a\0", "\ud800", DEEP]
ODD_VALUES += ["object", "U9", "V999999999", "complex64", [], {}, [[]], [-1, -1], [2**40] * 3]
ODD_VALUES += [{"again": 0}, {"set": [[]]}, ["x" * 10**5] + [""] * 10**5, *EDGES]


def damaged(draw, data, tokens=(b"\0", b"\xff", b"\x80")):
    """Make a few changes to some bytes. `tokens` are pieces that mean something in the format."""
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 1, 2, 3, 8])):
        at = draw.randint(0, min(len(data), draw.choice([16, len(data), len(data)])))
        span = slice(at, at + draw.choice([1, 1, 2, 4, 8, 50]))
        match draw.randrange(8):
            case 0:
                data[at : at + 1] = [byte ^ 1 << draw.randrange(8) for byte in data[at : at + 1]]
            case 1:
                data[span] = draw.randbytes(len(data[span]))
            case 2:
                del data[span]
            case 3:
                del data[at : draw.choice([None, at + 200])]
            case 4:  # long enough, now and then, for quadratic time to show
                data[at:at] = data[span] * draw.choices([1, 100, 50_000], [30, 5, 1])[0]
            case 5:
                data[at:at] = draw.choice(tokens) * draw.choices([1, 2, 200_000], [50, 10, 1])[0]
            case 6:
                data[span] = draw.choice(tokens)
            case 7:  # a length or a count
                size, order = draw.choice([1, 2, 4, 8]), draw.choice(["little", "big"])
                data[at : at + size] = (draw.choice(EDGES) % 256**size).to_bytes(size, order)
    return bytes(data)


def compressed(data, compression):
    return zlib.compress(data, 1, WINDOW_BITS[compression]) if compression else data


def unpacked(stored, compression):
    """Give what whole streams hold, with any zeros between them, or `None` for other bytes."""
    pieces = []
    while stored := stored.lstrip(b"\0"):
        stream = zlib.decompressobj(WINDOW_BITS[compression])
        with suppress(zlib.error):
            pieces.append(stream.decompress(stored))
        if not stream.eof:
            return None
        stored = stream.unused_data
    return b"".join(pieces)


def bomb(start, filler, compression):
    """Give a small file that unpacks to `start` and then 4 GiB of `filler`."""
    return compressed(start, compression) + _packed(filler, compression) * 1024


@cache
def _packed(filler, compression):
    return zlib.compress(filler * (2**22 // len(filler)), 9, WINDOW_BITS[compression])


def damaged_json(draw, text):
    """Remove, replace or repeat one value somewhere in a JSON document, which stays JSON."""
    root = [json.loads(text)]
    places = list(_places(root))
    holder, key = draw.choice(places)
    other, other_key = draw.choice(places)
    match draw.randrange(4):
        case 0 if holder is not root:
            del holder[key]
        case 1:
            holder[key] = copy.deepcopy(other[other_key])
        case 2 if isinstance(holder[key], list):
            holder[key] *= draw.choice([2, 100])
        case _:
            holder[key] = draw.choice(ODD_VALUES)
    return json.dumps(root[0]).replace(f'"{DEEP}"', "[" * 10**5 + "]" * 10**5).encode()


def _places(value):
    if isinstance(value, list | dict):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def damaged_message(draw, data):
    """Change one field, at any depth, and keep the lengths round it right."""
    try:
        fields = list(_fields(data))
        place = draw.randrange(len(fields))
    except ValueError:  # these bytes are no message
        return damaged(draw, data)
    tag, value = fields[place]
    match draw.randrange(12):
        case 0:
            del fields[place]
        case 1:
            fields += [fields[place]] * draw.choices([1, 70, 5000], [20, 5, 1])[0]
        case 2:
            fields[place] = draw.randrange(1, 18) << 3 | tag & 7, value
        case 3:
            fields[place] = tag & ~7, draw.choice(EDGES)
        case 4:  # groups inside groups
            depth = draw.choice([1, 99, 101, 10_000])
            return data + b"\x7b" * depth + b"\x7c" * depth
        case _ if isinstance(value, int):
            fields[place] = tag, draw.choice([*EDGES, *range(25)])
        case _:
            fields[place] = tag, damaged_message(draw, value)
    return b"".join(
        varint(tag) + (varint(value) if isinstance(value, int) else varint(len(value)) + value)
        for tag, value in fields
    )


def _fields(data):
    stream = iter(data)
    while (tag := _next_varint(stream)) is not None:
        number = _next_varint(stream)
        if number is None or tag & 7 not in (0, 2):
            raise ValueError
        yield tag, bytes(b for _, b in zip(range(number), stream)) if tag & 7 else number  # noqa: B905


def _next_varint(stream):
    number = 0
    for shift, byte in zip(range(0, 70, 7), stream, strict=False):
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    return None
