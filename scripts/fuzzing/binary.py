"""Damaged TFRecord files, `Example`s, serialized tensors and IDX files."""

import struct
from pathlib import Path

import google_crc32c
import numpy as np

import datapipe_lib as dp
from fuzzing.checks import attempt, plain
from fuzzing.damage import EDGES, bomb, compressed, damaged, damaged_message, unpacked

Ragged = dp.io.RaggedFeature
FIXED = {
    "id": dp.io.FixedLenFeature([], "int64"),
    "xy": dp.io.FixedLenFeature([2], "float32", [0, 0]),
    "name": dp.io.FixedLenFeature([], "string"),
}
VARYING = {
    "ids": dp.io.VarLenFeature("int64"),
    "xy": dp.io.FixedLenSequenceFeature([], "float32", allow_missing=True),
    "name": Ragged("string"),
    "by lengths": Ragged("int64", "ids", [Ragged.RowLengths("lengths")]),
    "by splits": Ragged("int64", "ids", [Ragged.RowSplits("splits")]),
    "by rows": Ragged("int64", "ids", [Ragged.ValueRowIds("rows")]),
}
STEPS = {
    "points": dp.io.FixedLenSequenceFeature([2], "float32"),
    "words": Ragged("string"),
    "ids": dp.io.VarLenFeature("int64"),
}
DTYPES = ["bool", "uint8", "int32", "int64", "uint64", "float16", "float32", "complex64", "string"]
IDX_CODES = {">u1": 8, ">i1": 9, ">i2": 11, ">i4": 12, ">f4": 13, ">f8": 14}


def _example(draw):
    row = {"id": draw.choice([3, 100, 300, -1]), "xy": [draw.random(), 2.0], "name": "wren"}
    row |= {"ids": [4, 5, 6], "lengths": [2, 1], "splits": [0, 2, 3], "rows": [0, 0, 1]}
    return dp.io.to_example(row).SerializeToString(deterministic=True)


def _sequence(draw):
    lists = {"points": [[0.5, 1.0]] * draw.randint(0, 3), "words": [["a", "b"], []], "ids": [[1]]}
    return dp.io.to_sequence_example({"id": 1}, lists).SerializeToString(deterministic=True)


def _tensor(draw, dtype):
    array = np.ones(draw.choice([(), (3,), (2, 0), (4, 4, 3)]), int)
    return dp.io.serialize_tensor(array.astype("S" if dtype == "string" else dtype))


def _broken(draw, record):
    for _ in range(draw.randint(1, 2)):
        record = draw.choice([damaged, damaged_message, damaged_message])(draw, record)
    return record


def example_case(draw):
    draw.choice([_examples, _examples, _sequences, _tensors])(draw)


def _examples(draw):
    """A batch, which may take a shortcut, gives what protobuf reads in each of its records."""
    records = [_example(draw) for _ in range(3)] * draw.choice([1, 20])
    broken = _broken(draw, records[0])
    for _ in range(draw.choice([1, 1, 30])):
        records.insert(draw.choice([0, len(records)]), broken)
    rows = {record: attempt(dp.io.parse_single_example, record, FIXED) for record in set(records)}
    batch = attempt(dp.io.parse_example, records, FIXED)
    assert (batch is None) == (rows[broken] is None)
    stored = attempt(dp.io.from_example, broken)
    if batch is not None:
        assert plain(batch) == {key: [plain(rows[each][key]) for each in records] for key in FIXED}
        for key, value in rows[broken].items():
            expected = [0, 0] if stored.get(key) is None else stored[key]
            assert plain(value if key == "xy" else [value]) == plain(expected)
    key = draw.choice(list(VARYING))
    one = attempt(dp.io.parse_single_example, broken, {key: VARYING[key]})
    assert (one is None) == (attempt(dp.io.parse_example, [broken], {key: VARYING[key]}) is None)
    attempt(dp.io.decode_proto, broken, dp.io.Example, ["features"], ["string"])


def _sequences(draw):
    record, context = _broken(draw, _sequence(draw)), {"id": FIXED["id"]}
    one = attempt(dp.io.parse_single_sequence_example, record, context, STEPS)
    batch = attempt(dp.io.parse_sequence_example, [_sequence(draw), record], context, STEPS)
    stored = attempt(dp.io.from_sequence_example, record)
    assert (one is None) == (batch is None)
    if one is not None:
        assert plain(one[1]["words"]) == plain(batch[1]["words"])[1]
        assert plain(one[1]["points"]) == plain(stored[1]["points"])


def _tensors(draw):
    dtype = draw.choice(DTYPES)
    array = attempt(dp.io.parse_tensor, _broken(draw, _tensor(draw, dtype)), dtype)
    if array is not None and np.size(array) < 10**6:
        again = dp.io.serialize_tensor(array)
        assert dp.io.serialize_tensor(dp.io.parse_tensor(again, dtype)) == again


def _checked(data):
    crc = google_crc32c.value(data)
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def _header(length):
    return _checked(struct.pack("<Q", length))


def _framed(records):
    return b"".join(_header(len(record)) + _checked(record) for record in records)


def _any_record(draw):
    picture = dp.io.encode_png(np.zeros((3, 3, 1), np.uint8))
    shown = damaged(draw, draw.choice([picture, _tensor(draw, "uint8"), bytes(64)]))
    with_picture = dp.io.to_example({"image": shown}).SerializeToString()
    return draw.choice([_example(draw), _sequence(draw), with_picture, shown, b""])


def tfrecord_case(draw):
    """A file that is read without an error holds exactly the records that came out."""
    records = [_broken(draw, _any_record(draw))[:5000], _any_record(draw)[:5000]]
    records *= draw.choices([1, 5, 600], [20, 10, 1])[0]
    compression = draw.choice(["", "GZIP", "ZLIB"])
    data = whole = _framed(records)
    match draw.randrange(4):
        case 0:
            data = damaged(draw, whole)
        case 1:  # a length that lies, with the right checksum
            data = whole + _header(draw.choice(EDGES)) + whole
    stored = compressed(data, compression)
    if compression and draw.random() < 0.002:
        stored = bomb(whole + _header(draw.choice([2**28, 2**30 + 1, 2**63])), b"\0", compression)
    elif compression and draw.random() < 0.3:
        data = unpacked(stored := damaged(draw, stored), compression)
    Path("a").write_bytes(stored)
    found = attempt(dp.TFRecordDataset, "a", compression)
    assert found is None or _framed(found) == data
    assert found is not None or stored != compressed(whole, compression)
    assert set(dp.TFRecordDataset("a", compression).ignore_errors()) <= {*records, b""}
    if (report := attempt(dp.inspect_records, "a")) is not None:
        assert (report.count == len(found)) if found is not None else report.errors or not stored
        compile(report.code, "the inspector's code", "exec")
        repr(report)
        if draw.random() < 0.2:
            report.save("a.html")


def idx_case(draw):
    """An array that is read without an error is written as the same bytes."""
    shape = [draw.choice([0, 1, 2, 5]) for _ in range(draw.randrange(4))]
    data = whole = _idx(np.ones(shape, draw.choice(list(IDX_CODES))))
    if draw.random() < 0.3:
        sizes = draw.choices([0, 1, 1, *EDGES[:14]], k=draw.choice([1, 2, 3, 32, 33, 255]))
        data = whole[:3] + struct.pack(f">B{len(sizes)}I", len(sizes), *sizes)
    elif draw.random() < 0.8:
        data = damaged(draw, whole)
    path, stored = draw.choice([("a", data), ("a.gz", compressed(data, "GZIP"))])
    if path == "a.gz" and draw.random() < 0.002:
        stored = bomb(data, b"\0", "GZIP")
    elif path == "a.gz" and data is whole:
        stored = damaged(draw, stored)
    Path(path).write_bytes(stored)
    if (array := attempt(dp.io.read_idx, path)) is not None:
        assert _idx(array.astype(array.dtype.newbyteorder(">"))) == data


def _idx(array):
    code = IDX_CODES[">" + array.dtype.str[1:]]
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()
