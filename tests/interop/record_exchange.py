"""One side of an exchange of record files. The same code runs under TensorFlow and under ours.

As a script it is TensorFlow's side: `record_exchange.py FIRST_IMPORT`, in the exchange's folder.
"""

import sys

import numpy as np

COMPRESSIONS = ["", "GZIP", "ZLIB"]
DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64"
ARRAYS = [np.arange(6).reshape(2, 3).astype(dtype) for dtype in DTYPES.split()]
ROWS = [
    {"ids": [n, -n, 2**62][: n % 4], "size": [n / 4], "blob": [bytes(range(256)) * n * 20]}
    for n in range(40)
]


def write(tf, side):
    train = tf.train

    def features(row):
        return {
            "ids": train.Feature(int64_list=train.Int64List(value=row["ids"])),
            "size": train.Feature(float_list=train.FloatList(value=row["size"])),
            "blob": train.Feature(bytes_list=train.BytesList(value=row["blob"])),
        }

    steps = train.FeatureList(feature=[features(row)["ids"] for row in ROWS])
    messages = [train.Example(features=train.Features(feature=features(row))) for row in ROWS]
    messages.append(train.SequenceExample(feature_lists={"feature_list": {"ids": steps}}))
    for compression in COMPRESSIONS:
        with tf.io.TFRecordWriter(f"{side}{compression}", compression) as writer:
            for message in messages:
                writer.write(message.SerializeToString(deterministic=True))
            writer.flush()
            for array in ARRAYS:
                writer.write(tf.io.serialize_tensor(array).numpy())


def check(tf, side):
    io, ids = tf.io, {"ids": tf.io.RaggedFeature(tf.int64)}
    fixed = {
        "size": io.FixedLenFeature([1], tf.float32),
        "blob": io.FixedLenFeature([1], tf.string),
    }
    for compression in COMPRESSIONS:
        dataset = tf.data.TFRecordDataset(f"{side}{compression}", compression)
        records = list(dataset.as_numpy_iterator())
        parsed = io.parse_example(records[: len(ROWS)], ids | fixed)
        _, lists = io.parse_single_sequence_example(records[len(ROWS)], None, ids)
        assert parsed["ids"].to_list() == lists["ids"].to_list() == [row["ids"] for row in ROWS]
        for key in fixed:
            assert parsed[key].numpy().tolist() == [row[key] for row in ROWS]
        for record, array in zip(records[len(ROWS) + 1 :], ARRAYS, strict=True):
            back = io.parse_tensor(record, array.dtype).numpy()
            np.testing.assert_array_equal(back, array, strict=True)


if __name__ == "__main__":
    if sys.argv[1] == "tensorflow":
        import tensorflow
    import datapipe_lib as dp

    ours = dp.io.to_example({"t": dp.io.serialize_tensor(1)})  # this defines our message types
    import tensorflow

    theirs = tensorflow.train.Example.FromString(ours.SerializeToString())
    assert dp.io.to_example(dp.io.from_example(theirs)) == ours
    check(tensorflow, "ours")
    write(tensorflow, "theirs")
