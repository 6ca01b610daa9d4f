"""Exercises of the lesson on protocol buffers, Example and SequenceExample."""

import datapipe_lib as dp
from datapipe_lib.elements import to_array
from datapipe_lib.exercises import Wrong, task

_WORDS = ["rain", "at", "dawn", "café", "wind", "over", "the", "hill"]


def _as_hex(answer, number):
    stored = answer(number)
    if stored is None or stored is ...:
        return stored
    if not isinstance(stored, bytes | bytearray):
        raise Wrong("Return `bytes`. `bytes([172, 2])` makes them from a list of numbers.")
    return stored.hex(" ")


def _of_several(answer, numbers):
    return {str(number): _as_hex(answer, number) for number in numbers}


@task(
    inputs=lambda rng: [[0, 127, 128, *(int(rng.integers(2**b, 2 ** (b + 4))) for b in (8, 30))]],
    observe=_of_several,
    hints=[
        "`number % 128` is the lowest seven bits, and `number // 128` is what remains.",
        "While the number is 128 or more, store `number % 128 + 128`. Then store what is left.",
    ],
)
def write_varint(number):
    """Peel off seven bits at a time, lowest first. Adding 128 sets the bit for "more follows"."""
    stored = []
    while number >= 128:
        stored.append(number % 128 + 128)
        number //= 128
    return bytes([*stored, number])


def _groups(number):
    return [number >> shift & 127 for shift in range(0, number.bit_length(), 7)]


@write_varint.mistake("Every byte but the last needs its top bit set: add 128 to it.")
def _(number):
    return bytes(_groups(number) or [0])


@write_varint.mistake("Nearly! Zero needs a byte too, or the reader would find nothing there.")
def _(number):
    groups = _groups(number)
    return bytes([group + 128 for group in groups[:-1]] + groups[-1:])


@write_varint.mistake("128 needs a second byte already: seven bits hold only 0 to 127.")
def _(number):
    return bytes([128]) if number == 128 else write_varint(number)


def _a_sighting(rng):
    time = 1_700_000_001.25 + 2 * int(rng.integers(10**6))
    return [str(rng.choice(["wren", "grèbe"])), time, rng.uniform(-60, 60, 2).round(3).tolist()]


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
    rows = [
        {"price": float(rng.integers(100, 900)) / 4, "items": rng.integers(1, 50, count)}
        for count in rng.permutation([1, 2, 4, 3])
    ]
    rows[rng.integers(4)]["coupon"] = str(rng.choice(_WORDS))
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
    """A default stands in for the missing coupons. The items come out sparse, and `to_dense` pads
    them. `RaggedFeature` with `to_tensor(-1)` is just as good."""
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


@parse_orders.mistake('A missing coupon should read "none". Pass that as the `default_value`.')
def _(records):
    return _orders(records, "", -1)


def _an_image_record(rng):
    image = rng.integers(0, 256, (*rng.integers(3, 7, 2), 3), "uint8")
    row = {"image": dp.io.encode_png(image), "label": rng.integers(10)}
    return [dp.io.to_example(row).SerializeToString()]


def _image_and_label(record):
    row = dp.io.from_example(record)
    return row["image"][0], row["label"][0]


@task(
    inputs=_an_image_record,
    hints=[
        'To the parser, a PNG file is one string: `FixedLenFeature([], "string")`.',
        '`dp.io.decode_png` gives uint8 pixels. Then use `.astype("float32") / 255`.',
    ],
)
def load_png_example(record):
    """Parsing opens the envelope, and decoding reads the letter. The PNG knows its own shape."""
    features = {
        "image": dp.io.FixedLenFeature([], "string"),
        "label": dp.io.FixedLenFeature([], "int64"),
    }
    row = dp.io.parse_single_example(record, features)
    return dp.io.decode_png(row["image"]).astype("float32") / 255, row["label"]


@load_png_example.mistake("The image is still the bytes of a PNG file. Use `dp.io.decode_png`.")
def _(record):
    return _image_and_label(record)


@load_png_example.mistake("The pixels still run from 0 to 255. Convert to float32, and divide.")
def _(record):
    png, label = _image_and_label(record)
    return dp.io.decode_png(png), label


@load_png_example.mistake("Dividing whole numbers gives float64. Convert to float32 first.")
def _(record):
    png, label = _image_and_label(record)
    return dp.io.decode_png(png) / 255, label


def _a_poem(rng):
    lines = [rng.choice(_WORDS, count).tolist() for count in rng.permutation(6)[:4] + 1]
    return [dp.io.to_sequence_example({"year": 1807}, {"lines": lines}).SerializeToString()]


def _as_numbers(answer, record):
    counts = answer(record)
    return [int(count) for count in counts] if hasattr(counts, "__len__") else counts


@task(
    inputs=_a_poem,
    observe=_as_numbers,
    hints=[
        "`parse_single_sequence_example` returns two dicts. The lines are in the second.",
        'Describe them as `RaggedFeature("string")`, and ask the result for `.row_lengths()`.',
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
