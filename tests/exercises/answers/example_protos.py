import numpy as np

import datapipe_lib as dp
from datapipe_lib.io import BytesList, Example, Feature, Features, FloatList, Int64List


def recursive_varint(number):
    if number < 128:
        return bytes([number])
    return bytes([number & 127 | 128]) + recursive_varint(number >> 7)


def varint_by_protobuf(number):
    Number = dp.io.define_messages("message Number { repeated uint64 n = 1; }")["Number"]
    return Number(n=[number]).SerializeToString()[2:]


def five_bytes_at_most(number):
    return recursive_varint(number % 2**35)


def long_form(bird, time, place):
    feature = {
        "place": Feature(float_list=FloatList(value=place)),
        "time": Feature(int64_list=Int64List(value=[round(time)])),
        "bird": Feature(bytes_list=BytesList(value=[bird.encode()])),
    }
    return Example(features=Features(feature=feature)).SerializeToString()


def field_by_field(bird, time, place):
    example = dp.io.to_example({"bird": bird})
    example.features.feature["time"].int64_list.value.append(int(time // 1))
    example.features.feature["place"].float_list.value.extend(place)
    return example.SerializeToString()


def orders(records, items):
    features = {
        "items": items,
        "price": dp.io.FixedLenFeature([], "float32"),
        "coupon": dp.io.FixedLenFeature([], "string", default_value="none"),
    }
    return dp.io.parse_example(records, features)


def ragged_orders(records, shape=None):
    parsed = orders(records, dp.io.RaggedFeature("int64"))
    return parsed | {"items": parsed["items"].to_tensor(-1, shape=shape)}


def padded_by_the_parser(records):
    items = dp.io.FixedLenSequenceFeature([], "int64", allow_missing=True, default_value=-1)
    return orders(records, items)


def zeros_replaced(records):
    parsed = orders(records, dp.io.VarLenFeature("int64"))
    items = parsed["items"].to_dense()
    return parsed | {"items": np.where(items == 0, -1, items)}


def png_and_label(record):
    row = dp.io.from_example(record)
    return dp.io.decode_png(row["image"][0]), int(row["label"][0])


def divided_afterwards(record):
    pixels, label = png_and_label(record)
    return (pixels / 255).astype("float32"), np.int32(label)


def rescaled(record):
    pixels, label = png_and_label(record)
    return dp.layers.Rescaling(1 / 255)(pixels), label


def divided_by_the_maximum(record):
    pixels, label = png_and_label(record)
    return pixels.astype("float32") / pixels.max(), label


def sparse_lines(record):
    lists = {"lines": dp.io.VarLenFeature("string")}
    return dp.io.parse_single_sequence_example(record, sequence_features=lists)[1]["lines"]


RIGHT = {
    "write_varint": [recursive_varint, varint_by_protobuf],
    "sighting_record": [long_form, field_by_field],
    "parse_orders": [ragged_orders, padded_by_the_parser],
    "load_png_example": [divided_afterwards, rescaled],
    "words_in_each_line": [
        lambda record: map(len, dp.io.from_sequence_example(record)[1]["lines"]),
        lambda record: (sparse_lines(record).to_dense("") != b"").sum(axis=1),
    ],
}
WRONG = {
    "write_varint": [
        five_bytes_at_most,
        lambda number: recursive_varint(number)[::-1],
        (lambda number: list(recursive_varint(number)), "Return `bytes`"),
    ],
    "sighting_record": [
        lambda bird, time, place: long_form(bird, float(np.float32(time)), place),
        lambda bird, time, place: long_form(bird, time, place[::-1]),
        (lambda *row: Example.FromString(long_form(*row)), "SerializeToString"),
    ],
    "parse_orders": [zeros_replaced, lambda records: ragged_orders(records, [None, 4])],
    "load_png_example": [divided_by_the_maximum],
    "words_in_each_line": [lambda record: np.bincount(sparse_lines(record).indices[:, 0])],
}
