"""Exercises of the lesson on protocol buffers, Example and SequenceExample."""

import datapipe_lib as dp
from datapipe_lib.elements import to_array
from datapipe_lib.exercises import Wrong, task
from datapipe_lib.exercises.observers import any_integer_dtype

_WORDS = ["rain", "at", "dawn", "café", "wind", "over", "the", "hill"]


def _numbers(rng):
    of_any_size = [int(rng.integers(2**bits, 2 ** (bits + 4))) for bits in (8, 30, 57)]
    return [[0, 127, 128, 16_383, 16_384, 2**64 - 1, *of_any_size]]


def _varints(answer, numbers):
    varints = {}
    for number in numbers:
        stored = answer(number)
        if not isinstance(stored, bytes | bytearray):
            raise Wrong("Return `bytes`. `bytes([172, 2])` makes them from a list of numbers.")
        varints[str(number)] = stored.hex(" ")
    return varints


@task(
    inputs=_numbers,
    observe=_varints,
    hints=[
        "`number % 128` is the lowest seven bits, and `number // 128` is what remains.",
        "While the number is 128 or more, store `number % 128 + 128`. Then store what is left.",
    ],
)
def write_varint(number):
    """Store seven bits at a time, lowest first. Adding 128 sets the bit for "more follows"."""
    stored = []
    while number >= 128:
        stored.append(number % 128 + 128)
        number //= 128
    return bytes([*stored, number])


def _groups(number):
    return [number >> shift & 127 for shift in range(0, number.bit_length(), 7)]


@write_varint.mistake("Every byte except the last needs its top bit set: add 128 to it.")
def _(number):
    return bytes(_groups(number) or [0])


@write_varint.mistake("The number 0 needs one byte too, but your function returns no bytes.")
def _(number):
    groups = _groups(number)
    return bytes([group + 128 for group in groups[:-1]] + groups[-1:])


@write_varint.mistake("128 already needs a second byte: seven bits hold only 0 to 127.")
def _(number):
    stored = []
    while number > 128:
        stored.append(number % 128 + 128)
        number //= 128
    return bytes([*stored, number])


def _a_sighting(rng):
    time = 1_700_000_001.25 + 2 * int(rng.integers(10**6))
    bird = f"{rng.choice(['Wren', 'grèbe', '麻雀'])} {rng.integers(100)}"
    return [bird, time, rng.uniform([-90, -180], [90, 180]).round(3).tolist()]


def _contents(answer, *arguments):
    record = answer(*arguments)
    if hasattr(record, "SerializeToString"):
        raise Wrong("That is the message. A record is its bytes: call `.SerializeToString()`.")
    return dp.io.from_example(record) if isinstance(record, bytes) else record


@task(
    inputs=_a_sighting,
    observe=_contents,
    hints=[
        "`dp.io.to_example` takes a dict, and chooses each list by the type of the value.",
        "Make `time` an `int`, and finish with `.SerializeToString()`.",
    ],
)
def sighting_record(bird, time, place):
    """Text goes into a BytesList, and the place into a FloatList. The time has ten digits, which
    only an Int64List keeps."""
    return dp.io.to_example({"bird": bird, "time": int(time), "place": place}).SerializeToString()


@sighting_record.mistake("A FloatList keeps about 7 digits, and the time has 10. Make it an int.")
def _(bird, time, place):
    example = dp.io.to_example({"bird": bird, "place": place})
    example.features.feature["time"].float_list.value.append(time)
    return example.SerializeToString()


def _some_orders(rng):
    count = rng.integers(3, 8)
    rows = [
        {"price": float(rng.integers(100, 900)) / 4, "items": rng.integers(0, 50, length)}
        for length in rng.permutation(count)
    ]
    for row in rng.choice(count, 2, replace=False):
        rows[row]["coupon"] = str(rng.choice(_WORDS))
    return [to_array([dp.io.to_example(row).SerializeToString() for row in rows])]


def _orders(records, coupon, filler):
    features = {
        "price": dp.io.FixedLenFeature([], "float32"),
        "coupon": dp.io.FixedLenFeature([], "string", default_value=coupon),
        "items": dp.io.VarLenFeature("int64"),
    }
    orders = dp.io.parse_example(records, features)
    return orders if filler is None else orders | {"items": orders["items"].to_dense(filler)}


@task(
    inputs=_some_orders,
    hints=[
        "`coupon` is a `FixedLenFeature` with a `default_value`. `items` varies in length.",
        'Parse `items` as a `VarLenFeature("int64")`, and then call `.to_dense(-1)` on it.',
    ],
)
def parse_orders(records):
    """The default value replaces a missing coupon. The items are sparse, and `to_dense` pads
    them. `RaggedFeature` with `to_tensor(-1)` gives the same result."""
    features = {
        "price": dp.io.FixedLenFeature([], "float32"),
        "coupon": dp.io.FixedLenFeature([], "string", default_value="none"),
        "items": dp.io.VarLenFeature("int64"),
    }
    orders = dp.io.parse_example(records, features)
    orders["items"] = orders["items"].to_dense(-1)
    return orders


@parse_orders.mistake("`items` is still sparse. Make it an ordinary array with `.to_dense(-1)`.")
def _(records):
    return _orders(records, "none", None)


@parse_orders.mistake("The padding is 0, which could be an item. Pass -1 to `to_dense`.")
def _(records):
    return _orders(records, "none", 0)


@parse_orders.mistake('A missing coupon must become "none". Pass that as the `default_value`.')
def _(records):
    return _orders(records, "", -1)


def _an_image_record(rng):
    image = rng.integers(0, rng.choice([100, 256]), (*rng.integers(3, 7, 2), 3), "uint8")
    row = {"image": dp.io.encode_png(image), "label": rng.integers(1000)}
    return [dp.io.to_example(row).SerializeToString()]


def _image_and_label(record):
    row = dp.io.from_example(record)
    return row["image"][0], row["label"][0]


@task(
    inputs=_an_image_record,
    observe=any_integer_dtype,
    hints=[
        'To the parser, a PNG file is one string: `FixedLenFeature([], "string")`.',
        '`dp.io.decode_png` gives uint8 pixels. Then use `.astype("float32") / 255`.',
    ],
)
def load_png_example(record):
    """Parsing finds the PNG's bytes, and decoding gives its pixels. A PNG stores its own shape."""
    features = {
        "image": dp.io.FixedLenFeature([], "string"),
        "label": dp.io.FixedLenFeature([], "int64"),
    }
    row = dp.io.parse_single_example(record, features)
    return dp.io.decode_png(row["image"]).astype("float32") / 255, row["label"]


@load_png_example.mistake("The image is still the bytes of a PNG file. Use `dp.io.decode_png`.")
def _(record):
    return _image_and_label(record)


@load_png_example.mistake("The pixels are still from 0 to 255. Convert to float32, and divide.")
def _(record):
    png, label = _image_and_label(record)
    return dp.io.decode_png(png), label


@load_png_example.mistake("Dividing integers gives float64. Convert to float32 first.")
def _(record):
    png, label = _image_and_label(record)
    return dp.io.decode_png(png) / 255, label


def _a_poem(rng):
    lengths = [*rng.permutation(rng.integers(3, 7)), *[0] * rng.integers(2)]
    lines = [rng.choice(_WORDS, length) for length in lengths]
    return [dp.io.to_sequence_example({"year": 1807}, {"lines": lines}).SerializeToString()]


@task(
    inputs=_a_poem,
    observe=lambda answer, record: [int(count) for count in answer(record)],
    hints=[
        "`parse_single_sequence_example` returns two dicts. The lines are in the second.",
        'Describe them as `RaggedFeature("string")`, and call `.row_lengths()` on the result.',
    ],
)
def words_in_each_line(record):
    """Each step of the feature list becomes one row of a ragged tensor."""
    lists = {"lines": dp.io.RaggedFeature("string")}
    _, poem = dp.io.parse_single_sequence_example(record, sequence_features=lists)
    return poem["lines"].row_lengths()


@words_in_each_line.mistake("Padding made every line as long as the longest. Keep them ragged.")
def _(record):
    lines = dp.io.from_sequence_example(record)[1]["lines"]
    return [max(map(len, lines))] * len(lines)


@words_in_each_line.mistake(
    "No lines were found. They are a feature list, so `parse_single_sequence_example` must get "
    "them in its *second* description."
)
def _(record):
    return dp.io.parse_single_example(record, {"lines": dp.io.RaggedFeature("string")})["lines"]
